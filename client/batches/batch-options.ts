import { z } from "zod";
import type { FileInput } from "../../src/config/given-files.js";
import { duration, type TaskOptions } from "../../src/config/task-options.js";

export interface RetryOptions {
  /** Run the rows that failed again, except those that had sent a write. @default false */
  retryFailed?: boolean;
  /** The ids of failed tasks whose rows are to run again although they had sent a write. @default none */
  resend?: string[];
  /** Who starts it, for each row's audit trail. @default nobody is recorded */
  by?: string;
}

/** `{{Column}}` in the instruction and the start URL is filled from each row. The other options of a task hold for every row. */
export interface BatchOptions extends TaskOptions, RetryOptions {
  /** CSV, TSV, xlsx, JSON or JSONL. */
  file: FileInput;
  /** Starting a name again does only what is not done. @default a digest of the instruction, start URL and key column */
  name?: string;
  /** @default "default" */
  agent?: string;
  /** The column that tells one row from another. @default all the columns that are filled in */
  key?: string;
  /** Of a workbook. @default the one that has the columns */
  sheet?: string;
  /** Of a text file with no byte order mark. @default "utf-8" */
  encoding?: string;
  /** How many rows are worked on at once. One that waits for a person does not count. @default 4 */
  concurrency?: number;
  /** The most rows that start in a minute, evenly spaced. @default no limit */
  perMinute?: number;
  /** No more rows start once this many in a row have failed. @default 5 */
  maxFailures?: number;
  /** Run one row at a time until one has succeeded. @default true with a `routine`, which that row records */
  firstAlone?: boolean;
  /** How long a row that waits for a person keeps its browser from the next, if its agent allows that long. @default 5000 */
  holdBrowserMs?: number;
}

export const retryShape = {
  retryFailed: z.boolean().optional(),
  resend: z.array(z.string()).max(1000).optional(),
};

/** A batch's own options, as against those of its tasks. */
export const batchShape = {
  ...retryShape,
  name: z.string().optional(),
  agent: z.string().optional(),
  key: z.string().trim().min(1, "must name a column").optional(),
  sheet: z.string().optional(),
  encoding: z.string().optional(),
  concurrency: z.int().min(1).max(100).optional(),
  perMinute: z.number().min(0.001).max(60_000).optional(),
  maxFailures: z.int().min(1).optional(),
  firstAlone: z.boolean().optional(),
  holdBrowserMs: duration.optional(),
};

/** Whatever is not named in `shape` is taken for an option of the task. */
export function taskOptionsIn(options: object, shape: object): TaskOptions {
  const given = Object.entries(options).filter(([name, value]) => !Object.hasOwn(shape, name) && value !== undefined);
  return Object.fromEntries(given) as TaskOptions;
}
