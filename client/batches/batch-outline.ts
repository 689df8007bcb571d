// What a caller is told of a batch that is about to start.
import { taskOfRow, type Need, type RowPlan } from "../../src/batches/batch-plan.js";
import type { Repeat } from "../../src/batches/repeated-rows.js";
import type { TaskTemplate } from "../../src/batches/task-template.js";
import type { TaskResult } from "../../src/loop/task.js";

const SHOWN_ROWS = 5;

/** What a batch will do, as `preview`, `start` and `resume` return it. */
export interface BatchPlan {
  name: string;
  rows: number;
  /** How many rows are to run, those under way and those tried again included. */
  toRun: number;
  /** How many rows had already succeeded. Like the rows counted in `failed`, they are not run again. */
  succeeded: number;
  failed: number;
  /** The first few rows that are to run. */
  first: { row: number; key: string; instruction: string; startUrl?: string }[];
  /** Failed rows that are left alone, because they may have sent a write. `instruction` is what a resend would do. */
  held: ({ row: number; key: string; id: string; instruction: string } & Pick<TaskResult, "result" | "writes">)[];
  /** What was assumed in reading the file, or looks odd in it. */
  notes: string[];
  /** For a new batch with no `key`: a column that looks like one. */
  likelyKey?: string;
}

export const those = (rows: RowPlan[], ...needs: Need[]): RowPlan[] => rows.filter(({ need }) => needs.includes(need));

/** The rows that a run works on, in the order of their turns. */
export const dueOf = (rows: RowPlan[]): RowPlan[] => [...those(rows, "under_way"), ...those(rows, "new", "retry")];

export function countsOf(rows: RowPlan[]): Pick<BatchPlan, "rows" | "succeeded" | "failed"> {
  return {
    rows: rows.length,
    succeeded: those(rows, "succeeded").length,
    failed: those(rows, "failed", "held").length,
  };
}

export function outlineOf(name: string, rows: RowPlan[], template: TaskTemplate): Omit<BatchPlan, "notes"> {
  const due = dueOf(rows);
  return {
    ...{ name, toRun: due.length, ...countsOf(rows) },
    first: due.slice(0, SHOWN_ROWS).map(({ number: row, key, inputs }) => {
      const { instruction, startUrl } = taskOfRow(template, inputs);
      return { row, key, instruction, startUrl };
    }),
    held: those(rows, "held").map(({ number: row, key, id, inputs, result }) => {
      const { instruction } = taskOfRow(template, inputs);
      return { row, key, id, instruction, result: result?.result ?? "", writes: result?.writes ?? [] };
    }),
  };
}

export const repeatNotes = (repeats: Repeat[]): string[] =>
  repeats.slice(0, SHOWN_ROWS).map(({ finding }) => `${finding} This batch runs them all the same.`);

export const keptNotes = (kept: string[]): string[] =>
  kept.length > 0 ? [`The batch keeps these from before: ${kept.join(", ")}. To drop them, use --reset-settings.`] : [];
