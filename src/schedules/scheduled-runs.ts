// What happens at a schedule's planned time. Temporal hands over each time, in order, however late. Whether to run is
// decided here, since Temporal cannot know that a run which it had started was still waiting for a worker.
import { setTimeout as sleep } from "node:timers/promises";
import { endOfTask, FORMAT, pauseAfter, startTask, type TaskStartContext } from "../batches/task-template.js";
import { lastRunOf } from "./last-run.js";
import { ScheduleRecords, timesSince, type PlannedTime, type Run, type ScheduleRecord } from "./schedule-records.js";
import { ScheduledBatches } from "./scheduled-batches.js";
import { earlierTwin, plannedInputs, plannedTimeFor } from "./timetable.js";

/** So many runs before the failures that a schedule allows are looked through for a saved state. */
const RECALLED_RUNS = 10;

export interface Due extends Pick<PlannedTime, "plannedAt" | "triggered"> {
  name: string;
  /** Who triggered the run. */
  by?: string;
}

/** `id` is the task that runs for a planned time, and `after` a task that must end first. With neither, nothing runs. */
type RunVerdict = { id?: string; after?: string };

function taskIdOf({ name, plannedAt, triggered }: Due): string {
  return `${name}-${new Date(plannedAt).toISOString().replace(triggered ? /^/ : ".000", "")}`;
}

export class ScheduledRuns {
  private readonly schedules: ScheduleRecords;
  private readonly batches: ScheduledBatches;

  constructor(private readonly context: TaskStartContext) {
    this.batches = new ScheduledBatches(context);
    this.schedules = new ScheduleRecords(context.store);
  }

  /** Starts the task, if it is to run. The call can be repeated from any point. */
  async admit(given: Due): Promise<RunVerdict> {
    const schedule = await this.schedules.read(given.name);
    const plannedAt = given.triggered
      ? given.plannedAt
      : schedule && (await plannedTimeFor(given.plannedAt, schedule.terms, timesSince(schedule)));
    return plannedAt === undefined ? {} : this.admitPlanned({ ...given, plannedAt });
  }

  private async admitPlanned(due: Due): Promise<RunVerdict> {
    const { name, plannedAt, triggered } = due;
    const id = taskIdOf(due);
    const pass = async (passed: PlannedTime["passed"]) => {
      await this.schedules.addPass(name, { format: FORMAT, plannedAt, passed });
      return {};
    };
    for (;;) {
      const [schedule, runs] = await Promise.all([this.schedules.read(name), this.schedules.runs(name, 10)]);
      if (!schedule || (!triggered && plannedAt < Date.parse(timesSince(schedule)) - 1000)) return {};
      const { overlap, catchUpMs } = schedule.terms;
      const [last] = runs;
      if (runs.some((run) => run.id === id) || (await this.hasStarted(id))) return this.start(schedule, { ...due, id });
      const twin = triggered ? undefined : earlierTwin(plannedAt, schedule.terms);
      if (twin && (await this.hasStarted(taskIdOf({ name, plannedAt: twin })))) return {};
      if (!triggered && Date.now() - plannedAt > catchUpMs) return pass("missed");
      if (last && overlap !== "allow") {
        // Whoever recorded the last run may have died before starting it.
        await this.start(schedule, last);
        const endedAt = await this.endOf(last.id);
        if (endedAt === undefined && (triggered || overlap === "queue")) return { after: last.id };
        if (!triggered && overlap === "skip" && (endedAt ?? Infinity) > plannedAt) return pass("skipped");
      }
      const run: Run = { format: FORMAT, serial: (last?.serial ?? 0) + 1, id, plannedAt, triggered };
      if ((await this.schedules.addRun(name, run)).id === id) return this.start(schedule, { ...due, id });
    }
  }

  /** Resolves with whether the task has ended, at the latest after `waitMs`. */
  async awaitEnd(id: string, waitMs: number, signal: AbortSignal): Promise<boolean> {
    for (const began = performance.now(); (await this.endOf(id)) === undefined;) {
      const quietMs = performance.now() - began;
      if (quietMs >= waitMs) return false;
      await sleep(pauseAfter(quietMs), undefined, { signal });
    }
    return true;
  }

  /** How many of the latest runs have failed, if that is enough for a pause. */
  async excessFailures(name: string): Promise<number | undefined> {
    const [schedule, forgiven] = await Promise.all([this.schedules.read(name), this.schedules.forgiven(name)]);
    let failures = 0;
    for (const { id, serial } of schedule ? await this.schedules.runs(name) : []) {
      if (serial <= forgiven) break;
      if ((await this.endOf(id)) === undefined) continue;
      if (!(await this.hasFailed(id))) break;
      if (++failures === schedule?.terms.maxFailures) return failures;
    }
    return undefined;
  }

  private async start(
    schedule: ScheduleRecord,
    { id, plannedAt, by }: { id: string; plannedAt: number; by?: string },
  ): Promise<RunVerdict> {
    const { name, terms, batch } = schedule;
    const { context, batches, schedules } = this;
    const plan = await batches.planOf(id);
    const claim = plan ? undefined : await context.records.readClaim(id);
    if (plan ?? claim) return (await (plan ? batches.launch(plan) : claim && context.runner.launch(claim)), { id });
    const { options, files } = schedule.template;
    const inputs = { ...options.inputs, ...(await plannedInputs(plannedAt, terms)) };
    const template = { ...schedule.template, by: by ?? schedule.template.by, options: { ...options, inputs } };
    const earlier = (await schedules.runs(name, terms.maxFailures + RECALLED_RUNS)).filter((run) => run.id !== id);
    const lastRun = await lastRunOf(schedule, earlier, context.records, batches);
    const from = schedules.artifacts(name);
    if (batch) await batches.start(id, { ...batch, setup: { ...batch.setup, template } }, lastRun);
    else await startTask(context, { id, template, files: files.map((file) => ({ file, from })), adds: { lastRun } });
    return { id };
  }

  private async hasStarted(id: string): Promise<boolean> {
    return ((await this.context.records.readClaim(id)) ?? (await this.batches.planOf(id))) !== undefined;
  }

  private async hasFailed(id: string): Promise<boolean> {
    const plan = await this.batches.planOf(id);
    if (plan) return (await this.batches.verdictOn(plan)).wasFruitless;
    return (await this.context.records.readConclusion(id))?.result.status !== "success";
  }

  /** When the run ended. Undefined while it is under way, and 0 if it was ended outside Perdure, which records no time. */
  private async endOf(id: string): Promise<number | undefined> {
    const plan = await this.batches.planOf(id);
    return plan ? (await this.batches.verdictOn(plan)).endedAt : endOfTask(this.context, id);
  }
}
