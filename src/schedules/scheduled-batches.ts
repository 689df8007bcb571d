// A planned time of a schedule that runs a batch: one run of the batch that has the schedule's name.
import { UsageError } from "../base/errors.js";
import { count } from "../base/text.js";
import { BatchRecords, workflowIdOf, type BatchRun, type Search } from "../batches/batch-records.js";
import { nothingFound } from "../batches/row-search.js";
import { RunDraft } from "../batches/run-draft.js";
import { startTask, type TaskStartContext } from "../batches/task-template.js";
import type { BatchTally } from "../loop/batches.js";
import type { ScheduledBatch } from "./schedule-records.js";

/** What has become of one planned time. */
export interface BatchVerdict {
  status: "running" | "success" | "failure";
  result?: string;
  /** When it ceased to hold the next planned time back, or 0 if that is not known. Absent while it still does. */
  endedAt?: number;
  /** It got no rows, or all that it tried failed. One bad row among good ones is no reason to pause. */
  wasFruitless: boolean;
  plan: BatchRun;
}

export class ScheduledBatches {
  private readonly batches: BatchRecords;

  constructor(private readonly context: TaskStartContext) {
    this.batches = new BatchRecords(context.store);
  }

  /** Undefined unless the schedule's run with this id has started a batch. */
  planOf(id: string): Promise<BatchRun | undefined> {
    return this.batches.readPlan(this.runOf(id));
  }

  async start(id: string, { setup, consent }: ScheduledBatch, lastRun: Search["lastRun"]): Promise<void> {
    const order = { ...consent, ...nothingFound(setup), setup, run: this.runOf(id), search: { id, consent, lastRun } };
    try {
      await this.launch(await (await RunDraft.of(this.context, order)).publish());
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      // Somebody has given the batch another key since. It keeps that, and this run is on record as a task that failed.
      const foregone = { status: "failure", reason: "setup_error", result: error.message } as const;
      await startTask(this.context, { id, template: setup.template, files: [], adds: { foregone } });
    }
  }

  /** Does whatever is left of `start`, since whoever began that may have died. */
  async launch(plan: BatchRun): Promise<void> {
    await this.batches.publishOnce(plan);
    const latest = await this.batches.read(plan.name);
    if (latest?.run === plan.run && !(await this.batches.readTally(plan.run, "ending")))
      await this.context.runner.launchBatch(latest);
  }

  async verdictOn(plan: BatchRun): Promise<BatchVerdict> {
    const { batches, context } = this;
    const { name, run, search, refusal, counts } = plan;
    const latest = await batches.read(name);
    const isOver = async () =>
      latest?.run === run ? (await context.runner.look(workflowIdOf(plan))) === "gone" : latest?.run !== plan.follows;
    const hasStopped = !(await batches.readTally(run, "ending")) && (await isOver());
    const ending = await batches.readTally(run, "ending");
    const { tally, at = "" } = ending ?? (await batches.readTally(run, "progress")) ?? {};
    // A row that waits for a person must not hold up the rows of later days. The next run looks after it.
    const onlyWaits = tally?.next === counts.turns && tally.working.length === 0 && tally.resting.length > 0;
    const endedAt = ending || onlyWaits ? Date.parse(at) : hasStopped ? 0 : undefined;
    const { succeeded = 0, failed = 0, next = 0 } = tally ?? {};
    const wasFruitless = refusal !== undefined || (failed > 0 && succeeded === 0);
    if (!ending && !hasStopped)
      return { status: "running", result: search ? undefined : wordsFor(plan, tally), endedAt, wasFruitless, plan };
    const hasFailed = wasFruitless || failed > 0 || next < counts.turns || search !== undefined || plan.mayLackRows;
    const result = search ? "It was ended before it had its rows." : wordsFor(plan, tally);
    return { status: hasFailed ? "failure" : "success", result, endedAt, wasFruitless, plan };
  }

  private runOf(id: string): string {
    return this.context.store.cipher.digest(`scheduled run\n${id}`);
  }
}

function wordsFor({ counts, refusal, notes = [] }: BatchRun, tally: BatchTally | undefined): string {
  const { succeeded = 0, failed = 0, next = 0, working = [], resting = [] } = tally ?? {};
  const amounts = {
    ...{
      succeeded,
      failed,
      "under way": working.length,
      "waiting for a person": resting.length,
      "not begun": counts.turns - next,
    },
    ...{ "done before": counts.succeeded, "failed before": counts.failed },
  };
  const parts = Object.entries(amounts).flatMap(([words, amount]) => (amount > 0 ? `${amount} ${words}` : []));
  const rows =
    counts.rows > 0 ? `${count(counts.rows, "row")}: ${parts.join(", ")}.` : !refusal && "There were no rows.";
  return [refusal, rows, ...notes.slice(0, 3), notes.length > 3 && "The batch has more notes."]
    .filter(Boolean)
    .join(" ");
}
