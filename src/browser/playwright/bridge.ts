import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { messageOf } from "../../base/errors.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { unlessGone } from "../cdp/errors.js";
import type { TabGroup } from "../context/tab-group.js";

/** The domains that reach no further than one page. */
const PAGE_DOMAINS = /^(Page|Runtime|DOM|Input|Emulation|Network|Log|CSS|Accessibility|Inspector)\./;
/** These methods read the machine's files, or override browser settings that we control. */
const FORBIDDEN =
  /^(DOM\.(setFileInputFiles|getFileInfo)|Input\.dispatchDragEvent|Network\.loadNetworkResource|Page\.(setDownloadBehavior|crash))$/;
const COOKIE_CALLS = /^Storage\.(get|set|clear)Cookies$/;

export interface CdpMessage {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: Record<string, unknown>;
  result?: unknown;
  error?: { message: string };
}

/** Acts as the browser for another CDP client, exposing only one task's tabs. */
export class CdpBridge {
  private readonly sessions = new Map<string, CdpSession>();
  private readonly pages = new Map<string, Promise<string | undefined>>();
  private closed = false;

  constructor(
    private readonly tabs: TabGroup,
    private readonly emit: (message: CdpMessage) => void,
  ) {}

  async receive({ id, sessionId, method = "", params = {} }: CdpMessage): Promise<void> {
    try {
      const result = await (sessionId ? this.forPage(sessionId, method, params) : this.forBrowser(method, params));
      this.emit({ id, sessionId, result: result ?? {} });
    } catch (error) {
      this.emit({ id, sessionId, error: { message: messageOf(error) } });
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    this.tabs.changes.notify();
    const { root } = this.tabs.connection;
    for (const sessionId of await Promise.all(this.pages.values())) {
      if (sessionId) await unlessGone(root.send("Target.detachFromTarget", { sessionId }));
    }
    // A page that a dialog has frozen answers only later, so these are not waited for.
    for (const { tab } of this.tabs.list()) void unlessGone(tab.emulate(true));
  }

  private async forBrowser(method: string, params: Record<string, unknown>): Promise<unknown> {
    const { tabs } = this;
    if (method === "Browser.getVersion") return relay(tabs.connection.root, method, {});
    if (COOKIE_CALLS.test(method))
      return relay(tabs.connection.root, method, { ...params, browserContextId: tabs.contextId });
    if (method === "Browser.setDownloadBehavior" || method === "Target.getTargetInfo") return {};
    if (method === "Target.setAutoAttach") {
      await this.announceTabs();
      return void this.announceNewTabs();
    }
    if (method === "Target.createTarget") {
      const { targetId } = await tabs.open();
      await this.announceTabs();
      return { targetId };
    }
    const own = method === "Target.closeTarget" && tabs.list().find(({ targetId }) => targetId === params.targetId);
    if (own) return tabs.close(own.id);
    throw refusal(method);
  }

  private async forPage(sessionId: string, method: string, params: Record<string, unknown>): Promise<unknown> {
    const session = this.sessions.get(sessionId);
    const ownChild = method === "Target.detachFromTarget" && this.sessions.has(String(params.sessionId));
    const allowed = PAGE_DOMAINS.test(method) ? !FORBIDDEN.test(method) : method === "Target.setAutoAttach" || ownChild;
    if (!session || !allowed || this.closed) throw refusal(method);
    if (method === "Page.navigate" && !/^(https?:|about:blank$)/i.test(String(params.url))) {
      throw new Error("Only http and https addresses can be opened.");
    }
    return relay(session, method, params);
  }

  private async announceNewTabs(): Promise<void> {
    const isNew = () => this.tabs.list().some(({ targetId }) => !this.pages.has(targetId));
    while ((await this.tabs.changes.until(() => this.closed || isNew())) && !this.closed) await this.announceTabs();
  }

  private async announceTabs(): Promise<void> {
    for (const { targetId } of this.tabs.list()) {
      if (!this.pages.has(targetId)) this.pages.set(targetId, unlessGone(this.attach(targetId)));
    }
    await Promise.all(this.pages.values());
  }

  private async attach(targetId: string): Promise<string | undefined> {
    const session = await this.tabs.connection.attach(targetId);
    const { id: sessionId } = this.adopt(session);
    const { targetInfo } = await session.send("Target.getTargetInfo");
    this.emit({ method: "Target.attachedToTarget", params: { sessionId, targetInfo, waitingForDebugger: false } });
    session.onClose(() => this.emit({ method: "Target.detachedFromTarget", params: { sessionId, targetId } }));
    return sessionId;
  }

  private adopt(session: CdpSession): CdpSession {
    this.sessions.set(session.id ?? "", session);
    session.on("Target.attachedToTarget", ({ sessionId }) => this.adopt(session.connection.session(sessionId)));
    session.onAny((method, params) =>
      this.emit({ sessionId: session.id, method, params: params as CdpMessage["params"] }),
    );
    return session;
  }
}

/** The script's own deadline limits these calls. */
function relay(session: CdpSession, method: string, params: object): Promise<unknown> {
  return session.send(method as keyof ProtocolMapping.Commands, params, { timeoutMs: 310_000 });
}

const refusal = (method: string) => new Error(`${method} is not allowed: a script may use only the task's own tabs.`);
