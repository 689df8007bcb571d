// One site rule, as it is stored and as people are shown it.
import { z } from "zod";
import { patternFor } from "../base/pattern-writing.js";
import { coverageOf } from "../loop/journal/endpoints.js";
import type { EndpointMark } from "./endpoint-marks.js";

const ID_LENGTH = 10;

const signature = { by: z.string(), at: z.string(), task: z.string() };
/** A further kind of rule is a further member. A release leaves alone the kinds that it does not know. */
export const ruleRecord = z.discriminatedUnion("kind", [
  z.object({
    format: z.literal(1),
    kind: z.literal("saves_nothing"),
    pattern: z.string(),
    covers: z.string(),
    ...signature,
  }),
  z.object({
    format: z.literal(1),
    kind: z.literal("receipts"),
    url: z.string(),
    control: z.string().optional(),
    ...signature,
    task: z.string().nullable(),
  }),
  z.object({ format: z.literal(1), kind: z.literal("varies"), part: z.string(), ...signature }),
]);
export type RuleRecord = z.infer<typeof ruleRecord>;
export type ReceiptsRecord = Extract<RuleRecord, { kind: "receipts" }>;

/** A page that lists what a site's submissions make. */
export interface ReceiptsPage {
  /** A whole address. Each `{{field name}}` in it is filled from the submission's fields. */
  url: string;
  /** The control whose submissions it lists, such as `button "Pay"`. @default every control */
  control?: string;
}

/** Something that is known about a site, and that holds for every task of the store. */
export interface StoredSiteRule extends Partial<ReceiptsPage> {
  id: string;
  /** Null for a mark of release 0.1 whose address cannot be recovered. */
  origin: string | null;
  /** `unreadable` is a rule that is damaged or that a newer release made. It has no effect. */
  kind: "saves_nothing" | "receipts" | "varies" | "unreadable";
  /** In the form that `safeToRepeat` takes. Null if it is not known, and for a receipts page. */
  pattern: string | null;
  /** The requests that it applies to, in words. */
  covers: string;
  /** Who made it, when, and in which task. `by` is "model" for a learned receipts page. Release 0.1 did not record these. */
  by: string | null;
  at: string | null;
  task: string | null;
}

const UNSIGNED = { by: null, at: null, task: null };

export const idOf = (key: string) => key.replace(/^.*\//, "").slice(0, ID_LENGTH);

export function shownRule(key: string, origin: string, record: RuleRecord | undefined): StoredSiteRule {
  const id = idOf(key);
  if (!record) {
    const covers = "Nothing. The rule is damaged, or a newer release of Perdure made it.";
    return { id, origin, kind: "unreadable", pattern: null, covers, ...UNSIGNED };
  }
  if (record.kind === "receipts") {
    const { kind, url, control, by, at, task } = record;
    const covers = control ? `What ${control} submits to ${origin}.` : `Every submission to ${origin}.`;
    return { id, origin, kind, pattern: null, url, ...(control && { control }), covers, by, at, task };
  }
  if (record.kind === "varies") {
    const { kind, part, by, at, task } = record;
    return {
      id,
      origin,
      kind,
      pattern: null,
      covers: `A late approval still holds after a change of ${part}.`,
      by,
      at,
      task,
    };
  }
  const { kind, pattern, covers, by, at, task } = record;
  return { id, origin, kind, pattern, covers, by, at, task };
}

export function shownMark({ key, write }: EndpointMark): StoredSiteRule {
  return {
    id: idOf(key),
    origin: write ? new URL(write.url).origin : null,
    kind: "saves_nothing",
    pattern: write ? patternFor(write) : null,
    covers: write
      ? coverageOf(write)
      : "One endpoint that was marked safe in release 0.1. No stored result says which. Forget it if in doubt.",
    ...UNSIGNED,
  };
}
