import { PageError } from "../browser/cdp/errors.js";
import { isEnter, natureOf } from "../browser/input/keys.js";
import { aim, aimKeys, aimPage, repeatable, type Aimed } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import type { BrowserAction } from "../loop/actions.js";
import { messages, notRun } from "../loop/messages.js";
import { rule, type Rules } from "../rules/rules.js";
import type { ActionCheck, InputKind } from "../tools/handler.js";
import { wordsForKeys } from "../tools/keyboard.js";
import { wordsForClick } from "../tools/mouse.js";
import type { InputDispatcher } from "./input-dispatcher.js";

/** @param halted whether a person has stepped in since the model chose the action */
export const stopIfHalted =
  (halted: () => boolean): ActionCheck =>
  async (_, { byPerson }, next) =>
    halted() && !byPerson ? notRun(messages.steppedIn) : next();

export const refusePasting: ActionCheck = async (action, { tabs }, next) =>
  "button" in action && action.button === "middle" && tabs.keyring.hidesAnything
    ? { ok: false, text: "Not run: the middle button can paste, which a task that has secrets may not." }
    : next();

/** Asks the policy and the agent's hook. If the hook or the model's provider wants an approval, it waits for that. */
export function applyRules(rules: Rules, dispatcher: InputDispatcher): ActionCheck {
  return async (action, { tab, tabs, ask, byPerson }, next) => {
    const { redact } = tabs.keyring;
    const [only = action, ...others] = action.type === "batch" ? action.actions : [];
    const single = others.length === 0 ? only : action;
    let aimed: Aimed | undefined;
    const ruling = await rule(action, rules, async () => {
      const { control, text } = (aimed = await targetOf(single, tab));
      return { url: redact(tab.url()), ...(control && { control: redact(control), subject: redact(text) }) };
    });
    if (ruling.refusal !== undefined) return { ok: false, text: ruling.refusal, blocked: true };
    const reason = ask ?? ruling.ask;
    if (reason === undefined) return next();
    aimed ??= await targetOf(single, tab);
    const outcome = await dispatcher.withApproval(
      aimed,
      { ...kindOf(single), byPerson, words: wordsFor(single), reason },
      (_, approval) => next({ approval }),
    );
    return ask === undefined ? outcome : { ...outcome, approved: true };
  };
}

async function targetOf(action: BrowserAction, { frames, dialog, mouse }: CDPTab): Promise<Aimed> {
  if (dialog) return { control: `the ${dialog.type} dialog`, text: dialog.message };
  if ("ref" in action && action.ref !== undefined) {
    const { ref } = action;
    return aim(frames, { ref }, "point").catch((error: unknown) => {
      if (!(error instanceof PageError)) throw error;
      // A file input is often hidden, and a field covered by its label.
      return repeatable(frames, () => (frames.touched = frames.of(ref)).call("aimBlind", ref));
    });
  }
  switch (action.type) {
    case "click":
    case "doubleClick":
    case "hover":
    case "mouseDown":
    case "mouseUp":
      return aim(frames, { x: action.x ?? mouse.position.x, y: action.y ?? mouse.position.y }, "point");
    case "drag":
      return aim(frames, { x: action.startX, y: action.startY }, "point");
    case "type":
      return aimKeys(frames, /[\r\n]/.test(action.text));
    case "keyPress":
      return aimKeys(frames, isEnter(action.keys), natureOf(action.keys) === "shortcut");
    case "batch":
    case "plan":
    case "upload":
    case "evaluate":
    case "playwright":
      return aimPage(frames);
    default:
      return { control: "", text: "" };
  }
}

function kindOf(action: BrowserAction): InputKind {
  if (action.type === "goto") return { opens: /^(back|forward|reload)$/.test(action.url) ? "" : action.url };
  return action.type === "type" && !/[\r\n]/.test(action.text) ? { enters: action.text, typing: true } : {};
}

/** What comes before the control's name in a proposal. A ref is left out, since another browser gives another. */
function wordsFor(action: BrowserAction): string {
  if (action.type === "click") return wordsForClick(action);
  if (action.type === "keyPress") return wordsForKeys(action.keys, action.repeat, action.phase);
  if (action.type === "type" && action.sealed) return "Type a person's text in";
  if (action.type === "type") return `${action.ref ? "Enter" : "Type"} ${JSON.stringify(action.text)} in`;
  if (action.type === "goto") return `Go to ${action.url}`;
  if (action.type === "dialog")
    return `${action.accept ? "Accept" : "Dismiss"}${action.text ? `, with ${JSON.stringify(action.text)},` : ""}`;
  if (action.type === "upload") return `Attach ${action.files.join(", ")} to`;
  return `Do ${JSON.stringify({ ...action, ref: undefined, tabId: undefined })}${"ref" in action || "x" in action || "actions" in action || "steps" in action ? " on" : ""}`;
}
