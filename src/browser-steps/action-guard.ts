import { aim, aimKeys, aimPage, repeatable, type Aimed } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { PageError } from "../browser/cdp/errors.js";
import { isEnter, natureOf } from "../browser/input/keys.js";
import type { Keyring } from "../browser/secrets/keyring.js";
import type { BrowserAction } from "../loop/actions.js";
import { messages } from "../loop/messages.js";
import type { Outcome } from "../tools/handler.js";
import { wordsForKeys } from "../tools/keyboard.js";
import { wordsForClick } from "../tools/mouse.js";
import type { InputDispatcher } from "./input-dispatcher.js";
import { rule, type Rules } from "../rules/rules.js";

/** Stands before every action, whichever tool, batch or provider it came from. */
export class ActionGuard {
  /** Why the next action needs approval, by the word of the model's provider. */
  ask: string | undefined;

  /** @param halted whether a person has stepped in since the actions were decided */
  constructor(
    private readonly rules: Rules,
    private readonly keyring: Keyring,
    private readonly dispatcher: InputDispatcher,
    private readonly halted: () => boolean,
  ) {}

  readonly screen = async (action: BrowserAction, tab: CDPTab, run: () => Promise<Outcome>): Promise<Outcome> => {
    const { ask: flagged, keyring } = this;
    this.ask = undefined;
    if (this.halted()) return { ok: false, text: messages.steppedIn };
    if ("button" in action && action.button === "middle" && keyring.hidesAnything)
      return { ok: false, text: "Not run: the middle button can paste, which a task that has secrets may not." };
    const [only = action, ...others] = action.type === "batch" ? action.actions : [];
    const single = others.length === 0 ? only : action;
    let aimed: Aimed | undefined;
    const ruling = await rule(action, this.rules, async () => {
      const { control, text } = (aimed = await targetOf(single, tab));
      return {
        url: keyring.redact(tab.url()),
        ...(control && { control: keyring.redact(control), subject: keyring.redact(text) }),
      };
    });
    if (ruling.refusal !== undefined) return { ok: false, text: ruling.refusal, blocked: true };
    const reason = flagged ?? ruling.ask;
    if (reason === undefined) return run();
    const approved = async (): Promise<Outcome> => ({
      ...(await run()),
      ...(flagged !== undefined && { approved: true }),
    });
    return this.dispatcher.withApproval(aimed ?? (await targetOf(single, tab)), wordsFor(single), reason, approved);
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
