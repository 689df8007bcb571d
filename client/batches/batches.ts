import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { NotFoundError, UsageError } from "../../src/base/errors.js";
import { ignoreErrors } from "../../src/base/ignore-errors.js";
import { clip } from "../../src/base/text.js";
import { BatchRecords, workflowIdOf, type BatchRun } from "../../src/batches/batch-records.js";
import { setupOf } from "../../src/batches/batch-setup.js";
import { attemptsOf } from "../../src/batches/row-tasks.js";
import type { TaskResult } from "../../src/loop/task.js";
import { SHEET_FORMATS, type SheetFormat } from "../../src/sheets/sheet.js";
import { inBatches } from "../../src/store/store.js";
import { Tokens } from "../../src/store/tokens.js";
import { checked } from "../../src/system/checked.js";
import type { Services } from "../../temporal/services.js";
import { signer } from "../messages.js";
import { outageIn } from "../outages.js";
import { withCopiedFiles } from "../status.js";
import { starterOf } from "../people.js";
import { draftBatch, redraftBatch, type AtHand, type BatchDraft } from "./batch-draft.js";
import { resumeShape, type BatchOptions, type RetryOptions } from "./batch-options.js";
import type { BatchPlan } from "./batch-outline.js";
import { RowReader, type BatchRow, type RowQuery } from "./batch-rows.js";
import { readBatchStatus, tallyOf, type BatchStatus } from "./batch-status.js";
import { resultSheet } from "./result-sheet.js";
import { batchName, checkApprovers } from "./set-up-batch.js";

const STORE_POLL_MS = 200;
const SERVER_POLL_MS = 3000;

/** What batches need of the client that they belong to. */
interface Tasks {
  cancel(id: string, options: { by?: string }): Promise<void>;
  linger(id: string): Promise<void>;
}

export interface BatchFollowOptions {
  /** Called whenever a count, the state or the problem changes. */
  onStatus?: (status: BatchStatus) => void;
  /** Stops the waiting, not the batch. */
  signal?: AbortSignal;
}

/** One task for each row of a sheet. Like a task, a batch needs a worker of its agent. */
export class Batches {
  /** @internal */
  readonly records: BatchRecords;
  /** @internal */
  readonly reader: RowReader;

  /** @internal */
  constructor(
    private readonly services: Services,
    private readonly tasks: Tasks,
  ) {
    this.records = new BatchRecords(services.store);
    this.reader = new RowReader(services);
  }

  /** Makes the same checks as `start` and returns the plan, but starts nothing. */
  async preview(options: BatchOptions): Promise<BatchPlan> {
    return (await this.draft(options)).plan;
  }

  /** Resolves once the batch cannot be lost. A name used before gets these rows and options, and keeps its other settings and its results. */
  async start(options: BatchOptions): Promise<BatchPlan> {
    return this.begin(await this.draft(options));
  }

  /** Starts a batch again, with the rows and options that it last had. */
  async resume(name: string, options: RetryOptions = {}): Promise<BatchPlan> {
    const { by, findAgain, ...consent } = checked(
      z.strictObject({ ...resumeShape, by: z.string().optional() }),
      options,
      "The batch",
    );
    const batch = await this.runOf(name);
    if (findAgain && !batch.source)
      throw new UsageError(`The batch ${name} was given its rows in a file, so it cannot find them again.`);
    const setup = { ...setupOf(batch), template: { ...batch.template, by: await starterOf(this.services, by) } };
    await checkApprovers(setup, new Tokens(this.services.store));
    const searches = findAgain ?? (batch.search ?? batch.refusal) !== undefined;
    return this.begin(await redraftBatch(this.services, batch, setup, consent, searches));
  }

  async status(name: string): Promise<BatchStatus> {
    return readBatchStatus(this.services, await this.runOf(name), true);
  }

  /** Newest first. */
  async list(): Promise<BatchStatus[]> {
    return inBatches(await this.records.list(), (batch) => readBatchStatus(this.services, batch, false));
  }

  /** In the file's order, and then the rows that ran from earlier files. */
  async rows(name: string, query: RowQuery = {}): Promise<BatchRow[]> {
    return this.withCopies((await this.reader.read(await this.runOf(name), query)).rows);
  }

  /** A file of each row's columns with its status, result, output and files, as they stand now. */
  async export(name: string, format: SheetFormat = "csv"): Promise<Uint8Array> {
    if (!SHEET_FORMATS.includes(format))
      throw new UsageError(`"${format}" is not a format. Give one of ${SHEET_FORMATS.join(", ")}.`);
    const batch = await this.runOf(name);
    return resultSheet(batch, await this.withCopies((await this.reader.read(batch)).rows), format);
  }

