import { BatchRecords, workflowIdOf, type BatchRun } from "../../src/batches/batch-records.js";
import { mergedColumns } from "../../src/batches/row-history.js";
import { attemptsOf } from "../../src/batches/row-tasks.js";
import { msLeft, openingTally, type BatchTally } from "../../src/loop/batches.js";
import { messageOfFailure } from "../../temporal/failure-messages.js";
import type { Services } from "../../temporal/services.js";
import { describeWorkflow, hasClosed } from "../status.js";
import { givenIn } from "./kept-settings.js";

export interface BatchStatus {
  name: string;
  /** `stopping`: it starts no more rows, and some are still under way. `stopped`: it ended with rows left to do. */
  state: "running" | "stopping" | "stopped" | "finished";
  /** Why it starts no more rows, in words. */
  reason?: string;
  /** The error that is holding the batch up while Perdure tries again. */
  problem?: string;
  /** Its rows are being found or read. */
  finding?: true;
  /** The id of the task that finds its rows, or has found them. */
  finder?: string;
  /** Why it got no rows: the search failed, or what it found cannot be used. The state is then `stopped`. */
  refusal?: string;
  /** The search could not copy its list to the end. The rows that it has were run. */
  mayLackRows?: true;
  /** For rows that were found: which have changed since they ran, and which were left out. */
  notes?: string[];
  /** The instructions of each row's further stages. */
  then?: string[];
  fileName: string;
  instruction: string;
  /** Those of its latest file, and then any others that its earlier rows have. */
  columns: string[];
  agent: string;
  /** When the batch's latest run started. */
  startedAt: string;
  endedAt?: string;
  /** The sum of `succeeded`, `failed`, `running`, `waiting` and `pending`. */
  rows: number;
  succeeded: number;
  failed: number;
  running: number;
  /** Rows that wait for a person, or are paused. */
  waiting: number;
  pending: number;
  /** The rows of earlier files that the latest one lacks. They are in no other count. */
  earlier?: { succeeded: number; failed: number; pending: number };
  /** An estimate for the rows that need no person, from the pace of the latest rows. */
  msLeft?: number;
}

export const columnsOf = ({ columns, earlier }: BatchRun): string[] => mergedColumns(columns, earlier?.columns);

export async function tallyOf({ store }: Services, batch: BatchRun): Promise<{ tally: BatchTally; endedAt?: string }> {
  const batches = new BatchRecords(store);
  const ending = await batches.readTally(batch.run, "ending");
  if (ending) return { tally: ending.tally, endedAt: ending.at };
  return { tally: (await batches.readTally(batch.run, "progress"))?.tally ?? openingTally(batch.counts.underWay, 0) };
}

/** Needs no worker. @param thorough also ask Temporal whether the batch's workflow has closed or keeps failing */
export async function readBatchStatus(services: Services, batch: BatchRun, thorough: boolean): Promise<BatchStatus> {
  const {
    name,
    fileName,
    startedAt,
    counts,
    limits,
    given,
    template,
    earlier,
    search,
    source,
    refusal,
    mayLackRows,
    notes,
    stages,
  } = batch;
  const columns = columnsOf(batch);
  const [{ tally, endedAt }, stopper] = await Promise.all([
    tallyOf(services, batch),
    new BatchRecords(services.store).stoppedBy(batch.run),
  ]);
  const { problem, closedAs } = thorough && !endedAt ? await healthOf(services, batch) : {};
  if (closedAs && (await tallyOf(services, batch)).endedAt) return readBatchStatus(services, batch, false);
  const [running, waiting, pending] = [tally.working.length, tally.resting.length, counts.turns - tally.next];
  const failing = tally.halt === "failing" && `${limits.maxFailures} rows failed one after another.`;
  const reason = closedAs
    ? `Its workflow ended as ${closedAs} outside Perdure.`
    : (refusal ?? (pending > 0 && (failing || (stopper !== undefined && `It was stopped by ${stopper}.`))));
  const finder =
    search && source?.find ? (await attemptsOf(services.records, search.id)).all.at(-1)?.claim.id : batch.foundBy;
  const over = endedAt !== undefined || closedAs !== undefined;
  return {
    ...{ name, fileName, instruction: given.instruction, columns, agent: template.agent, startedAt, endedAt },
    state: over ? (reason ? "stopped" : "finished") : reason ? "stopping" : "running",
    ...(reason && { reason }),
    ...(search && !over && { finding: true }),
    ...givenIn({ finder, refusal, mayLackRows, notes, then: stages?.map(({ instruction }) => instruction) }),
    ...(problem && { problem }),
    ...(earlier && { earlier: earlier.counts }),
    ...{ rows: counts.rows, succeeded: counts.succeeded + tally.succeeded, failed: counts.failed + tally.failed },
    ...{ running, waiting, pending, msLeft: over ? undefined : msLeft(tally, counts.turns) },
  };
}

async function healthOf(services: Services, batch: BatchRun): Promise<{ problem?: string; closedAs?: string }> {
  const workflow = await describeWorkflow(services, workflowIdOf(batch));
  if (!workflow) return { problem: "The Temporal server does not know this batch. Start it again." };
  if (hasClosed(workflow)) return { closedAs: workflow.status.name };
  const [{ lastFailure, state } = {}] = workflow.raw.pendingActivities ?? [];
  const type = lastFailure?.applicationFailureInfo?.type;
  // Temporal goes on showing the failure of an earlier try while a later try runs well.
  const waitsToRetry = Number(state) === 1;
  if (!waitsToRetry || !type || type === "Interrupted") return {};
  return { problem: await messageOfFailure(await services.temporal(), lastFailure) };
}
