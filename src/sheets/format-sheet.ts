import { isAscii } from "node:buffer";
import { clip } from "../base/text.js";
import type { SheetFormat } from "./sheet.js";

const XLSX_CELL_LENGTH = 32_767;
/** The characters that start a formula, including their full-width forms. */
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const SIGNED_NUMBER = /^[+-]\d[\d.,]*$/;

const textOf = (value: unknown) =>
  typeof value === "string" ? value : value === null ? "" : (JSON.stringify(value) ?? "");

/** If Excel expects the other separator, it ignores quotes in mid-line, so a formula could start inside a cell. */
const INNER_FORMULA = /[;,\r\n](?="*(?:[=+@]|-(?![\d.,]+$)))/g;

function escapeFormulas(text: string, separator: string): string {
  const rest = text.replace(INNER_FORMULA, (mark) => (mark === "," && separator === "," ? mark : `${mark}'`));
  return FORMULA.test(text) && !SIGNED_NUMBER.test(text) ? `'${rest}` : rest;
}

/** No cell of the result is a formula. JSON keeps each value's type, and the other formats have text. */
export async function formatSheet(
  columns: string[],
  rows: unknown[][],
  format: SheetFormat,
  separator: string,
): Promise<Uint8Array> {
  if (format === "json" || format === "jsonl") {
    const lines = rows.map((row) =>
      JSON.stringify(Object.fromEntries(columns.map((name, place) => [name, row[place] ?? null]))),
    );
    return Buffer.from(format === "json" ? `[\n${lines.join(",\n")}\n]\n` : `${lines.join("\n")}\n`);
  }
  const grid = [columns, ...rows].map((row) => row.map(textOf));
  if (format === "xlsx") {
    const { utils, write } = await import("@e965/xlsx");
    const cells = grid.map((row) => row.map((text) => ({ t: "s", z: "@", v: clip(text, XLSX_CELL_LENGTH) })));
    const book = utils.book_new(utils.aoa_to_sheet(cells, { dense: true }), "Results");
    return write(book, { type: "buffer", bookType: "xlsx", bookSST: true, compression: true }) as Buffer;
  }
  return withByteOrderMark(Buffer.from(await delimitedText(grid, separator, format === "tsv" ? "\t" : separator)));
}

/** Lines of CSV in which no cell is a formula. */
export async function delimitedText(grid: string[][], separator = ",", delimiter = separator): Promise<string> {
  const { stringify } = await import("csv-stringify/sync");
  const escaped = grid.map((row) => row.map((text) => escapeFormulas(text, separator)));
  return stringify(escaped, { delimiter, quoted_match: /[;,\t\r]/ });
}

/** Without one, Excel reads UTF-8 as the legacy encoding. */
export const withByteOrderMark = (text: Buffer): Buffer =>
  isAscii(text) ? text : Buffer.concat([Buffer.from("\ufeff"), text]);
