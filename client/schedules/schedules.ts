import type { ScheduleDescription, ScheduleHandle } from "@temporalio/client";
import { ConflictError, messageOf, NotFoundError, UsageError } from "../../src/base/errors.js";
import { clip } from "../../src/base/text.js";
import { splitOptions } from "../../src/config/option-shapes.js";
import type { SessionPolicyOptions } from "../../src/loop/policy/policy-options.js";
import type { TaskResult } from "../../src/loop/task.js";
import {
  ScheduleRecords,
  timesSince,
  type ScheduleRecord,
  type ScheduleSettings,
} from "../../src/schedules/schedule-records.js";
import { ScheduledBatches } from "../../src/schedules/scheduled-batches.js";
import { ScheduledRuns } from "../../src/schedules/scheduled-runs.js";
import { earlierTwin, plannedTimeFor, wallTime } from "../../src/schedules/timetable.js";
import { inBatches } from "../../src/store/store.js";
import { isSameJson } from "../../src/system/json-file.js";
import { bringUpToDate, definitionOf, lacksChange, startOf, unlessMissing } from "../../temporal/schedule-spec.js";
import type { Services } from "../../temporal/services.js";
import { startOnce } from "../../temporal/task-runner.js";
import type { StageOptions } from "../batches/batch-options.js";
import { signer } from "../messages.js";
import {
  draftChange,
  draftSchedule,
  sharedFilesOf,
  optionsOf,
  type PathBase,
  type ScheduleDraft,
} from "./schedule-draft.js";
import {
  scheduledBatchShape,
  type ScheduleChanges,
  type ScheduleOptions,
  type ScheduledBatchOptions,
} from "./schedule-options.js";

const HERE: PathBase = { folder: "." };
const NEXT_TIMES = 3;
const LAST_RUNS = 10;
const INVALID_ARGUMENT = 3;
const UNHEARD_CHANGE = "Its last change has not reached the Temporal server. Update it again, or restart its worker.";

export interface ScheduledRun {
  /** When the run was due, in the schedule's time zone. */
  plannedTime: string;
  /** `skipped`: the run before it was still under way. `missed`: it could not begin within the catch-up window. */
  status: "running" | TaskResult["status"] | "skipped" | "missed";
  triggered?: boolean;
  /** The id of the run's task. For a batch, that of the task which finds the rows, once there is one. */
  id?: string;
  /** The name of the batch that it ran. */
  batch?: string;
  result?: string;
}

export interface ScheduleStatus extends ScheduleSettings {
  name: string;
  instruction: string;
  startUrl?: string;
  /** The rules and the receipts pages of its runs. */
  policy?: SessionPolicyOptions;
  /** The named outcomes of its tasks. */
  outcomes?: string[];
  /** Present if it runs a batch, which has the schedule's name. `rowFiles` are the paths of each row's own files. */
  batch?: Omit<ScheduledBatchOptions, "find" | "then"> & {
    find?: StageOptions;
    then?: StageOptions[];
    rowFiles?: string[];
  };
  agent: string;
  createdAt: string;
  paused: boolean;
  /** Why it is paused, or cannot run. */
  note?: string;
  /** When the next runs are due, in the schedule's time zone. Empty while the schedule is paused. */
  next: string[];
  /** The latest ten, newest first. */
  last: ScheduledRun[];
}

/** Tasks that run at planned times, whenever a worker of their agent is up. */
export class Schedules {
  /** @internal */
  constructor(private readonly services: Services) {}

  /** Creating the same schedule again changes nothing. A different schedule with a name that is in use is refused. */
  async create(options: ScheduleOptions): Promise<ScheduleStatus> {
    return this.createFrom(await this.draft(options));
  }

  /** @internal */
  async createFrom({ record: wanted, keep }: ScheduleDraft): Promise<ScheduleStatus> {
    const { name } = wanted;
    await this.services.temporal();
    if (!(await this.records.read(name))) await keep();
    const record = await this.records.create(wanted);
    checkSame(record, wanted);
    const isNew = record.createdAt === wanted.createdAt;
    if (isNew) await this.forgive(name);
    await this.register(record).catch(async (error: unknown) => {
      if (isNew && error instanceof UsageError) await this.records.delete(name);
      throw error;
    });
    return this.statusOf(record);
  }

