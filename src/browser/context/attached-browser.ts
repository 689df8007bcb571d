import { messageOf } from "../../base/errors.js";
import { within } from "../../system/change-notifier.js";
import type { CdpConnection } from "../cdp/cdp-connection.js";
import { BrowserError, unlessGone } from "../cdp/errors.js";
import { Gate } from "../gate/gate.js";
import { CDPTab } from "../page/cdp-tab.js";
import { applySocketRules, socketRulesOf, type SocketRules } from "../page/socket-rules.js";
import type { SecretHosts } from "../secrets/secret-hosts.js";
import { captureMadeFiles, captureResponse } from "./downloads/from-wire.js";
import { Interceptor } from "./interceptor.js";
import type { BrowserContext } from "./owned-browser.js";
import { TabGroup } from "./tab-group.js";

/** A frame that hangs must not hold up the rest. */
const RULES_WAIT_MS = 2000;

/** A task in a browser that we did not launch. Only its tabs, and the tabs that they open, are gated. */
export class AttachedBrowser implements BrowserContext {
  readonly tabs: TabGroup;
  reattached = false;
  private readonly interceptor: Interceptor;
  private readonly listeners: (() => void)[] = [];
  private readonly joining = new Map<string, Promise<void>>();
  /** For each tab, the allowed hosts of the secrets that its current page was given. */
  private readonly secretHostsByTab = new Map<CDPTab, SecretHosts[]>();

  /** @param exclusive nobody else uses this browser, so its workers' writes are the task's too */
  private constructor(
    private readonly connection: CdpConnection,
    exclusive: boolean,
    contextId?: string,
  ) {
    this.tabs = new TabGroup(connection, new Gate(), contextId, (targetId, group) => this.join(targetId, false, group));
    this.tabs.shared = !exclusive;
    this.interceptor = new Interceptor(connection, {
      exclusive,
      proxied: false,
      owns: (group, { type, url, openerId = "" }) => {
        // A service worker sends requests for all of its site's pages, and does not say for which page.
        const serves =
          type.endsWith("_worker") &&
          group.list().some(({ tab }) => URL.parse(tab.url())?.origin === URL.parse(url)?.origin);
        return exclusive || serves || group.tabOf(openerId) !== undefined;
      },
      joined: (frameId) => this.joining.get(frameId),
      divert: async (response, group) => {
        await this.joining.get(response.frameId);
        return captureResponse(response, group);
      },
    });
    this.interceptor.groups.add(this.tabs);
    // With no proxy, WebSocket messages cannot be searched, so a page with a secret gets no socket to other hosts.
    this.tabs.keyring.beforeGiving = async (hosts) => {
      const { tab } = await this.tabs.active();
      this.secretHostsByTab.set(tab, [...(this.secretHostsByTab.get(tab) ?? []), hosts]);
      await this.enforceSocketRules();
    };
    this.tabs.onPageGone = (tab) => this.secretHostsByTab.delete(tab) && void this.limitSockets(this.socketRules());
  }

  /** For a tab that the caller opened. */
  static async borrow(tab: CDPTab): Promise<AttachedBrowser> {
    const { connection } = tab.session;
    const { targetInfo } = await tab.session.send("Target.getTargetInfo");
    const { defaultBrowserContextId } = (await unlessGone(connection.root.send("Target.getBrowserContexts"))) ?? {};
    const isDefault = !defaultBrowserContextId || targetInfo.browserContextId === defaultBrowserContextId;
    const browser = new AttachedBrowser(connection, false, isDefault ? undefined : targetInfo.browserContextId);
    browser.tabs.nextRef = tab.owner.nextRef;
    await Promise.all([browser.take(tab, targetInfo.targetId, false), tab.interceptChoosers(true)]);
    return browser.start();
  }

  /** Attaches to a remote browser. `targetIds` are the tabs to take, with the active tab last. */
  static async enter(connection: CdpConnection, exclusive: boolean, targetIds: string[]): Promise<AttachedBrowser> {
    const browser = new AttachedBrowser(connection, exclusive);
    browser.tabs.gate.blind = true;
    for (const targetId of targetIds) await browser.join(targetId, false);
    return browser.start();
  }

  async enforce(): Promise<void> {
    await this.interceptor.refresh();
    if (this.tabs.networkPolicy.policy.limitsDomains) await this.enforceSocketRules();
  }

  async close(): Promise<void> {
    this.tabs.gate.close();
    this.secretHostsByTab.clear();
    for (const stop of this.listeners) stop();
    await this.interceptor.stop();
    if (this.tabs.socketRules.length > 0) await this.limitSockets([]);
    const stillOpen = this.tabs.list().filter(({ tab }) => !tab.isBusy);
    await Promise.all(stillOpen.map(({ tab }) => unlessGone(tab.interceptChoosers(false))));
  }

  private socketRules(): SocketRules {
    const limits = [...this.secretHostsByTab.values()]
      .flat()
      .map(({ domains }) => ({ allowedDomains: [...domains.patterns] }));
    return socketRulesOf(limits.reduce((policy, limit) => policy.narrowed(limit), this.tabs.networkPolicy.policy));
  }

  private async enforceSocketRules(): Promise<void> {
    const [{ tab }, rules] = [await this.tabs.active(), this.socketRules()];
    await applySocketRules(tab.session, rules).catch((error: unknown) => {
      throw new BrowserError(`This browser cannot keep WebSockets from a host. Use a newer one. ${messageOf(error)}`);
    });
    await this.limitSockets(rules);
  }

  private async limitSockets(rules: SocketRules): Promise<void> {
    this.tabs.socketRules = rules;
    const sessions = this.tabs.list().flatMap(({ tab }) => tab.allSessions);
    await within(RULES_WAIT_MS, Promise.all(sessions.map((session) => unlessGone(applySocketRules(session, rules)))));
  }

  private async start(): Promise<this> {
    const { root } = this.connection;
    this.listeners.push(
      root.on("Target.targetCreated", ({ targetInfo: { type, targetId, openerId } }) => {
        const group = [this.tabs, this.tabs.aside].find((each) => openerId && each?.tabOf(openerId));
        if (type === "page" && group) void this.join(targetId, true, group);
      }),
    );
    await Promise.all([this.interceptor.start(), root.send("Target.setDiscoverTargets", { discover: true })]);
    return this;
  }

  private join(targetId: string, byPage: boolean, group = this.tabs): Promise<void> {
    if (group.tabOf(targetId)) return Promise.resolve();
    const attach = async () => {
      const tab = new CDPTab(await this.connection.attach(targetId));
      if (group === this.tabs) void this.take(tab, targetId, byPage);
      else group.add(tab, targetId, byPage);
    };
    const joined = this.joining.get(targetId) ?? unlessGone(attach());
    this.joining.set(targetId, joined);
    return joined;
  }

  private async take(tab: CDPTab, targetId: string, byPage: boolean): Promise<void> {
    this.tabs.add(tab, targetId, byPage);
    if (!byPage && tab.documents === 0) void unlessGone(tab.ready().then(() => tab.safeAddresses.trust(tab.url())));
    const stop = await unlessGone(captureMadeFiles(tab, this.tabs));
    if (stop) this.listeners.push(stop);
  }
}
