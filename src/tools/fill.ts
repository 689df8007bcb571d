import { z } from "zod";
import { clip, comparable } from "../base/text.js";
import { PageError, StaleRefError, unlessChanged } from "../browser/cdp/errors.js";
import { focusField, type Aimed } from "../browser/page/aiming.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import type { ActionContext } from "./handler.js";
import { clickOn } from "./mouse.js";
import { enterSecrets } from "./secret-entry.js";
import { refArgument, tabTool } from "./tool.js";

export const MAX_TEXT = 50_000;
/** A longer value is pasted: no field reacts key by key to that much, and keys are slow. */
const MAX_KEYED_FILL = 200;
const MAX_LIST_PAGES = 200;

export const valueArgument = z.union([z.string().max(MAX_TEXT), z.number(), z.boolean()]);

export const browserFill = tabTool({
  name: "browser_fill",
  description:
    "Replace the value of a control: text for a field, an option's label for a select (one a line, if it takes several), combobox or listbox, " +
    "true or false for a checkbox or radio button, YYYY-MM-DD for a date. It does not submit the form.",
  effect: "input",
  shape: () => ({ ref: refArgument, value: valueArgument }),
  toAction: ({ ref, value }) => ({ type: "type", ref, text: String(value) }),
});

export async function fill(aimed: Aimed, ref: string, value: string, context: ActionContext): Promise<string> {
  const { tab, perform } = context;
  const { control } = aimed;
  const frame = tab.frames.of(ref);
  if (placeholdersIn(value).length > 0)
    return enterSecrets(value, aimed, ref, context).then(() => `Filled ${control}.`);
  context.tabs.keyring.noteTyped(value);
  const plan = await frame.call("planFill", ref, value);
  let field = ref;
  const readBack = () => unlessChanged(frame.call("readBack", field));
  if (plan === "done") return `${control} was already so.`;
  if (plan === "open" || plan === "pick") return pick(ref, value, { control, opens: plan === "open" }, context);
  if (plan === "click") {
    const before = await readBack();
    await clickOn({ ref }, context);
    const after = await readBack();
    if (after && after.checked === before?.checked) throw new PageError(`${control} was clicked, and did not change.`);
    return `Filled ${control}.`;
  }
  const typing = plan === "type" || plan === "suggest";
  const enter = async () => {
    if (typing) field = await focusField(frame, ref);
    if (!(await frame.call("beginFill", field, value))) return;
    if (value === "") await tab.keyPress(["Delete"]);
    else if (value.length > MAX_KEYED_FILL) await tab.send("Input.insertText", { text: value });
    else await tab.keyboard.type(value, { literal: true });
  };
  await perform(aimed, enter, {
    typing,
    enters: value,
    words: `Enter ${JSON.stringify(value)} in`,
  });
  if (plan === "choose") {
    if ((await unlessChanged(frame.call("holdsOption", ref, value))) !== false) return `Filled ${control}.`;
    throw new PageError(`${control} was set, and the page then changed it again.`);
  }
  const offer =
    plan === "suggest" && value && (await readBack()) ? await takeSuggestion(field, value, context) : undefined;
  if (offer?.chosen) return `Chose ${offer.chosen} in ${control}.`;
  const held = await readBack();
  if (!held || held.value === value.replace(/\r\n?/g, "\n")) return `Filled ${control}.${offer?.hint ?? ""}`;
  const shown = held.secret ? "something else" : JSON.stringify(clip(held.value, 200));
  // A mask may add separators and pad decimals. A change in the value itself must not go unnoticed.
  if (comparable(held.value) === comparable(value)) return `Filled ${control}. The page formatted it as ${shown}.`;
  throw new PageError(`${control} did not take the value as given, and now holds ${shown}.`);
}

async function pick(
  ref: string,
  value: string,
  { control, opens }: { control: string; opens: boolean },
  context: ActionContext,
): Promise<string> {
  const frame = context.tab.frames.of(ref);
  if (opens) await clickOn({ ref }, context, "open");
  const option = await seekOption(ref, value, control, context);
  if (!option) return `${control} was already so.`;
  const { control: chosen } = await clickOn({ ref: option }, context);
  const shown = await unlessChanged(frame.call("showsChoice", ref, value)).catch((error: unknown) => {
    if (!(error instanceof StaleRefError)) throw error;
  });
  const open = opens && (await unlessChanged(frame.call("isListOpen", ref)));
  const message = shown
    ? `Chose ${chosen} in ${control}.`
    : `Clicked ${chosen}. ${control} does not show the choice, so check that it counted.`;
  return message + (open ? " Its list is still open: click outside it when you have chosen all." : "");
}

/** Takes only an exact match. The model chooses among other suggestions. */
async function takeSuggestion(
  ref: string,
  value: string,
  context: ActionContext,
): Promise<{ chosen?: string; hint?: string }> {
  const { matches = [], names = [] } =
    (await unlessChanged(context.tab.frames.of(ref).call("findOption", ref, value))) ?? {};
  if (matches.length === 1 && matches[0]) return { chosen: (await clickOn({ ref: matches[0] }, context)).control };
  return names.length > 0 ? { hint: " Its list is open, and no option is chosen yet." } : {};
}

/** Scrolls a custom list to the option and returns its ref, or undefined if it is already selected. */
async function seekOption(
  ref: string,
  wanted: string,
  control: string,
  context: ActionContext,
): Promise<string | undefined> {
  const frame = context.tab.frames.of(ref);
  const seen = new Set<string>();
  try {
    for (let page = 0; page <= MAX_LIST_PAGES; page++) {
      const { matches, names, kept } = await frame.call("findOption", ref, wanted);
      if (matches.length > 1) throw new PageError(`${control} has several options of that name. Click the right one.`);
      if (matches[0]) return kept ? undefined : matches[0];
      for (const name of names) seen.add(name);
      const since = performance.now();
      const moved = await frame.call("scrollOptions", ref, page === 0 ? "start" : "next");
      if (moved) await context.settle(since);
      else if (page > 0) break;
    }
  } catch (error) {
    // The page replaced the control as it opened.
    if (!(error instanceof StaleRefError)) throw error;
  }
  if (seen.size === 0) throw new PageError(`No options of ${control} could be found. Look at the page, and click one.`);
  const near = [...seen].filter((name) => name.toLowerCase().includes(wanted.toLowerCase()));
  const labels = (near.length > 0 ? near : [...seen]).map((name) => JSON.stringify(name)).join(", ");
  throw new PageError(`${control} has no option ${JSON.stringify(wanted)}. It has ${clip(labels, 1500)}.`);
}
