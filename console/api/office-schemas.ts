// What the API answers with about batches, schedules and limits. The page takes its types from here.
import { z } from "zod";
import type { StageOptions } from "../../client/batches/batch-options.js";
import { ROW_STATUSES } from "../../client/batches/batch-rows.js";
import { NEEDS } from "../../src/batches/batch-plan.js";
import { typed } from "../../src/config/option-shapes.js";
import { policyShape, taskShape } from "../../src/config/task-options.js";
import { LIMIT_KINDS } from "../../src/limits/task-limits.js";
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
    first: z.array(
      z.object({
        ...place,
        instruction: z.string(),
        startUrl: z.string().optional(),
        then: z.array(z.string()).optional(),
      }),
    ),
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
    finding: z.boolean().optional().describe("Its rows are yet to be found."),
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

const stage = typed<StageOptions>(
  z
    .object({
      ...taskShape,
      startUrl: z.string().optional(),
      agent: z.string().optional(),
      afterOutcomes: z.array(z.string()).optional(),
    })
    .meta({ id: "Stage" }),
);

const rowSettings = {
  key: z.string().optional(),
  find: stage.optional(),
  from: z.string().optional(),
  then: z.array(stage).optional(),
  rowFiles: z.array(z.string()).optional(),
  approveOnce: z.boolean().optional(),
  concurrency: z.number().optional(),
  perMinute: z.number().optional(),
  retries: z.number().optional(),
};

export const batchSettings = z
  .object({
    instruction: z.string(),
    startUrl: z.string().optional(),
    agent: z.string(),
    policy: policy.optional(),
    outcomes: taskShape.outcomes,
    ...rowSettings,
  })
  .meta({ id: "BatchSettings" });

export const batch = z
  .object({
    name: z.string(),
    state: z.enum(["running", "stopping", "stopped", "finished"]),
    reason: z.string().optional(),
    problem: z.string().optional(),
    finding: z.boolean().optional().describe("Its rows are being found or read."),
    finder: z.string().optional().describe("The id of the task that finds its rows, or has found them."),
    refusal: z.string().optional().describe("Why it got no rows."),
    mayLackRows: z.boolean().optional().describe("Its search could not copy the list to the end."),
    notes: z.array(z.string()).optional(),
    then: z.array(z.string()).optional(),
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
    stage: z.number().optional().describe("That of its latest task, counted from 1."),
    earlierStages: z.array(result).optional(),
    note: z.string().optional().describe("How a row that was found again has changed since it ran."),
    earlierFile: z.string().optional().describe("For a row that the latest file lacks: the last file that had it."),
  })
  .meta({ id: "BatchRow" });

export const schedule = z
  .object({
    name: z.string(),
    instruction: z.string(),
    startUrl: z.string().optional(),
    policy: policy.optional(),
    outcomes: taskShape.outcomes,
    batch: z
      .object({
        ...rowSettings,
        retryFailed: z.boolean().optional(),
        sheet: z.string().optional(),
        encoding: z.string().optional(),
      })
      .optional()
      .describe("Present if it runs a batch, which has the schedule's name."),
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
        batch: z.string().optional(),
        result: z.string().optional(),
      }),
    ),
  })
  .meta({ id: "Schedule" });

export const limit = z
  .object({ kind: z.enum(LIMIT_KINDS), name: z.string(), max: z.number(), running: z.number(), waiting: z.number() })
  .meta({ id: "Limit" });

export const pausedLogin = z
  .object({ name: z.string().describe("Of its secret."), host: z.string(), task: z.string(), at: time })
  .meta({ id: "PausedLogin" });

export type Limit = z.output<typeof limit>;
export type PausedLogin = z.output<typeof pausedLogin>;
export type Stage = StageOptions;
export type BatchPlan = z.output<typeof batchPlan>;
export type BatchPreview = z.output<typeof batchPreview>;
export type BatchSettings = z.output<typeof batchSettings>;
export type Batch = z.output<typeof batch>;
export type BatchRow = z.output<typeof batchRow>;
export type Schedule = z.output<typeof schedule>;
