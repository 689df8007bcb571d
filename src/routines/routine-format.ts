import { createHash } from "node:crypto";
import { z } from "zod";
import type { RoutineStep } from "../loop/routine.js";

export const ROUTINE_FORMAT = 2;
export const MAX_ROUTINE_STEPS = 1000;

/** The recorded steps of a task, which can be replayed without a model. */
export interface Routine {
  format: typeof ROUTINE_FORMAT;
  /** The instruction, with `{{name}}` for each input. */
  instruction: string;
  /** How often it has been recorded, the first time included. */
  revision: number;
  recordedAt: string;
  /** A digest of each input that no step uses. If one differs in a replay, the model takes over before anything is changed. */
  assumes: Record<string, string>;
  steps: RoutineStep[];
}

const text = z.string().max(100_000);
const texts = z.array(text).max(200);
const pointless = {
  button: z.enum(["left", "right", "middle"]).optional(),
  clicks: z.int().min(1).max(3).optional(),
  modifiers: z.array(z.enum(["Alt", "Control", "Meta", "Shift"])).optional(),
};
const action = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.strictObject({ type: z.literal(type), ...shape });

const replayable = z.discriminatedUnion("type", [
  action("click", pointless),
  action("doubleClick", pointless),
  action("hover", {}),
  action("type", { text }),
  action("keyPress", {
    keys: texts,
    repeat: z.int().min(1).max(100).optional(),
    holdMs: z.number().optional(),
    phase: z.enum(["down", "up"]).optional(),
  }),
  action("upload", { files: texts }),
  action("goto", { url: text }),
  action("dialog", { accept: z.boolean(), text: text.optional() }),
  action("scroll", {
    direction: z.enum(["up", "down", "left", "right"]),
    amount: z.number(),
    x: z.number().optional(),
    y: z.number().optional(),
    modifiers: pointless.modifiers,
  }),
  action("readText", { offset: z.int().min(0).optional() }),
  action("wait", { ms: z.number().min(0) }),
  action("newTab", {}),
  action("switchTab", { tabId: text }),
  action("closeTab", { tabId: text }),
]);

const stepSchema = z
  .strictObject({
    page: text,
    showing: texts.optional(),
    action: z.looseObject({ type: z.string() }),
    target: z.strictObject({ role: text, name: text, within: text.optional(), beside: texts.optional() }).optional(),
    atFocus: z.literal(true).optional(),
    wasChecked: z.boolean().optional(),
    again: z.literal(true).optional(),
    byModel: text.optional(),
    patienceMs: z.number().min(0).max(600_000).optional(),
    ledTo: z.strictObject({ page: text, writes: texts.optional(), messages: texts.optional() }).optional(),
  })
  .superRefine(({ action, target, byModel }, context) => {
    if (byModel) return;
    for (const { path, message } of replayable.safeParse(action).error?.issues ?? [])
      context.addIssue({ code: "custom", path: ["action", ...path], message });
    if (!target && /^(click|doubleClick|hover|type|dialog)$/.test(action.type))
      context.addIssue({ code: "custom", message: "it needs a target" });
  });

export const routineSchema = z
  .strictObject({
    format: z.literal([1, ROUTINE_FORMAT], "is not one that this Perdure reads"),
    instruction: text,
    revision: z.int().min(1),
    recordedAt: z.string(),
    assumes: z.record(z.string(), z.string()),
    steps: z.array(stepSchema).min(1).max(MAX_ROUTINE_STEPS),
  })
  .transform(({ format, steps, ...rest }) => {
    return { format: ROUTINE_FORMAT, ...rest, steps: format === 1 ? withRepeatsMarked(steps) : steps };
  }) as z.ZodType<Routine>;

/** Format 1 did not say which steps repeat an earlier one. A step that writes as an earlier one did is taken to. */
function withRepeatsMarked(steps: RoutineStep[]): RoutineStep[] {
  const keys = steps.map(({ action, target }) => JSON.stringify([action, target]));
  return steps.map((step, index) =>
    step.ledTo?.writes && keys.indexOf(keys[index] ?? "") < index ? { ...step, again: true } : step,
  );
}

export function digestOf(value: string): string {
  return createHash("sha256").update(value).digest("hex").slice(0, 12);
}

/** Where one task's routine is kept. */
export interface RoutineStore {
  read(): Promise<Routine | undefined>;
  write(routine: Routine): Promise<void>;
}
