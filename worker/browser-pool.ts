import { hasCode } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { unlessGone } from "../src/browser/cdp/errors.js";
import { OwnedBrowser, NO_BYPASS, type BrowserContext } from "../src/browser/context/owned-browser.js";
import { startChromium, type ChromiumProcess, type LaunchOptions } from "../src/browser/launch/launch.js";
import { LeaseProxy } from "../src/browser/proxy/lease-proxy.js";
import { ChangeNotifier } from "../src/system/change-notifier.js";
import { megabytesOf } from "./memory.js";

const CHECK_INTERVAL_MS = 2000;

export interface BrowserPoolOptions {
  slots: number;
  launch: LaunchOptions;
  maxBrowserMb: number;
  maxPageMb: number;
  /** A finished task's browser goes to the next task as it is. Only for a pool that serves one `Agent`. */
  reuse: boolean;
  env: NodeJS.ProcessEnv;
}

/** A browser context, and the slot that it takes. */
export interface Slot {
  context: BrowserContext;
  /** Nothing gets out after `openUntil`. `close` cuts at once what is open. */
  fence: { openUntil: number; close?(): void };
  /** @param sound the task ended in good order, so the context is fit to be used again */
  leave(sound: boolean): Promise<void>;
}

interface Instance {
  chromium: ChromiumProcess;
  host: OwnedBrowser;
  /** Set if the browser uses a user's own profile. It then serves one slot, and ends with that slot. */
  proxy?: LeaseProxy;
  slotsInUse: number;
  /** The browser takes no new task, and ends with its last task. */
  retired: boolean;
}

/** One Chromium, shared out as a fixed number of contexts, and replaced when it dies or has grown. */
export class BrowserPool {
  private readonly changes = new ChangeNotifier();
  private readonly instances = new Set<Instance>();
  private readonly queue: object[] = [];
  private readonly checks = setInterval(() => void this.check(), CHECK_INTERVAL_MS).unref();
  private starting: Promise<Instance> | undefined;
  private kept: Slot | undefined;
  private taken = 0;

  constructor(private readonly options: BrowserPoolOptions) {}

  /** Starts Chromium ahead of the first task. If that fails, the task will try again and report why. */
  async warmUp(): Promise<void> {
    await ignoreErrors(this.instance());
  }

  get isFull(): boolean {
    return this.kept === undefined && this.taken >= this.options.slots;
  }

  get hasLine(): boolean {
    return this.queue.length > 0;
  }

  /** Waits in line for a slot. Undefined if `signal` aborts first. */
  async take(signal: AbortSignal): Promise<Slot | undefined> {
    const ticket = {};
    const wake = () => this.changes.notify();
    const free = () => this.queue[0] === ticket && (this.kept !== undefined || this.taken < this.options.slots);
    this.queue.push(ticket);
    signal.addEventListener("abort", wake);
    await this.changes.until(() => signal.aborted || free());
    signal.removeEventListener("abort", wake);
    this.queue.splice(this.queue.indexOf(ticket), 1);
    const slot = signal.aborted ? undefined : this.slot();
    wake();
    return slot;
  }

  async close(): Promise<void> {
    clearInterval(this.checks);
    await ignoreErrors(this.starting);
    await this.kept?.leave(false);
    await Promise.all([...this.instances].map(({ chromium }) => chromium.kill()));
  }

  private async slot(): Promise<Slot> {
    const { kept } = this;
    this.kept = undefined;
    if (kept && !kept.context.tabs.fault) return kept;
    this.taken++;
    let instance: Instance | undefined;
    const vacate = async () => {
      // A profile takes one browser at a time.
      if (instance?.proxy) await this.end(instance);
      this.taken--;
      this.changes.notify();
      if (instance && --instance.slotsInUse === 0 && instance.retired) await this.end(instance);
    };
    try {
      await kept?.leave(false);
      instance = await this.instance();
      instance.slotsInUse++;
      const context = await instance.host.createContext(instance.proxy);
      const slot: Slot = {
        context,
        fence: context.proxy,
        leave: async (sound) => {
          if (!sound || !this.options.reuse) return context.close().then(vacate);
          context.proxy.openUntil = Infinity;
          this.kept = slot;
          this.changes.notify();
        },
      };
      return slot;
    } catch (error) {
      if (instance) instance.retired = true;
      await vacate();
      throw error;
    }
  }

  private async instance(): Promise<Instance> {
    const usable = [...this.instances].find(({ retired, chromium }) => !retired && !chromium.connection.root.closedBy);
    return usable ?? (this.starting ??= this.start().finally(() => (this.starting = undefined)));
  }

  private async start(): Promise<Instance> {
    const { launch, env } = this.options;
    const proxy = launch.userDataDir === undefined ? undefined : await LeaseProxy.start();
    const args = [
      ...(launch.args ?? []),
      ...(proxy ? [`--proxy-server=${proxy.rules}`, `--proxy-bypass-list=${NO_BYPASS}`] : []),
      ...(launch.port === undefined ? [] : [`--remote-debugging-port=${launch.port}`]),
    ];
    const chromium = await startChromium({ ...launch, args }, env).catch((error: unknown) => {
      proxy?.close();
      throw error;
    });
    chromium.connection.root.onClose(() => proxy?.close());
    try {
      const instance = { chromium, proxy, host: await OwnedBrowser.own(chromium), slotsInUse: 0, retired: false };
      chromium.connection.root.onClose(() => void this.end(instance));
      this.instances.add(instance);
      return instance;
    } catch (error) {
      await chromium.kill();
      throw error;
    }
  }

  private async end(instance: Instance): Promise<void> {
    instance.retired = true;
    await instance.chromium.kill();
    this.instances.delete(instance);
  }

  private async check(): Promise<void> {
    const { maxBrowserMb, maxPageMb } = this.options;
    for (const instance of this.instances) {
      const info = await unlessGone(instance.chromium.connection.root.send("SystemInfo.getProcessInfo"));
      // Chromium has hung. Ending it lets its tasks go on in a new browser.
      if (!info) await this.end(instance);
      let shared = 0;
      for (const { id, type } of info?.processInfo ?? []) {
        const megabytes = await megabytesOf(id);
        if (type !== "renderer") shared += megabytes;
        else if (megabytes > maxPageMb) killPage(id);
      }
      if (shared > maxBrowserMb && !instance.proxy) instance.retired = true;
      if (instance.retired && instance.slotsInUse === 0) await this.end(instance);
    }
  }
}

/** The page's task sees a crashed page. No other task shares the process. */
function killPage(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (!hasCode(error, "ESRCH")) throw error;
  }
}
