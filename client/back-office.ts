export type { BatchPlan } from "./batch-draft.js";
export type { BatchOptions } from "./batch-options.js";
export type { BatchRow } from "./batch-rows.js";
export type { BatchStatus } from "./batch-status.js";
export type { Batches } from "./batches.js";
export type { ScheduleOptions } from "./schedule-options.js";
export type { ScheduledRun, Schedules, ScheduleStatus } from "./schedules.js";
