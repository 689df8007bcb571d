/** Files store formulas in English, whatever language they were typed in. */
const SUM = /\b(?:SUM|SUMIFS?|SUBTOTAL|AGGREGATE)\(([^()]*)\)/gi;
/** Subtracted terms and divisors. `1000-SUM(B2:B3)` is a remainder, not a total. */
const TAKEN_OFF = /[-/][\w.]*(\([^()]*\))?/g;

const letters = (place: number): string =>
  place < 0 ? "" : letters(Math.floor(place / 26) - 1) + String.fromCharCode(65 + (place % 26));

/** Whether the formula in this cell adds up other rows of the cell's column. */
export function addsUpRows(formula: string, column: number, row: number): boolean {
  const added = formula.replace(/[\s$]/g, "").replace(TAKEN_OFF, "");
  const summed = [...added.matchAll(SUM)].map(([, terms]) => terms).join();
  // An Excel table's totals row names only a whole column. Its other rows also refer to a cell, or to "this row".
  if (/^(\d+,)*[^,[]*\[[^[\]]+\]$/.test(summed)) return !/\[[@#]|\b[A-Z]+\d+\b(?!\[)/.test(added);
  const own = new RegExp(`(?<![\\w!:])${letters(column)}(\\d+)(?::${letters(column)}(\\d+))?(?![\\w:])`, "gi");
  const lastRows = (text: string) => [...text.matchAll(own)].map(([, from, to]) => Number(to ?? from));
  const chain = (added.match(/[\w!]+(\+[\w!]+)+/g) ?? []).join();
  return (lastRows(summed).length > 0 && !lastRows(summed).includes(row)) || new Set(lastRows(chain)).size > 1;
}
