import type { Protocol } from "devtools-protocol";
import { count } from "../../base/text.js";
import type { Ref } from "../../loop/journal/identity.js";
import type { Login } from "../../store/profiles.js";
import { CdpError, PageError } from "../cdp/errors.js";
import type { PageState } from "../in-page/page-state.js";
import type { CDPTab } from "../page/cdp-tab.js";
import type { Keyring } from "../secrets/keyring.js";
import { isClean, scrubItems, scrubLogin } from "../secrets/scrubbing.js";
import { redactedEntry, type Entry, type EntryData } from "./entry.js";
import type { PressQueue, QueuedPress, Stored } from "./queued-press.js";
import type { TabGroup } from "./tab-group.js";
import { leftOutText, loadInstead, restoreTab, seedStorage, tabToRestore, type SavedTab } from "./tab-restoring.js";

export const CHECKPOINT_FORMAT = 2;

/** The state needed to restore a task's tabs in a new browser. */
export interface Checkpoint extends Login {
  format: 1 | typeof CHECKPOINT_FORMAT;
  /** What had been entered on the way to the page. Format 1 lacks it. */
  entry?: EntryData;
  queued?: QueuedPress[];
  /** The task has followed a link that may have changed a record by GET. */
  followedLink?: true;
  nextRef: number;
  tabs: SavedTab[];
  /** The version of the saved login that the task started with. */
  profile?: Ref;
}

export class Checkpointer {
  private local: Checkpoint["local"] = {};
  /** The values that were in web storage at the last checkpoint. */
  private stored = new Set<string>();
  private profile: Ref | undefined;
  private followedLink = false;
  private readonly hosts = new Set<string>();
  private readonly states = new WeakMap<CDPTab, PageState>();
  /** For each tab's current page: its field values before the first press, and its latest outline. */
  private readonly pages = new WeakMap<CDPTab, { page: string; preset: string; outline: string }>();

  constructor(
    private readonly tabs: TabGroup,
    private readonly entry: Entry,
    private readonly presses?: () => PressQueue,
  ) {}

  stateOf(tab: CDPTab): PageState | undefined {
    return this.states.get(tab);
  }

  /** @param outline of the active tab. Omitted for an approval, which needs this exact page to be restored. */
  async capture(active: CDPTab, outline?: Promise<string>): Promise<Checkpoint> {
    const { connection, contextId } = this.tabs;
    const open = this.tabs.list().map(({ tab }) => tab);
    const [{ cookies: all }, shown] = await Promise.all([
      connection.root.send("Storage.getCookies", { browserContextId: contextId }),
      outline,
      ...open.map((tab) => this.read(tab, tab === active)),
    ]);
    for (const tab of open) this.hosts.add(`.${URL.parse(tab.url())?.hostname}`);
    const isVisited = ({ domain }: Protocol.Network.Cookie) =>
      [...this.hosts].some((host) => host.endsWith(domain.replace(/^\.?/, ".")));
    const cookies = this.tabs.shared ? all.filter(isVisited) : all;
    const tabs = open.map((tab): SavedTab => {
      const { origin = "null", scroll = { x: 0, y: 0 }, fields = [], session = [] } = this.states.get(tab) ?? {};
      const pressed = this.pressedOf(tab, fields, tab === active ? shown : undefined);
      if (pressed && tab === active && !outline) pressed.needed = true;
      const unsaved = unsavedIn(tab);
      return { url: tab.url(), active: tab === active, origin, scroll, fields, session, unsaved, pressed };
    });
    const { nextRef, keyring } = this.tabs;
    const { local, profile } = this;
    const queued = this.presses?.().save(this.storedIn(tabs)) ?? [];
    this.followedLink ||= open.some(({ safeAddresses }) => safeAddresses.hasFollowedLink);
    const checkpoint: Checkpoint = {
      format: CHECKPOINT_FORMAT,
      nextRef,
      cookies,
      local,
      tabs,
      profile,
      entry: structuredClone(this.entry.data),
      ...(queued.length > 0 && { queued }),
      ...(this.followedLink && { followedLink: true }),
    };
    return keyring.hidesAnything ? withoutSecrets(checkpoint, keyring) : checkpoint;
  }

  /** Loads a saved login into a browser that has no checkpoint. */
  async signIn({ cookies, local }: Login, profile: Ref | undefined): Promise<void> {
    this.profile = profile;
    this.local = { ...local };
    for (const { domain } of cookies) this.hosts.add(domain.replace(/^\.?/, "."));
    await this.setCookies(cookies);
    const { tab } = await this.tabs.active();
    // An open page already has its storage from the previous run, and must not be navigated away.
    if (tab.url() === "about:blank") await seedStorage(tab, local);
  }

