// Finds the table among a file's lines, and refuses lines that must not become tasks.
import { UsageError } from "../base/errors.js";
import { foldName, oneLine } from "../base/text.js";
import { hasDigit } from "./numbers.js";
import { columnIndex, HEADER_ROWS, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, quoted, tooMany } from "./sheet.js";
import type { Line, Sheet, SheetRequest } from "./sheet.js";
import { checkTotals, withoutTotals } from "./totals.js";

const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|#{3,})$/;
const LOST_DIGITS = /^\d([.,]\d+)?E\+[1-9]\d$/;
/** Two cells, joined by a comma, that would be one number: 1,250.00 or 12,50. */
const SPLIT_NUMBER = /^[^\d,]*(\d{1,3},\d{3}(\.\d+)?|\d[\d. ]*,\d\d?)[^\d,]*$/;
const UNIT = /^([^\p{L}\p{N}]*|[([]\D*[)\]])$/u;

function tidy(cell: string): string {
  return cell
    .replace(/\r\n?/g, "\n")
    .replace(/\0|\ufeff|\u200b/g, "")
    .trim()
    .normalize();
}

export const widthOf = ({ cells }: Line): number => cells.filter((cell) => tidy(cell)).length;

const matchesIn = ({ cells }: Line, wanted: string[]) => wanted.filter((name) => columnIndex(cells, name) >= 0).length;

/** The line with the most wanted columns. Width breaks a tie with a title that equals a column's name. */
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

/**
 * @param ragged the lines were split from text, so a line with too many or too few cells is an error
 * @param separator what the text was split at
 */
export function tableOf(lines: Line[], request: SheetRequest, { ragged = false, separator = "" } = {}): Sheet {
  const { wanted, mayBeEmpty, totals } = request;
  const header = likeliestHeader(lines, wanted);
  if (mayBeEmpty && (!header || widthOf(header) === 0)) return { columns: wanted, rows: [], notes: [] };
  if (!header || widthOf(header) === 0) throw new UsageError("It is empty.");
  const names = header.cells.map((cell) => oneLine(tidy(cell)));
  const used = wanted.map((name) => findColumn(name, names));
  const all = lines
    .slice(lines.indexOf(header) + 1)
    .map((line) => ({ ...line, cells: line.cells.map(tidy) }))
    .filter(
      ({ cells, flaws }) =>
        (cells.some(Boolean) || used.some((place) => flaws?.[place])) && !repeatsHeader(cells, names),
    );
  if (all.length === 0 && !mayBeEmpty)
    throw new UsageError(`It has no rows under its header, in row ${header.number}.`);
  if (all.length > MAX_ROWS) throw tooMany("rows");
  if (names.length > MAX_CELLS) throw tooMany("columns");
  refuseSecondHeader(all, names);
  const shifted = separator ? shiftedRow(all, names.length, separator) : undefined;
  if (ragged) for (const line of all) checkLength(line, names, used, line === shifted);
  if (all[0]?.cells.every((cell) => UNIT.test(cell)))
    throw new UsageError(`Row ${all[0].number} has only signs or units, and seems to belong to the header. Delete it.`);
  const { body, notes } =
    totals === "drop" ? withoutTotals(all, names) : { body: all, notes: totals ? [] : checkTotals(all, names) };
  for (const line of body) checkCells(line, names, used);

  const width = body.reduce((most, { cells }) => Math.max(most, cells.length), names.length);
  const kept = [...Array(width).keys()].filter((place) => names[place] || body.some(({ cells }) => cells[place]));
  if (kept.length > MAX_COLUMNS) throw tooMany("columns");
  return {
    columns: kept.map((place) => names[place] || `Column ${place + 1}`),
    rows: body.map(({ number, cells }) => ({ number, cells: kept.map((place) => cells[place] ?? "") })),
    notes,
  };
}

function findColumn(name: string, names: string[]): number {
  const [place, second] = [...names.keys()].filter((each) => foldName(names[each] ?? "") === foldName(name));
  if (place === undefined) {
    const found = names.filter(Boolean).slice(0, 30).map(quoted).join(", ");
    throw new UsageError(`It has no column ${quoted(name)}. Its columns are: ${found}.`);
  }
  if (second === undefined) return place;
  throw new UsageError(`Columns ${place + 1} and ${second + 1} are both named ${quoted(name)}. Rename one.`);
}

/** Exports that were joined together have their header more than once. */
function repeatsHeader(cells: string[], names: string[]): boolean {
  return names.every((name, place) => foldName(cells[place] ?? "") === foldName(name));
}

function refuseSecondHeader(body: Line[], names: string[]): void {
  const known = new Set(names.filter(Boolean).map(foldName));
  for (const line of body) {
    const { size } = new Set(line.cells.map(foldName).filter((cell) => known.has(cell)));
    if (size > 1 && size * 2 >= widthOf(line))
      throw new UsageError(
        `Row ${line.number} is a second header, whose columns differ from the first. Give each table a file of its own.`,
      );
  }
}

/**
 * Many exports end rows with a spare separator, so an extra empty cell is allowed, unless a value seems to have been
 * split: a number into two halves, or text so that words moved into a numeric column.
 */
function shiftedRow(body: Line[], width: number, separator: string): Line | undefined {
  if (body.every(({ cells }) => cells.length <= width)) return undefined;
  const hasHalves = ({ cells }: Line) =>
    separator === "," && cells.slice(1).some((cell, place) => SPLIT_NUMBER.test(`${cells[place]},${cell}`));
  const soundLengths = new Set(body.filter((line) => !hasHalves(line)).map(({ cells }) => cells.length));
  const fitting = body.filter(({ cells }) => cells.length <= width);
  const numeric = [...(fitting[0]?.cells.keys() ?? [])].filter((place) =>
    fitting.every(({ cells }) => hasDigit(cells[place])),
  );
  const hasMoved = (cells: string[]) =>
    numeric.some((place) => /^\D+$/.test(cells[place] ?? "") && hasDigit(cells[place + 1]));
  return body.find(({ cells }) => cells.length > width && (!soundLengths.has(cells.length) || hasMoved(cells)));
}

function checkLength({ number, cells }: Line, names: string[], used: number[], isShifted: boolean): void {
  if (isShifted || cells.slice(names.findLastIndex(Boolean) + 1).some(Boolean))
    throw new UsageError(
      `Row ${number} has more cells than the header has names. A value with the separator in it needs quotes. ` +
        "If there is none, delete what is left over at the row's end.",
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
