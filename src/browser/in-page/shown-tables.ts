// Tables and their rows, as an approver is shown them. A row is left out only if it surely has no part in what is sent.
import { amountOf } from "../../base/text.js";
import type { NamedValue, Table } from "../../loop/requests.js";
import { nameOf } from "./aria.js";
import { isField, isShown, isTag } from "./dom.js";
import { holdsValue, isBox, isSilent, shownIn, textIn, TICKED, UNTICKED } from "./shown-text.js";

export const CELLS = "td, th, [role=cell], [role=gridcell], [role=rowheader], [role=columnheader]";
export const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const ROWS = "tr, [role=row]";
const MAX_ROWS = 2000;
const MAX_SPAN = 100;

/** For each row, the cell in each of its columns. A cell that spans rows stands in each, and one that spans columns in the first. */
type Grid = Map<Element, (Element | null)[]>;

const isHeading = (cell: Element) => cell.matches("th, [role=columnheader]");

const cellsOf = (row: Element) =>
  [...row.querySelectorAll(CELLS)].filter((cell) => cell.parentElement?.closest(ROWS) === row);

function spanOf(cell: Element, side: "colSpan" | "rowSpan"): number {
  return Math.min((cell as Partial<HTMLTableCellElement>)[side] || 1, MAX_SPAN);
}

const spansColumns = (row: Element) => cellsOf(row).some((cell) => spanOf(cell, "colSpan") > 1);

const isFooter = (row: Element) => row.closest("tfoot") !== null || spansColumns(row);

const isTicked = (row: Element) =>
  [...row.querySelectorAll("*")].some((each) => isBox(each) && shownIn(each) === TICKED);

/** Undefined for a table that only lays the page out, as does one whose first row has labels and values side by side. */
function gridOf(table: Element | null): Grid | undefined {
  const rows = [...(table?.querySelectorAll(ROWS) ?? [])]
    .filter((row) => row.closest(TABLES) === table)
    .slice(0, MAX_ROWS);
  const first = rows[0] ? cellsOf(rows[0]) : [];
  const hasHeadings = first.filter(isHeading).length >= 2 && first.every((cell) => isHeading(cell) || !textIn(cell));
  if (!hasHeadings) return undefined;
  const lines = rows.map((): (Element | null)[] => []);
  for (const [at, row] of rows.entries()) {
    let column = 0;
    for (const cell of cellsOf(row)) {
      while (lines[at]?.[column] !== undefined) column++;
      for (const line of lines.slice(at, at + spanOf(cell, "rowSpan")))
        for (let step = 0; step < spanOf(cell, "colSpan"); step++) line[column + step] = step === 0 ? cell : null;
    }
  }
  return new Map(rows.map((row, at) => [row, [...(lines[at] ?? [])].map((cell) => cell ?? null)]));
}

const headingsIn = (grid: Grid) =>
  (grid.values().next().value ?? []).map((cell) => (cell ? textIn(cell, holdsValue) : ""));

/** Under a heading, a button may be the payee's name. */
function textsOf(cells: (Element | null)[], headings: string[], control?: Element): string[] {
  return cells.map((cell, at) =>
    cell ? textIn(cell, (each) => each === control || (!headings[at] && isSilent(each))) : "",
  );
}

/** Empty for a row that is no record of its own, such as a table's total. */
export function recordOf(row: Element, control: Element): NamedValue[] {
  if (row.querySelector("table:not([role])") || isFooter(row)) return [];
  const grid = gridOf(row.closest(TABLES));
  const [headings, cells] = [grid ? headingsIn(grid) : [], grid?.get(row) ?? cellsOf(row)];
  const values = textsOf(cells.length > 0 ? cells : [row], headings, control);
  return values
    .map((value, at) => ({ name: headings[at] ?? "", value }))
    .filter(({ value }) => value && value !== UNTICKED);
}

/** The other records of a row's list, which come and go as other tasks pay them. A heading or a row of details is none. */
export function otherRecords(row: Element, control: Element): Element[] {
  const kindOf = (each: Element) => nameOf(each).replace(/\S*\p{N}.*/u, "");
  const hasTwin = (other: Element) =>
    [...other.querySelectorAll(control.localName)].some(
      (each) => kindOf(each) === kindOf(control) || each.textContent === control.textContent,
    );
  const grid = gridOf(row.closest(TABLES));
  const siblings = grid ? [...grid.keys()].slice(1) : [...(row.parentElement?.children ?? [])];
  const others = siblings.filter((each) => each !== row && !spansColumns(each) && !isTicked(each));
  const twins = others.filter(hasTwin);
  // In a table with such a button in other rows too, a row without it has been dealt with.
  return grid && twins.length > 0 ? others : twins;
}

/** Undefined for a table that only lays the page out. Ticked rows come first, and empty columns are left out. */
export function tableOf(table: Element, skipped: ReadonlySet<Element>): Table | undefined {
  const grid = gridOf(table);
  if (!grid) return undefined;
  const columns = headingsIn(grid);
  const shown = [...grid].slice(1).filter(([row]) => isShown(row) && !skipped.has(row) && !isSpare(row));
  const lines = [...shown.filter(([row]) => isTicked(row)), ...shown.filter(([row]) => !isTicked(row))]
    .map(([row, cells]) => ({ row, texts: textsOf(cells, columns) }))
    .filter(({ texts }) => texts.some(Boolean));
  const rows = lines.map(({ texts }) => texts);
  const footers = lines.flatMap(({ row }, at) => (isFooter(row) ? at : []));
  const width = Math.max(0, ...rows.map(({ length }) => length));
  const used = [...Array(width).keys()].filter((at) => rows.some((cells) => cells[at] && cells[at] !== UNTICKED));
  const pick = (cells: string[]) => used.map((at) => cells[at] ?? "");
  return { columns: pick(columns), rows: rows.map(pick), ...(footers.length > 0 && { footers }) };
}

/** A spare line has fields with nothing typed in them, and no text but its number and what the page has chosen for it. */
function isSpare(row: Element): boolean {
  const isChoice = (each: Element) =>
    isTag(each, "select") || each.matches("[role=listbox], [role=combobox]:not(input)");
  const fields = [...row.querySelectorAll("input, textarea")].filter((each) => isField(each) && isShown(each));
  const words = textIn(row, (each) => holdsValue(each) || isChoice(each) || isSilent(each));
  const isUnused = (field: Element) => shownIn(field) === "" || amountOf(shownIn(field)) === "0";
  const isHeadings = fields.length === 0 && cellsOf(row).every((cell) => isHeading(cell) || !textIn(cell));
  if (isHeadings) return cellsOf(row).filter((cell) => textIn(cell)).length > 1 && !/\p{N}/u.test(words);
  return fields.length > 0 && /^\d{0,2}$/.test(words) && fields.every(isUnused);
}
