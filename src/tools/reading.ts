import { z } from "zod";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { findIn, snapshotOf, textsOf } from "../browser/page/page-reading.js";
import type { SnapshotScope } from "../loop/actions.js";
import { asPageContent } from "../base/text.js";
import type { Handler } from "./handler.js";
import { offsetArgument, pageOf, TEXT_PAGE } from "./page-content.js";
import { refArgument, tabArgument, tool } from "./tool.js";

const SNAPSHOT_LIMIT = 50_000;

export const scopeShape = {
  filter: z.enum(["all", "interactive"]).optional(),
  depth: z.int().min(1).max(100).optional(),
};

export const browserSnapshot = tool({
  name: "browser_snapshot",
  description: "Outline the whole page, or one element of it, including what is out of view.",
  effect: "read",
  schema: () => z.strictObject({ ...scopeShape, ref: refArgument.optional(), ...tabArgument }),
  toAction: ({ tab_id: tabId, ...rest }) => ({ type: "snapshot", ...rest, tabId }),
});

export function outlineOf(tab: CDPTab, { filter, depth = 15, ref }: SnapshotScope & { ref?: string }): Promise<string> {
  return snapshotOf(tab.frames, {
    inView: false,
    interactive: filter === "interactive",
    ref,
    depth,
    limit: SNAPSHOT_LIMIT,
  });
}

const lastOutlines = new WeakMap<CDPTab, string>();

export const snapshot: Handler<"snapshot"> = async (action, { tab }) => {
  const outline = await outlineOf(tab, action);
  // The notice is given only once, since the model may have lost the outline to a summary.
  if (lastOutlines.get(tab) === outline && lastOutlines.delete(tab)) {
    return "Nothing has changed since your last snapshot, and its refs still hold. Ask again to have it in full.";
  }
  lastOutlines.set(tab, outline);
  return asPageContent(outline || "(nothing)");
};

export const browserFind = tool({
  name: "browser_find",
  description: "Search the whole page for controls and text by words in their name or row. Gives up to 20, with refs.",
  effect: "read",
  schema: () => z.strictObject({ query: z.string().min(1).max(500), ...tabArgument }),
  toAction: ({ query, tab_id: tabId }) => ({ type: "find", query, tabId }),
});

export const find: Handler<"find"> = async ({ query }, { tab, tabs }) => {
  // To find a line by a part of its secret would let that be guessed letter by letter.
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const matches = (await findIn(tab.frames, query)).filter((line) => {
    const shown = tabs.keyring.redact(line);
    return shown === line || words.some((word) => shown.toLowerCase().includes(word));
  });
  return matches.length > 0 ? asPageContent(matches.join("\n")) : "Nothing on the page has one of those words.";
};

export const browserText = tool({
  name: "browser_text",
  description: `Read the text of the whole page, or of one element such as a table, ${TEXT_PAGE} characters at a time.`,
  effect: "read",
  schema: () => z.strictObject({ ref: refArgument.optional(), offset: offsetArgument, ...tabArgument }),
  toAction: ({ tab_id: tabId, ...rest }) => ({ type: "readText", ...rest, tabId }),
});

export const readText: Handler<"readText"> = async ({ ref, offset }, { tab, tabs }) => {
  const { values, complete } = await textsOf(tab.frames, ref);
  // A page of the text could begin or end inside a secret, so those go first.
  return (
    pageOf(tabs.keyring.redact(values.filter(Boolean).join("\n\n")), offset) +
    (complete ? "" : "\nA frame could not be read.")
  );
};

export const browserScreenshot = tool({
  name: "browser_screenshot",
  description:
    "Take a screenshot now, or an enlarged one of a region. The whole view is shown after every reply anyway.",
  effect: "read",
  schema: ({ region }) => z.strictObject({ region: region.optional(), ...tabArgument }),
  toAction: ({ region, tab_id: tabId }) => ({ type: "screenshot", region, tabId }),
});

export const screenshot: Handler<"screenshot"> = async ({ region }, { tab }) => {
  const { data } = await tab.screenshot(region);
  const text = region ? "The region, enlarged. Points are still given on the whole view." : "A screenshot of the view.";
  return { ok: true, text, images: [data] };
};
