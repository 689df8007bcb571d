import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Protocol } from "devtools-protocol";
import type { CdpConnection } from "./cdp-connection.js";
import { CDPTab } from "./cdp-tab.js";
import { asDownload, watchDownloads } from "./downloads.js";
import { BrowserError, unlessGone } from "./errors.js";
import { Gate, GATED_REQUESTS, isResponse } from "./gate.js";
import { LeaseProxy } from "./proxy/lease-proxy.js";
import { identifyWrite } from "./request-identity.js";
import { TabGroup } from "./tab-group.js";

/** One task's share of a browser. */
export interface BrowserContext {
  tabs: TabGroup;
  /** Absent in a browser that is not ours. */
  proxy?: LeaseProxy;
  close(): Promise<void>;
}

/** Sorts one browser's tabs and requests into the groups of the tasks that own them. */
export class BrowserHost {
  private readonly groups = new Set<TabGroup>();
  private readonly listeners: (() => void)[] = [];

  /**
   * @param exclusive Whether the whole browser is ours, so that a write with no known owner must not leave.
   * @param downloadPath Where a download lies until it is in the store.
   */
  private constructor(
    private readonly connection: CdpConnection,
    private readonly exclusive: boolean,
    private readonly downloadPath: string,
  ) {}

  /** For a browser that we launched, and share out as contexts. */
  static async own({ connection, scratch }: { connection: CdpConnection; scratch: string }): Promise<BrowserHost> {
    const host = new BrowserHost(connection, true, join(scratch, "downloads"));
    connection.root.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      const session = connection.session(sessionId);
      const group = [...host.groups].find(({ contextId }) => contextId === targetInfo.browserContextId);
      if (group) group.add(new CDPTab(session), targetInfo.targetId, targetInfo.openerId !== undefined);
      else void unlessGone(session.send("Runtime.runIfWaitingForDebugger"));
    });
    const pages = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter: [{ type: "page" }] };
    await Promise.all([host.intercept(), connection.root.send("Target.setAutoAttach", pages)]);
    return host;
  }

  /** For a caller's own tab. It and the tabs that it opens are gated; the rest of that browser is left alone. */
  static async borrow(tab: CDPTab): Promise<BrowserContext> {
    const { connection } = tab.session;
    const host = new BrowserHost(connection, false, await mkdtemp(join(tmpdir(), "perdure-downloads-")));
    const { targetInfo } = await tab.session.send("Target.getTargetInfo");
    const { defaultBrowserContextId } = (await unlessGone(connection.root.send("Target.getBrowserContexts"))) ?? {};
    const isDefault = !defaultBrowserContextId || targetInfo.browserContextId === defaultBrowserContextId;
    const tabs = new TabGroup(connection, new Gate(), isDefault ? undefined : targetInfo.browserContextId);
    tabs.nextRef = tab.owner.nextRef;
    tabs.add(tab, targetInfo.targetId, false);
    host.groups.add(tabs);
    host.listeners.push(
      connection.root.on("Target.targetCreated", ({ targetInfo: { type, targetId, openerId } }) => {
        if (type !== "page" || !openerId || !tabs.tabOf(openerId)) return;
        void unlessGone(connection.attach(targetId).then((session) => tabs.add(new CDPTab(session), targetId, true)));
      }),
    );
    await Promise.all([
      host.intercept(),
      unlessGone(host.saveDownloads(tabs.contextId)),
      connection.root.send("Target.setDiscoverTargets", { discover: true }),
    ]);
    const close = async () => {
      tabs.gate.close();
      await unlessGone(connection.root.send("Fetch.disable"));
      await unlessGone(connection.root.send("Target.setDiscoverTargets", { discover: false }));
      const asBefore = { behavior: "default", browserContextId: tabs.contextId } as const;
      await unlessGone(connection.root.send("Browser.setDownloadBehavior", asBefore));
      for (const stop of host.listeners) stop();
      await rm(host.downloadPath, { recursive: true, force: true });
    };
    return { tabs, close };
  }

  /** A context with its own cookies and storage, whose traffic all goes through its own proxy. */
  async createContext(): Promise<BrowserContext & { proxy: LeaseProxy }> {
    const { root } = this.connection;
    const proxy = await LeaseProxy.start();
    try {
      // Without that bypass rule, sites on loopback would skip the proxy.
      const settings = { proxyServer: proxy.url, proxyBypassList: "<-loopback>" };
      const { browserContextId } = await root.send("Target.createBrowserContext", settings);
      await this.saveDownloads(browserContextId);
      const tabs = new TabGroup(this.connection, new Gate((url) => proxy.watchWrite(url)), browserContextId);
      this.groups.add(tabs);
      const close = async () => {
        proxy.close();
        tabs.fail(new BrowserError("The browser was closed."));
        await unlessGone(root.send("Target.disposeBrowserContext", { browserContextId }));
        this.groups.delete(tabs);
      };
      return { tabs, proxy, close };
    } catch (error) {
      proxy.close();
      throw error;
    }
  }

  /** Each is saved under a name of the browser's making, so a site's own name for it is never a path. */
  private async saveDownloads(browserContextId: string | undefined): Promise<void> {
    const { downloadPath } = this;
    const behaviour = { behavior: "allowAndName", browserContextId, downloadPath, eventsEnabled: true } as const;
    await this.connection.root.send("Browser.setDownloadBehavior", behaviour);
  }

  /** One interception on the browser itself sees every frame, pop-up and worker. */
  private async intercept(): Promise<void> {
    const { root } = this.connection;
    this.listeners.push(
      root.on("Fetch.requestPaused", (event) => void unlessGone(this.route(event))),
      ...watchDownloads(root, this.downloadPath, (frameId) => this.ownerOf(frameId)),
      root.onClose((reason) => this.groups.forEach((group) => group.fail(new BrowserError(reason.message)))),
    );
    await root.send("Fetch.enable", { patterns: GATED_REQUESTS });
  }

  private async route(event: Protocol.Fetch.RequestPausedEvent): Promise<void> {
    const { root } = this.connection;
    const { requestId, frameId } = event;
    if (isResponse(event)) {
      for (const group of this.groups) group.gate.onResponse(event);
      const download = asDownload(event);
      if (download && (await this.ownerOf(frameId))) return root.send("Fetch.continueResponse", download);
      return root.send("Fetch.continueRequest", { requestId });
    }
    const isPage = event.resourceType === "Document";
    const write = identifyWrite(event.request);
    if (!write) return root.send("Fetch.continueRequest", { requestId, interceptResponse: isPage });
    const group = await this.ownerOf(frameId);
    const tab = group?.tabOf(frameId);
    const reload = isPage && tab?.activity.revisiting === true;
    const verdict = group ? await group.gate.pass(write, event, { tab, reload }) : this.exclusive ? "abort" : "ignore";
    // "Aborted" leaves the form on the screen; the other reasons replace it with an error page.
    if (verdict === "abort") return root.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
    return root.send("Fetch.continueRequest", { requestId, interceptResponse: isPage || verdict === "send" });
  }

  private async ownerOf(frameId: string): Promise<TabGroup | undefined> {
    const known = () => [...this.groups].find((group) => group.tabOf(frameId));
    if (known()) return known();
    // A shared or service worker, or a pop-up that is not attached yet, is a target of its own.
    const target = await unlessGone(this.connection.root.send("Target.getTargetInfo", { targetId: frameId }));
    if (target) {
      const { browserContextId, openerId = "" } = target.targetInfo;
      return [...this.groups].find((group) =>
        this.exclusive ? group.contextId === browserContextId : group.tabOf(openerId),
      );
    }
    // A new frame's first request can overtake the event that announces the frame.
    const tabs = [...this.groups].flatMap((group) => group.list());
    await Promise.all(
      tabs.map(({ tab }) => unlessGone(tab.session.send("Page.getFrameTree", undefined, { timeoutMs: 1000 }))),
    );
    return known();
  }
}