  /** Takes over tabs that outlived their worker. Returns what to tell the model. */
  resume(checkpoint: Checkpoint): string {
    this.adopt(checkpoint, this.tabs.list()[0]?.tab);
    const last = checkpoint.tabs.find(({ active }) => active);
    for (const { tab } of this.tabs.list()) {
      // A page that the checkpoint does not know came from the action that was cut off.
      const saved = checkpoint.tabs.find(({ url }) => url === tab.url());
      const { url, pressed } = saved ?? last ?? {};
      if (!saved || pressed) tab.safeAddresses.distrust(tab.url(), pressed ? pressed.lastSafe : url);
    }
    return (
      "The connection to the browser was lost, and has been made again. Its pages were not reloaded, but old refs are void. " +
      "Anything that they sent meanwhile is not among the writes."
    );
  }

  /** Opens each page by GET, never by repeating the request that led to it. Returns what to tell the model. */
  async restore(checkpoint: Checkpoint, settle: (since: number) => Promise<void>): Promise<string> {
    this.adopt(checkpoint, (await this.tabs.active()).tab);
    await this.setCookies(checkpoint.cookies);
    const tabs = checkpoint.tabs.flatMap((saved) => tabToRestore(saved) ?? []);
    if (tabs.length === 0) await seedStorage((await this.tabs.active()).tab, checkpoint.local);
    const losses: string[] = [];
    let activeId: string | undefined;
    for (const [index, saved] of tabs.entries()) {
      const { id, tab } = await (index === 0 ? this.tabs.active() : this.tabs.open());
      if (saved.active) activeId = id;
      try {
        await seedStorage(tab, index === 0 ? checkpoint.local : {}, saved);
        losses.push(...(await restoreTab(tab, saved, settle, this.tabs.keyring)), ...(saved.unsaved ?? []));
      } catch (error) {
        if (!isPageFailure(error)) throw error;
        losses.push(`the tab at ${saved.url} (${error.message})`);
        // The page may need a sign-in that only an earlier page offers.
        const { lastSafe } = saved.pressed ?? {};
        if (lastSafe) await loadInstead(tab, lastSafe, settle);
      }
    }
    if (this.tabs.list().some(({ id }) => id === activeId)) await this.tabs.activate(activeId ?? "");
    const fields = tabs.flatMap((tab) => tab.fields).length;
    return [
      `The browser was lost or given back, and a new one was set up as the old one last stood: cookies, web storage and`,
      `${count(tabs.length, "tab")}${fields > 0 ? ", with the values that had been entered" : ""}.`,
      losses.length > 0 ? `These did not come back: ${losses.join("; ")}.` : "",
      "Pages were loaded afresh, so old refs are void, and open menus, dialogs and attached files are gone.",
      "A form is as it was before any interrupted call, so it does not show whether it was sent.",
      ...checkpoint.tabs.map(leftOutText),
    ]
      .filter(Boolean)
      .join(" ");
  }

  /** Restores the active tab's page, fields and session storage, but not logins. Returns what to tell the model. */
  async goBack({ tabs }: Checkpoint, settle: (since: number) => Promise<void>): Promise<string> {
    const { tab } = await this.tabs.active();
    const marked = tabs.find(({ active }) => active);
    const saved = marked && tabToRestore(marked);
    try {
      if (!saved || tab.dialog) return "";
      if (URL.parse(tab.url())?.origin === saved.origin)
        await tab.frames.main.call("restoreStorage", [], saved.session);
      // An address that differs only after its # would not be loaded afresh.
      await tab.goto("about:blank");
      const losses = await restoreTab(tab, saved, settle, this.tabs.keyring);
      const lost = losses.length > 0 ? ` These did not come back: ${losses.join("; ")}.` : "";
      return `You have been taken back to an earlier page, from which nothing had been sent since. Old refs are void.${lost} Try another way from here.`;
    } catch (error) {
      if (!isPageFailure(error)) throw error;
      return `You were to be taken back to an earlier page, but that failed: ${error.message}`;
    }
  }

  /** Carries over local storage in a browser kept from the previous run, as other sites' storage is not reread. */
  inherit({ local }: Login): void {
    this.local = { ...local, ...this.local };
  }

