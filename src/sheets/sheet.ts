import { UsageError } from "../base/errors.js";
import { clip, foldName } from "../base/text.js";

export const MAX_ROWS = 50_000;
export const MAX_COLUMNS = 200;
/** The limit on a row before its empty columns are dropped. */
export const MAX_CELLS = MAX_COLUMNS * 5;
export const MAX_FILE_BYTES = 20 * 2 ** 20;
export const MAX_UNPACKED_BYTES = 100 * 2 ** 20;
/** How far down the header may be. */
export const HEADER_ROWS = 50;

export const NO_SHEET = "It is not CSV, TSV, xlsx, JSON or JSONL. Save it as one of those.";

export const SHEET_FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl"] as const;
export type SheetFormat = (typeof SHEET_FORMATS)[number];

export interface SheetRow {
  /** As a spreadsheet program numbers it. In JSON, its place in the list. */
  number: number;
  /** One for each column. */
  cells: string[];
}

/** A table of text, whatever file it came from. */
export interface Sheet {
  columns: string[];
  rows: SheetRow[];
  /** Assumptions made in reading the file, for a person to check. */
  notes: string[];
  /** Set if the CSV file uses semicolons, so that the results use them too. */
  separator?: ";";
}

export interface SheetRequest {
  /** The columns that will be used. The header is the row that has them all. */
  wanted: string[];
  sheet?: string;
  encoding?: string;
  /** A file with nothing under its header, or nothing at all, has no rows. Otherwise it is refused. */
  mayBeEmpty?: boolean;
  /** A row that seems to be a total is dropped with a note, or kept like any other. By default the file is refused. */
  totals?: "drop" | "keep";
}

/** A row of the file, before the header is known. */
export interface Line extends SheetRow {
  hidden?: boolean;
  /** By column, why a cell's text cannot be trusted. */
  flaws?: Record<number, string>;
  /** How the file itself marks it as a total, in words that follow "Row 5". */
  total?: string;
}

export const quoted = (text: string): string => JSON.stringify(clip(text, 80));

export function columnIndex(columns: string[], name: string): number {
  return columns.findIndex((column) => foldName(column) === foldName(name));
}

export function tooMany(what: "rows" | "columns"): UsageError {
  const limit = what === "rows" ? MAX_ROWS : MAX_COLUMNS;
  return new UsageError(`It has over ${limit.toLocaleString("en")} ${what}, which is the limit. Split it up.`);
}
