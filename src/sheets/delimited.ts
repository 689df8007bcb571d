import { CsvError, parse } from "csv-parse/sync";
import { UsageError } from "../base/errors.js";
import { HEADER_ROWS, MAX_ROWS, tooMany, type Line, type Sheet, type SheetRequest } from "./sheet.js";
import { hasAll, likeliestHeader, tableOf, widthOf } from "./table.js";

const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" };
/** For a file of one column, whose commas belong to its values. */
const NO_SEPARATOR = "\0";
/** Empty rows do not count against the limit, and a spreadsheet program can save a million. */
const MAX_LINES = 2 ** 20 + 1;
const UNCLOSED = "opens a quote that is never closed. Close or delete the quote.";

/** The separator is the one that gives a header with the wanted columns. */
export function readDelimited(text: string, request: SheetRequest): Sheet {
  const { wanted } = request;
  const readings = Object.entries(SEPARATORS).map(([separator, name]) => {
    const header = likeliestHeader(firstLines(text, separator), wanted);
    return { separator, name, fits: Number(header && hasAll(header, wanted)), width: header ? widthOf(header) : 0 };
  });
  const [best, next] = readings.sort((a, b) => b.fits - a.fits || b.width - a.width);
  if (!best || best.width <= 1) return tableOf(linesOf(text, NO_SEPARATOR), request, { ragged: true });
  if (next?.fits && next.width === best.width)
    throw new UsageError(`Its header can be split at ${best.name} or at ${next.name}. Save it with one separator.`);
  const sheet = tableOf(linesOf(text, best.separator), request, { ragged: true, separator: best.separator });
  return best.separator === ";" ? { ...sheet, separator: ";" } : sheet;
}

function firstLines(text: string, separator: string): Line[] {
  const lines: Line[] = [];
  try {
    linesOf(text, separator, HEADER_ROWS, lines);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  }
  return lines;
}

function linesOf(text: string, delimiter: string, to = MAX_LINES, lines: Line[] = []): Line[] {
  let number = 0;
  const take = (cells: string[]) => {
    if (++number === MAX_LINES || lines.length > MAX_ROWS + HEADER_ROWS) throw tooMany("rows");
    if (cells.some((cell) => swallowsRows(cell, text))) throw new UsageError(`Row ${number} ${UNCLOSED}`);
    if (cells.some((cell) => cell.trim())) lines.push({ number, cells: cells.map(unwrapped) });
    return null;
  };
  try {
    const lenient = { relax_column_count: true, relax_quotes: true, ltrim: true };
    parse(text, { delimiter, record_delimiter: ["\r\n", "\n", "\r"], to, on_record: take, ...lenient });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const why = error.code === "CSV_QUOTE_NOT_CLOSED" ? UNCLOSED : "has a stray quote. Delete the quote.";
    throw new UsageError(`Row ${number + 1} ${why}`);
  }
  return lines;
}

/**
 * The parser keeps an improperly closed quote, as in `"Acme" Ltd`. That is harmless within a line, but across lines the
 * quote has swallowed later rows.
 */
function swallowsRows(cell: string, text: string): boolean {
  return /^".*[\r\n]/.test(cell) && !text.includes(`"${cell.replaceAll('"', '""')}"`);
}

/** Exports write `="007"` to keep the leading zeros of 007. */
const unwrapped = (cell: string) => /^="([^"]*)"$/.exec(cell)?.[1] ?? cell;
