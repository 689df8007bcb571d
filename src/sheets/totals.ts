// A row that sums up the others must not become a task: it would pay them all a second time. It is known by its formula
// or by its figures, so its label may be in any language.
import { UsageError } from "../loop/errors.js";
import { amountIn, type DecimalMark } from "./numbers.js";
import { quoted, type Line } from "./sheet.js";

/** A total that was typed in, or was worked out before the rows were rounded, may be this far off. */
const TOLERANCE = 0.0151;
/** For a total that is out of date, and so matches no sum. */
const TOTAL_LABEL = /^((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totaal|totale|合计|合計)\s*:?$/i;
/** A file has its formulas in English, whatever language they were typed in. */
const SUM = /^[=+]*(?:ROUND\()?(?:_xlfn\.)?(?:SUM|SUMIFS?|SUBTOTAL|AGGREGATE)\(([^()]*)\)(?:,\d+\))?$/i;

/** Whether the formula of the cell at this column and row is a sum over other rows of that column. */
export function addsUpRows(formula: string, column: number, row: number): boolean {
  const summed = SUM.exec(formula.replace(/[\s$]/g, ""))?.[1] ?? "";
  // A table's own row of totals names a column. Any other of its rows says "this row".
  if (/\[[^@#]+\]$/.test(summed) && !/\[(@|#)/.test(summed)) return true;
  const letters = (place: number): string =>
    place < 0 ? "" : letters(Math.floor(place / 26) - 1) + String.fromCharCode(65 + (place % 26));
  const own = new RegExp(`(?<![\\w!:])${letters(column)}(\\d+)(?::${letters(column)}(\\d+))?(?![\\w:])`, "gi");
  const ranges = [...summed.matchAll(own)];
  return (
    (ranges.length > 1 || ranges[0]?.[2] !== undefined) && ranges.every(([, from, to]) => Number(to ?? from) !== row)
  );
}

/** @throws UsageError for the first row that sums up others */
export function refuseTotals(rows: Line[], names: string[]): void {
  const refuse = ({ number }: Line, evidence: string, otherwise = "") => {
    throw new UsageError(`Row ${number} ${evidence}, and seems to be a total. Delete it.${otherwise}`);
  };
  const byFormula = rows.find(({ sum }) => sum);
  if (byFormula) refuse(byFormula, `has the formula ${byFormula.sum}`);
  const [last] = rows.slice(-1);
  const label = last?.cells.find(Boolean) ?? "";
  if (last && TOTAL_LABEL.test(label)) refuse(last, `begins with ${quoted(label)}`);
  // A total stands under its rows or above them.
  const found = totalIn(rows, names.length) ?? totalIn(rows.toReversed(), names.length, { onlyLast: true });
  if (!found) return;
  const { row, column } = found;
  refuse(
    row,
    `has in ${quoted(names[column] ?? "")} the sum of other rows, ${row.cells[column]}`,
    " If it is a row like the others, move it to another place among them.",
  );
}

/** What is known of one column, from the rows that have been passed. */
class Column {
  readonly sums: Record<DecimalMark, number> = { ".": 0, ",": 0 };
  private readonly shapes = new Set<string>();
  private isFull = true;
  /** Every row has digits here, as it does in a column of invoice numbers or dates. */
  identifies = true;
  private counts = true;

  add(cell: string, index: number): void {
    for (const mark of [".", ","] as const) this.sums[mark] += cell ? (amountIn(cell, mark) ?? NaN) : 0;
    this.shapes.add(shapeOf(cell));
    this.isFull &&= cell !== "";
    this.identifies &&= /\d/.test(cell);
    this.counts &&= Number(cell) === index + 1;
  }

  /** A column that numbers its rows has 3 after 1 and 2. */
  isSummedBy(cell: string, index: number): boolean {
    if (this.counts && Number(cell) === index + 1) return false;
    const fits = (mark: DecimalMark) => Math.abs((amountIn(cell, mark) || NaN) - this.sums[mark]) < TOLERANCE;
    return fits(".") || fits(",");
  }

  isBrokenBy(cell: string): boolean {
    return this.identifies ? !this.shapes.has(shapeOf(cell)) : this.isFull && cell === "";
  }
}

/** The same for INV-7 and AB-2041, and for any two amounts. */
function shapeOf(cell: string): string {
  return /^[^\p{L}]*\d[^\p{L}]*$/u.test(cell) ? "9" : cell.replace(/\p{L}+/gu, "a").replace(/\d+/g, "9");
}

/**
 * Amounts of 100, 200 and 300 are no total, so a sum is not enough. The row must also be unlike those before it: it has
 * no invoice number or date where all of them have one. Where they have only names, nothing tells the two apart, and a
 * last row that is a sum is refused.
 */
function totalIn(rows: Line[], width: number, { onlyLast = false } = {}): { row: Line; column: number } | undefined {
  const columns = Array.from({ length: width }, () => new Column());
  for (const [index, row] of rows.entries()) {
    const cell = (place: number) => row.cells[place] ?? "";
    const isLast = index === rows.length - 1;
    const summed =
      index > 0 && (isLast || !onlyLast) ? columns.filter((each, place) => each.isSummedBy(cell(place), index)) : [];
    const others = summed[0] ? [...columns.entries()].filter(([, each]) => !summed.includes(each)) : [];
    const marks = others.filter(([, { identifies }]) => identifies);
    const isBroken = ([place, each]: [number, Column]) => each.isBrokenBy(cell(place));
    // One row proves little of a column's shape, and two equal amounts are common.
    const isTotal =
      index === 1
        ? marks.length > 0 && marks.every(([place]) => !/\d/.test(cell(place)))
        : marks.length > 0
          ? marks.some(isBroken)
          : others.some(isBroken) || (isLast && !onlyLast && others.length > 0);
    if (summed[0] && isTotal) return { row, column: columns.indexOf(summed[0]) };
    for (const [place, each] of columns.entries()) each.add(cell(place), index);
  }
  return undefined;
}