  /** Changes what is given, and keeps the rest, its runs and whether it is paused. A run that is under way goes on as it was. */
  async update(name: string, changes: ScheduleChanges): Promise<ScheduleStatus> {
    return this.updateFrom(await this.draftChange(name, changes));
  }

  /** @internal */
  async updateFrom({ record, keep }: ScheduleDraft): Promise<ScheduleStatus> {
    const before = await this.recordOf(record.name);
    await this.services.temporal();
    await keep();
    await this.records.replace(record);
    await this.register(record).catch(async (error: unknown) => {
      if (error instanceof UsageError) await this.records.replace(before);
      throw error;
    });
    return this.statusOf(record);
  }

  /** Sorted by name. */
  async list(): Promise<ScheduleStatus[]> {
    return inBatches(await this.records.list(), (record) => this.statusOf(record));
  }

  async status(name: string): Promise<ScheduleStatus> {
    return this.statusOf(await this.recordOf(name));
  }

  /** A run that is under way goes on. The times that pass during a pause are not made up for. */
  async pause(name: string, { by }: { by?: string } = {}): Promise<void> {
    const note = `Paused by ${signer(by)}.`;
    await this.register(await this.recordOf(name));
    await (await this.handleOf(name)).pause(note);
  }

  /** Earlier failures no longer count towards a pause. */
  async resume(name: string): Promise<void> {
    await this.register(await this.recordOf(name));
    await this.forgive(name);
    await (await this.handleOf(name)).unpause();
  }

  /** Runs it now, paused or not, and returns the task's id. For a batch, follow `batch` instead. Refused while a run is under way, unless overlap is allowed. */
  async trigger(name: string, { by }: { by?: string } = {}): Promise<{ id: string; batch?: string }> {
    const record = await this.recordOf(name);
    const due = { plannedAt: Date.now(), triggered: true, by: signer(by) };
    const { client } = await this.services.temporal();
    const { id, after } = await new ScheduledRuns(this.services).admit({ name, ...due });
    if (after !== undefined)
      throw new ConflictError(
        `The last run of ${name} is still under way${record.batch ? "" : `, as the task ${after}`}.`,
      );
    if (id === undefined) throw noSuch(name);
    // The task has been accepted already. This workflow only pauses the schedule if too many runs fail.
    const { workflowType, ...start } = await startOf(record, due);
    await startOnce(client, workflowType, { ...start, workflowId: `${id}/schedule` });
    return { id, ...(record.batch && { batch: name }) };
  }

  /** A run that is under way goes on, and the tasks of earlier ones stay. */
  async delete(name: string): Promise<void> {
    await this.recordOf(name);
    await unlessMissing((await this.handleOf(name)).delete());
    await this.records.delete(name);
  }

  /** @internal Checks all that `create` would, and stores nothing. */
  async draft(options: ScheduleOptions, base = HERE): Promise<ScheduleDraft> {
    const draft = await draftSchedule(this.services, options, base);
    checkSame((await this.records.read(draft.record.name)) ?? draft.record, draft.record);
    return draft;
  }

  /** @internal The same for `update`. */
  async draftChange(name: string, changes: ScheduleChanges, base = HERE): Promise<ScheduleDraft> {
    return draftChange(this.services, await this.recordOf(name), changes, base);
  }

  /** @internal The files that each of its tasks gets. */
  sharedFilesOf(record: ScheduleRecord): ReturnType<typeof sharedFilesOf> {
    return sharedFilesOf(this.services, record);
  }

  /** @internal */
  get records(): ScheduleRecords {
    return new ScheduleRecords(this.services.store);
  }

  /** @internal */
  async recordOf(name: string): Promise<ScheduleRecord> {
    return (await this.records.read(name)) ?? Promise.reject(noSuch(name));
  }

  private async handleOf(name: string): Promise<ScheduleHandle> {
    return (await this.services.temporal()).client.schedule.getHandle(this.records.scheduleId(name));
  }

  /** Stops the failures so far from counting towards a pause. */
  private async forgive(name: string): Promise<void> {
    const [last] = await this.records.runs(name, 1);
    if (last) await this.records.forgive(name, last.serial);
  }

