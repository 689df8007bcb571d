import { z } from "zod";
import type { Action } from "../loop/actions.js";
import { MAX_MESSAGE } from "../loop/requests.js";
import type { Task } from "../loop/task.js";
import { compileOutputSchema } from "./output-schema.js";
import { tool, type Tool } from "./tool.js";

const finish = tool({
  name: "finish",
  description:
    "End the task. Use success only when the page has shown that all of it is done. " +
    "Otherwise use failure, and say what was done, what was not, and why.",
  effect: "task",
  shape: () => ({
    status: z.enum(["success", "failure"]),
    result: z.string().describe("For the person who gave the task: the answer, or what happened."),
    output: z.unknown().optional(),
    outcome: z.string().optional(),
  }),
  toAction: ({ outcome, ...input }) => ({ type: "terminate", ...input, ...(outcome && { outcome }) }),
});

/** The `finish` tool for a task. With a named outcome, the task has ended well and needs no output. */
export function finishTool({ outputSchema, outcomes = [] }: Pick<Task, "outputSchema" | "outcomes"> = {}): Tool {
  const usual = finishWithOutput(outputSchema);
  const outcome = { type: "string", enum: outcomes, description: "Only if the task ended in one of these ways." };
  const properties = { ...(usual.parameters.properties as object), outcome };
  return {
    ...usual,
    ...(outcomes.length > 0 && {
      description: `${usual.description} If an outcome says why it was right not to do it, give that with success.`,
      parameters: { ...usual.parameters, properties },
    }),
    lower(input) {
      const call = finish().lower(input);
      if ("error" in call || call.action.type !== "terminate" || call.action.outcome === undefined)
        return usual.lower(input);
      if (!outcomes.includes(call.action.outcome))
        return { error: `That is no outcome of this task. It has ${outcomes.join(", ") || "none"}.` };
      // As for a failure, an output is kept only if it fits.
      const checked = usual.lower({ ...(input as object), status: "failure" });
      return "error" in checked ? checked : { action: { ...checked.action, status: "success" } as Action };
    },
  };
}

/** With a schema, it takes `output` and requires a valid one for a success. */
function finishWithOutput(outputSchema: Record<string, unknown> | undefined): Tool {
  const plainFinish = finish();
  const { status, result } = plainFinish.parameters.properties as Record<string, unknown>;
  if (!outputSchema)
    return { ...plainFinish, parameters: { ...plainFinish.parameters, properties: { status, result } } };
  const check = compileOutputSchema(outputSchema);
  // References resolve against the root, which is now the tool's schema and no longer the user's.
  const { $defs, definitions, ...output } = JSON.parse(JSON.stringify(outputSchema), (key, value: unknown) => {
    if (key === "$ref" && typeof value === "string")
      return value.replace(/^#(?!\/\$defs|\/definitions)/, "#/properties/output");
    return (key === "$schema" || key === "$id") && typeof value === "string" ? undefined : value;
  }) as Record<string, unknown>;
  return {
    ...plainFinish,
    description: `${plainFinish.description} A success must come with output.`,
    parameters: { ...plainFinish.parameters, properties: { status, result, output }, $defs, definitions },
    lower(input) {
      const call = plainFinish.lower(input);
      if ("error" in call || call.action.type !== "terminate") return call;
      const problem = call.action.output === undefined ? "output is missing" : check(call.action.output);
      if (!problem) return call;
      if (call.action.status === "failure") return { action: { ...call.action, output: undefined } };
      return { error: `The output does not fit its schema: ${problem}. Call finish again with that mended.` };
    },
  };
}

export const writeState = tool({
  name: "write_state",
  description:
    "Save what you have collected and how far you have come. It replaces the saved state, " +
    "which you keep when older steps are dropped, and which the task's result includes.",
  effect: "task",
  shape: () => ({ data: z.looseObject({}) }),
  toAction: ({ data }) => ({ type: "writeState", data }),
});

export const fold = tool({
  name: "fold",
  description: "Note a finished part of a long task in a sentence or two, which you keep when older steps are dropped.",
  effect: "task",
  shape: () => ({ summary: z.string().min(1).max(2000) }),
  toAction: ({ summary }) => ({ type: "fold", summary }),
});

export const delegate = tool({
  name: "delegate",
  description:
    "Hand a self-contained part of a long task to a helper, and get its report. It works in this browser, on your " +
    "steps, and knows nothing but what you tell it: give it every value and limit that applies, and say what to report.",
  effect: "task",
  shape: () => ({
    instruction: z.string().trim().min(1).max(MAX_MESSAGE),
    max_steps: z.int().min(1).max(1000).optional().describe("Default 20."),
  }),
  toAction: ({ instruction, max_steps: maxSteps }) => ({ type: "delegate", instruction, maxSteps }),
});

export const askHuman = tool({
  name: "ask_human",
  description:
    "Ask the person who gave the task for a fact or a choice that you need and cannot find. They see only your " +
    "question, and may take hours. Never ask for a password.",
  effect: "task",
  shape: () => ({ question: z.string().trim().min(1).max(MAX_MESSAGE) }),
  toAction: ({ question }) => ({ type: "askHuman", question }),
});

export const sendAgain = tool({
  name: "send_again",
  description:
    "Allow, once, the action that was just not sent because it repeats an earlier one. Use it only if the earlier " +
    "one saved nothing, or the task needs both. Then do the action again, in this reply or the next.",
  effect: "task",
  shape: () => ({ reason: z.string().trim().min(1).max(1000).describe("For the audit trail.") }),
  toAction: ({ reason }) => ({ type: "sendAgain", reason }),
});

export const confirmWrite = tool({
  name: "confirm_write",
  description:
    "Show that a write which is in doubt, or was refused, took effect. Open the site's list or history first. " +
    "The quote is checked against the present page.",
  effect: "task",
  shape: () => ({
    quote: z
      .string()
      .trim()
      .min(1)
      .max(1000)
      .describe("The record's text as the page shows it, with the values that were sent."),
  }),
  toAction: ({ quote }) => ({ type: "confirmWrite", quote }),
});
