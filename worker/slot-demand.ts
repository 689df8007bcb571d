import { setTimeout as sleep } from "node:timers/promises";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import type { Temporal } from "../temporal/services.js";

const LOOK_MS = 1000;
/** How long the next waiting task is spared while one gives its browser back. */
const YIELD_MS = 15_000;
const ACTIVITY_QUEUE = 2;

/** Whether a task waits for a browser on any of these queues. Temporal keeps it there while a worker is full. */
export async function hasBacklog({ client, namespace }: Temporal, queues: string[]): Promise<boolean> {
  const backlogOf = async (name: string) => {
    const asked = { namespace, taskQueue: { name }, taskQueueType: ACTIVITY_QUEUE, reportStats: true };
    return Number((await client.workflowService.describeTaskQueue(asked)).stats?.approximateBacklogCount ?? 0);
  };
  return (await Promise.all(queues.map(backlogOf))).some((backlog) => backlog > 0);
}

/** Picks which of the tasks that wait for a person gives up its slot: one at a time, and the longest waiter first. */
export class SlotDemand {
  private readonly waiters: object[] = [];
  private yieldingUntil = { time: 0 };

  constructor(private readonly isWanted: () => Promise<boolean>) {}

  /**
   * Resolves once another task needs this one's slot.
   * @param closed resolves when its browser has been closed
   * @param isSeatWanted whether a task waits for its place under a limit, which no other waiter can free
   */
  async awaitTurn(closed: Promise<unknown>, isSeatWanted: () => Promise<boolean>, signal: AbortSignal): Promise<void> {
    const waiter = {};
    const isNext = () => this.waiters[0] === waiter && performance.now() >= this.yieldingUntil.time;
    this.waiters.push(waiter);
    try {
      while (!(await ignoreErrors(isSeatWanted())) && (!isNext() || !(await ignoreErrors(this.isWanted()))))
        await sleep(LOOK_MS, undefined, { signal });
    } finally {
      this.waiters.splice(this.waiters.indexOf(waiter), 1);
    }
    const yielding = (this.yieldingUntil = { time: performance.now() + YIELD_MS });
    // The task that wanted the slot needs a moment to take it.
    void closed.then(() => (yielding.time = performance.now() + LOOK_MS));
  }
}
