import { z } from "zod";
import { aimKeys } from "../browser/aiming.js";
import { PageError } from "../browser/errors.js";
import type { KeyAim } from "../browser/in-page/aim.js";
import { chordEvents, isEnter, natureOf } from "../browser/keys.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import { count } from "../loop/text.js";
import { fill, MAX_TEXT } from "./fill.js";
import type { ActionContext, Handler, InputKind } from "./handler.js";
import { enterSecrets } from "./secret-entry.js";
import { tabArgument, tool } from "./tool.js";

export const textArgument = z.string().min(1).max(MAX_TEXT);
export const TYPING =
  "Type text where the focus is, keeping what is there. A newline presses Enter, which may submit a form.";

export const browserType = tool({
  name: "browser_type",
  description: TYPING,
  effect: "input",
  schema: () => z.strictObject({ text: textArgument, ...tabArgument }),
  toAction: ({ text, tab_id: tabId }) => ({ type: "type", text, tabId }),
});

export const type: Handler<"type"> = async ({ ref, text }, context) => {
  if (ref !== undefined) return fill(ref, text, context);
  const { tab, tabs, perform } = context;
  const { control, takesText } = await aimKeys(tab.frames, false);
  if (!takesText) throw new PageError("No field has the focus. Click one first.");
  // Each Enter and Tab is aimed by itself, since what follows it goes to another control, or is about another form.
  for (const piece of text.split(/(\r\n|[\r\n\t])/).filter(Boolean)) {
    if (/^[\r\n\t]/.test(piece)) {
      await pressKeys([piece === "\t" ? "Tab" : "Enter"], () => tab.type(piece), context, { typing: piece === "\t" });
      continue;
    }
    const aimed = await aimKeys(tab.frames, false);
    if (aimed.editsSecret) throw secretInTheWay(aimed);
    tabs.keyring.noteTyped(piece);
    if (placeholdersIn(piece).length > 0) await enterSecrets(piece, aimed, undefined, context);
    else await perform(aimed, () => tab.type(piece), { typing: true, words: `Type ${JSON.stringify(piece)} in` });
  }
  return `Typed ${placeholdersIn(text).length > 0 ? "it" : count([...text].length, "character")} into ${control}.`;
};

export function keysIn(combination: string): string[] {
  return combination.split(/\s*\+\s*(?=.)/);
}

export const browserKey = tool({
  name: "browser_key",
  description: "Press a key or a combination where the focus is, such as Enter, Tab, Escape, ArrowDown or Control+a.",
  effect: "input",
  schema: () =>
    z.strictObject({ text: z.string().min(1).max(60), repeat: z.int().min(1).max(100).optional(), ...tabArgument }),
  toAction: ({ text, repeat, tab_id: tabId }) => ({ type: "keyPress", keys: keysIn(text), repeat, tabId }),
});

export const keyPress: Handler<"keyPress"> = async ({ keys, repeat = 1, holdMs, phase }, context) => {
  const { keyboard } = context.tab;
  // An unknown key is refused before anything is noted as done.
  chordEvents(keys);
  // One approval is for one press.
  const rounds = natureOf(keys) !== "edits" && context.tabs.askBefore.length > 0 && !phase ? repeat : 1;
  const input = async () => {
    if (phase) return keyboard.half(keys, phase);
    for (let pressed = 0; pressed < repeat / rounds; pressed++) await keyboard.press(keys, holdMs);
  };
  for (let round = 0; round < rounds; round++)
    await pressKeys(keys, input, context, { words: wordsForKeys(keys, repeat / rounds, phase) });
  if (phase) return `${keys.join("+")} is ${phase}.`;
  return `Pressed ${keys.join("+")}${repeat > 1 ? ` ${repeat} times` : ""}.`;
};

export function wordsForKeys(keys: string[], repeat = 1, phase?: string): string {
  if (keys.length === 1 && natureOf(keys) === "presses" && repeat === 1 && !phase) return "Press";
  return `Press ${keys.join("+")}${phase ? ` (${phase})` : ""}${repeat > 1 ? ` ${repeat} times` : ""}, at`;
}

async function pressKeys(
  keys: string[],
  input: () => Promise<void>,
  { tab, perform }: ActionContext,
  kind: InputKind,
): Promise<void> {
  const nature = natureOf(keys);
  const aimed = await aimKeys(tab.frames, isEnter(keys), nature === "shortcut");
  if (aimed.editsSecret && nature !== "moves" && !(isEnter(keys) && keys.length === 1)) throw secretInTheWay(aimed);
  await perform(nature === "moves" ? { ...aimed, guarded: undefined } : aimed, input, kind);
}

function secretInTheWay({ control }: KeyAim): PageError {
  return new PageError(`${control} holds a secret, which cannot be edited. To replace it, press Control+a first.`);
}
