import { z } from "zod";
import { asPageContent, clip } from "../base/text.js";
import { PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { Handler } from "./handler.js";
import { tool } from "./tool.js";

export const browserDialog = tool({
  name: "browser_dialog",
  description: "Answer the browser dialog that is open: accept or dismiss it, with text if it is a prompt.",
  effect: "input",
  shape: () => ({ accept: z.boolean(), text: z.string().max(10_000).optional() }),
  toAction: (input) => ({ type: "dialog", ...input }),
});

export const dialog: Handler<"dialog"> = async ({ accept, text, sealed, secret }, context) => {
  const { tab, tabs } = context;
  if (!tab.dialog) throw new PageError("No browser dialog is open. One drawn by the page is clicked as usual.");
  const typed = sealed && tabs.keyring.sealingKey.open(sealed);
  if (sealed && !typed) throw new PageError("The browser has been replaced. Type that again.");
  if (typed && secret) tabs.keyring.expect(typed, "");
  const answer = accept && text ? await tabs.keyring.fillIn(text, tab.dialog.url, tab.url()) : text;
  const enters = tab.dialog.type === "prompt" ? (accept ? (text ?? tab.dialog.suggestion ?? "") : "") : undefined;
  await context.perform(undefined, () => tab.answerDialog(accept, typed || answer), { completes: true, enters });
  return accept ? "Accepted the dialog." : "Dismissed the dialog.";
};

export const browserListTabs = tool({
  name: "browser_list_tabs",
  description: "List the open tabs, with their ids, titles and addresses.",
  effect: "read",
  toAction: () => ({ type: "listTabs" }),
});

export const listTabs: Handler<"listTabs"> = async (_, { tabs, tab: active }) => {
  const lines = tabs.list().map(async ({ id, tab }) => {
    const title = tab.activity.navigating ? "" : await unlessChanged(tab.frames.main.call("title"));
    return `${id}${tab === active ? " (active)" : ""} ${JSON.stringify(clip(title ?? "", 150))} ${clip(tab.url(), 500)}`;
  });
  return asPageContent((await Promise.all(lines)).join("\n"));
};

export const browserNewTab = tool({
  name: "browser_new_tab",
  description: "Open a blank tab, and make it the active one.",
  effect: "read",
  toAction: () => ({ type: "newTab" }),
});

export const newTab: Handler<"newTab"> = async (_, { tabs }) => {
  const { id } = await tabs.open();
  return { ok: true, openedTab: id, text: `Opened tab ${id}, which is now the active one.` };
};

export const browserSwitchTab = tool({
  name: "browser_switch_tab",
  description: "Make another open tab the active one.",
  effect: "read",
  shape: () => ({ tab_id: z.string() }),
  toAction: ({ tab_id: tabId }) => ({ type: "switchTab", tabId }),
});

export const switchTab: Handler<"switchTab"> = async ({ tabId }, { tabs }) => {
  await tabs.activate(tabId);
  return `Tab ${tabId} is now the active one.`;
};

export const browserCloseTab = tool({
  name: "browser_close_tab",
  description: "Close a tab.",
  effect: "input",
  shape: () => ({ tab_id: z.string() }),
  toAction: ({ tab_id: tabId }) => ({ type: "closeTab", tabId }),
});

export const closeTab: Handler<"closeTab"> = async ({ tabId }, { tabs }) => {
  await tabs.close(tabId);
  return `Closed tab ${tabId}.`;
};
