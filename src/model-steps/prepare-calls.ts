import { randomUUID } from "node:crypto";
import { clip, foldName, oneLine } from "../base/text.js";
import { isBrowserAction, type Action } from "../loop/actions.js";
import type { Call, ApprovalCheck } from "../loop/steps.js";
import type { ToolCall } from "../models/adapter.js";
import { rule, type Rules } from "../rules/rules.js";
import type { Artifacts } from "../store/store.js";
import type { Catalog } from "../tools/catalog.js";
import type { Lowered } from "../tools/tool.js";
import type { ReplyEntry } from "../transcript/history-manager.js";
import type { Observation } from "../transcript/observation.js";
import { ticketFor } from "./tool-steps.js";

/** A person must be able to read all that they approve. */
const MAX_SHOWN = 8000;
const INPUT = /^(click|doubleClick|mouseDown|mouseUp|drag|type|keyPress|upload|dialog|evaluate|playwright|plan)$/;

export interface CallContext {
  seen: Observation | undefined;
  /** The pages on which an action was refused. */
  declined: string[];
  rules: Rules;
  artifacts: Artifacts;
}

/** A reply's calls as the loop is to run them, and as the transcript is to keep them. */
export async function prepareCalls(
  made: ToolCall[],
  catalog: Catalog,
  scene: CallContext,
): Promise<{ calls: Call[]; recorded: ReplyEntry["calls"] }> {
  const lowered = catalog.lower(made);
  const prepare = async (own: Lowered, call: ToolCall): Promise<Call> => {
    if (call.blocked) {
      const error = `Not run: your provider has blocked it. ${clip(call.safetyCheck ?? "", 500)}`;
      return { error, blocked: true, blockedOn: pageOf(scene) };
    }
    if ("error" in own) return own;
    const { action } = own;
    const ticket = action.type === "tool" ? await ticketFor(action, catalog, scene.artifacts) : undefined;
    const checked = await checkFor(call, action, scene);
    return "error" in checked ? { ...checked, blocked: true } : { action, ticket, ...checked };
  };
  return {
    calls: await Promise.all(lowered.map((own, index) => prepare(own, made[index] as ToolCall))),
    recorded: made.map((call, index) => ({
      ...call,
      ...(lowered[index] && "action" in lowered[index] && lowered[index]),
    })),
  };
}

function pageOf({ seen, artifacts }: CallContext): string {
  return artifacts.digest(seen?.url ?? "").slice(0, 16);
}

/** Finds out whether a call is refused or needs approval, as far as that is known before it runs. */
async function checkFor(
  call: ToolCall,
  action: Action,
  scene: CallContext,
): Promise<{ check?: ApprovalCheck } | { error: string }> {
  const url = scene.seen?.url ?? "";
  // A browser action is checked in the browser, where its target is known.
  const ruling = isBrowserAction(action) ? {} : await rule(action, scene.rules, async () => ({ url }));
  if (ruling.refusal !== undefined) return { error: ruling.refusal };
  const named =
    action.type === "tool" && scene.rules.policy.askBefore.some((word) => foldName(action.name).includes(word));
  const own = ruling.ask ?? (named ? "A rule asks for approval of this tool's calls." : undefined);
  const check = safetyCheck(call, action, scene) ?? (own === undefined ? undefined : { reason: own });
  if (!check) return {};
  const shown = isBrowserAction(action)
    ? ""
    : `${call.name} ${JSON.stringify(action.type === "tool" ? action.input : call.input)}`;
  if (shown.length > MAX_SHOWN)
    return { error: "Not run: it needs a person's approval, and is too long to show. Do less at once." };
  return {
    check: {
      id: randomUUID().slice(-12),
      summary: shown && `${oneLine(check.reason)}\nAction: Call ${shown}`,
      tool: call.name,
      ...check,
    },
  };
}

/**
 * A provider may not flag the same action twice. So after a refusal, all input on that page needs approval until a
 * person approves some.
 */
function safetyCheck(
  { safetyCheck: said }: ToolCall,
  action: Action,
  scene: CallContext,
): Omit<ApprovalCheck, "id" | "summary"> | undefined {
  const page = pageOf(scene);
  if (said !== undefined)
    return {
      page,
      reason: `The model's provider wants a person to approve its next action: ${clip(oneLine(said), 1000)}`,
    };
  if (!scene.declined.includes(page) || !givesInput(action)) return undefined;
  return {
    page,
    followUp: true,
    reason: "An action on this page was refused, and the model wants to act on it again.",
  };
}

function givesInput(action: Action): boolean {
  return action.type === "batch" ? action.actions.some(givesInput) : INPUT.test(action.type);
}
