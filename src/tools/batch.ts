import { z } from "zod";
import { clip, count } from "../base/text.js";
import { isBrowserAction, type BrowserAction } from "../loop/actions.js";
import { checked } from "../system/checked.js";
import type { Handler, Outcome } from "./handler.js";
import {
  fitting,
  identityOf,
  toolOptionsSchema,
  type Lowered,
  type Tool,
  type ToolFactory,
  type ToolOptions,
} from "./tool.js";

const MAX_ACTIONS = 100;
const MAX_RESULT = 100_000;
const MAX_IMAGES = 8;

export interface BatchOptions<Name extends string> extends ToolOptions {
  /** The actions that a batch may hold: the tools' names without their prefix. */
  actions: readonly Name[];
}

/** Makes the factory of a tool that runs several of a family's tools in one call. */
export function batchOf<Name extends string>(family: string, members: Record<Name, ToolFactory>) {
  const usualName = `${family}_batch`;
  const allowlist = z.array(z.enum(Object.keys(members) as Name[])).min(1, "must name at least one action");
  return (options: BatchOptions<Name>): Tool => {
    const schema = toolOptionsSchema.extend({ actions: allowlist });
    const { name = usualName, coordinates, actions } = checked(schema, options ?? {}, `The tool ${usualName}`);
    return fitting((viewport) => {
      const sized = (tool: Tool) => tool.sizedFor?.(viewport) ?? tool;
      const allowed = new Map(
        actions.map((action): [string, Tool] => [action, sized(members[action]({ coordinates }))]),
      );
      const anyOf = [...allowed].map(([action, { description, parameters }]) => ({
        ...parameters,
        description,
        properties: { action: { type: "string", enum: [action] }, ...(parameters.properties as object) },
        required: ["action", ...((parameters.required as string[] | undefined) ?? [])],
      }));
      const effects = [...allowed.values()].map(({ effect }) => effect);
      return {
        identity: identityOf(usualName),
        name,
        usualName,
        description: `Do up to ${MAX_ACTIONS} actions in order. The first that fails stops the rest.`,
        effect: (["script", "input"] as const).find((effect) => effects.includes(effect)) ?? "read",
        parameters: {
          type: "object",
          properties: { actions: { type: "array", minItems: 1, items: { anyOf } } },
          required: ["actions"],
          additionalProperties: false,
        },
        lower: (input) => lowerAll(input, allowed),
      };
    });
  };
}

const batchSchema = z.strictObject({
  actions: z
    .array(z.looseObject({ action: z.string() }))
    .min(1)
    .max(MAX_ACTIONS),
});

function lowerAll(input: unknown, allowed: Map<string, Tool>): Lowered {
  const { data } = batchSchema.safeParse(input);
  if (!data) return { error: `A batch takes only actions: a list of 1 to ${MAX_ACTIONS}, each with its action.` };
  const actions: BrowserAction[] = [];
  for (const [index, { action: name, ...rest }] of data.actions.entries()) {
    const refusal = `"${clip(name, 64)}" is not allowed in this batch. It allows ${[...allowed.keys()].join(", ")}.`;
    const lowered = allowed.get(name)?.lower(rest) ?? { error: refusal };
    if ("error" in lowered)
      return { error: `Nothing was run, because of the action at index ${index}. ${lowered.error}` };
    if (isBrowserAction(lowered.action)) actions.push(lowered.action);
  }
  return { action: { type: "batch", actions } };
}

export const batch: Handler<"batch"> = async ({ actions }, { execute }) => {
  const outcomes: Outcome[] = [];
  for (const action of actions) {
    outcomes.push(await execute(action));
    if (!outcomes.at(-1)?.ok) break;
  }
  const ok = outcomes.every((outcome) => outcome.ok);
  const images = ok ? outcomes.flatMap((outcome) => outcome.images ?? []).slice(-MAX_IMAGES) : [];
  let room = MAX_RESULT;
  const lines = outcomes.map((outcome, index) => {
    const fits = (room -= outcome.text.length) >= 0 || outcome.text.length < 1000;
    const dropped = outcome.images?.some((image) => !images.includes(image));
    return `${index}. ${fits ? outcome.text : "(Done. Its result is too long for this batch.)"}${dropped ? " (The image is left out.)" : ""}`;
  });
  const skipped = count(actions.length - outcomes.length, "action");
  const stop = ok ? [] : [`The action at index ${outcomes.length - 1} failed, and ${skipped} after it did not run.`];
  return { ok, text: [...lines, ...stop].join("\n"), images };
};
