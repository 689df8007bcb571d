import { z } from "zod";
import type { FileInput } from "../../src/config/given-files.js";
import { duration, typed, type OptionsOf } from "../../src/config/option-shapes.js";
import { outcomeNames, taskShape, type TaskOptions } from "../../src/config/task-options.js";

export const DEFAULTS = { concurrency: 4, maxFailures: 5, retries: 2 };
const MAX_STAGES = 10;

/** A further task for each row, or the task that finds the rows. It has the batch's agent, start page, rules and limits unless it has its own. */
export interface StageOptions extends Omit<TaskOptions, "inputs" | "files"> {
  /** The name of the agent that does it. @default the batch's */
  agent?: string;
  /** The named outcomes of the stage before after which this stage runs too. Any other ends the row. @default none */
  afterOutcomes?: string[];
}

const stageShape = {
  ...taskShape,
  startUrl: z.string().optional(),
  outputSchema: z.unknown().optional(),
  agent: z.string().optional(),
  afterOutcomes: outcomeNames.optional(),
};

/** An instruction alone is short for `{ instruction }`. */
export const stageSchema = typed<string | StageOptions>(z.union([taskShape.instruction, z.strictObject(stageShape)]));

/** The options that a schedule's batch has too. */
export const rowsShape = {
  /** The column that tells one row from another. @default all the columns that the task's text uses */
  key: z.string().trim().min(1, "must name a column").optional(),
  /** In place of a file: the task that finds the rows. It needs `key`. @default none */
  find: stageSchema.optional(),
  /** The start page of `find`. @default the batch's, unless that names a column */
  findUrl: z.string().optional(),
  /** Further stages for each row, in order. Each gets the row's columns, `{{output.FIELD}}` and the files of earlier stages. @default none */
  then: z
    .array(stageSchema)
    .max(MAX_STAGES - 1)
    .optional(),
  /** How often a task that failed from a fault, and sent nothing, is tried again by itself. @default 2 */
  retries: z.int().min(0).max(10).optional(),
  /** Which sheet of a workbook to read. @default the sheet that has the columns */
  sheet: z.string().optional(),
  /** The encoding of a text file that has no byte order mark. @default "utf-8" */
  encoding: z.string().optional(),
  /** How many rows are worked on at once. A row that waits for a person does not count. @default 4 */
  concurrency: z.int().min(1).max(100).optional(),
  /** The most rows that start in a minute. They are evenly spaced. @default no limit */
  perMinute: z.number().min(0.001).max(60_000).optional(),
  /** Runs one row at a time until a row has succeeded. @default true if there is a `routine`, which that row records */
  firstAlone: z.boolean().optional(),
  /** The first row's approver sees all the rows, up to 1,000, and approves them with one answer. @default false */
  approveOnce: z.boolean().optional(),
};

export const retryShape = {
  /** Runs the failed rows again, except those that had sent a write. @default false */
  retryFailed: z.boolean().default(false),
  /** The ids of failed tasks whose rows are to run again although they had sent a write. @default none */
  resend: z.array(z.string()).max(1000).default([]),
  /** Runs rows although another batch has sent them, or a row that has left the file may be the same. @default false */
  runAgain: z.boolean().optional(),
};

/** The options of the batch itself, rather than of its tasks, that the HTTP API takes too. */
export const batchShape = {
  ...retryShape,
  ...rowsShape,
  /** The batch's name. Starting it again runs only what is not done. @default a digest of the instruction, start URL and key */
  name: z.string().optional(),
  /** Refuses rows that another batch has sent to the same site. @default true if the batch has no `name` */
  checkOthers: z.boolean().optional(),
  /** Forgets the settings and rules that the batch has. Otherwise it keeps each that is not given. @default false */
  resetSettings: z.boolean().optional(),
  /** The name of the agent that runs the rows. @default "default" */
  agent: z.string().optional(),
  /** No more rows start once this many have failed one after another. @default 5 */
  maxFailures: z.int().min(1).optional(),
  /** How long a row that waits for a person keeps its browser, up to its agent's own `holdBrowserMs`. @default the agent's, or 5000 in a remote browser */
  holdBrowserMs: duration.optional(),
};

const namedContent = z.object({ name: z.string(), data: z.union([z.string(), z.instanceof(Uint8Array)]) });

/** All the options of the batch itself. The HTTP API takes the last two from the upload and the caller's token. */
export const ownBatchShape = {
  ...batchShape,
  /** The rows, as a CSV, TSV, xlsx, JSON or JSONL file. Give this or `find`. */
  file: typed<FileInput>(z.union([z.string().min(1), namedContent], "must be a path, or { name, data }")).optional(),
  /** Who starts the batch, for each row's audit trail. @default nobody is recorded */
  by: z.string().optional(),
};

/** A batch's options. Each row fills `{{Column}}` in the instruction and the start URL. Task options apply to every row. */
export interface BatchOptions extends TaskOptions, OptionsOf<typeof ownBatchShape> {}

export const resumeShape = {
  ...retryShape,
  /** For a batch whose rows are found, or read at each run: gets them anew. @default false */
  findAgain: z.boolean().optional(),
};

export type RetryOptions = OptionsOf<typeof resumeShape> & Pick<BatchOptions, "by">;

/** Whatever `shape` does not name is taken for an option of the task. */
export function taskOptionsIn(options: object, shape: object): TaskOptions {
  const given = Object.entries(options).filter(([name, value]) => !Object.hasOwn(shape, name) && value !== undefined);
  return Object.fromEntries(given) as TaskOptions;
}
