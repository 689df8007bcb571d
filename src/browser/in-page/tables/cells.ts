// A table's rows and cells as they are drawn, whether they are HTML's own or have ARIA roles.
import { oneLine } from "../../../base/text.js";
import { childrenOf, isElement, isShown, isTag } from "../dom.js";
import { holdsValue, isBlock, shownIn } from "../shown-text.js";
import { CELLS } from "../shown-tables.js";

const MAX_SPAN = 200;
const UNDRAWN = "script, style, template, noscript, svg, [role=tooltip]";

export interface Cell {
  element: Element;
  /** Counted from 0. */
  column: number;
  span: number;
}

/** One row on the screen. A grid with pinned columns draws it in several parts. */
export interface Line {
  parts: Element[];
  box: DOMRect;
  index?: number;
  cells: Cell[];
  /** The columns whose cells began in a line above. */
  fromAbove?: number[];
}

/** The outermost elements under `root` that match. So a table in a cell adds neither rows nor cells. */
function outermost(root: Element, selector: string, found: Element[] = []): Element[] {
  for (const child of childrenOf(root)) {
    if (!isElement(child)) continue;
    if (child.matches(selector)) found.push(child);
    else outermost(child, selector, found);
  }
  return found;
}

export const rowsIn = (table: Element): Element[] => outermost(table, "tr, [role=row]");

const numberIn = (element: Element, attribute: string) => Number(element.getAttribute(attribute)) || undefined;

function spanOf(cell: Element, side: "colspan" | "rowspan"): number {
  return Math.min(
    numberIn(cell, side) ?? numberIn(cell, `aria-${side}`) ?? 1,
    side === "colspan" ? MAX_SPAN : Infinity,
  );
}

const isDrawn = (element: Element) => isShown(element) || getComputedStyle(element).display === "contents";

/** A row that is laid out by a CSS grid has no box of its own. */
function boxOf(row: Element): DOMRect {
  const box = row.getBoundingClientRect();
  return box.width > 0 ? box : (row.firstElementChild?.getBoundingClientRect() ?? box);
}

/** From the top down. A cell that spans rows is in each of them. */
export function linesOf(rows: Element[]): Line[] {
  const byPlace = new Map<string, Line>();
  for (const row of rows.filter(isDrawn)) {
    const [box, index] = [boxOf(row), numberIn(row, "aria-rowindex")];
    const place = index === undefined ? `${Math.round(box.top)} ${Math.round(box.height)}` : `${index}`;
    const line = byPlace.get(place);
    if (!line) byPlace.set(place, { parts: [row], box, index, cells: [] });
    else if (box.left < line.box.left) line.parts.unshift(row);
    else line.parts.push(row);
  }
  const lines = [...byPlace.values()].sort((a, b) => (a.index && b.index ? a.index - b.index : a.box.top - b.box.top));
  for (const [at, line] of lines.entries()) {
    const taken = new Set(line.cells.flatMap(({ column, span }) => [...Array(span).keys()].map((n) => column + n)));
    if (taken.size > 0) line.fromAbove = [...taken];
    let next = 0;
    for (const element of line.parts.flatMap((part) => outermost(part, CELLS)).filter(isDrawn)) {
      while (taken.has(next)) next++;
      const column = (numberIn(element, "aria-colindex") ?? next + 1) - 1;
      const cell = { element, column, span: spanOf(element, "colspan") };
      for (const each of lines.slice(at, at + spanOf(element, "rowspan"))) each.cells.push(cell);
      next = column + cell.span;
    }
  }
  return lines;
}

/** What a person reads in the cell, with its line breaks. @param withValues whether a field's value counts */
export function textOfCell(cell: Element, withValues = true): string {
  const read = (node: Node, skipsIcons: boolean): string => {
    if (node.nodeType === Node.TEXT_NODE) return spaced(node);
    if (!isElement(node) || node.matches(UNDRAWN) || !isDrawn(node)) return "";
    if (skipsIcons && node.ariaHidden === "true") return "";
    if (holdsValue(node)) return withValues ? ` ${shownIn(node)} ` : "";
    if (isTag(node, "img")) return skipsIcons ? "" : ` ${node.alt} `;
    const text = signed(node, [...childrenOf(node)].map((child) => read(child, skipsIcons)).join(""));
    // Raised cents or a footnote's number must not run into the digits before them.
    if (isTag(node, "sup") && /^\d/.test(text)) return `^${text}`;
    return node !== cell && isBlock(node) ? `\n${text}\n` : text;
  };
  const tidy = (text: string) => text.split("\n").map(oneLine).filter(Boolean).join("\n");
  const { firstChild, lastChild } = cell;
  if (firstChild && firstChild === lastChild && firstChild.nodeType === Node.TEXT_NODE && !cell.shadowRoot)
    return tidy(signed(cell, spaced(firstChild)));
  return (
    tidy(read(cell, true)) ||
    tidy(read(cell, false)) ||
    oneLine((withValues && cell.querySelector("[role=img]")?.ariaLabel) || "")
  );
}

