import { z } from "zod";
import { UsageError } from "../../src/base/errors.js";
import { duration, type OptionsOf, type Parsed } from "../../src/config/option-shapes.js";
import type { TaskOptions } from "../../src/config/task-options.js";
import { OVERLAPS, type ScheduleSettings } from "../../src/schedules/schedule-records.js";
import { calendarsOf, checkZone, localZone } from "../../src/schedules/timetable.js";
import { rowsShape } from "../batches/batch-options.js";

const DAY_MS = 86_400_000;

/** With `find` or `from`, each run is a run of the batch that has the schedule's name. The others go with one of those two. */
export const scheduledBatchShape = {
  ...rowsShape,
  /** The path of a sheet, which the worker reads at each run. It may have `{{plannedDate}}`. @default none */
  from: z.string().optional(),
  /** Each run tries the failed rows again, except those that had sent a write. @default false */
  retryFailed: z.boolean().optional(),
  /** Each run also runs the rows that another batch, or another key, may have sent. @default false */
  runAgain: z.boolean().optional(),
};

/** What a schedule that runs a batch has besides the options of a task. */
export type ScheduledBatchOptions = OptionsOf<typeof scheduledBatchShape>;

/** The options of the schedule itself, rather than of its tasks, that the HTTP API takes too. */
export const scheduleShape = {
  /** The schedule's name, by which it is paused, triggered and deleted. */
  name: z.string(),
  /** The name of the agent that does the runs. @default "default" */
  agent: z.string().optional(),
  /** When to run, as a cron line: minute, hour, day, month and weekday. Give this or `everyMs`. */
  cron: z.string().max(500).optional(),
  /** Milliseconds between runs, a multiple of 1000, counted from when the schedule is created. Give this or `cron`. */
  everyMs: duration.min(1000, "must be a second or more").multipleOf(1000, "must be whole seconds").optional(),
  /** The time zone of the cron line and of `{{plannedTime}}`. @default this machine's */
  timeZone: z.string().optional(),
  /** What to do if a run is due while another is under way: skip it, queue it, or allow both. @default "skip" */
  overlap: z.enum(OVERLAPS).optional(),
  /** How late a run may still begin, as after an outage. @default 24 hours */
  catchUpMs: duration.min(10_000, "must be 10 seconds or more").optional(),
  /** The schedule pauses once this many runs have failed one after another. @default 3 */
  maxFailures: z.int().min(1).max(100).optional(),
  ...scheduledBatchShape,
};

/** All the options of the schedule itself. The HTTP API takes `by` from the caller's token. */
export const ownScheduleShape = {
  ...scheduleShape,
  /** Who creates the schedule, for each run's audit trail. @default nobody is recorded */
  by: z.string().optional(),
};

/** A schedule's options. Each run fills in `{{plannedDate}}` and `{{plannedTime}}`. Task options apply to every run. */
export interface ScheduleOptions extends TaskOptions, OptionsOf<typeof ownScheduleShape> {}

/** What `update` changes. An empty `startUrl`, `find`, `findUrl` or `from` takes that away, and so does an empty list of rules or stages. */
export interface ScheduleChanges extends Partial<Omit<ScheduleOptions, "name">> {
  /** Forgets the options of its tasks, but for the instruction. Otherwise it keeps each that is not given. @default false */
  resetSettings?: boolean;
}

/** @throws UsageError */
export async function termsOf(options: Parsed<typeof scheduleShape>): Promise<ScheduleSettings> {
  const { cron, everyMs, timeZone = localZone(), overlap = "skip", catchUpMs = DAY_MS, maxFailures = 3 } = options;
  if ((cron === undefined) === (everyMs === undefined))
    throw new UsageError("A schedule needs either a cron line or an interval, and not both.");
  if (cron !== undefined) await calendarsOf(cron);
  return { cron: cron?.trim(), everyMs, timeZone: checkZone(timeZone), overlap, catchUpMs, maxFailures };
}
