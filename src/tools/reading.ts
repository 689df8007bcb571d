import { z } from "zod";
import { PageError } from "../browser/errors.js";
import { refArgument, tabArgument, tool, type Handler } from "./tool.js";

const SNAPSHOT_LIMIT = 50_000;
const TEXT_PAGE = 20_000;

export const browserSnapshot = tool({
  name: "browser_snapshot",
  description: "Outline the whole page, or one element of it, including what is out of view.",
  effect: "read",
  schema: z.strictObject({
    filter: z.enum(["all", "interactive"]).optional(),
    ref: refArgument.optional(),
    depth: z.int().min(1).max(100).optional(),
    ...tabArgument,
  }),
  toAction: ({ tab_id: tabId, ...rest }) => ({ type: "snapshot", ...rest, tabId }),
});

export const snapshot: Handler<"snapshot"> = async ({ filter, ref, depth = 15 }, { tab }) => {
  const options = { inView: false, interactive: filter === "interactive", ref, depth, limit: SNAPSHOT_LIMIT };
  return asPageContent((await tab.inPage("snapshot", options)) || "(nothing)");
};

export const browserFind = tool({
  name: "browser_find",
  description: "Search the whole page for controls and text by words in their name or row. Gives up to 20, with refs.",
  effect: "read",
  schema: z.strictObject({ query: z.string().min(1).max(500), ...tabArgument }),
  toAction: ({ query, tab_id: tabId }) => ({ type: "find", query, tabId }),
});

export const find: Handler<"find"> = async ({ query }, { tab }) => {
  const matches = await tab.inPage("find", query);
  return matches.length > 0 ? asPageContent(matches.join("\n")) : "Nothing on the page has one of those words.";
};

export const browserText = tool({
  name: "browser_text",
  description: `Read the text of the whole page, ${TEXT_PAGE} characters at a time.`,
  effect: "read",
  schema: z.strictObject({ offset: z.int().min(0).max(1e9).optional(), ...tabArgument }),
  toAction: ({ offset, tab_id: tabId }) => ({ type: "readText", offset, tabId }),
});

export const readText: Handler<"readText"> = async ({ offset = 0 }, { tab }) => {
  const text = await tab.inPage("readText");
  if (offset > text.length) throw new PageError(`The page has only ${text.length} characters.`);
  const end = offset + TEXT_PAGE;
  const more = end < text.length ? `\n${text.length - end} characters follow. Call again with offset ${end}.` : "";
  return asPageContent(text.slice(offset, end)) + more;
};

/** Marks text as the page's, in a way that the page cannot close early. */
export function asPageContent(text: string): string {
  return `<page_content>\n${text.replace(/<(?=\s*\/?\s*page_content)/gi, "&lt;")}\n</page_content>`;
}
