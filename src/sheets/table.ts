// Finds the table among a file's lines, and refuses what would make a task of something that is no proper row.
import { UsageError } from "../loop/errors.js";
import { foldName, oneLine } from "../loop/text.js";
import {
  columnIndex,
  HEADER_ROWS,
  MAX_COLUMNS,
  MAX_ROWS,
  quoted,
  tooMany,
  type Line,
  type Sheet,
  type SheetRow,
} from "./sheet.js";
import { refuseTotals } from "./totals.js";

const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#{3,})$/;
const LOST_DIGITS = /^\d([.,]\d+)?E\+[1-9]\d$/;
const UNIT = /^([^\p{L}\p{N}]*|[([]\D*[)\]])$/u;

/** Without the space around it, and with one way of writing a line break and an accent. */
export function tidy(cell: string): string {
  return cell
    .replace(/\r\n?/g, "\n")
    .replace(/\0|\ufeff|\u200b/g, "")
    .trim()
    .normalize();
}

export const widthOf = ({ cells }: Line): number => cells.filter((cell) => tidy(cell)).length;

const matchesIn = ({ cells }: Line, wanted: string[]) => wanted.filter((name) => columnIndex(cells, name) >= 0).length;

/** The line that comes nearest to having the wanted columns. A title that is a column's name loses by its width. */
export function likeliestHeader(lines: Line[], wanted: string[]): Line | undefined {
  const rank = (line: Line) => matchesIn(line, wanted) * 3 + Math.min(widthOf(line), 2);
  return lines.slice(0, HEADER_ROWS).toSorted((a, b) => rank(b) - rank(a))[0];
}

export const hasAll = (header: Line, wanted: string[]): boolean => matchesIn(header, wanted) === wanted.length;

/** Whether the lines have a header with the wanted columns, and something under it. */
export function fitsHeader(lines: Line[], wanted: string[]): boolean {
  const header = likeliestHeader(lines, wanted);
  return header !== undefined && hasAll(header, wanted) && header !== lines.at(-1);
}

/** @param ragged the lines come from text, where one with too many or too few cells was split in the wrong places */
export function tableOf(lines: Line[], wanted: string[], { ragged = false } = {}): Sheet {
  const header = likeliestHeader(lines, wanted);
  if (!header || widthOf(header) === 0) throw new UsageError("It is empty.");
  const names = header.cells.map((cell) => oneLine(tidy(cell)));
  const used = wanted.map((name) => placeOf(name, names));
  const body = lines
    .slice(lines.indexOf(header) + 1)
    .map((line) => ({ ...line, cells: line.cells.map(tidy) }))
    .filter(
      ({ cells, flaws }) => (cells.some(Boolean) || used.some((place) => flaws?.[place])) && !repeats(cells, names),
    );
  if (body.length === 0) throw new UsageError(`It has no rows under its header, in row ${header.number}.`);
  if (body.length > MAX_ROWS) throw tooMany("rows");
  if (names.length > MAX_COLUMNS * 5) throw tooMany("columns");
  for (const line of ragged ? body : []) checkLength(line, names, used);
  refuseTotals(body, names);
  for (const line of body) checkCells(line, names, used);
  if (body[0]?.cells.every((cell) => UNIT.test(cell)))
    throw new UsageError(
      `Row ${body[0].number} has only signs or units, and seems to belong to the header. Delete it.`,
    );

  const width = body.reduce((most, { cells }) => Math.max(most, cells.length), names.length);
  const kept = [...Array(width).keys()].filter((place) => names[place] || body.some(({ cells }) => cells[place]));
  if (kept.length > MAX_COLUMNS) throw tooMany("columns");
  return {
    columns: kept.map((place) => names[place] || `Column ${place + 1}`),
    rows: body.map(({ number, cells }): SheetRow => ({ number, cells: kept.map((place) => cells[place] ?? "") })),
    notes: [],
  };
}

function placeOf(name: string, names: string[]): number {
  const [place, second] = [...names.keys()].filter((each) => foldName(names[each] ?? "") === foldName(name));
  if (place === undefined) {
    const found = names.filter(Boolean).slice(0, 30).map(quoted).join(", ");
    throw new UsageError(`It has no column ${quoted(name)}. Its columns are: ${found}.`);
  }
  if (second === undefined) return place;
  throw new UsageError(`Columns ${place + 1} and ${second + 1} are both named ${quoted(name)}. Rename one.`);
}

/** Exports that were joined together have their header more than once. */
function repeats(cells: string[], names: string[]): boolean {
  return names.every((name, place) => foldName(cells[place] ?? "") === foldName(name));
}

function checkLength({ number, cells }: Line, names: string[], used: number[]): void {
  if (cells.slice(names.findLastIndex(Boolean) + 1).some(Boolean))
    throw new UsageError(
      `Row ${number} has more cells than the header has names. A value with the separator in it needs quotes.`,
    );
  const lacking = used.find((place) => place >= cells.length);
  if (lacking !== undefined)
    throw new UsageError(
      `Row ${number} ends before the column ${quoted(names[lacking] ?? "")}. Complete or delete it.`,
    );
}

function checkCells({ number, cells, hidden, flaws }: Line, names: string[], used: number[]): void {
  if (hidden)
    throw new UsageError(
      `Row ${number} is hidden or filtered out, so it may not be meant to run. Show it or delete it.`,
    );
  for (const place of used) {
    const cell = cells[place] ?? "";
    const flaw = flaws?.[place] ?? flawIn(cell);
    if (flaw) throw new UsageError(`Row ${number}, column ${quoted(names[place] ?? "")}: ${flaw}.`);
  }
}

function flawIn(cell: string): string | undefined {
  if (FORMULA_ERROR.test(cell)) return `${cell} is a spreadsheet's error, not a value`;
  if (LOST_DIGITS.test(cell)) return `${cell} is a long number that has lost its digits. Format the column as text`;
  if (/[\ufffd\cA-\cH\u0080-\u009f]/.test(cell))
    return `${quoted(cell)} has a character that was lost when the file was converted`;
  return undefined;
}
