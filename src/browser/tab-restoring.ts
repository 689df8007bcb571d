import type { Login } from "../store/profiles.js";
import type { CDPTab } from "./cdp-tab.js";
import { unlessGone } from "./errors.js";
import type { SavedField, StorageItems } from "./in-page/page-state.js";
import type { Keyring } from "./secrets/keyring.js";

/** Fields that appear or fill their options in answer to other fields need more than one round. */
const FIELD_ROUNDS = 4;

export interface SavedTab {
  url: string;
  active: boolean;
  origin: string;
  scroll: { x: number; y: number };
  fields: SavedField[];
  session: StorageItems;
  /** What is known to be on the page and cannot be saved, in words. */
  unsaved?: string[];
}

/** Web storage can be written only from its own origin, so each is visited with a blank page that no site serves. */
export async function seedStorage(
  tab: CDPTab,
  local: Login["local"],
  saved: Pick<SavedTab, "origin" | "session">,
): Promise<void> {
  const origins = new Set([...Object.keys(local), ...(saved.session.length > 0 ? [saved.origin] : [])]);
  if (origins.size === 0) return;
  const stop = tab.session.on("Fetch.requestPaused", ({ requestId }) => {
    const responseHeaders = [{ name: "content-type", value: "text/html" }];
    void unlessGone(
      tab.session.send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders, body: "" }),
    );
  });
  await tab.send("Fetch.enable");
  try {
    for (const origin of origins) {
      await tab.goto(`${origin}/`);
      await tab.settle();
      await tab.frames.main.call("restoreStorage", local[origin] ?? [], origin === saved.origin ? saved.session : []);
    }
    await tab.goto("about:blank");
  } finally {
    await unlessGone(tab.session.send("Fetch.disable"));
    stop();
  }
}

/** Returns what could not be put back. */
export async function restoreTab(
  tab: CDPTab,
  saved: SavedTab,
  settle: (since: number) => Promise<void>,
  keyring: Keyring,
): Promise<string[]> {
  if (!/^https?:/.test(saved.url)) return saved.url === "about:blank" ? [] : [`the tab at ${saved.url.slice(0, 100)}`];
  const step = async <T>(action: () => Promise<T>): Promise<T> => {
    const since = performance.now();
    const result = await action();
    await settle(since);
    return result;
  };
  await step(() => tab.goto(saved.url));
  await tab.send("Page.resetNavigationHistory");
  // The values belong to that page alone, and could do harm in a form that merely looks like it.
  if (tab.url() !== saved.url)
    return [`the page ${saved.url}, which now leads to ${tab.url()}, and anything entered on it`];
  const restorable: SavedField[] = [];
  for (const field of saved.fields) {
    // A one-time code is of no use by now.
    const again = /\{\{\s*secret/.test(field.template ?? "") && !/\{\{\s*totp/.test(field.template ?? "");
    const value = again ? await keyring.fillIn(field.template ?? "", saved.origin, saved.url) : field.value;
    if (value !== null) restorable.push({ ...field, value });
  }
  for (let round = 0; round < FIELD_ROUNDS && restorable.length > 0; round++) {
    if ((await step(() => tab.frames.main.call("restoreFields", restorable, false, saved.origin))).length === 0) break;
  }
  await tab.frames.main.call("restoreScroll", saved.scroll.x, saved.scroll.y);
  return (await tab.frames.main.call("restoreFields", saved.fields, true, saved.origin)).map(
    ({ control }) => `the value of ${control}`,
  );
}
