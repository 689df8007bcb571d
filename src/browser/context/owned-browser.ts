import { join } from "node:path";
import { ATTACH_TO_PAGES, type CdpConnection } from "../cdp/cdp-connection.js";
import { BrowserError, unlessGone } from "../cdp/errors.js";
import { Gate } from "../gate/gate.js";
import { CDPTab } from "../page/cdp-tab.js";
import { LeaseProxy } from "../proxy/lease-proxy.js";
import { asDownload, watchDownloadFolder } from "./downloads/from-disk.js";
import { Interceptor } from "./interceptor.js";
import { TabGroup } from "./tab-group.js";

/** Without this rule, sites on loopback would skip the proxy. */
export const NO_BYPASS = "<-loopback>";

/** One task's share of a browser. */
export interface BrowserContext {
  tabs: TabGroup;
  /** Absent in a browser that is not ours. */
  proxy?: LeaseProxy;
  /** The task's tabs outlived its last lease, and are unchanged. */
  reattached?: boolean;
  /** Applies the current settings of the tabs' network policy, keyring and gate. */
  enforce(): Promise<void>;
  close(): Promise<void>;
}

/** A group with no context of its own has the whole browser. */
const isIn = ({ contextId }: TabGroup, { browserContextId }: { browserContextId?: string }) =>
  contextId === undefined || contextId === browserContextId;

/** A browser that we launched. Each task gets a context in it. */
export class OwnedBrowser {
  private constructor(
    private readonly connection: CdpConnection,
    private readonly interceptor: Interceptor,
    private readonly downloadPath: string,
  ) {}

  static async own({ connection, scratch }: { connection: CdpConnection; scratch: string }): Promise<OwnedBrowser> {
    const { root } = connection;
    const interceptor = new Interceptor(connection, {
      exclusive: true,
      proxied: true,
      owns: isIn,
      async divert(response) {
        const download = asDownload(response);
        if (download) await root.send("Fetch.continueResponse", download);
        return download !== undefined;
      },
    });
    root.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      const session = connection.session(sessionId);
      const group = [...interceptor.groups].find((each) => isIn(each, targetInfo));
      // A second session of a tab is another client's, such as a Playwright script's.
      const { targetId, openerId } = targetInfo;
      const add = (owner: TabGroup) => owner.add(new CDPTab(session), targetId, openerId !== undefined);
      if (!group || group.tabOf(targetId) || group.aside?.tabOf(targetId))
        void unlessGone(session.send("Runtime.runIfWaitingForDebugger"));
      else if (group.aside) void group.groupFor(targetInfo).then(add);
      else add(group);
    });
    const downloadPath = join(scratch, "downloads");
    watchDownloadFolder(root, downloadPath, (frameId) => interceptor.ownerOf(frameId));
    await Promise.all([interceptor.start(), root.send("Target.setAutoAttach", ATTACH_TO_PAGES)]);
    return new OwnedBrowser(connection, interceptor, downloadPath);
  }

  /**
   * Creates a context with its own cookies, storage and proxy.
   * @param launchedWith the proxy of the whole browser. If given, the profile's default context is used instead.
   */
  async createContext(launchedWith?: LeaseProxy): Promise<BrowserContext & { proxy: LeaseProxy }> {
    const { connection, downloadPath } = this;
    const { root } = connection;
    const { groups } = this.interceptor;
    const proxy = launchedWith ?? (await LeaseProxy.start());
    try {
      const settings = { proxyServer: proxy.rules, proxyBypassList: NO_BYPASS };
      const { browserContextId } = launchedWith ? {} : await root.send("Target.createBrowserContext", settings);
      // The browser names each saved file, so a name that a site chose is never used as a path.
      await root.send("Browser.setDownloadBehavior", {
        behavior: "allowAndName",
        browserContextId,
        downloadPath,
        eventsEnabled: true,
      });
      const tabs = new TabGroup(connection, new Gate((url) => proxy.watchWrite(url)), browserContextId);
      proxy.networkPolicy = tabs.networkPolicy;
      groups.add(tabs);
      const enforce = () => {
        proxy.review();
        return this.interceptor.refresh();
      };
      const close = async () => {
        proxy.close();
        tabs.fail(new BrowserError("The browser was closed."));
        if (browserContextId) await unlessGone(root.send("Target.disposeBrowserContext", { browserContextId }));
        groups.delete(tabs);
        await unlessGone(this.interceptor.refresh());
      };
      return { tabs, proxy, enforce, close };
    } catch (error) {
      proxy.close();
      throw error;
    }
  }
}