  private storedIn(tabs: SavedTab[]): Stored {
    const before = this.stored;
    const items = [...Object.values(this.local), ...tabs.map(({ session }) => session)].flat();
    this.stored = new Set(items.map(([, value]) => value));
    const [all, gone] = [[...this.stored], [...before].filter((value) => !this.stored.has(value))];
    return { all, changed: all.filter((value) => !before.has(value)), gone };
  }

  private adopt({ nextRef, local, profile, entry, queued, followedLink }: Checkpoint, tab: CDPTab | undefined): void {
    this.followedLink = followedLink === true;
    if (queued && tab) this.presses?.().restore(queued, tab);
    if (entry) this.entry.data = entry;
    // Refs that were given out after the checkpoint may be in the transcript too.
    this.tabs.nextRef = nextRef + 1000;
    this.local = { ...local };
    this.profile = profile;
  }

  private pressedOf(tab: CDPTab, fields: PageState["fields"], outline: string | undefined): SavedTab["pressed"] {
    const { safeAddresses } = tab;
    if (safeAddresses.isSafe(tab.url())) return undefined;
    const [page, values] = [`${tab.documents} ${tab.url()}`, JSON.stringify(fields)];
    const known = this.pages.get(tab);
    const seen = known?.page === page ? known : { page, preset: "[]", outline: "" };
    // A page's own script may fill fields in, which is no reason to load it again.
    if (!safeAddresses.touched) seen.preset = values;
    if (outline !== undefined) seen.outline = outline.replace(/ \[ref=e\d+\]/g, "");
    this.pages.set(tab, seen);
    return {
      lastSafe: safeAddresses.lastSafe,
      needed: fields.length > 0 && values !== seen.preset,
      showed: seen.outline,
    };
  }

  private async setCookies(saved: Protocol.Network.Cookie[]): Promise<void> {
    const { connection, contextId: browserContextId, shared } = this.tabs;
    // A shared browser's cookies belong to its owner and are newer than ours, so they are not overwritten.
    const present = shared ? (await connection.root.send("Storage.getCookies", { browserContextId })).cookies : [];
    const lacking = saved.filter(
      ({ name, domain }) => !present.some((each) => each.name === name && each.domain === domain),
    );
    const cookies = lacking.map(({ session, expires, ...rest }) => (session ? rest : { ...rest, expires }));
    await connection.root.send("Storage.setCookies", { cookies, browserContextId });
  }

  private async read(tab: CDPTab, required: boolean): Promise<void> {
    // A tab in the background that cannot answer now keeps the state it had.
    if (!required && tab.isBusy) return;
    try {
      const state = await tab.frames.main.call("captureState");
      this.states.set(tab, state);
      if (state.local.length > 0) this.local[state.origin] = state.local;
      else delete this.local[state.origin];
    } catch (error) {
      if (required || !isPageFailure(error)) throw error;
    }
  }
}

const isPageFailure = (error: unknown) => error instanceof PageError || error instanceof CdpError;

function withoutSecrets(checkpoint: Checkpoint, { redactor, redact }: Keyring): Checkpoint {
  const tabs = checkpoint.tabs.map((tab) => ({
    ...tab,
    url: redact(tab.url),
    session: scrubItems(tab.session, redactor),
    unsaved: tab.unsaved?.map(redact),
    pressed: tab.pressed && {
      needed: tab.pressed.needed,
      lastSafe: tab.pressed.lastSafe && redact(tab.pressed.lastSafe),
      showed: redact(tab.pressed.showed),
    },
    fields: tab.fields.map(({ key, control, value, template }) => {
      const clean = [value].flat().every((each) => typeof each !== "string" || isClean(each, redactor));
      return { key: redact(key), control: redact(control), value: clean ? value : null, template };
    }),
  }));
  const entry = checkpoint.entry && redactedEntry(checkpoint.entry, redact);
  const redactTexts = (_: string, value: unknown) => (typeof value === "string" ? redact(value) : value);
  const queued = checkpoint.queued && (JSON.parse(JSON.stringify(checkpoint.queued, redactTexts)) as QueuedPress[]);
  return { ...checkpoint, ...scrubLogin(checkpoint, redactor), tabs, entry, queued };
}

function unsavedIn({ attached, frames }: CDPTab): string[] {
  return [
    ...attached.map((name) => `the attachment ${JSON.stringify(name)}, unless the page shows that it was saved`),
    ...(frames.hasForeignControls ? ["anything entered in a frame of another site"] : []),
  ];
}
