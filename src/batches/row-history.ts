// Every row that a batch knows: those of its latest file, and those of earlier files.
import { ConflictError } from "../base/errors.js";
import { count, foldName } from "../base/text.js";
import { quoted } from "../sheets/sheet.js";
import { inBatches } from "../store/store.js";
import type { TaskRecords } from "../store/task-records.js";
import type { BatchRecords, BatchRun, EarlierRow, PlannedRow } from "./batch-records.js";
import { courseOf, firstIdIn, mayHaveWritten } from "./row-tasks.js";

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
 * The rows that a file lacks, as the batch keeps them from now on.
 * @throws ConflictError if one is under way, since leaving a row out does not stop its task
 */
export function keptOf(
  records: TaskRecords,
  batch: string,
  stages: number,
  gone: History["rows"],
): Promise<EarlierRow[]> {
  return inBatches(gone, async ({ number, cells, key, id, files, file, left }): Promise<EarlierRow> => {
    const row = { number, cells, key, id, files, file };
    if (left && left.as !== "pending") return { ...row, left };
    const { all, last, done } = await courseOf(records, firstIdIn(batch, id), stages);
    const { claim, conclusion } = last ?? {};
    if (!claim && done.length > 0)
      throw new ConflictError(`The row ${quoted(key)} has stages left to do, and is gone from the file. Put it back.`);
    if (!claim) return { ...row, left: { as: "pending", sent: false } };
    if (!conclusion)
      throw new ConflictError(
        `The row ${quoted(key)} is under way, and is gone from the file. Put it back, or cancel its task, ${claim.id}.`,
      );
    const as = conclusion.result.status === "success" ? "succeeded" : "failed";
    return { ...row, id: claim.id, left: { as, sent: all.some(mayHaveWritten) } };
  });
}

/** Taking a row out is the way to keep it from running. But whoever brings next week's file may not mean that. */
export function droppedNotes({ rows }: History, gone: EarlierRow[]): string[] {
  const latest = new Set(rows.flatMap(({ key, left }) => (left ? [] : key)));
  const dropped = gone.filter(({ key, left }) => left.as === "pending" && latest.has(key));
  const [first] = dropped;
  if (!first) return [];
  return [
    `This file lacks ${count(dropped.length, "row")} of ${first.file} that had not begun, first ${quoted(first.key)}. Such a row will not run, unless a file brings it back.`,
  ];
}