/** With the minus, the brackets or the currency that a style sheet draws around a number. */
function signed(element: Element, text: string): string {
  if (!element.hasAttribute("class") || !/^[^\p{L}]*\d[^\p{L}]*$/u.test(text)) return text;
  const drawn = (side: string) => /^"([-−–()\p{Sc} ]+)"$/u.exec(getComputedStyle(element, side).content)?.[1] ?? "";
  return text.replace(text.trim(), (number) => `${drawn("::before")}${number}${drawn("::after")}`);
}

function spaced({ nodeValue, parentElement }: Node): string {
  const text = nodeValue ?? "";
  const keepsBreaks =
    text.includes("\n") && parentElement && getComputedStyle(parentElement).whiteSpace.startsWith("pre");
  return keepsBreaks ? text : text.replaceAll("\n", " ");
}

const isHeading = ({ element }: Cell) => element.matches("th:not([scope=row], [role=rowheader]), [role=columnheader]");

/** How many of the first lines are the header. */
export function headerLength(lines: Line[]): number {
  const isInThead = ({ parts }: Line) => Boolean(parts[0]?.parentElement?.matches("thead"));
  const isTitle = ({ cells }: Line, at: number) => cells.length === 1 && (lines[at + 1]?.cells.length ?? 0) > 1;
  const hasHeadings = ({ cells }: Line) =>
    cells.some(isHeading) && cells.every((cell) => isHeading(cell) || !textOfCell(cell.element, false));
  const groupOf = (line: Line | undefined) => line?.parts[0]?.parentElement;
  // A grid's row of filters has nothing but fields, and is grouped with the headings.
  const isInHead = (line: Line) =>
    isInThead(line) ||
    (groupOf(line) === groupOf(lines[0]) &&
      groupOf(line) !== groupOf(lines.at(-1)) &&
      line.cells.every(({ element }) => !textOfCell(element, false)));
  const start = lines[0] && isTitle(lines[0], 0) && lines[1] && hasHeadings(lines[1]) ? 1 : 0;
  const first = lines[start];
  if (!first) return 0;
  if (!hasHeadings(first) && !isInThead(first)) return looksLikeHeader(first, lines[1]) ? 1 : 0;
  const end = lines.findIndex(
    (line, at) => at > start && (isTitle(line, at) || !(hasHeadings(line) || isInHead(line))),
  );
  return end < 0 ? lines.length : end;
}

/** Older programs draw their headings as ordinary cells: in bold, with no digit, above a row that is not bold. */
function looksLikeHeader(first: Line, second: Line | undefined): boolean {
  const isBold = ({ element }: Cell) =>
    Number(getComputedStyle(element.querySelector("b, strong") ?? element).fontWeight) >= 600;
  const named = first.cells.filter(({ element }) => textOfCell(element));
  return (
    named.length > 1 &&
    named.every((cell) => isBold(cell) && !/\d/.test(textOfCell(cell.element))) &&
    !second?.cells.every(isBold)
  );
}

/** By column. Headings that stand above one another are joined, as in "Amount / Net". */
export function headingsOf(header: Line[]): [column: number, name: string][] {
  const names = new Map<number, Set<Element>>();
  const isTitle = ({ cells }: Line) => cells.length === 1 && header.some((line) => line.cells.length > 1);
  for (const { cells } of header.filter((line) => !isTitle(line)))
    for (const { element, column, span } of cells)
      for (let at = column; at < column + span; at++) names.set(at, (names.get(at) ?? new Set<Element>()).add(element));
  const nameOf = (cells: Set<Element>) => [...cells].map((cell) => oneLine(textOfCell(cell, false))).filter(Boolean);
  return [...names].sort(([a], [b]) => a - b).map(([column, cells]) => [column, nameOf(cells).join(" / ")]);
}
