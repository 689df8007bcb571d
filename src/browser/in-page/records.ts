// Tells a control of one record among others, such as an invoice's row, from a fixed part of the page.
import { clip, oneLine } from "../../base/text.js";
import { describe } from "./aria.js";
import { isField, ROWS } from "./dom.js";
import { neighbourhoodOf } from "./twins.js";

const MENUS = "nav, header, footer, [role=navigation], [role=menu], [role=menubar], [role=tablist]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=rowheader], [role=columnheader]";
const ITEM_CLASS = /(item|row|card|result|entry)\b/i;
const FIXED_CLASS = /nav|menu|tab|form|field|step|crumb/i;
const MAX_TEXTS = 30;

export interface Neighbour {
  /** In a table, the column's heading or number. */
  column?: string;
  text: string;
}

export function isRecordControl(control: Element): boolean {
  if (control.closest(MENUS)) return false;
  // A number at the end of a URL identifies a record.
  if (/\d[^/]*\/?$/.test(control.getAttribute("href")?.replace(/^\w+:\/\/[^/]*/, "") ?? "")) return true;
  if (control instanceof HTMLAnchorElement && hasSiblingByQuery(control)) return true;
  const row = rowOf(control);
  return row ? !row.matches(ROWS) || textsBeside(control).length > 0 || headingsOf(row).length > 0 : false;
}

export function textsBeside(control: Element): Neighbour[] {
  const box = rowOf(control) ?? (isField(control) ? null : neighbourhoodOf(control));
  const walker = box && control.ownerDocument.createTreeWalker(box, NodeFilter.SHOW_TEXT);
  const [cells, headings] = box?.matches("tr, [role=row]")
    ? [[...box.querySelectorAll(CELLS)], headingsOf(box)]
    : [[], []];
  const texts: Neighbour[] = [];
  while (walker && texts.length < MAX_TEXTS && walker.nextNode()) {
    const { nodeValue, parentElement: parent } = walker.currentNode;
    const isOwn = !parent || control.contains(parent) || parent.closest("button, select, textarea, script, style");
    if (isOwn || !nodeValue?.trim()) continue;
    const place = cells.findIndex((cell) => cell.contains(parent));
    texts.push({
      ...(place >= 0 && { column: headings[place] || `column ${place + 1}` }),
      text: clip(oneLine(nodeValue), 300),
    });
  }
  return texts;
}

function hasSiblingByQuery({ ownerDocument, pathname, search }: HTMLAnchorElement): boolean {
  const isSibling = (link: HTMLAnchorElement | HTMLAreaElement) =>
    link.pathname === pathname && link.search !== "" && link.search !== search;
  return search !== "" && [...ownerDocument.links].some(isSibling);
}

/** The record that the control is in. A row that only lays out a form is not a record. */
export function rowOf(control: Element): Element | undefined {
  const row = control.closest(ROWS);
  if (!row) return isField(control) ? undefined : itemOf(control);
  if (row.querySelector("table")) return undefined;
  if (!isField(control) || headingsOf(row).length > 0 || control.matches("[type=checkbox]")) return row;
  const others = [row.previousElementSibling, row.nextElementSibling].flatMap((each) => [
    ...(each?.querySelectorAll(control.localName) ?? []),
  ]);
  return others.some((other) => describe(other) === describe(control)) ? row : undefined;
}

/** Finds the item in a list of plain elements, which only class names reveal. */
function itemOf(control: Element): Element | undefined {
  for (let [box, level]: [Element | null, number] = [control, 0]; box && level < 4; box = box.parentElement, level++) {
    const classes = box.getAttribute("class") ?? "";
    const kind = box.classList[0] ?? "";
    const twin = [box.previousElementSibling, box.nextElementSibling].find((each) => each?.classList.contains(kind));
    const isLike = box === control ? twin?.localName === control.localName : twin?.querySelector(control.localName);
    if (box.role === "listitem" || (isLike && ITEM_CLASS.test(classes) && !FIXED_CLASS.test(classes))) return box;
  }
  return undefined;
}

export function headingsOf(row: Element): string[] {
  const first = row.closest("table, [role=table], [role=grid]")?.querySelector("tr, [role=row]");
  const cells = first && first !== row ? [...first.querySelectorAll(CELLS)] : [];
  if (cells.filter((cell) => cell.matches("th, [role=columnheader]")).length < 2) return [];
  // Symbols are dropped, because a sort arrow comes and goes.
  return cells.map((cell) => clip(oneLine(cell.textContent?.replace(/[^\p{L}\p{N}#]+/gu, " ") ?? ""), 60));
}
