import { z } from "zod";
import { UsageError } from "../../src/base/errors.js";
import { OVERLAPS, type Overlap, type ScheduleSettings } from "../../src/schedules/schedule-records.js";
import { calendarsOf, checkZone, localZone } from "../../src/schedules/timetable.js";
import { duration, type TaskOptions } from "../../src/config/task-options.js";

const DAY_MS = 86_400_000;

/** `{{plannedDate}}` and `{{plannedTime}}` are filled in for each run. The other options of a task hold for every run. */
export interface ScheduleOptions extends TaskOptions {
  name: string;
  /** @default "default" */
  agent?: string;
  /** Minute, hour, day, month and weekday. Give this or `everyMs`. */
  cron?: string;
  /** Whole seconds, counted from when it is created. */
  everyMs?: number;
  /** Of the cron line and the planned time. @default this machine's */
  timeZone?: string;
  /** For a planned time that comes while a run is under way: drop it, run it afterwards, or run both. @default "skip" */
  overlap?: Overlap;
  /** How late a run may still begin, as after an outage. @default 24 hours */
  catchUpMs?: number;
  /** It pauses once this many runs in a row have failed. @default 3 */
  maxFailures?: number;
  /** Who creates it, for each run's audit trail. @default nobody is recorded */
  by?: string;
}

/** A schedule's own options, as against those of its tasks. */
export const scheduleShape = {
  name: z.string(),
  agent: z.string().optional(),
  cron: z.string().max(500).optional(),
  everyMs: duration.min(1000, "must be a second or more").multipleOf(1000, "must be whole seconds").optional(),
  timeZone: z.string().optional(),
  overlap: z.enum(OVERLAPS).optional(),
  catchUpMs: duration.min(10_000, "must be 10 seconds or more").optional(),
  maxFailures: z.int().min(1).max(100).optional(),
};

/** @throws UsageError */
export async function termsOf(options: Partial<ScheduleSettings>): Promise<ScheduleSettings> {
  const { cron, everyMs, timeZone = localZone(), overlap = "skip", catchUpMs = DAY_MS, maxFailures = 3 } = options;
  if ((cron === undefined) === (everyMs === undefined))
    throw new UsageError("A schedule needs either a cron line or an interval, and not both.");
  if (cron !== undefined) await calendarsOf(cron);
  return { cron: cron?.trim(), everyMs, timeZone: checkZone(timeZone), overlap, catchUpMs, maxFailures };
}