  /** Makes Temporal have the schedule as the store has it. */
  private async register(record: ScheduleRecord): Promise<void> {
    const [{ client }, { isGrpcServiceError, ScheduleAlreadyRunning }] = await Promise.all([
      this.services.temporal(),
      import("@temporalio/client"),
    ]);
    const scheduleId = this.records.scheduleId(record.name);
    try {
      await client.schedule.create({ scheduleId, ...(await definitionOf(record, scheduleId)) }).catch((error) => {
        if (error instanceof ScheduleAlreadyRunning) return bringUpToDate(this.services, record);
        throw error;
      });
    } catch (error) {
      const cause = [error, (error as Error).cause].find(isGrpcServiceError);
      const invalid = error instanceof TypeError || Number(cause?.code) === INVALID_ARGUMENT;
      throw invalid ? new UsageError(`Temporal refuses the schedule: ${messageOf(cause ?? error)}`) : error;
    }
  }

  private async statusOf(record: ScheduleRecord): Promise<ScheduleStatus> {
    const { name, terms, template, createdAt } = record;
    const [described, runs, passes] = await Promise.all([
      unlessMissing<ScheduleDescription>((await this.handleOf(name)).describe()),
      this.records.runs(name, LAST_RUNS),
      this.records.passes(name, LAST_RUNS / 2),
    ]);
    const { paused = true, note = "The Temporal server does not know it. Resume it to put that right." } =
      described?.state ?? {};
    const offered = (paused ? [] : (described?.info.nextActionTimes ?? [])).map(Number);
    const due = await Promise.all(offered.map((at) => plannedTimeFor(at, terms, timesSince(record))));
    const planned = [...new Set(due)].filter((at) => at !== undefined);
    const taken = new Set<number | undefined>([...planned, ...runs.map(({ plannedAt }) => plannedAt)]);
    const next = planned.filter((at) => !taken.has(earlierTwin(at, terms)));
    const latest = [...runs, ...passes].sort((a, b) => b.plannedAt - a.plannedAt).slice(0, LAST_RUNS);
    const batches = new ScheduledBatches(this.services);
    const last = await inBatches(latest, async ({ plannedAt, passed, triggered, id }): Promise<ScheduledRun> => {
      const [plannedTime, plan] = [wallTime(plannedAt, terms.timeZone), id && (await batches.planOf(id))];
      if (plan) {
        const { status, result } = await batches.verdictOn(plan);
        const finder = plan.foundBy ?? (await this.services.records.readClaim(plan.search?.id ?? ""))?.id;
        return { plannedTime, status, triggered, id: finder, batch: plan.name, result };
      }
      const { result } = (id && (await this.services.records.readConclusion(id))) || {};
      const status = passed ?? result?.status ?? "running";
      return { plannedTime, status, triggered, id, result: result?.result };
    });
    const options = optionsOf(record);
    const { instruction, startUrl, policy, outcomes } = options;
    const { source, stages: then, rowFiles } = record.batch?.setup ?? {};
    const batch = source && { ...splitOptions(options, scheduledBatchShape)[0], find: source.find, then, rowFiles };
    const behind = described && lacksChange(described, record) && UNHEARD_CHANGE;
    return {
      ...{ name, instruction, startUrl, policy, outcomes, batch, agent: template.agent, createdAt, ...terms, paused },
      ...(paused ? { note } : behind && { note: behind }),
      next: next.slice(0, NEXT_TIMES).map((at) => wallTime(at, terms.timeZone)),
      last,
    };
  }
}

const noSuch = (name: string) => new NotFoundError(`There is no schedule "${clip(name, 100)}".`, "schedule");

function checkSame(existing: ScheduleRecord, wanted: ScheduleRecord): void {
  const essence = ({ terms, template: { agent, files, options }, batch }: ScheduleRecord) => [
    ...[terms, agent, files, options, batch?.consent],
    { ...batch?.setup, template: undefined },
  ];
  if (isSameJson(essence(existing), essence(wanted))) return;
  throw new ConflictError(
    `There is a schedule "${wanted.name}" with other settings. Update that one, or use a new name.`,
  );
}
