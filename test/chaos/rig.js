import { mkdirSync, mkdtempSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { processesNaming } from "../support/home.js";
import { eventually, latch } from "../support/waiting.js";

const WORKER = fileURLToPath(new URL("worker.js", import.meta.url));

/** Two workers, a Temporal server and a store, and the ways to break each. */
export class Rig {
  workers = new Set();
  /** The worker that last took a lease. */
  holder;

  constructor(t, { home, agent, journal, onBoundary }) {
    Object.assign(this, { home, agent, journal, onBoundary });
    this.home.env.PERDURE_STORE = join(this.home.folder, "store");
    mkdirSync(join(this.home.folder, "shelf"));
    this.pointStoreAt("shelf");
    t.after(() => (this.over = true));
  }

  async start() {
    this.client = await this.home.client();
    await Promise.all([this.hire(), this.hire()]);
  }

  /** Resolves once the fault has struck, with `healed`, which resolves once it is over. */
  async strike(kind) {
    const worker = this.workers.has(this.holder) ? this.holder : [...this.workers][0];
    const kill = (filter) => {
      const victims = processesNaming(worker.temporary).filter(({ command }) => filter(command));
      for (const { pid } of victims) killIfAlive(pid);
      return victims.length > 0;
    };
    const isBrowser = (command) => command.includes("--remote-debugging-pipe") && !command.includes("--type=");
    // The model's reply waits for the fault, and a lost browser is replaced only after that. So what is left is killed instead.
    const killBrowser = async () => kill(isBrowser) || faults["kill -9"]();
    const replace = (signal) => {
      this.workers.delete(worker);
      worker.kill(signal);
      return Promise.all([worker.done, this.hire()]);
    };
    const faults = {
      "kill -9": async () => ({ healed: replace("SIGKILL") }),
      SIGTERM: async () => ({ healed: replace("SIGTERM") }),
      // It wakes up after its task has gone on elsewhere, with whatever it was about to send.
      SIGSTOP: async () => {
        worker.kill("SIGSTOP");
        return { healed: sleep(this.agent.leaseTimeoutMs * 2.5).then(() => worker.kill("SIGCONT")) };
      },
      "Chromium killed": killBrowser,
      "renderer killed": async () => kill((command) => command.includes("--type=renderer")) || killBrowser(),
      "Temporal killed": async () => {
        const { pid } = this.home.server();
        process.kill(pid, "SIGKILL");
        return { healed: eventually(() => this.home.server().pid !== pid, "the server to be back") };
      },
      "store failing": async () => {
        this.pointStoreAt(this.home.file("not-a-folder", ""));
        return { healed: sleep(1000).then(() => this.pointStoreAt("shelf")) };
      },
    };
    return faults[kind]();
  }

  async hire() {
    const temporary = mkdtempSync(join(this.home.temporary, "w"));
    const settings = JSON.stringify({ agent: this.agent, journal: this.journal });
    const worker = Object.assign(this.home.node([WORKER, settings], { env: { TMPDIR: temporary }, ipc: true }), {
      temporary,
    });
    const ready = latch();
    worker.on("message", async ({ boundary, id, holding }) => {
      if (holding) this.holder = worker;
      else if (!boundary) ready.open();
      if (!boundary) return;
      this.holder = worker;
      await this.onBoundary(boundary);
      // It may have been killed meanwhile, which is the point.
      worker.send(id, () => {});
    });
    this.workers.add(worker);
    void worker.done.then(({ stderr }) => {
      if (this.workers.delete(worker) && !this.over) (this.crashes ??= []).push(stderr.slice(-2000));
      ready.open();
    });
    await ready.opened;
  }

  /** The store is a link, so that it can be made to fail, and to work again, in one atomic step. */
  pointStoreAt(target) {
    symlinkSync(target, join(this.home.folder, "link"));
    renameSync(join(this.home.folder, "link"), this.home.env.PERDURE_STORE);
  }
}

function killIfAlive(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}
