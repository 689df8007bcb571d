// A total row must not become a task: it would pay every row a second time. But 100, 250 and 350 may be three real
// amounts, so a matching sum is not enough. The row's other cells, or its position, must also set it apart.
import { UsageError } from "../base/errors.js";
import { amountIn } from "../base/amounts.js";
import { hasDigit } from "./numbers.js";
import { quoted, type Line } from "./sheet.js";

/** A total that was typed in, or was worked out before the rows were rounded, may be this far off. */
const TOLERANCE = 0.0151;
/** Catches an outdated total, which matches no sum. */
const TOTAL_LABEL = /^((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totaal|totale|合计|合計)\s*:?$/i;
const DATE = /^\d{1,4}[-./ ]+(\d\d?|\p{L}{3,})[-./ ]+\d{1,4}\b|^\p{L}{3,} \d\d?, \d{4}/u;
/** How many rows a row is compared with, and how far from the end a total for each currency is looked for. */
const NEARBY = 20;
const MARKS = [".", ","] as const;

class Tally {
  readonly rows: Line[] = [];
  private readonly terms: number[] = [];
  private readonly sums = { ".": [] as number[], ",": [] as number[] };

  constructor(rows: Line[] = []) {
    for (const row of rows) this.add(row);
  }

  add(row: Line): void {
    this.rows.push(row);
    for (const [place, cell] of row.cells.entries()) {
      // A cell without a digit, such as a dash, adds nothing.
      if (!hasDigit(cell)) continue;
      this.terms[place] = (this.terms[place] ?? 0) + 1;
      for (const mark of MARKS) this.sums[mark][place] = (this.sums[mark][place] ?? 0) + (amountIn(cell, mark) ?? NaN);
    }
  }

  /** How many numbers make up the sum, in the fullest of these columns. */
  termsIn(places: number[]): number {
    return Math.max(...places.map((place) => this.terms[place] ?? 0));
  }

  /** The columns in which the row holds the sum, except a column that counts 1, 2, 3. */
  summedBy({ cells }: Line): number[] {
    return [...cells.keys()].filter((place) => {
      const isSum = (mark: "." | ",") =>
        Math.abs((this.sums[mark][place] ?? NaN) - (amountIn(cells[place] ?? "", mark) || NaN)) < TOLERANCE;
      return (
        MARKS.some(isSum) && !isCounter([...this.rows.slice(0, 3), { cells }].map((row) => row.cells[place] ?? ""))
      );
    });
  }
}

const isCounter = (cells: string[]) => cells.every((cell, index) => amountIn(cell, ".") === index + 1);

/** The same for INV-7 and AB-2041, and for any two amounts. A word, as in "Summe 2026", is not a code. */
function shapeOf(cell: string): string {
  if (/^[^\p{L}]*\d[^\p{L}]*$/u.test(cell)) return "9";
  return cell.replace(/\p{L}+/gu, (word) => (/^\p{Lu}{1,4}$/u.test(word) ? "A" : "a")).replace(/\d+/g, "9");
}

/** How a row differs from the rows that it may sum up, outside the columns that have the sum. */
function compare(row: Line, parts: Line[], summed: number[]) {
  const nearby = parts.slice(-NEARBY);
  const others = [...Array(Math.max(...nearby.map(({ cells }) => cells.length))).keys()]
    .filter((place) => !summed.includes(place))
    .map((place) => ({ own: row.cells[place] ?? "", theirs: nearby.map(({ cells }) => cells[place] ?? "") }));
  // Columns such as those of invoice numbers and dates.
  const numbered = others.filter(({ theirs }) => theirs.every(hasDigit));
  const isRowCount = (own: string, theirs: string[]) =>
    own === String(parts.length) && (isCounter(theirs) || theirs.every((cell) => cell.length > own.length));
  const odd = numbered.filter(
    ({ own, theirs }) => !theirs.map(shapeOf).includes(shapeOf(own)) || isRowCount(own, theirs),
  );
  return {
    hasOnlyNames: others.length > 0 && numbered.length === 0,
    hasGap: others.some(({ own, theirs }) => !own && theirs.every(Boolean)),
    lacksNumber: numbered.some(({ own }) => !hasDigit(own)),
    hasOddNumber: odd.length > 0,
    hasOnlyOddNumbers: odd.length > 0 && odd.length === numbered.length,
    /** A total may have a date, but no invoice number. Always true for a sheet of one column. */
    hasOwnNumber:
      others.length === 0 ||
      numbered.some(({ own, theirs }) => hasDigit(own) && !DATE.test(own) && !theirs.includes(own)),
  };
}

/** A row that holds the sum of other rows in `column`. Unless `isSure`, it may be an ordinary row. */
interface Suspect {
  row: Line;
  column: number;
  isSure: boolean;
}

/** Rows that hold the sum of all earlier rows. With `isFirst`, `rows` is reversed and only the top row is checked. */
function* sumsOfAll(rows: Line[], { isFirst = false } = {}): Generator<Suspect> {
  const before = new Tally();
  for (const [index, row] of rows.entries()) {
    const summed = isFirst && index < rows.length - 1 ? [] : before.summedBy(row);
    const [column] = summed;
    if (column !== undefined) {
      const signs = compare(row, before.rows, summed);
      const { hasOnlyNames, hasGap, lacksNumber, hasOddNumber, hasOnlyOddNumbers, hasOwnNumber } = signs;
      const terms = before.termsIn(summed);
      const isEnd = !isFirst && endsAmounts(rows.slice(index, index + NEARBY), column);
      // Equal amounts are common, so a sum of one row needs more evidence. So does a sum of two rows with dates.
      const isSure =
        terms === 1
          ? hasOnlyOddNumbers && (lacksNumber || hasGap)
          : hasOddNumber || (hasOnlyNames && (hasGap || isEnd)) || (isEnd && !hasOwnNumber && terms > 2);
      if (isSure || (!hasOwnNumber && (terms > 1 || (isEnd && index === 1)))) yield { row, column, isSure };
    }
    before.add(row);
  }
}

/** Whether the first row has the last amount, or is followed only by extras, such as tax, and a grand total. */
function endsAmounts(rows: Line[], column: number): boolean {
  const amounts = rows.filter(({ cells }) => MARKS.some((mark) => amountIn(cells[column] ?? "", mark) !== undefined));
  const last = amounts.pop();
  return !last || !amounts[0] || (amounts.length > 1 && new Tally(amounts).summedBy(last).includes(column));
}

/** Rows that have the sum of the earlier rows that share a value, such as a payee or a currency. */
function* sumsOfGroups(rows: Line[]): Generator<Suspect> {
  const groups = new Map<string, Line[]>();
  const valuesOf = ({ cells }: Line) => cells.filter((cell) => /\p{L}/u.test(cell));
  for (const row of rows)
    for (const value of new Set(valuesOf(row))) if (!groups.get(value)?.push(row)) groups.set(value, [row]);
  for (const [index, row] of rows.entries()) {
    const [label = "", ...values] = valuesOf(row);
    // "Acme Ergebnis" and "Total EUR" name their group with the words at one end. A label that recurs is a payee's name.
    const words = groups.get(label)?.length === 1 ? label.split(" ", NEARBY) : [];
    const named = words.flatMap((_, cut) => (cut ? [words.slice(0, cut).join(" "), words.slice(cut).join(" ")] : []));
    for (const value of index < rows.length - NEARBY ? named : [...named, label, ...values]) {
      const parts = groups.get(value)?.filter(({ number }) => number < row.number) ?? [];
      if (parts.length === 0) continue;
      const isNamed = named.includes(value);
      if (!isNamed && !compare(row, parts, []).lacksNumber) continue;
      // A group has one total. Deleting the group also avoids adding it up again for each row.
      if (isNamed) groups.delete(value);
      const tally = new Tally(parts);
      const summed = tally.summedBy(row);
      const [column] = summed;
      if (column === undefined) continue;
      const { lacksNumber, hasOwnNumber } = compare(row, parts, summed);
      const isSure = tally.termsIn(summed) > 1 ? isNamed || lacksNumber : isNamed && lacksNumber;
      if (isSure && !hasOwnNumber) yield { row, column, isSure };
    }
  }
}

/** The columns that a results file adds, apart from the output. A count of writes is no amount, and a task's id no invoice's. */
const RESULT_COLUMN =
  /^(status|reason|result|files|approvals|writes|writes_in_doubt|task|verified|receipts|errors|outcome|stage|note)(_\d+)?$/;

/** A results file that is read as a sheet is judged as the sheet that it was made from. */
function withoutResults(rows: Line[], names: string[]): [rows: Line[], names: string[]] {
  const kinds = names.map((name) => RESULT_COLUMN.exec(name)?.[1]);
  const first = kinds.findIndex((kind, place) => kind === "status" && kinds[place + 1] === "reason");
  if (first < 0 || !kinds.includes("writes_in_doubt", first)) return [rows, names];
  const own = (cells: string[]) => cells.filter((_, place) => place < first || !kinds[place]);
  return [rows.map((row) => ({ ...row, cells: own(row.cells) })), own(names)];
}

class TotalError extends UsageError {
  constructor(
    readonly row: number,
    readonly finding: string,
    otherwise: string,
  ) {
    super(`${finding} Delete it, and any other totals.${otherwise}`);
  }
}

/** @throws UsageError if it has more totals than are worth listing */
export function withoutTotals(lines: Line[], header: string[]): { body: Line[]; notes: string[] } {
  for (let [body, notes] = [lines, [] as string[]]; ;)
    try {
      return { body, notes: [...notes, ...checkTotals(body, header)] };
    } catch (error) {
      if (!(error instanceof TotalError) || notes.length >= NEARBY) throw error;
      [body, notes] = [
        body.filter(({ number }) => number !== error.row),
        [...notes, `${error.finding} It is left out.`],
      ];
    }
}

/**
 * @returns a warning if a row may be a total
 * @throws UsageError for the first row that is surely a total
 */
export function checkTotals(lines: Line[], header: string[]): string[] {
  const [rows, names] = withoutResults(lines, header);
  const refusal = ({ number }: Line, evidence: string, otherwise = "") =>
    new TotalError(number, `Row ${number} ${evidence}, and seems to be a total.`, otherwise);
  const marked = rows.find(({ total }) => total);
  if (marked?.total) throw refusal(marked, marked.total);
  const last = rows.at(-1);
  const label = last?.cells.find(Boolean) ?? "";
  if (last && TOTAL_LABEL.test(label)) throw refusal(last, `begins with ${quoted(label)}`);

  const suspects = [...sumsOfAll(rows), ...sumsOfGroups(rows), ...sumsOfAll(rows.toReversed(), { isFirst: true })];
  const evidence = ({ row, column }: Suspect) =>
    `has in ${quoted(names[column] ?? "")} the sum of other rows, ${row.cells[column]}`;
  const sure = suspects.find(({ isSure }) => isSure);
  if (sure)
    throw refusal(sure.row, evidence(sure), " If it is a row like the others, move it to another place among them.");
  return suspects.slice(0, 1).map((each) => `Row ${each.row.number} ${evidence(each)}. If it is a total, delete it.`);
}
