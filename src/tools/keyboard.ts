import { z } from "zod";
import { count } from "../base/text.js";
import { PageError } from "../browser/cdp/errors.js";
import { chordEvents, isEnter, natureOf } from "../browser/input/keys.js";
import { aimKeys, aim } from "../browser/page/aiming.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import { fill, MAX_TEXT } from "./fill.js";
import type { ActionContext, Handler, InputKind } from "./handler.js";
import { typeForPerson } from "./persons-text.js";
import { enterSecrets, secretError } from "./secret-entry.js";
import { tabTool } from "./tool.js";

export const textArgument = z.string().min(1).max(MAX_TEXT);
export const TYPING =
  "Type text where the focus is, keeping what is there. A newline presses Enter, which may submit a form.";

export const browserType = tabTool({
  name: "browser_type",
  description: TYPING,
  effect: "input",
  shape: () => ({ text: textArgument }),
  toAction: ({ text }) => ({ type: "type", text }),
});

export const type: Handler<"type"> = async ({ ref, text, sealed, secret }, context) => {
  if (sealed !== undefined) return typeForPerson(sealed, secret === true, context);
  const { tab, tabs, perform, execute } = context;
  if (ref !== undefined) {
    const field = await aim(tab.frames, { ref }, "fill");
    return { ok: true, control: field.control, text: await fill(field, ref, text, context) };
  }
  const aimed = await aimKeys(tab.frames, false);
  if (!aimed.takesText && !keyFor(text)) throw new PageError("No field has the focus. Click one first.");
  const hasSecrets = placeholdersIn(text).length > 0;
  const pieces = piecesOf(text);
  if (pieces.length > 1) {
    for (const piece of pieces) {
      const outcome = await execute({ type: "type", text: piece });
      if (!outcome.ok) return outcome;
    }
  } else if (keyFor(text)) {
    await pressKeys([keyFor(text)], () => tab.type(text), context, { typing: text === "\t" });
  } else {
    if (aimed.editsSecret) throw secretError(aimed);
    tabs.keyring.noteTyped(text);
    if (hasSecrets) await enterSecrets(text, aimed, undefined, context);
    else
      await perform(aimed, () => tab.type(text), {
        typing: true,
        enters: text,
        words: `Type ${JSON.stringify(text)} in`,
      });
  }
  const typed = hasSecrets ? "it" : count([...text].length, "character");
  return { ok: true, control: aimed.control, text: `Typed ${typed} into ${aimed.control}.` };
};

/** Each Enter and Tab is a separate action, since later text goes to another control or form. */
export function piecesOf(text: string): string[] {
  return text.split(/(\r\n|[\r\n\t])/).filter(Boolean);
}

const keyFor = (piece: string): string => (piece === "\t" ? "Tab" : /^[\r\n]/.test(piece) ? "Enter" : "");

export function keysIn(combination: string): string[] {
  return combination.split(/\s*\+\s*(?=.)/);
}

export const browserKey = tabTool({
  name: "browser_key",
  description: "Press a key or a combination where the focus is, such as Enter, Tab, Escape, ArrowDown or Control+a.",
  effect: "input",
  shape: () => ({ text: z.string().min(1).max(60), repeat: z.int().min(1).max(100).optional() }),
  toAction: ({ text, repeat }) => ({ type: "keyPress", keys: keysIn(text), repeat }),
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
    await pressKeys(keys, input, context, {
      words: wordsForKeys(keys, repeat / rounds, phase),
      presses: repeat / rounds,
    });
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
  if (aimed.editsSecret && nature !== "moves" && !(isEnter(keys) && keys.length === 1)) throw secretError(aimed);
  const beside = aimed.guarded !== undefined && aimed.guarded !== aimed.control;
  const words = beside ? `Press ${keys.join("+")} in ${aimed.control}, which may press` : kind.words;
  const enters = nature === "moves" || nature === "edits" ? { enters: keys.join("+") } : { commands: true };
  await perform(nature === "moves" ? { ...aimed, guarded: undefined } : aimed, input, { ...enters, ...kind, words });
}
