import { ignoreErrors } from "../../base/ignore-errors.js";
import { clip } from "../../base/text.js";
import { hostAndPortOf } from "../../loop/policy/domains.js";
import type { ChangeNotifier } from "../../system/change-notifier.js";
import type { CdpConnection, CdpSession } from "../cdp/cdp-connection.js";
import { BrowserError, PageError, unlessGone } from "../cdp/errors.js";
import { Gate } from "../gate/gate.js";
import { NetworkPolicy } from "../gate/network-policy.js";
import { USUAL_DISPLAY, type Display } from "../images/viewport.js";
import type { CDPTab, TabOwner } from "../page/cdp-tab.js";
import type { SocketRules } from "../page/socket-rules.js";
import { Keyring } from "../secrets/keyring.js";
import { Downloads } from "./downloads/downloads.js";

const MAX_TABS = 20;
const MAX_NOTES = 20;
const CLOSE_WAIT_MS = 2000;

interface OpenTab {
  id: string;
  targetId: string;
  tab: CDPTab;
}

/** A task's tabs, and which of them the model is looking at. */
export class TabGroup implements TabOwner {
  nextRef = 1;
  display = USUAL_DISPLAY;
  socketRules: SocketRules = [];
  /** Others use this browser context too, so not everything in it belongs to the task. */
  shared = false;
  /** Set once the browser or a page of it has died. */
  fault: BrowserError | undefined;
  readonly changes: ChangeNotifier;
  readonly downloads: Downloads;
  readonly keyring: Keyring;
  readonly networkPolicy: NetworkPolicy;
  readonly sockets: NetworkPolicy["sockets"];
  /** Further tabs in this context, which the task's model does not see, and which have a gate of their own. */
  aside: TabGroup | undefined;
  /** For such tabs: a write that no tab is known to have made, as a service worker's, is taken for theirs. */
  takesStrays = false;
  /** Called when a tab has closed or left its page. */
  onPageGone: (tab: CDPTab) => void = () => undefined;
  /** In order of last use; the active one is last. */
  private tabs: OpenTab[] = [];
  private notes: string[] = [];
  private opened = 0;
  /** The id of the tab that is being opened. */
  private opening: Promise<string> | undefined;

  constructor(
    readonly connection: CdpConnection,
    readonly gate: Gate,
    /** Undefined for the browser's default context. */
    readonly contextId: string | undefined,
    /** Attaches a new tab, in a browser that does not attach tabs automatically. */
    private readonly attach?: (targetId: string, group: TabGroup) => Promise<void>,
    /** The task's own tabs, if these are beside them. */
    private readonly main?: TabGroup,
  ) {
    this.keyring = main?.keyring ?? new Keyring();
    const catchUp = () => Promise.all(this.tabs.map(({ tab }) => tab.catchUp()));
    this.networkPolicy = main?.networkPolicy ?? new NetworkPolicy(this.keyring, (text) => this.note(text), catchUp);
    this.sockets = this.networkPolicy.sockets;
    this.changes = gate.changes;
    this.downloads = new Downloads(this.changes, (text) => this.note(text));
  }

  get askBefore(): string[] {
    return this.networkPolicy.policy.askBefore;
  }

  /** The active tab, if there is one. */
  get front(): CDPTab | undefined {
    return this.tabs.at(-1)?.tab;
  }

  /** Makes a group for further tabs, under the same policy and with the same secrets. Its gate is shut until it is reset. */
  openAside(): TabGroup {
    const aside = (this.aside = new TabGroup(this.connection, new Gate(), this.contextId, this.attach, this));
    const { display, socketRules, shared, fault } = this;
    return Object.assign(aside, { display, socketRules, shared, fault });
  }

  async closeAside(aside: TabGroup): Promise<void> {
    aside.gate.close();
    aside.takesStrays = false;
    const targetIds = new Set([(await ignoreErrors(aside.opening)) ?? [], ...aside.targetIds()].flat());
    const closing = [...targetIds].map((targetId) => this.connection.root.send("Target.closeTarget", { targetId }));
    await Promise.all(closing.map(unlessGone));
    // A closing page can send one last request, which must not be taken for the task's.
    await aside.changes.until(() => aside.tabs.length === 0 || aside.fault !== undefined, CLOSE_WAIT_MS);
    if (this.aside === aside) this.aside = undefined;
    aside.fail(new BrowserError("The tab was closed."));
  }

  /** Which group a tab that has just appeared in this context belongs to. */
  async groupFor({ targetId, openerId }: { targetId: string; openerId?: string }): Promise<TabGroup> {
    const { aside } = this;
    const isAside = openerId ? aside?.tabOf(openerId) : (await ignoreErrors(aside?.opening)) === targetId;
    return aside && isAside ? aside : this;
  }

  list(): OpenTab[] {
    return this.tabs.toSorted((a, b) => Number(a.id.slice(1)) - Number(b.id.slice(1)));
  }

  /** In order of last use. */
  targetIds(): string[] {
    return this.tabs.map(({ targetId }) => targetId);
  }

  async show(display: Display): Promise<void> {
    this.display = display;
    await Promise.all(this.tabs.map(({ tab }) => unlessGone(tab.resize(display))));
  }

