// What tells one row of a sheet from another, and when two values are the same.
import { readingsOf } from "../approvals/controls/numbers.js";
import { UsageError } from "../base/errors.js";
import { placeholdersOf } from "../base/receipts-address.js";
import { amountOf, foldName } from "../base/text.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import { columnIndex, quoted, type Sheet, type SheetRow } from "../sheets/sheet.js";
import { bindingOf, type BatchSetup } from "./batch-setup.js";

export interface Keying {
  /** The column for each input. */
  columns: Map<string, string>;
  keyColumn?: string;
}

export interface KeyedRow extends SheetRow {
  key: string;
  inputs: Record<string, string>;
}

export const keyingOf = (setup: BatchSetup): Keying => ({
  keyColumn: setup.keyColumn,
  columns: bindingOf(setup).columns,
});

/** The columns that a sheet must have. */
export function wantedColumns(setup: BatchSetup): string[] {
  const { template, stages = [], keyColumn = [] } = setup;
  const inAddresses = [template.options, ...stages]
    .flatMap(({ policy }) => (policy?.receipts ?? []).flatMap(placeholdersOf))
    .filter(
      (name) =>
        !Object.hasOwn(template.options.inputs ?? {}, name) && !(stages.length > 0 && name.startsWith("output.")),
    );
  const all = [keyColumn, ...bindingOf(setup).columns.values(), ...inAddresses].flat();
  return all.filter((name, at) => columnIndex(all, name) === at);
}

/** They are sorted by name, so that moving a column changes no key. */
export function keyColumnsOf({ columns, keyColumn }: Keying): string[] {
  return [...new Set((keyColumn === undefined ? [...columns.values()] : [keyColumn]).map(foldName))].sort();
}

/** A number in one spelling, with its currency's sign. Any other text stays as it is, and so does a code such as 007. */
export function plainValue(text: string): string {
  const amount = amountOf(text.replace(/(?<=\d)[\s'’](?=\d{3}(?!\d))/g, ""));
  return amount === undefined ? text : `${amount}${/\p{Sc}/u.exec(text)?.[0] ?? ""}`;
}

/** A spreadsheet program drops a number's zeros and separators when it saves, and a person may change a letter's case. */
export const loosely = (text: string): string =>
  foldName(text)
    .replace(/(\.\d*?)0+\b/g, "$1")
    .replace(/(?<!\d)0+(?=\d)|[\s\p{Pd}.,'/_#]/gu, "");

/**
 * The values of a row, with numbers in one spelling. Where several are numbers and nothing else has a digit, the first may be
 * what identifies the row, and invoice 2026.10 is not 2026.1.
 */
export function plainValues(values: string[]): string[] {
  const withDigits = values.filter((value) => /\d/.test(value));
  const mayIdentify = withDigits.length > 1 && withDigits.every((value) => readingsOf(value).length > 0);
  const literal = mayIdentify ? values.indexOf(withDigits[0] ?? "") : -1;
  return values.map((value, place) => (place === literal ? value : plainValue(value)));
}

/** @param given the inputs that all rows share @throws UsageError that names the first row at fault */
export function keyedRows(sheet: Sheet, keying: Keying, given: Record<string, string> = {}): KeyedRow[] {
  const { columns, keyColumn } = keying;
  const places = [...columns].map(([input, column]) => [input, columnIndex(sheet.columns, column)] as const);
  const keyPlaces = keyColumnsOf(keying).map((name) => columnIndex(sheet.columns, name));
  // The address of a receipts page may name any column. That makes the column no part of the key.
  const spare = [...sheet.columns.entries()].filter(([, name]) => name && !Object.hasOwn(given, name));
  const seen = new Map<string, number>();
  return sheet.rows.map(({ number, cells }) => {
    const parts = keyPlaces.map((place) => cells[place] ?? "");
    const key = parts.length === 1 ? parts.join() : parts.map((part) => part.replace(/[\\|]/g, "\\$&")).join("|");
    if (!parts.some(Boolean)) {
      const names = keyPlaces.map((place) => quoted(sheet.columns[place] ?? "")).join(" or ");
      throw new UsageError(`Row ${number} has nothing in ${names}, so it has no key.`);
    }
    const twin = seen.get(key);
    if (twin !== undefined)
      throw keyColumn === undefined
        ? sameTask(twin, number)
        : new UsageError(
            `Rows ${twin} and ${number} have the same key, ${quoted(key)}, in the column ${quoted(keyColumn)}.`,
          );
    seen.set(key, number);
    const inputs = Object.fromEntries(places.map(([input, place]) => [input, cells[place] ?? ""]));
    if (Object.values(inputs).some((value) => placeholdersIn(value).length > 0))
      throw new UsageError(`Row ${number} names a secret, which only the instruction may do.`);
    const others = Object.fromEntries(spare.map(([place, name]) => [name, cells[place] ?? ""]));
    return { number, cells, key, inputs: { ...others, ...inputs } };
  });
}

export const sameTask = (one: number, other: number): UsageError =>
  new UsageError(
    `Rows ${one} and ${other} would give the same task. Delete one, or name a column that tells them apart with --key.`,
  );

const DATE = /^\d{1,4}([-/. ])[\p{L}\d]{1,9}\1\d{1,4}\b/u;
/** As "100kr", "12.50Euro" or "100 each". */
const LIKE_AMOUNT = /^[\d.,']+\p{L}+$|[.,]\d\d?(?!\d)|\s/u;
/** These stand for the payee, who will be paid again. */
const IBAN_OR_MAIL = /^[A-Z]{2}\d\d[A-Z\d]{11,30}$|@/i;

/**
 * The column that looks most like an identifier, among those whose cells are all different. An amount must never be taken for
 * one, since its correction would make a new row. So plain numbers count only in a first column that has numbers beside it.
 */
export function likelyKeyOf({ columns, rows }: Sheet, used: readonly string[]): string | undefined {
  const cellsAt = (place: number) => rows.map(({ cells }) => cells[place] ?? "");
  const isNumber = (cell: string) => readingsOf(cell).length > 0;
  const isIdentifier = (place: number) => {
    const cells = cellsAt(place);
    if (!columns[place] || !cells.every(Boolean) || new Set(cells).size < cells.length) return false;
    if (cells.some((cell) => IBAN_OR_MAIL.test(cell))) return false;
    if (cells.every((cell) => /\d/.test(cell) && !isNumber(cell) && !LIKE_AMOUNT.test(cell) && !DATE.test(cell)))
      return true;
    const hasOtherNumbers = () => columns.some((_, other) => other > 0 && cellsAt(other).every(isNumber));
    return place === 0 && cells.every((cell) => /^\d+$/.test(cell)) && hasOtherNumbers();
  };
  const found = columns.filter((_, place) => isIdentifier(place));
  return found.find((name) => columnIndex([...used], name) >= 0) ?? found[0];
}
