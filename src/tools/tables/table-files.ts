// Reads a task's file as a table, whether it was copied from a page, downloaded or given.
import type { CopiedTable, StoredFile } from "../../loop/task.js";
import { readSheet } from "../../sheets/read-sheet.js";
import type { Sheet, SheetRequest } from "../../sheets/sheet.js";
import type { Artifacts } from "../../store/store.js";
import { rowsOfPart } from "./table-copy.js";

/** Exactly as the page had them. The CSV file has a mark before each cell that a spreadsheet would take for a formula. */
export async function copiedRows({ parts, places }: CopiedTable, artifacts: Artifacts): Promise<string[][]> {
  const rows: string[][][] = [];
  for (const part of parts) rows.push(await rowsOfPart(artifacts, part, places));
  return rows.flat();
}

/** @throws UsageError that names the file, and the row or column at fault */
export async function sheetOfFile(file: StoredFile, artifacts: Artifacts, request: SheetRequest): Promise<Sheet> {
  const { name, table, content, charset } = file;
  if (!table)
    return readSheet(
      { name, data: await artifacts.get(content) },
      { ...request, encoding: request.encoding ?? charset },
    );
  const data = JSON.stringify([table.columns, ...(await copiedRows(table, artifacts))]);
  return readSheet({ name, data }, { ...request, encoding: undefined, sheet: undefined });
}
