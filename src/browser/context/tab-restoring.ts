import { succeeds } from "../../base/ignore-errors.js";
import { asPageContent, clip } from "../../base/text.js";
import type { Login } from "../../store/profiles.js";
import { unlessGone } from "../cdp/errors.js";
import type { SavedField, StorageItems } from "../in-page/page-state.js";
import type { CDPTab } from "../page/cdp-tab.js";
import type { Keyring } from "../secrets/keyring.js";

/** Fields that appear or fill their options in answer to other fields need more than one round. */
const FIELD_ROUNDS = 4;
const BLANK_PAGE = { responseCode: 200, responseHeaders: [{ name: "content-type", value: "text/html" }], body: "" };

export interface SavedTab {
  url: string;
  active: boolean;
  origin: string;
  scroll: { x: number; y: number };
  fields: SavedField[];
  session: StorageItems;
  /** Descriptions of what is on the page but cannot be saved. */
  unsaved?: string[];
  /** A press led to `url`, so loading it again could do again what that press did. */
  pressed?: {
    /** The tab's latest page that is safe to load, if it has had one. */
    lastSafe?: string;
    /** The page must be loaded anyway, since it has entered values or an action that waits for approval. */
    needed: boolean;
    /** The page's outline. */
    showed: string;
  };
}

/** The tab to restore: the saved tab, its last safe page if it must not be reloaded, or nothing. */
export function tabToRestore(saved: SavedTab): SavedTab | undefined {
  if (!saved.pressed || saved.pressed.needed) return saved;
  const { lastSafe: url } = saved.pressed;
  const { active, origin, session } = saved;
  return url === undefined ? undefined : { url, active, origin, session, scroll: { x: 0, y: 0 }, fields: [] };
}

export function leftOutText({ url, pressed }: SavedTab): string {
  if (!pressed || pressed.needed) return "";
  const instead =
    pressed.lastSafe === undefined ? "" : ` Its tab shows an earlier page, ${clip(pressed.lastSafe, 300)}.`;
  return (
    `\nAn earlier press had led to ${clip(url, 1000)}. That page was not loaded again, since loading it could repeat what that press did.${instead} ` +
    "If that address only shows something, open it. If opening it changed something, do not open it again. " +
    "Whatever was entered on that page and not saved is gone." +
    (pressed.showed ? ` It had shown:\n${asPageContent(pressed.showed)}` : "")
  );
}

/** Web storage can be written only from its own origin, so each is visited with a blank page that no site serves. */
export async function seedStorage(
  tab: CDPTab,
  local: Login["local"],
  saved: Pick<SavedTab, "origin" | "session"> = { origin: "", session: [] },
): Promise<void> {
  const origins = new Set([...Object.keys(local), ...(saved.session.length > 0 ? [saved.origin] : [])]);
  if (origins.size === 0) return;
  const stop = tab.session.on("Fetch.requestPaused", ({ requestId }) => {
    void unlessGone(tab.session.send("Fetch.fulfillRequest", { requestId, ...BLANK_PAGE }));
  });
  await tab.send("Fetch.enable");
  try {
    for (const origin of origins) {
      await tab.send("Page.navigate", { url: `${origin}/` });
      await tab.settle();
      await tab.frames.main.call("restoreStorage", local[origin] ?? [], origin === saved.origin ? saved.session : []);
    }
    await tab.goto("about:blank");
  } finally {
    await unlessGone(tab.session.send("Fetch.disable"));
    stop();
  }
}

/** For a tab whose page has failed to load. */
export async function loadInstead(tab: CDPTab, url: string, settle: (since: number) => Promise<void>): Promise<void> {
  // Chromium raises its prompt for a password after the error page. One that came after the next load would swallow all input.
  await settle(performance.now());
  const since = performance.now();
  if (await succeeds(tab.goto(url))) await settle(since);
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
  if (saved.pressed) tab.safeAddresses.distrust(saved.url, saved.pressed.lastSafe);
  await tab.send("Page.resetNavigationHistory");
  // The values belong to that page alone, and could do harm in a form that merely looks like it.
  if (tab.url() !== saved.url)
    return [`the page ${saved.url}, which now leads to ${tab.url()}, and anything entered on it`];
  const restorable: SavedField[] = [];
  for (const field of saved.fields) {
    // A one-time code has expired by now.
    const again = /\{\{\s*secret/.test(field.template ?? "") && !/\{\{\s*totp/.test(field.template ?? "");
    const value = again ? await keyring.fillIn(field.template ?? "", saved.origin, saved.url) : field.value;
    if (value !== null) restorable.push({ ...field, value });
  }
  for (let round = 0; round < FIELD_ROUNDS && restorable.length > 0; round++) {
    if ((await step(() => tab.frames.main.call("restoreFields", restorable, false, saved.origin))).length === 0) break;
  }
  await tab.frames.main.call("restoreScroll", saved.scroll.x, saved.scroll.y);
  const missing = await tab.frames.main.call("restoreFields", saved.fields, true, saved.origin);
  return missing.map(({ control }) => `the value of ${control}`);
}
