// What a table has on the page at this moment, and how to scroll it to the rest.
import { oneLine } from "../../../base/text.js";
import { descendants, isElement, parentOf, textOf } from "../dom.js";
import { TABLES } from "../shown-tables.js";
import { headerLength, headingsOf, linesOf, textOfCell, type Line } from "./cells.js";
import { rowsOf, tableBy, type TableMark } from "./finding.js";

const MAX_ROWS = 2000;
const MAX_NEARBY = { lines: 40, length: 200 };
/** Less room than this many rows would take is a margin, and not a place for rows that are yet to be drawn. */
const SPARE_ROWS = 3;

export interface RowView {
  /** Its `aria-rowindex`. */
  index?: number;
  /** Its top, in the coordinates of what scrolls. */
  y: number;
  /** By column. A column that is not drawn now has null. */
  cells: (string | null)[];
  /** The columns whose cells began in a row above. */
  fromAbove?: number[];
  /** It is no record: it is in the footer, spans the table, repeats the header, or has a heading across its first columns. */
  isAside?: true;
  isBusy?: true;
}

interface Axis {
  at: number;
  shown: number;
  whole: number;
}

export interface TableView {
  headings: (string | null)[];
  rows: RowView[];
  /** The text of the first row that is drawn. */
  head: string;
  /** There are more drawn rows than one view takes. */
  isCut: boolean;
  /** By `aria-rowcount`, less the header. */
  rowCount?: number;
  /** There is room above or below the rows that scrolling may fill. */
  mayHideRows: boolean;
  down: Axis;
  /** Present if the grid draws only some of its columns. */
  across?: Axis;
}

let scrollers: { down?: Element; across?: Element } = {};

function scrollerOf(table: Element, lines: Line[], side: "down" | "across"): Element | undefined {
  const scrolls = (each: Element) => {
    const room = side === "down" ? each.scrollHeight - each.clientHeight : each.scrollWidth - each.clientWidth;
    return room > 1 && /auto|scroll/.test(getComputedStyle(each)[side === "down" ? "overflowY" : "overflowX"]);
  };
  const around: Element[] = [];
  for (const part of lines[lines.length >> 1]?.parts ?? [table])
    for (let each: Element | null = part; each && !each.matches("body, html"); each = parentOf(each)) around.push(each);
  // Some grids scroll by a bar of their own, beside the rows.
  const bar = () => (table.localName === "table" ? undefined : [...descendants(table)].find(scrolls));
  return around.find(scrolls) ?? bar();
}

function sparse(entries: [number, string][]): (string | null)[] {
  const cells: (string | null)[] = [];
  for (const [column, text] of entries) cells[column] = text;
  return Array.from(cells, (text) => text ?? null);
}

const textsOf = (cells: Line["cells"]) => sparse(cells.map(({ element, column }) => [column, textOfCell(element)]));

function isAside({ parts, cells: [first, second] }: Line, width: number): boolean {
  if (parts[0]?.closest("tfoot")) return true;
  return first !== undefined && first.span > 1 && (second ? first.element.matches("th") : first.span >= width);
}

/**
 * Null if the page has no such table.
 * @param from rows well above this are left out
 */
export function viewTable(mark: TableMark | null, from: number): TableView | null {
  const table = tableBy(mark);
  if (!table) return null;
  const lines = linesOf(rowsOf(table));
  const header = lines.slice(0, headerLength(lines));
  const body = lines.slice(header.length).filter(({ box }) => box.height > 0);
  const headings = headingsOf(header);
  const width = Math.max(
    headings.length,
    body.reduce((most, { cells }) => Math.max(most, cells.length), 0),
  );
  const own = scrollerOf(table, body, "down");
  const down = own ?? table.ownerDocument.scrollingElement ?? table;
  const origin = (own?.getBoundingClientRect().top ?? 0) - down.scrollTop;
  const headerTexts = new Set(header.map(({ cells }) => JSON.stringify(textsOf(cells))));
  const rowOf = (line: Line): RowView => {
    const { parts, box, index, cells, fromAbove } = line;
    const texts = textsOf(cells);
    return {
      ...{ index, y: box.top - origin, cells: texts, fromAbove },
      ...((isAside(line, width) || headerTexts.has(JSON.stringify(texts))) && { isAside: true }),
      ...(parts.some((part) => part.matches("[aria-busy=true], :has([aria-busy=true])")) && { isBusy: true }),
    };
  };
  const wanted = body.filter(({ box }) => box.bottom - origin > from - down.clientHeight);
  const filled = body.filter(({ parts }) => parts.some((part) => part.textContent?.trim()));
  const [first, last] = [filled[0], filled.at(-1)];
  const rowCount = Number(table.getAttribute("aria-rowcount"));
  const isNumbered = body.every(({ index }) => index) && body[0]?.cells[0]?.element.hasAttribute("aria-colindex");
  const hasAllColumns = headings.length >= Number(table.getAttribute("aria-colcount") ?? Infinity);
  const across = isNumbered && !hasAllColumns ? scrollerOf(table, body, "across") : undefined;
  scrollers = { down, across };
  return {
    headings: sparse(headings),
    rows: wanted.slice(0, MAX_ROWS).map(rowOf),
    head: first ? JSON.stringify(rowOf(first).cells) : "",
    isCut: wanted.length > MAX_ROWS,
    ...(rowCount > 0 && { rowCount: rowCount - header.length }),
    mayHideRows:
      first && last
        ? Math.max(table.getBoundingClientRect().height, own?.scrollHeight ?? 0) >
          last.box.bottom - first.box.top + (SPARE_ROWS + header.length) * first.box.height
        : body.length > 0,
    down: { at: down.scrollTop, shown: down.clientHeight, whole: down.scrollHeight },
    ...(across && {
      across: { at: Math.abs(across.scrollLeft), shown: across.clientWidth, whole: across.scrollWidth },
    }),
  };
}

/** Scrolls the table that was last viewed. Returns whether it moved. */
export function scrollTable(side: "down" | "across", to: number): boolean {
  const scroller = scrollers[side];
  if (!scroller) return false;
  const before = [scroller.scrollTop, scroller.scrollLeft].join();
  const left = getComputedStyle(scroller).direction === "rtl" ? -to : to;
  scroller.scrollTo({ ...(side === "down" ? { top: to } : { left }), behavior: "instant" });
  return [scroller.scrollTop, scroller.scrollLeft].join() !== before;
}

/** The short texts with a digit around the table, nearest first. One of them may say how many rows there are. */
export function textsNearTable(mark: TableMark | null): string[] {
  const table = tableBy(mark);
  const texts = new Set<string>();
  const add = (node: Node) => {
    if (isElement(node) && (!node.checkVisibility() || node.matches(`${TABLES}, :has(${TABLES})`))) return;
    const text = isElement(node) ? textOf(node) : node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
    for (const line of [...text.split("\n"), text].map(oneLine))
      if (/\d/.test(line) && line.length <= MAX_NEARBY.length) texts.add(line);
  };
  table?.querySelectorAll(":scope > caption, :scope > tfoot").forEach(add);
  for (
    let inner = table;
    inner && !inner.matches("body") && texts.size < MAX_NEARBY.lines;
    inner = parentOf(inner) ?? undefined
  )
    for (const node of inner.parentNode?.childNodes ?? []) if (node !== inner) add(node);
  return [...texts].slice(0, MAX_NEARBY.lines);
}
