import { messageOf } from "../loop/errors.js";
import { report } from "../loop/journal.js";
import { clip, oneLine } from "../loop/text.js";
import { labelOf, TOOL_CALL, type JournalEntry, type Repeat, type Settlement } from "../loop/writes.js";
import type { Artifacts } from "../store/store.js";
import { writeLine } from "./prompts.js";

/** A write, with what is known of its purpose. */
export interface DescribedWrite {
  step: number;
  method: string;
  /** For a call of one of your tools, whose `method` is `TOOL`, its name. */
  url: string;
  /** The GraphQL or RPC operation. */
  operation?: string;
  status: number | null;
  /** The control that was last acted on, such as `button "Pay"`. */
  control: string | null;
  /** The values and text of the form, row or dialog around that control, or a tool's arguments as JSON. */
  subject: string | null;
}

/**
 * Answers in a person's place when `next` is about to repeat `write`, usually by asking the site's own API.
 * If it returns nothing, or throws, a person is asked. It may be called more than once for one repeat.
 */
export type Reconcile = (
  write: DescribedWrite,
  next: DescribedWrite,
) => Settlement | undefined | Promise<Settlement | undefined>;

export type Review = { settlement: Settlement; summary: string } | { summary: string };

/** Lets the hook settle a repeat, or else puts it into words for a person. */
export async function review(
  { earlier, write }: Repeat,
  artifacts: Artifacts,
  reconcile: Reconcile | undefined,
): Promise<Review> {
  const [first, second] = await Promise.all([describe(earlier, artifacts), describe(write, artifacts)]);
  const lines = [
    "A write may be about to be sent twice.",
    `Earlier: ${writeLine({ ...report(earlier), control: undefined })}${purpose(first)}`,
    `Held now: ${labelOf(write)} (step ${write.step})${purpose(second)}`,
  ];
  try {
    const settlement: unknown = await reconcile?.(first, second);
    if (settlement === "resend" || settlement === "arrived" || settlement === "stop")
      return { settlement, summary: lines.join("\n") };
    if (settlement !== undefined) lines.push("The reconcile hook answered none of resend, arrived and stop.");
  } catch (error) {
    lines.push(`The reconcile hook failed: ${clip(messageOf(error), 300)}`);
  }
  return { summary: lines.join("\n") };
}

async function describe(
  { step, method, url, operation, status, cause }: JournalEntry,
  artifacts: Artifacts,
): Promise<DescribedWrite> {
  const subject = cause ? (await artifacts.get(cause.subject)).toString() : null;
  return { step, method, url, ...(operation && { operation }), status, control: cause?.control ?? null, subject };
}

function purpose({ method, control, subject }: DescribedWrite): string {
  if (method === TOOL_CALL) return `\n  with ${clip(subject ?? "", 400)}`;
  if (subject === null) return "\n  sent by the page as it loaded";
  return `\n  after ${control}, on: ${clip(oneLine(subject.replaceAll("\n", "; ")), 400)}`;
}