  /** Waits until it has finished or stopped, through any outage of the server or the store. */
  async result(name: string, { onStatus, signal }: BatchFollowOptions = {}): Promise<BatchStatus> {
    const { services } = this;
    const first = await this.runOf(name);
    if (await this.isOpen(first)) await services.runner.launchBatch(first);
    let status = await readBatchStatus(services, first, false);
    for (let told = "", askAt = 0; ; await sleep(STORE_POLL_MS, undefined, { signal })) {
      const thorough = Date.now() >= askAt;
      if (thorough) askAt = Date.now() + SERVER_POLL_MS;
      try {
        const batch = await this.runOf(name);
        const now = await readBatchStatus(services, batch, thorough);
        // A newer run stops this one as it takes its place.
        if (now.state === "stopped" && (await this.runOf(name)).run !== batch.run) continue;
        status = thorough ? now : { ...now, problem: now.endedAt ? undefined : status.problem };
      } catch (error) {
        status = { ...status, problem: outageIn(error) };
      }
      if (told !== (told = JSON.stringify(status))) onStatus?.(status);
      if (status.state === "finished" || status.state === "stopped") return status;
    }
  }

  /** No more rows start. Those under way go on, unless `cancel` is set. `start` or `resume` takes it up again. */
  async stop(name: string, { by, cancel = false }: { by?: string; cancel?: boolean } = {}): Promise<void> {
    const batch = await this.runOf(name);
    await this.records.stop(batch.run, signer(by));
    if (!cancel) return;
    await this.records.cancel(batch.run);
    const { tally } = await tallyOf(this.services, batch);
    // The tally may be a round behind.
    const latest = Array.from({ length: batch.limits.concurrency }, (_, index) => tally.next + index);
    const turns = [...tally.working, ...tally.resting, ...latest].filter((turn) => turn < batch.counts.turns);
    await inBatches([...(await this.finderOf(batch)), ...(await this.tasksOf(batch, turns))], async (id) => {
      if (await this.services.records.readClaim(id)) await this.tasks.cancel(id, { by });
    });
  }

  /** @internal The given name, or else the name that the options imply. */
  nameOf(options: BatchOptions): string {
    return batchName(this.services, options);
  }

  /** @internal Checks a batch, and stores nothing. */
  draft(options: BatchOptions, atHand?: AtHand): Promise<BatchDraft> {
    return draftBatch(this.services, options, atHand);
  }

  /** @internal */
  async isOpen(batch: BatchRun): Promise<boolean> {
    return !(await tallyOf(this.services, batch)).endedAt;
  }

  /** @internal Gives the last rows a moment to tell their webhooks, before their only worker stops. */
  async linger(name: string): Promise<void> {
    const batch = await this.runOf(name);
    const { next } = (await tallyOf(this.services, batch)).tally;
    const last = Array.from({ length: Math.min(batch.limits.concurrency, next) }, (_, back) => next - 1 - back);
    await Promise.all((await this.tasksOf(batch, last)).map((id) => this.tasks.linger(id)));
  }

  /** @internal */
  async begin(draft: BatchDraft): Promise<BatchPlan> {
    const { services } = this;
    const { client } = await services.temporal();
    const last = await this.records.read(draft.plan.name);
    const batch = await draft.publish();
    // Two batches with the same rows may have been checked at the same moment. The later one to be stored sees the other.
    const rival = await draft.rival();
    if (rival) await this.records.stop(batch.run, "another batch with the same rows");
    if (batch.counts.turns > 0 || batch.search) await services.runner.launchBatch(batch);
    else await this.records.writeTally(batch.run, "ending", (await tallyOf(services, batch)).tally);
    // The last run's workflow would end by itself, but only once a worker served its agent again.
    if (last) await ignoreErrors(client.workflow.getHandle(workflowIdOf(last)).terminate("A newer run began."));
    if (rival) throw rival;
    return draft.plan;
  }

  /** @internal The ids of the tasks under way: first those that wait, the latest first. */
  async openTasks(name: string): Promise<string[]> {
    const batch = await this.runOf(name);
    const { tally } = await tallyOf(this.services, batch);
    return batch.search ? this.finderOf(batch) : this.tasksOf(batch, [...tally.resting.toReversed(), ...tally.working]);
  }

  /** @internal */
  async runOf(name: string): Promise<BatchRun> {
    const batch = await this.records.read(name);
    if (batch) return batch;
    throw new NotFoundError(`There is no batch "${clip(name, 100)}".`, "batch");
  }

  /** The latest task of each of these rows. */
  private async tasksOf(batch: BatchRun, turns: number[]): Promise<string[]> {
    const rows = await this.records.turns(batch, turns);
    return inBatches(
      turns.flatMap((turn) => rows.get(turn)?.id ?? []),
      (id) => this.reader.latestId(batch, id),
    );
  }

  private async finderOf({ search }: BatchRun): Promise<string[]> {
    return search
      ? (await attemptsOf(this.services.records, search.id)).all.slice(-1).map(({ claim }) => claim.id)
      : [];
  }

  private withCopies(rows: BatchRow[]): Promise<BatchRow[]> {
    const copied = (result: TaskResult) => withCopiedFiles(this.services, result);
    return inBatches(rows, async (row) => ({
      ...row,
      ...(row.result && { result: await copied(row.result) }),
      ...(row.earlierStages && { earlierStages: await Promise.all(row.earlierStages.map(copied)) }),
    }));
  }
}
