// The table that a task has made: the one that its output gives or names, or else the last that it copied from a page.
import { UsageError } from "../src/base/errors.js";
import { isRecord } from "../src/batches/stage-outputs.js";
import type { Artifacts } from "../src/store/store.js";
import { folded } from "../src/store/task-files.js";
import type { Conclusion } from "../src/store/task-records.js";
import { copiedRows, sheetOfFile } from "../src/tools/tables/table-files.js";

export interface TaskTable {
  columns: string[];
  /** Each has one cell for each column. A cell from a page is text, and one from the output has its JSON type. */
  rows: unknown[][];
  /** Why the table may lack rows. */
  shortfall?: string;
}

export async function tableOf(
  { result, downloads = [], transcript }: Conclusion,
  artifacts: Artifacts,
): Promise<TaskTable | undefined> {
  const { output } = result;
  const lists = isRecord(output)
    ? Object.values(output).filter((each) => Array.isArray(each) && each.every(isRecord))
    : [];
  const rows: unknown = Array.isArray(output) ? output : lists.length === 1 ? lists[0] : undefined;
  const named =
    isRecord(output) && typeof output.file === "string" ? [output.file, `${output.file}.csv`].map(folded) : [];
  const file =
    downloads.find(({ name }) => named.includes(folded(name))) ??
    (Array.isArray(rows) && rows.length > 0 ? undefined : downloads.findLast(({ table }) => table)) ??
    (rows ? undefined : downloads.findLast(({ name }) => /\.(csv|tsv|xlsx?|ods)$/i.test(name)));
  if (file && !transcript) throw new UsageError(`The task's files have been pruned, and ${file.name} with them.`);
  if (file?.table)
    return {
      columns: file.table.columns,
      rows: await copiedRows(file.table, artifacts),
      shortfall: file.table.shortfall,
    };
  if (file) {
    const sheet = await sheetOfFile(file, artifacts, { wanted: [], mayBeEmpty: true, totals: "drop" });
    return { columns: sheet.columns, rows: sheet.rows.map(({ cells }) => cells) };
  }
  if (!Array.isArray(rows) || !rows.every(isRecord)) return undefined;
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  return {
    columns,
    rows: rows.map((row) => columns.map((name) => (Object.hasOwn(row, name) ? row[name] : undefined))),
  };
}
