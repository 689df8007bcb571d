// Every row that a batch knows: those of its latest file, and those that ran from earlier files.
import { ConflictError } from "../base/errors.js";
import { foldName } from "../base/text.js";
import { quoted } from "../sheets/sheet.js";
import { inBatches } from "../store/store.js";
import type { TaskRecords } from "../store/task-records.js";
import type { BatchRecords, BatchRun, EarlierRow, PlannedRow } from "./batch-records.js";
import { attemptsOf, firstIdIn, mayHaveWritten } from "./row-tasks.js";

export interface History {
  /** Those of all the files. New ones are added at the end, so an old row may have fewer cells. */
  columns: string[];
  /** Oldest first. The rows of the latest file come last, and have no `left`. */
  rows: (PlannedRow & Pick<EarlierRow, "file"> & Partial<EarlierRow>)[];
}

/** Two columns may have one name, or none. */
function namesOf(columns: readonly string[]): string[] {
  const names = columns.map(foldName);
  return names.map((name, place) => `${names.slice(0, place).filter((each) => each === name).length} ${name}`);
}

export function mergedColumns(first: readonly string[], second: readonly string[] = []): string[] {
  const [taken, names] = [new Set(namesOf(first)), namesOf(second)];
  return [...first, ...second.filter((_, place) => !taken.has(names[place] ?? ""))];
}

/** Gives the function that puts a row's cells under other columns. */
export function aligner(from: readonly string[], to: readonly string[]): (cells: readonly string[]) => string[] {
  const names = namesOf(from);
  const places = namesOf(to).map((name) => names.indexOf(name));
  return (cells) => places.map((place) => cells[place] ?? "");
}

export async function readHistory(batches: BatchRecords, batch: BatchRun | undefined): Promise<History> {
  if (!batch) return { columns: [], rows: [] };
  const columns = mergedColumns(batch.earlier?.columns ?? [], batch.columns);
  const align = aligner(batch.columns, columns);
  const [earlier, latest] = await Promise.all([batches.earlierRows(batch), batches.rows(batch)]);
  const rows = latest.map((row) => ({ ...row, cells: align(row.cells), file: batch.fileName }));
  return { columns, rows: [...earlier, ...rows] };
}

/**
 * Those of `gone` that have run, as the batch keeps them from now on.
 * @throws ConflictError if one is under way, since leaving a row out does not stop its task
 */
export async function keptOf(records: TaskRecords, batch: string, gone: History["rows"]): Promise<EarlierRow[]> {
  const kept = await inBatches(gone, async ({ number, cells, key, id, files, file, left }): Promise<EarlierRow[]> => {
    if (left) return [{ number, cells, key, id, files, file, left }];
    const { all } = await attemptsOf(records, firstIdIn(batch, id));
    const { claim, conclusion } = all.at(-1) ?? {};
    if (!claim) return [];
    if (!conclusion)
      throw new ConflictError(
        `The row ${quoted(key)} is under way, and is gone from the file. Put it back, or cancel its task, ${claim.id}.`,
      );
    const state = { succeeded: conclusion.result.status === "success", sent: all.some(mayHaveWritten) };
    return [{ number, cells, key, id: claim.id, files, file, left: state }];
  });
  return kept.flat();
}
