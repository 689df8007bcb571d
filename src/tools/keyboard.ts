import { z } from "zod";
import { CdpError, DialogOpenError, PageError } from "../browser/errors.js";
import { isEnter } from "../browser/keys.js";
import { clip, count } from "../loop/text.js";
import { refArgument, tabArgument, tool, type ActionContext, type Handler } from "./tool.js";

const MAX_TEXT = 50_000;
/** A longer value is pasted: no field reacts key by key to that much, and keys are slow. */
const MAX_KEYED_FILL = 200;

export const browserFill = tool({
  name: "browser_fill",
  description:
    "Replace the value of a control: text for a field, an option's label for a select, " +
    "true or false for a checkbox or radio button, YYYY-MM-DD for a date. It does not submit the form.",
  effect: "input",
  schema: z.strictObject({
    ref: refArgument,
    value: z.union([z.string().max(MAX_TEXT), z.number(), z.boolean()]),
    ...tabArgument,
  }),
  toAction: ({ ref, value, tab_id: tabId }) => ({ type: "type", ref, text: String(value), tabId }),
});

export const browserType = tool({
  name: "browser_type",
  description: "Type text where the focus is, keeping what is there. A newline presses Enter, which may submit a form.",
  effect: "input",
  schema: z.strictObject({ text: z.string().min(1).max(MAX_TEXT), ...tabArgument }),
  toAction: ({ text, tab_id: tabId }) => ({ type: "type", text, tabId }),
});

export const type: Handler<"type"> = async ({ ref, text }, context) => {
  if (ref !== undefined) return fill(ref, text, context);
  const { tab } = context;
  const { control, takesText } = await tab.inPage("aimKeys", false);
  if (!takesText) throw new PageError("No field has the focus. Click one first, or use browser_fill.");
  // Each Enter is aimed by itself, so that a write it causes is about the form as it stood by then.
  for (const piece of text.split(/(\r\n|[\r\n])/).filter(Boolean)) {
    const enter = /^[\r\n]/.test(piece);
    await context.perform(await tab.inPage("aimKeys", enter), () => tab.type(piece));
  }
  return `Typed ${count([...text].length, "character")} into ${control}.`;
};

async function fill(ref: string, value: string, context: ActionContext): Promise<string> {
  const { tab } = context;
  const aim = await tab.inPage("aim", { ref });
  let typed = false;
  await context.perform(aim, async () => {
    const plan = await tab.inPage("planFill", ref, value);
    typed = plan === "type";
    if (plan === "click") await tab.click(aim.x, aim.y);
    else if (typed && value === "") await tab.keyPress(["Delete"]);
    else if (typed && value.length > MAX_KEYED_FILL) await tab.send("Input.insertText", { text: value });
    else if (typed) await tab.type(value, { literal: true });
  });
  const held = typed ? await readBack(ref, context) : null;
  if (!held || held.value === value.replace(/\r\n?/g, "\n")) return `Filled ${aim.control}.`;
  const shown = held.secret ? "something else" : JSON.stringify(clip(held.value, 200));
  // A mask may add separators and pad decimals. A change in the value itself must not go unnoticed.
  if (essence(held.value) === essence(value)) return `Filled ${aim.control}. The page formatted it as ${shown}.`;
  throw new PageError(`${aim.control} did not take the value as given, and now holds ${shown}.`);
}

async function readBack(ref: string, { tab }: ActionContext): Promise<{ value: string; secret: boolean } | null> {
  try {
    return await tab.inPage("readBack", ref);
  } catch (error) {
    if (error instanceof CdpError || error instanceof DialogOpenError) return null;
    throw error;
  }
}

/** An amount's number, or else the letters and digits of the text. */
function essence(text: string): string {
  const amount = /^\p{Sc}?\s?(-?(?:\d{1,3}(?:,\d{3})+|\d+)\.\d+|-?\d{1,3}(?:,\d{3})+)$/u.exec(text.trim())?.[1];
  return amount ? String(Number(amount.replaceAll(",", ""))) : text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
}

export const browserKey = tool({
  name: "browser_key",
  description: "Press a key or a combination where the focus is, such as Enter, Tab, Escape, ArrowDown or Control+a.",
  effect: "input",
  schema: z.strictObject({
    text: z.string().min(1).max(60),
    repeat: z.int().min(1).max(100).optional(),
    ...tabArgument,
  }),
  toAction: ({ text, repeat, tab_id: tabId }) => {
    return { type: "keyPress", keys: text.split(/\s*\+\s*(?=.)/), repeat, tabId };
  },
});

export const keyPress: Handler<"keyPress"> = async ({ keys, repeat = 1 }, context) => {
  const { tab } = context;
  await context.perform(await tab.inPage("aimKeys", isEnter(keys)), async () => {
    for (let pressed = 0; pressed < repeat; pressed++) await tab.keyPress(keys);
  });
  return `Pressed ${keys.join("+")}${repeat > 1 ? ` ${repeat} times` : ""}.`;
};
