// Starts a task again under its id, when its run was made by an older loop and so cannot be replayed.
//
// 1. A signal that older workers cannot read stops the old run for good, also on a worker that still has it.
// 2. Its history is read, and what that says is stored.
// 3. Temporal resets the run to its start. That keeps its ids and its parent, and hands every signal on.
// 4. The new run sees the signal, and asks for what was stored by the activity `inherit`.
//
// Each step may be made again, or by several workers at once. A worker that dies leaves a workflow task for the next.
import { setTimeout as sleep } from "node:timers/promises";
import { WorkflowNotFoundError, type Client } from "@temporalio/client";
import { messageOf } from "../../src/base/errors.js";
import type { Store } from "../../src/store/store.js";
import { compactSignal, STATUS_MEMO, type StatusMemo } from "../../workflows/definitions.js";
import type { Handover } from "../../workflows/inheritance.js";
import { LOOP_VERSION, versionIn } from "../../workflows/loop-version.js";
import { forThisLoopOnly } from "../payload-codec.js";
import { readHistory, type History } from "./history.js";
import { readLoop1 } from "./loop-1.js";
import { OldRuns } from "./old-runs.js";

/** In Temporal's `ResetReapplyExcludeType`. */
const UPDATES = 2;
/** From seeing that the old run is still open to resetting it. A worker that stalls for longer must look again. */
const RESET_DEADLINE_MS = 5000;
const POLL_MS = 100;
/** A signal enters the history when the workflow task under way is over, which takes ten seconds at most. */
const STOP_DEADLINE_MS = 30_000;

export class Migrator {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly closing = new AbortController();

  constructor(
    private readonly client: Client,
    private readonly store: Store,
  ) {}

  /** Resolves once the run is stopped. The rest must wait until the caller has given up its workflow task. */
  async meet(id: string, run: string): Promise<void> {
    if (this.underWay.has(run)) return;
    const stopping = this.stop(id, run);
    const migrating = stopping
      .then((isStopped) => (isStopped ? this.restart(id, run) : undefined))
      .catch((error: unknown) => {
        // The run is closed, so another worker has done it.
        if (error instanceof WorkflowNotFoundError || this.closing.signal.aborted) return;
        process.emitWarning(`The task ${id} of an older release could not be taken up yet: ${messageOf(error)}`);
      })
      .finally(() => this.underWay.delete(run));
    this.underWay.set(run, migrating);
    await Promise.allSettled([stopping]);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.underWay.values());
  }

  private async stop(id: string, run: string): Promise<boolean> {
    const { client, store } = this;
    // A query also replays a run that has finished, and that must stay as it is.
    const { status, memo } = await client.workflow.getHandle(id, run).describe();
    if (status.name !== "RUNNING") return false;
    const recorded = readHistory(await client.workflow.getHandle(id, run).fetchHistory(), id, store.cipher);
    if (versionIn(recorded.markers) >= LOOP_VERSION) return false;
    // A run that cannot be read is left as it is, so that its own release can still finish it.
    readLoop1(recorded);
    const handover: Handover = { handedOver: run, status: memo?.[STATUS_MEMO] as StatusMemo | undefined };
    await client.workflowService.signalWorkflowExecution({
      namespace: client.options.namespace,
      workflowExecution: { workflowId: id, runId: run },
      // Older loops listen to this signal from their first moment.
      signalName: compactSignal.name,
      input: { payloads: [forThisLoopOnly(handover, id, store.cipher)] },
      requestId: run,
    });
    return true;
  }

  private async restart(id: string, run: string): Promise<void> {
    const { client, store } = this;
    const history = await this.stoppedHistory(id, run);
    await new OldRuns(store, id).keep(run, readLoop1(readHistory(history, id, store.cipher)));
    const firstTask = history.events?.find((event) => event.workflowTaskCompletedEventAttributes);
    await client.withDeadline(Date.now() + RESET_DEADLINE_MS, async () => {
      if ((await client.workflow.getHandle(id, run).describe()).status.name !== "RUNNING") return;
      await client.workflowService.resetWorkflowExecution({
        namespace: client.options.namespace,
        workflowExecution: { workflowId: id, runId: run },
        workflowTaskFinishEventId: firstTask?.eventId,
        resetReapplyExcludeTypes: [UPDATES],
        reason: "Perdure was upgraded, and goes on with this task in a new run.",
        requestId: run,
      });
    });
  }

  /** Until the signal is in the history, an older worker may be in the middle of a workflow task that lets a write go. */
  private async stoppedHistory(id: string, run: string): Promise<History> {
    const signal = AbortSignal.any([this.closing.signal, AbortSignal.timeout(STOP_DEADLINE_MS)]);
    for (; ; await sleep(POLL_MS, undefined, { signal })) {
      const history = await this.client.workflow.getHandle(id, run).fetchHistory();
      const { unheard } = readHistory(history, id, this.store.cipher);
      if (unheard.some((input) => (input as Handover | undefined)?.handedOver === run)) return history;
    }
  }
}
