import { formatSheet } from "./format-sheet.js";
import { inThread } from "./in-thread.js";
import type { SheetFormat } from "./sheet.js";

const FEW_CELLS = 20_000;

export function writeSheet(
  columns: string[],
  rows: unknown[][],
  format: SheetFormat,
  separator = ",",
): Promise<Uint8Array> {
  return rows.length * columns.length <= FEW_CELLS
    ? formatSheet(columns, rows, format, separator)
    : inThread("formatSheet", columns, rows, format, separator);
}
