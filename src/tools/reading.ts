import { z } from "zod";
import { asPageContent } from "../base/text.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import { findIn, snapshotOf, textsOf } from "../browser/page/page-reading.js";
import type { SnapshotScope } from "../loop/actions.js";
import type { Handler } from "./handler.js";
import { offsetArgument, pageOf, TEXT_PAGE } from "./page-content.js";
import { refArgument, tabTool } from "./tool.js";

const SNAPSHOT_LIMIT = 50_000;

export const scopeShape = {
  filter: z.enum(["all", "interactive"]).optional(),
  depth: z.int().min(1).max(100).optional(),
};

export const browserSnapshot = tabTool({
  name: "browser_snapshot",
  description: "Outline the whole page, or one element of it, including what is out of view.",
  effect: "read",
  shape: () => ({ ...scopeShape, ref: refArgument.optional() }),
  toAction: (input) => ({ type: "snapshot", ...input }),
});

export function outlineOf(tab: CDPTab, { filter, depth = 15, ref }: SnapshotScope & { ref?: string }): Promise<string> {
  const interactive = filter === "interactive";
  return snapshotOf(tab.frames, { inView: false, interactive, ref, depth, limit: SNAPSHOT_LIMIT });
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

export const browserFind = tabTool({
  name: "browser_find",
  description: "Search the whole page for controls and text by words in their name or row. Gives up to 20, with refs.",
  effect: "read",
  shape: () => ({ query: z.string().min(1).max(500) }),
  toAction: ({ query }) => ({ type: "find", query }),
});

export const find: Handler<"find"> = async ({ query }, { tab, tabs }) => {
  // A match on a secret alone is dropped, or the secret could be guessed letter by letter.
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const matches = (await findIn(tab.frames, query)).filter((line) => {
    const shown = tabs.keyring.redact(line);
    return shown === line || words.some((word) => shown.toLowerCase().includes(word));
  });
  return matches.length > 0 ? asPageContent(matches.join("\n")) : "Nothing on the page has one of those words.";
};

export const browserText = tabTool({
  name: "browser_text",
  description: `Read the text of the whole page, or of one element such as a table, ${TEXT_PAGE} characters at a time.`,
  effect: "read",
  shape: () => ({ ref: refArgument.optional(), offset: offsetArgument }),
  toAction: (input) => ({ type: "readText", ...input }),
});

export const readText: Handler<"readText"> = async ({ ref, offset }, { tab, tabs }) => {
  const { values, complete } = await textsOf(tab.frames, ref);
  // Redact before paging, since a page could begin or end inside a secret.
  const text = tabs.keyring.redact(values.filter(Boolean).join("\n\n"));
  return pageOf(text, offset) + (complete ? "" : "\nA frame could not be read.");
};

export const browserScreenshot = tabTool({
  name: "browser_screenshot",
  description:
    "Take a screenshot now, or an enlarged one of a region. The whole view is shown after every reply anyway.",
  effect: "read",
  shape: ({ region }) => ({ region: region.optional() }),
  toAction: ({ region }) => ({ type: "screenshot", region }),
});

export const screenshot: Handler<"screenshot"> = async ({ region }, { tab }) => {
  const { data } = await tab.screenshot(region);
  const text = region ? "The region, enlarged. Points are still given on the whole view." : "A screenshot of the view.";
  return { ok: true, text, images: [data] };
};
