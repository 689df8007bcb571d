// What the API answers with about batches and schedules. The page takes its types from here.
import { z } from "zod";
import { ROW_STATUSES } from "../../client/batches/batch-rows.js";
import { OVERLAPS } from "../../src/schedules/schedule-records.js";
import { status, time } from "./schemas.js";

const result = status.shape.result.unwrap();
const place = { row: z.number().describe("As a spreadsheet program numbers it."), key: z.string() };

export const batchPlan = z
  .object({
    name: z.string(),
    rows: z.number(),
    toRun: z.number(),
    succeeded: z.number().describe("Before this start, like `failed`."),
    failed: z.number(),
    first: z.array(z.object({ ...place, instruction: z.string(), startUrl: z.string().optional() })),
    held: z
      .array(z.object({ ...place, id: z.string(), result: z.string(), writes: result.shape.writes }))
      .describe("Failed rows that may have sent a write. They run again only if `resend` has their `id`."),
    notes: z.array(z.string()),
  })
  .meta({ id: "BatchPlan" });

export const batch = z
  .object({
    name: z.string(),
    state: z.enum(["running", "stopping", "stopped", "finished"]),
    reason: z.string().optional(),
    problem: z.string().optional(),
    fileName: z.string(),
    instruction: z.string(),
    columns: z.array(z.string()),
    agent: z.string(),
    startedAt: time,
    endedAt: time.optional(),
    rows: z.number(),
    succeeded: z.number(),
    failed: z.number(),
    running: z.number(),
    waiting: z.number(),
    pending: z.number(),
    msLeft: z.number().optional(),
  })
  .meta({ id: "Batch" });

export const rowStatus = z.enum(ROW_STATUSES);

export const batchRow = z
  .object({
    ...place,
    cells: z.array(z.string()),
    status: rowStatus,
    id: z.string().optional(),
    result: result.optional(),
  })
  .meta({ id: "BatchRow" });

export const schedule = z
  .object({
    name: z.string(),
    instruction: z.string(),
    startUrl: z.string().optional(),
    agent: z.string(),
    createdAt: time,
    cron: z.string().optional(),
    everyMs: z.number().optional(),
    timeZone: z.string(),
    overlap: z.enum(OVERLAPS),
    catchUpMs: z.number(),
    maxFailures: z.number(),
    paused: z.boolean(),
    note: z.string().optional(),
    next: z.array(time),
    last: z.array(
      z.object({
        plannedTime: time,
        status: z.enum(["running", "success", "failure", "maxSteps", "skipped", "missed"]),
        triggered: z.boolean().optional(),
        id: z.string().optional(),
        result: z.string().optional(),
      }),
    ),
  })
  .meta({ id: "Schedule" });

export type BatchPlan = z.output<typeof batchPlan>;
export type Batch = z.output<typeof batch>;
export type BatchRow = z.output<typeof batchRow>;
export type Schedule = z.output<typeof schedule>;
