export type { Batches } from "./batches.js";
export type { Schedules } from "./schedules.js";
