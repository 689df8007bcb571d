import type { BrowserAction } from "../loop/actions.js";
import type { Locator, RoutineStep } from "../loop/routine.js";
import { filled, type Inputs } from "./patterns.js";

/** A step's action with this run's inputs, and as yet with no ref. */
export function actionOf({ action }: RoutineStep, inputs: Inputs): BrowserAction {
  const { text, url, files } = action;
  return {
    ...action,
    ...(text !== undefined && { text: filled(text, inputs) }),
    ...(url !== undefined && { url: filled(url, inputs, encodeURIComponent) }),
    ...(files && { files: files.map((name) => filled(name, inputs)) }),
  } as BrowserAction;
}

export function locatorText({ role, name, within, beside = [] }: Locator, inputs: Inputs = {}): string {
  const quoted = (pattern: string) => JSON.stringify(filled(pattern, inputs));
  const place = [within && `in ${quoted(within)}`, beside.length > 0 && `beside ${beside.map(quoted).join(", ")}`];
  return [role, quoted(name), ...place].filter(Boolean).join(" ");
}

/** A step in words. With no inputs, they are left as their names. */
export function stepText(step: RoutineStep, inputs: Inputs = {}): string {
  const { type, ...fields } = actionOf(step, inputs) as Record<string, unknown>;
  const { text, url, files, keys, name, accept } = fields;
  const value = text ?? url ?? files ?? (keys as string[] | undefined)?.join("+") ?? name ?? accept;
  const target = step.target && `${value === undefined ? "" : "at "}${locatorText(step.target, inputs)}`;
  return [type, value !== undefined && JSON.stringify(value), target].filter(Boolean).join(" ");
}
