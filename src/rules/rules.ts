import { messageOf } from "../base/errors.js";
import { clip } from "../base/text.js";
import { isModifier } from "../browser/input/keys.js";
import { isCompound, type Action } from "../loop/actions.js";
import type { SessionPolicyOptions } from "../loop/policy/policy-options.js";
import type { PreActionContext, PreActionHook, SessionPolicy } from "../loop/policy/policy.js";
import { within } from "../system/change-notifier.js";
import { piecesOf } from "../tools/keyboard.js";

const HOOK_TIMEOUT_MS = 60_000;

/** What holds for every action of a task. */
export interface Rules {
  policy: SessionPolicy;
  preActionHook?: PreActionHook;
  /** The agent has secrets or a saved login. */
  hasCredentials: boolean;
}

export type Ruling = { refusal: string } | { refusal?: undefined; ask?: string };

export function narrowed(rules: Rules, by: SessionPolicyOptions | undefined): Rules {
  return { ...rules, policy: rules.policy.narrowed(by) };
}

/** A script could avoid an approval or read a secret. A Playwright script runs outside the browser, so it avoids the proxy too. */
export function forbidsScript({ policy, preActionHook, hasCredentials }: Rules, type: string): boolean {
  const guarded = policy.asks || preActionHook !== undefined || hasCredentials;
  return type === "playwright" ? guarded || policy.limitsDomains : ["evaluate", "bash"].includes(type) && guarded;
}

/** Asks the policy and the hook about an action. @param context is called only if there is a hook */
export async function rule(action: Action, rules: Rules, context: () => Promise<PreActionContext>): Promise<Ruling> {
  const verdict = rules.policy.check(action);
  if (!verdict.allowed) return { refusal: `Not run: ${verdict.reason}.` };
  if (forbidsScript(rules, action.type)) return { refusal: "Not run: this task may not run scripts." };
  const { preActionHook: hook } = rules;
  // The hook is asked about each part of such an action, and not about the whole.
  const inPieces = action.type === "type" && !action.ref && piecesOf(action.text).length > 1;
  if (!hook || inPieces || isCompound(action)) return {};
  if (action.type === "keyPress" && action.keys.filter((key) => !isModifier(key)).length > 1)
    return { refusal: "Not run: press one key at a time, with any modifiers." };
  const known = await context();
  const denied = (why: string | undefined) => ({
    refusal: `Not run: it was denied. ${clip(String(why ?? ""), 1000)}`.trim(),
  });
  try {
    const ask = async () => ({ said: await hook(structuredClone(action), known) });
    const { said } = (await within(HOOK_TIMEOUT_MS, ask())) ?? {
      said: { decision: "deny", reason: "Its check took too long." },
    };
    if (said === undefined || said.decision === "allow") return {};
    if (said.decision === "ask")
      return { ask: clip(String(said.reason ?? "The agent's hook asks for approval of this."), 1000) };
    return denied(said.decision === "deny" ? said.reason : "Its check answered none of allow, deny and ask.");
  } catch (error) {
    return denied(`Its check failed: ${messageOf(error)}`);
  }
}
