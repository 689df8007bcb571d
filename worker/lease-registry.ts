import { holderOf, type ServedAgent } from "../activities/agent.js";
import type { Browsers, WorkflowLink } from "../activities/browser.js";
import type { ReceiptFinder } from "../src/browser-steps/receipts/receipt-finder.js";
import { BrowserError } from "../src/browser/cdp/errors.js";
import type { OwnService } from "../src/browser/gate/off-limits.js";
import { RemoteBrowser } from "../src/browser/remote/remote-browser.js";
import type { LeaseEnd, LeaseRequest, ReleaseReason } from "../src/loop/leases.js";
import type { Acted, ActInput, Observed, ObserveInput } from "../src/loop/steps.js";
import type { Task } from "../src/loop/task.js";
import type { Store } from "../src/store/store.js";
import { TaskRecords } from "../src/store/task-records.js";
import type { BrowserPool } from "./browser-pool.js";
import { Lease, type LeaseOptions } from "./lease.js";
import { SlotDemand } from "./slot-demand.js";

/** Finds the lease that an activity is meant for. */
export class LeaseRegistry implements Browsers {
  private readonly leases = new Map<string, Lease>();
  private readonly draining = new AbortController();
  private closing = false;
  /** Whether Temporal holds a task that waits for one of this worker's slots. */
  hasBacklog = async (): Promise<boolean> => false;
  private readonly demand = new SlotDemand(
    async () => this.pool?.isFull === true && (this.pool.hasLine || (await this.hasBacklog())),
  );

  constructor(
    /** Absent while every agent's browsers are remote. */
    public pool: BrowserPool | undefined,
    private readonly store: Store,
    private readonly queue: string,
    private readonly ownServices: () => Promise<OwnService[]>,
  ) {}

  async hold(id: string, request: LeaseRequest, link: WorkflowLink, agent?: ServedAgent): Promise<LeaseEnd> {
    const key = keyOf(id, request.epoch);
    if (agent && !this.closing) {
      const { store, queue, ownServices } = this;
      const lease = new Lease({ id, request, agent, store, queue, ownServices, ...this.seating(id, request, agent) });
      this.leases.set(key, lease);
      void lease.closed.then(() => this.leases.delete(key));
    }
    return this.leases.get(key)?.hold(link) ?? { why: "moved", endings: [] };
  }

  async observe(id: string, input: ObserveInput & { epoch: number }): Promise<Observed> {
    return this.find(id, input.epoch).report((steps) => steps.observe(input));
  }

  async act(id: string, input: ActInput & { serial: number }): Promise<Acted> {
    const lease = this.find(id, input.epoch);
    return lease.report((steps) => {
      lease.lastAct = input.serial;
      return steps.act(input);
    });
  }

  async receipts<T>(id: string, epoch: number, step: (finder: ReceiptFinder) => Promise<T>): Promise<T> {
    return this.find(id, epoch).use((steps) => step(steps.receipts));
  }

  async findTokens(id: string, epoch: number): Promise<string[]> {
    return this.find(id, epoch).use((steps) => steps.findTokens());
  }

  async showLive(id: string, epoch: number, signal: AbortSignal): Promise<void> {
    const records = new TaskRecords(this.store);
    const ended = AbortSignal.any([signal, this.draining.signal]);
    await this.find(id, epoch).use((steps) => steps.showLive((frame) => records.writeLive(id, frame), ended));
    if (this.draining.signal.aborted) throw new BrowserError("The worker is stopping.");
  }

  async awaitDemand(id: string, epoch: number, signal: AbortSignal): Promise<void> {
    const lease = this.find(id, epoch);
    await this.demand.awaitTurn(
      lease.closed,
      () => lease.isSeatWanted(),
      AbortSignal.any([signal, this.draining.signal]),
    );
  }

  /** Ends the live views and the waits for demand, which would otherwise keep a worker that is stopping waiting for them. */
  drain(): void {
    this.draining.abort();
  }

  /** The tasks that have a browser here. */
  get tasks(): string[] {
    return [...this.leases].flatMap(([key, lease]) => (lease.isSeated ? key.replace(/^\d+ /, "") : []));
  }

  halt(id: string, epoch: number, step: number): boolean {
    return this.leases.get(keyOf(id, epoch))?.halt(step) ?? false;
  }

  release(id: string, epoch: number, why: ReleaseReason): boolean {
    const lease = this.leases.get(keyOf(id, epoch));
    if (why === "onward") lease?.handOn();
    else lease?.end(why);
    return lease !== undefined;
  }

  /** Ends every lease, so that its task moves to another worker. */
  async close(): Promise<void> {
    this.closing = true;
    for (const lease of this.leases.values()) lease.end("moved");
    await Promise.all([...this.leases.values()].map((lease) => lease.closed));
  }

  private seating(
    id: string,
    request: LeaseRequest,
    agent: ServedAgent,
  ): Pick<LeaseOptions, "takeSlot" | "releaseBrowser"> {
    const { pool, store } = this;
    if (!agent.browser) return { takeSlot: async (signal) => pool?.take(signal) };
    const remote = new RemoteBrowser(agent.browser, new TaskRecords(store), holderOf(agent, id), id);
    const takeSlot = async (signal: AbortSignal) => {
      const { startUrl, earlier } = await store.artifacts(id).getJson<Task>(request.task);
      return remote.visit(startUrl !== undefined || earlier !== undefined, signal);
    };
    return { takeSlot, releaseBrowser: () => remote.release() };
  }

  private find(id: string, epoch: number): Lease {
    const lease = this.leases.get(keyOf(id, epoch));
    if (!lease) throw new BrowserError("The lease on this browser has ended.");
    return lease;
  }
}

function keyOf(id: string, epoch: number): string {
  return `${epoch} ${id}`;
}
