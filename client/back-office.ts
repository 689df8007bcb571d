export type { BatchPlan } from "./batches/batch-draft.js";
export type { BatchOptions } from "./batches/batch-options.js";
export type { BatchRow } from "./batches/batch-rows.js";
export type { BatchStatus } from "./batches/batch-status.js";
export type { Batches } from "./batches/batches.js";
export type { ScheduleOptions } from "./schedules/schedule-options.js";
export type { ScheduledRun, Schedules, ScheduleStatus } from "./schedules/schedules.js";
