import { randomUUID } from "node:crypto";
import type { Action } from "../loop/actions.js";
import type { Check } from "../loop/steps.js";
import { clip, oneLine } from "../loop/text.js";
import type { ToolCall } from "../models/adapter.js";
import type { Artifacts } from "../store/store.js";
import type { Observation } from "./observation.js";

/** A person must be able to read all that they approve. */
const MAX_SHOWN = 3000;
const INPUT = /^(click|doubleClick|mouseDown|mouseUp|drag|type|keyPress|upload|dialog|evaluate|playwright|plan)$/;

export interface Scene {
  seen: Observation | undefined;
  /** The pages on which an action was refused. */
  declined: string[];
  artifacts: Artifacts;
}

export function pageOf({ seen, artifacts }: Scene): string {
  return artifacts.digest(seen?.url ?? "").slice(0, 16);
}

/**
 * What a person must be asked before this call. A provider need not flag an action a second time, so once one has been
 * refused, all input on that page is asked about until some is approved.
 */
export function checkFor(call: ToolCall, action: Action, scene: Scene): { check?: Check } | { error: string } {
  const { name, input, safetyCheck } = call;
  const { seen, declined, artifacts } = scene;
  const page = pageOf(scene);
  if (safetyCheck === undefined && !(declined.includes(page) && givesInput(action))) return {};
  const shown = `${name} ${JSON.stringify(input)}`;
  if (shown.length > MAX_SHOWN)
    return { error: "Not run: it needs a person's approval, and is too long to show. Do less at once." };
  const reason =
    safetyCheck === undefined
      ? "An action on this page was refused, and the model wants to act on it again."
      : `The model's provider wants a person to approve its next action: ${clip(oneLine(safetyCheck), 1000)}`;
  const summary = [reason, `Action: ${shown}`, `Page: ${clip(seen?.url ?? "none", 500)}`].join("\n");
  const view = seen?.text.replace(/ \[(ref=e\d+|active)\]/g, "");
  const proposal = artifacts.digest(JSON.stringify([action, view])).slice(0, 16);
  return {
    check: {
      id: randomUUID().slice(-12),
      summary,
      page,
      proposal,
      ...(safetyCheck === undefined && { followUp: true }),
    },
  };
}

function givesInput(action: Action): boolean {
  return action.type === "batch" ? action.actions.some(givesInput) : INPUT.test(action.type);
}