  /** The tab in front. A task always has one: if the last was closed, a blank one is opened. */
  async active(): Promise<OpenTab> {
    if (this.fault) throw this.fault;
    const entry = this.tabs.at(-1) ?? (await this.open());
    await unlessGone(entry.tab.ready());
    return entry;
  }

  async open(): Promise<OpenTab> {
    if (this.tabs.length >= MAX_TABS)
      throw new PageError(`${MAX_TABS} tabs are open, which is the limit. Close one first.`);
    const where = { url: "about:blank", browserContextId: this.contextId };
    const created = this.connection.root.send("Target.createTarget", {
      ...where,
      ...(this.main && { background: true }),
    });
    const targetId = await (this.opening = created.then((target) => target.targetId));
    await this.attach?.(targetId, this);
    const find = () => this.tabs.find((entry) => entry.targetId === targetId);
    await this.changes.until(() => this.fault !== undefined || find() !== undefined, 20_000);
    const entry = find();
    if (!entry) throw this.fault ?? new BrowserError("The browser did not open a tab.");
    await entry.tab.ready();
    return entry;
  }

  /** Adds a tab and makes it the active tab, as a browser would. */
  add(tab: CDPTab, targetId: string, byPage: boolean): void {
    const entry = { id: `t${++this.opened}`, targetId, tab };
    tab.owner = this;
    tab.activity.mainFrame = targetId;
    tab.session.onClose((reason) => this.remove(entry, reason));
    void unlessGone(tab.ready());
    if (this.tabs.length >= MAX_TABS) {
      this.note(`The page tried to open another tab, but ${MAX_TABS} are open. Close some first.`);
      return void unlessGone(this.connection.root.send("Target.closeTarget", { targetId }));
    }
    this.tabs.push(entry);
    if (byPage) this.note(openedNote(entry));
    this.changes.notify();
    this.main?.changes.notify();
  }

  async activate(id: string): Promise<OpenTab> {
    const entry = this.find(id);
    if (entry !== this.tabs.at(-1)) await entry.tab.session.send("Page.bringToFront");
    this.tabs = [...this.tabs.filter((other) => other !== entry), entry];
    this.changes.notify();
    return entry;
  }

  async close(id: string): Promise<void> {
    const entry = this.find(id);
    this.tabs = this.tabs.filter((other) => other !== entry);
    await this.connection.root.send("Target.closeTarget", { targetId: entry.targetId });
  }

  /** Closes a tab that the page opened for a download or a request, if the tab has shown nothing. */
  async closeIfBlank(targetId: string): Promise<void> {
    const entry = this.tabs.find((each) => each.targetId === targetId);
    if (entry && this.dropNoteIfBlank(entry)) await unlessGone(this.close(entry.id));
  }

  /** The tab that a frame or a dedicated worker belongs to, as far as its events have told us. */
  tabOf(frameId: string): CDPTab | undefined {
    return this.tabs.find(({ targetId, tab }) => targetId === frameId || tab.activity.frames.has(frameId))?.tab;
  }

  fail(fault: BrowserError): void {
    this.fault ??= fault;
    this.gate.close();
    this.aside?.fail(fault);
  }

  awaitsPerson(): boolean {
    return this.gate.holding || this.gate.proposing;
  }

  excused(): boolean {
    return this.gate.busy;
  }

  requestFailed(requestId: string, reason: string): void {
    this.gate.requestFailed(requestId, reason);
  }

  socketOpened(id: string, address: string, tab: CDPTab, session: CdpSession): void {
    const url = URL.parse(address);
    if (!url) return;
    this.sockets.opened(id, url, tab, session);
    // With socket rules, the browser refuses the socket without saying why, so the refusal is reported here.
    if (this.socketRules.length > 0) this.networkPolicy.refuseConnection(hostAndPortOf(url));
  }

  pageGone(tab: CDPTab): void {
    this.gate.pageGone(tab);
    this.sockets.pageGone(tab);
    this.onPageGone(tab);
  }

  expectDownload(withinMs: number, askedAt?: number): void {
    this.downloads.expect(withinMs, askedAt);
  }

  note(text: string): void {
    if (this.notes.length < MAX_NOTES && !this.notes.includes(text)) this.notes.push(clip(text, 1200));
  }

  takeNotes(): string[] {
    return this.notes.splice(0);
  }

  private find(id: string): OpenTab {
    const entry = this.tabs.find((candidate) => candidate.id === id);
    if (entry) return entry;
    const open = this.list().map((candidate) => candidate.id);
    throw new PageError(`There is no tab "${id}". The open tabs are ${open.join(", ")}.`);
  }

  private remove(entry: OpenTab, reason: Error): void {
    if (reason instanceof BrowserError) return this.fail(reason);
    this.pageGone(entry.tab);
    if (!this.dropNoteIfBlank(entry) && this.tabs.includes(entry)) this.note(`Tab ${entry.id} closed itself.`);
    this.tabs = this.tabs.filter((other) => other !== entry);
    this.changes.notify();
  }

  /** Drops the unread note that a tab opened, if the tab has shown no page. Returns whether it did. */
  private dropNoteIfBlank(entry: OpenTab): boolean {
    if (entry.tab.documents > 0 || !this.notes.includes(openedNote(entry))) return false;
    this.notes = this.notes.filter((note) => note !== openedNote(entry));
    return true;
  }
}

const openedNote = ({ id }: OpenTab) => `The page opened tab ${id}, which is now the active one.`;
