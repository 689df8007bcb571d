import { setTimeout as sleep } from "node:timers/promises";
import { ignoreErrors } from "../../base/ignore-errors.js";
import type { BrowserRecord, TaskRecords } from "../../store/task-records.js";
import { within } from "../../system/change-notifier.js";
import { CdpConnection } from "../cdp/cdp-connection.js";
import { unlessGone } from "../cdp/errors.js";
import { socketTransport } from "../cdp/transport.js";
import { AttachedBrowser } from "../context/attached-browser.js";
import { fenceClock } from "../proxy/fence-clock.js";
import { ProviderError, type BrowserProvider, type RemoteSession } from "./provider.js";

const CONNECT_TIMEOUT_MS = 30_000;
/** How long a busy or unavailable provider is retried. */
const PROVIDER_RETRY_MS = 3 * 60_000;
/** Providers close idle connections, and a dead connection is noticed only when it is used. */
const PING_INTERVAL_MS = 15_000;
const CLOSE_TIMEOUT_MS = 3000;

/** One lease's hold on a remote browser. Leaving it ends only the connection. */
interface RemoteVisit {
  context: AttachedBrowser;
  /** After `openUntil`, by `fenceClock()`, only calls that abort requests are sent to the browser. */
  fence: { openUntil: number };
  leave(): Promise<void>;
}

/** A task's remote browser, which outlives its leases. Its tabs are in the store, and its tag finds its session. */
export class RemoteBrowser {
  constructor(
    private readonly provider: BrowserProvider,
    private readonly records: TaskRecords,
    private readonly taskId: string,
    /** The task that shows the live view. It differs from `taskId` if an agent keeps the browser between tasks. */
    private readonly visitor = taskId,
  ) {}

  /** @param hasStartPage the task will not begin on whatever page is open */
  async visit(hasStartPage: boolean, signal: AbortSignal): Promise<RemoteVisit | undefined> {
    const { provider, records, taskId } = this;
    const session = await this.open(signal);
    if (!session) return undefined;
    const fence = { openUntil: Infinity };
    const connection = await connect(session, () => fenceClock() < fence.openUntil);
    try {
      const [known, { targetInfos }] = await Promise.all([
        records.readBrowser(taskId),
        connection.root.send("Target.getTargets"),
      ]);
      // A second tab that outlived its worker has no gate.
      const left = known?.secondTabs ?? [];
      for (const targetId of left) await unlessGone(connection.root.send("Target.closeTarget", { targetId }));
      const pages = targetInfos
        .filter(({ targetId }) => !left.includes(targetId))
        .filter(({ type, url }) => type === "page" && !/^(devtools|chrome-extension):/.test(url))
        .map(({ targetId }) => targetId);
      const survivors = known?.tabs.filter((targetId) => pages.includes(targetId)) ?? [];
      const open = provider.creates || !hasStartPage ? pages[0] : undefined;
      // A returning task takes the tab that it had, or a new tab, and never somebody else's.
      const lent = known && !provider.creates ? pages.find((targetId) => targetId === known.lent) : open;
      const targetIds = survivors.length > 0 ? survivors : lent ? [lent] : [];
      const context = await AttachedBrowser.enter(connection, provider.creates, targetIds);
      context.reattached = survivors.length > 0;
      const { tab } = await context.tabs.active();
      // A tab in the background draws nothing, and so cannot be pictured.
      if (left.length > 0) await unlessGone(tab.session.send("Page.bringToFront"));
      const note = () => records.writeBrowser(taskId, { ...tabsOf(context), lent, liveViewUrl: session.liveViewUrl });
      await note();
      if (this.visitor !== taskId)
        await records.writeBrowser(this.visitor, { tabs: [], liveViewUrl: session.liveViewUrl });
      const noting = keepTabsRecorded(context, note);
      const ping = () =>
        connection.root.send("Browser.getVersion").catch((error: Error) => connection.close(error.message));
      const pings = setInterval(() => void ping(), PING_INTERVAL_MS).unref();
      const leave = async () => {
        clearInterval(pings);
        await within(CLOSE_TIMEOUT_MS, context.close());
        connection.close();
        await noting;
      };
      return { context, fence, leave };
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Ends the session that was created for the task. In a given session, only closes the task's own tabs. */
  async release(): Promise<void> {
    const { provider, records, taskId } = this;
    const known = provider.creates ? undefined : await records.readBrowser(taskId);
    const own = known ? [...known.tabs, ...(known.secondTabs ?? [])].filter((targetId) => targetId !== known.lent) : [];
    if (own.length > 0) {
      const connection = await connect(await provider.open(this.tag), () => true);
      for (const targetId of own) await unlessGone(connection.root.send("Target.closeTarget", { targetId }));
      connection.close();
    }
    await provider.release(this.tag);
    await (known ? records.writeBrowser(taskId, { tabs: [], lent: known.lent }) : records.forgetBrowser(taskId));
  }

  private get tag(): string {
    return `perdure-${this.records.tagOf(this.taskId)}`;
  }

  /** A call under way is never aborted, or its session could be created after the task had looked for it. */
  private async open(signal: AbortSignal): Promise<RemoteSession | undefined> {
    const began = performance.now();
    for (let pause = 500; !signal.aborted; pause = Math.min(pause * 2, 15_000)) {
      try {
        return await this.provider.open(this.tag);
      } catch (error) {
        const retry =
          error instanceof ProviderError && error.transient && performance.now() - began < PROVIDER_RETRY_MS;
        if (!retry) throw error;
      }
      await ignoreErrors(sleep(pause, undefined, { signal }));
    }
    return undefined;
  }
}

async function connect({ wsUrl }: RemoteSession, maySend: () => boolean): Promise<CdpConnection> {
  const socket = await socketTransport(wsUrl, CONNECT_TIMEOUT_MS);
  return new CdpConnection({
    ...socket,
    send: (text) => (maySend() || text.includes('"method":"Fetch.failRequest"') ? socket.send(text) : undefined),
  });
}

function tabsOf({ tabs }: AttachedBrowser): Pick<BrowserRecord, "tabs" | "secondTabs"> {
  return { tabs: tabs.targetIds(), secondTabs: tabs.aside?.targetIds() };
}

/** Runs until the connection ends. */
async function keepTabsRecorded(context: AttachedBrowser, note: () => Promise<void>): Promise<void> {
  const { tabs } = context;
  const listed = () => JSON.stringify(tabsOf(context));
  const over = () => tabs.fault !== undefined || tabs.connection.root.closedBy !== undefined;
  const stop = tabs.connection.root.onClose(() => tabs.changes.notify());
  for (let noted = listed(); ;) {
    await tabs.changes.until(() => over() || listed() !== noted);
    if (over()) return stop();
    noted = listed();
    // If the stored list is stale, the next lease takes fewer tabs, or restores them.
    await ignoreErrors(note());
  }
}
