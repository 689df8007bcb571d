// What a caller is told of a batch that is about to start.
import { countsOf, dueOf, those, type RowPlan } from "../../src/batches/batch-plan.js";
import { templatesOf, type BatchSetup } from "../../src/batches/batch-setup.js";
import { placeOf } from "../../src/batches/row-tasks.js";
import { taskOfRow } from "../../src/batches/row-template.js";
import { sampleOutputs } from "../../src/batches/stage-outputs.js";
import { fillIn } from "../../src/config/task-options.js";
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
  /** The first few rows that are to run. `then` has the instructions of their further stages. */
  first: { row: number; key: string; instruction: string; startUrl?: string; then?: string[] }[];
  /** Failed rows that are left alone, because they may have sent a write. `instruction` is what a resend would do. */
  held: ({ row: number; key: string; id: string; instruction: string } & Pick<TaskResult, "result" | "writes">)[];
  /** What was assumed in reading the file, or looks odd in it. */
  notes: string[];
  /** For a new batch with no `key`: a column that looks like one. */
  likelyKey?: string;
  /** Its rows are yet to be found. The counts are of the earlier rows that it will finish. */
  finding?: true;
}

export function outlineOf(setup: BatchSetup, rows: RowPlan[]): Omit<BatchPlan, "notes"> {
  const { name } = setup;
  const [due, templates] = [dueOf(rows), templatesOf(setup)];
  /** The instructions of the row's stages, from the one that it is at. Outputs are not known yet, and stay placeholders. */
  const instructionsOf = ({ id, inputs }: RowPlan) =>
    templates
      .map((template, stage) => {
        const known = { ...template.options.inputs, ...inputs };
        const isOutput = (input: string) => stage > 0 && input in sampleOutputs(template);
        return fillIn(template.options.instruction, (input) =>
          isOutput(input) ? `{{${input}}}` : (known[input] ?? ""),
        ).trim();
      })
      .slice(placeOf(name, id).stage);
  return {
    ...{ name, toRun: due.length, ...countsOf(rows) },
    first: due.slice(0, SHOWN_ROWS).map((row) => {
      const [instruction = "", ...then] = instructionsOf(row);
      const startUrl = placeOf(name, row.id).stage === 0 ? taskOfRow(templates[0], row.inputs).startUrl : undefined;
      return { row: row.number, key: row.key, instruction, startUrl, ...(then.length > 0 && { then }) };
    }),
    held: those(rows, "held").map((row) => {
      const { number, key, id, result } = row;
      return {
        row: number,
        key,
        id,
        instruction: instructionsOf(row)[0] ?? "",
        result: result?.result ?? "",
        writes: result?.writes ?? [],
      };
    }),
  };
}

export const keptNotes = (kept: string[]): string[] =>
  kept.length > 0 ? [`The batch keeps these from before: ${kept.join(", ")}. To drop them, use --reset-settings.`] : [];
