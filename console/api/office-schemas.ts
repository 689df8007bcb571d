// What the API answers with about batches and schedules. The page takes its types from here.
import { z } from "zod";
import { ROW_STATUSES } from "../../client/batches/batch-rows.js";
import { NEEDS } from "../../src/batches/batch-plan.js";
import { typed } from "../../src/config/option-shapes.js";
import { policyShape } from "../../src/config/task-options.js";
import type { SessionPolicyOptions } from "../../src/loop/policy/policy-options.js";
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
      .array(
        z.object({
          ...place,
          id: z.string(),
          instruction: z.string(),
          result: z.string(),
          writes: result.shape.writes,
        }),
      )
      .describe("Failed rows that may have sent a write. They run again only if `resend` has their `id`."),
    notes: z.array(z.string()),
    likelyKey: z.string().optional().describe("For a new batch with no `key`: a column that looks like one."),
  })
  .meta({ id: "BatchPlan" });

export const batchPreview = batchPlan
  .extend({
    columns: z.array(z.string()),
    lines: z.array(z.object({ row: place.row, cells: z.array(z.string()), need: z.enum(NEEDS) })),
    totals: z
      .array(z.object({ column: z.string(), amount: z.number() }))
      .describe("For each column of numbers, the sum of the rows that are to run."),
  })
  .meta({ id: "BatchPreview" });

const policy = typed<SessionPolicyOptions>(z.object(policyShape));

export const batchSettings = z
  .object({
    instruction: z.string(),
    startUrl: z.string().optional(),
    agent: z.string(),
    key: z.string().optional(),
    policy: policy.optional(),
    approveOnce: z.boolean().optional(),
    concurrency: z.number().optional(),
    perMinute: z.number().optional(),
  })
  .meta({ id: "BatchSettings" });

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
    earlier: z
      .object({ succeeded: z.number(), failed: z.number(), pending: z.number() })
      .optional()
      .describe("The rows of earlier files. They are in no other count."),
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
    earlierFile: z.string().optional().describe("For a row that the latest file lacks: the last file that had it."),
  })
  .meta({ id: "BatchRow" });

export const schedule = z
  .object({
    name: z.string(),
    instruction: z.string(),
    startUrl: z.string().optional(),
    policy: policy.optional(),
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
export type BatchPreview = z.output<typeof batchPreview>;
export type BatchSettings = z.output<typeof batchSettings>;
export type Batch = z.output<typeof batch>;
export type BatchRow = z.output<typeof batchRow>;
export type Schedule = z.output<typeof schedule>;
