import { setTimeout as sleep } from "node:timers/promises";
import type { TaskRecords } from "../../store/task-records.js";
import { AttachedBrowser } from "../context/attached-browser.js";
import { CdpConnection } from "../cdp/cdp-connection.js";
import { within } from "../../system/change-notifier.js";
import { unlessGone } from "../cdp/errors.js";
import { fenceClock } from "../proxy/fence-clock.js";
import { socketTransport } from "../cdp/transport.js";
import { ProviderError, type BrowserProvider, type RemoteSession } from "./provider.js";
import { ignoreErrors } from "../../base/ignore-errors.js";

const CONNECT_TIMEOUT_MS = 30_000;
/** How long a provider that is busy or down is waited for, before that counts as a failure of the browser. */
const PROVIDER_PATIENCE_MS = 3 * 60_000;
/** Providers close a connection that is idle, and one that has gone silent shows only when it is used. */
const PING_INTERVAL_MS = 15_000;
const PARTING_MS = 3000;

/** One lease's hold on a remote browser. Leaving it ends only the connection. */
export interface RemoteVisit {
  context: AttachedBrowser;
  /** After `openUntil`, by `fenceClock()`, nothing more is sent to the browser but the aborting of writes. */
  fence: { openUntil: number };
  leave(): Promise<void>;
}

/** A task's remote browser, which outlives its leases. What is known of it is in the store, or found by its tag. */
export class RemoteBrowser {
  constructor(
    private readonly provider: BrowserProvider,
    private readonly records: TaskRecords,
    private readonly taskId: string,
    /** The task that shows it, where it belongs to an agent that keeps it from task to task. */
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
      const pages = targetInfos
        .filter(({ type, url }) => type === "page" && !/^(devtools|chrome-extension):/.test(url))
        .map(({ targetId }) => targetId);
      const survivors = known?.tabs.filter((targetId) => pages.includes(targetId)) ?? [];
      const open = provider.creates || !hasStartPage ? pages[0] : undefined;
      // A task that has been here before takes the tab that it had, or a new one, and never somebody else's.
      const lent = known && !provider.creates ? pages.find((targetId) => targetId === known.lent) : open;
      const context = await AttachedBrowser.enter(
        connection,
        provider.creates,
        survivors.length > 0 ? survivors : lent ? [lent] : [],
      );
      context.reattached = survivors.length > 0;
      await context.tabs.active();
      const note = () =>
        records.writeBrowser(taskId, { tabs: context.tabs.targetIds(), lent, liveViewUrl: session.liveViewUrl });
      await note();
      if (this.visitor !== taskId)
        await records.writeBrowser(this.visitor, { tabs: [], liveViewUrl: session.liveViewUrl });
      const noting = keepNoted(context, note);
      const ping = () =>
        connection.root.send("Browser.getVersion").catch((error: Error) => connection.close(error.message));
      const pings = setInterval(() => void ping(), PING_INTERVAL_MS).unref();
      const leave = async () => {
        clearInterval(pings);
        await within(PARTING_MS, context.close());
        connection.close();
        await noting;
      };
      return { context, fence, leave };
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Ends the session that was made for the task. In one that we were given, it closes the tabs that the task opened. */
  async release(): Promise<void> {
    const { provider, records, taskId } = this;
    const known = provider.creates ? undefined : await records.readBrowser(taskId);
    const own = known?.tabs.filter((targetId) => targetId !== known.lent) ?? [];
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

  /** A call that is under way is never cut short, or its session would be made after the task had looked for it. */
  private async open(signal: AbortSignal): Promise<RemoteSession | undefined> {
    const began = performance.now();
    for (let pause = 500; !signal.aborted; pause = Math.min(pause * 2, 15_000)) {
      try {
        return await this.provider.open(this.tag);
      } catch (error) {
        const patient =
          error instanceof ProviderError && error.transient && performance.now() - began < PROVIDER_PATIENCE_MS;
        if (!patient) throw error;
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

/** Keeps the store's list of the task's tabs up to date, until the connection ends. */
async function keepNoted({ tabs }: AttachedBrowser, note: () => Promise<void>): Promise<void> {
  const over = () => tabs.fault !== undefined || tabs.connection.root.closedBy !== undefined;
  const stop = tabs.connection.root.onClose(() => tabs.changes.notify());
  for (let noted = tabs.targetIds().join(); ;) {
    await tabs.changes.until(() => over() || tabs.targetIds().join() !== noted);
    if (over()) return stop();
    noted = tabs.targetIds().join();
    // With a list that is behind, the next lease takes fewer tabs, or restores them.
    await ignoreErrors(note());
  }
}
