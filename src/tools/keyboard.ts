import { z } from "zod";
import { aimKeys } from "../browser/aiming.js";
import { PageError } from "../browser/errors.js";
import { chordEvents, isEnter } from "../browser/keys.js";
import { count } from "../loop/text.js";
import { fill, MAX_TEXT } from "./fill.js";
import type { Handler } from "./handler.js";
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
  const { tab, perform } = context;
  const { control, takesText } = await aimKeys(tab.frames, false);
  if (!takesText) throw new PageError("No field has the focus. Click one first.");
  // Each Enter is aimed by itself, so that a write it causes is about the form as it stood by then.
  for (const piece of text.split(/(\r\n|[\r\n])/).filter(Boolean)) {
    const enter = /^[\r\n]/.test(piece);
    await perform(await aimKeys(tab.frames, enter), () => tab.type(piece), { typing: !enter });
  }
  return `Typed ${count([...text].length, "character")} into ${control}.`;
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

export const keyPress: Handler<"keyPress"> = async ({ keys, repeat = 1, holdMs, phase }, { tab, perform }) => {
  // An unknown key is refused before anything is noted as done.
  chordEvents(keys);
  await perform(await aimKeys(tab.frames, isEnter(keys)), async () => {
    if (phase) return tab.keyboard.half(keys, phase);
    for (let pressed = 0; pressed < repeat; pressed++) await tab.keyboard.press(keys, holdMs);
  });
  if (phase) return `${keys.join("+")} is ${phase}.`;
  return `Pressed ${keys.join("+")}${repeat > 1 ? ` ${repeat} times` : ""}.`;
};
