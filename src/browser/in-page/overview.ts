// Reads a page as an approver would: the record that is acted on, the fields that hold something, tables, and other text.
import { amountOf, oneLine } from "../../base/text.js";
import type { NamedValue, Table } from "../../loop/requests.js";
import { nameOf, roleOf, valueOf } from "./aria.js";
import {
  bodyOf,
  childrenOf,
  closest,
  isEditableRoot,
  isElement,
  isField,
  isShown,
  isTag,
  isToggle,
  textOf,
} from "./dom.js";
import { isEntered } from "./edits.js";
import { headingsOf } from "./records.js";
import { recordAround } from "./setting.js";

const MAX_ITEMS = 2000;
const LONGEST_LABEL = 60;
const LONGEST_ROW = 300;
const SILENT = "script, style, template, noscript, option, datalist, svg, [role=search], [role=tooltip]";
const MENUS = "nav, [role=navigation], [role=menu], [role=menubar], [role=tablist], [role=tree], [role=toolbar]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=rowheader], [role=columnheader]";
const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const PASSING = "[role=status], [role=alert], [role=log], [role=timer], [aria-live=polite], [aria-live=assertive]";
const COMMAND = /^(button|menuitem|tab|treeitem)/;

export interface PageField extends NamedValue {
  entered: boolean;
  /** The `name` attribute of a field that is typed in. */
  typedAs?: string;
}

export interface PageLine {
  text: string;
  /** It is in the form, row or dialog of the control. */
  isOwn: boolean;
  /** It is a notice, which may go away by itself. */
  passing: boolean;
}

export interface PageOverview {
  record: NamedValue[];
  fields: PageField[];
  tables: Table[];
  lines: PageLine[];
}

/** @param scope the form, row or dialog around the control, or else its page */
export function overviewOf(control?: Element, scope?: Element): PageOverview {
  const row = control && recordAround(control);
  const record = row && !row.querySelector("table") ? recordOf(row) : [];
  const reader = new Reader(scope, row && record.length > 0 ? rowsBeside(row, control) : []);
  reader.read(bodyOf(document));
  const { fields, tables, labels } = reader;
  // A dialog that only asks "Are you sure?" is read with its page, and comes first.
  const dialog = control && closest(control, (each) => each.matches("dialog, [role$=dialog]"));
  const asked = oneLine(dialog ? textOf(dialog) : "");
  const lines = reader.lines.toSorted((a, b) => Number(asked.includes(b.text)) - Number(asked.includes(a.text)));
  return { record, fields, tables, lines: lines.filter(({ text, isOwn }) => !isOwn || !labels.has(bare(text))) };
}

/** The page's text alone. */
export const pageLines = (): PageLine[] => overviewOf().lines;

class Reader {
  readonly fields: PageField[] = [];
  readonly tables: Table[] = [];
  readonly lines: PageLine[] = [];
  /** The labels of all fields, empty ones too. */
  readonly labels = new Set<string>();
  private words = "";
  private isInRow = false;
  private place = { isOwn: false, passing: false };

  constructor(
    private readonly scope: Element | undefined,
    private readonly skipped: Element[],
  ) {}

  read(node: Node): void {
    if (node.nodeType === Node.TEXT_NODE) this.words += node.nodeValue ?? "";
    if (!isElement(node) || this.lines.length + this.fields.length >= MAX_ITEMS) return;
    if (
      this.skipped.includes(node) ||
      isSilent(node) ||
      (isTag(node, "label") && node.control && !node.contains(node.control))
    )
      return;
    if (holdsValue(node)) return isOrnament(node) ? undefined : this.readField(node);
    const table = node.matches(TABLES) ? tableOf(node, this.skipped) : undefined;
    if (table) return this.addTable(table);
    const outer = this.place;
    const place = { isOwn: outer.isOwn || node === this.scope, passing: outer.passing || node.matches(PASSING) };
    const isCell = node.matches(`${CELLS}, dt, dd`);
    const isRow = node.matches("tr, [role=row]") && isSimpleRow(node);
    const breaks = !isCell && !this.isInRow && isBlock(node);
    const ownsLine = place.isOwn !== outer.isOwn || place.passing !== outer.passing || breaks;
    // A term and its description, like the cells of a row, make one line.
    if (ownsLine || node.localName === "dt") this.endLine();
    else if (isCell || isBlock(node)) this.words += " ";
    const wasInRow = this.isInRow;
    Object.assign(this, { place, isInRow: wasInRow || isRow });
    const isLabel = isTag(node, "label") && node.control;
    for (const child of childrenOf(node)) if (!isLabel || hasField(child)) this.read(child);
    if (ownsLine) this.endLine();
    Object.assign(this, { place: outer, isInRow: wasInRow });
  }

  private addTable(table: Table): void {
    // One column with no heading is a list, such as a menu.
    if (table.columns.length > 1 || table.columns[0]) this.tables.push(table);
    else this.lines.push(...table.rows.map(([text = ""]) => ({ text, isOwn: false, passing: false })));
  }

  private readField(field: Element): void {
    const { form, labels } = field as Partial<HTMLInputElement>;
    const [name, value] = [nameOf(field), shownIn(field)];
    // The words just before a field are its label, if it has only a hint.
    const before = oneLine(this.words);
    const isLabelled = Boolean(labels?.length) || field.matches("[aria-label], [aria-labelledby]");
    const label = isLabelled || !saysAnything(before) || before.length > LONGEST_LABEL ? name : bare(before);
    if (bare(before) === bare(label)) this.words = "";
    this.endLine();
    this.labels.add(bare(label));
    if (!value) return;
    if (!this.place.isOwn && form !== this.scope) {
      this.words = label ? `${bare(label)}: ${value}` : value;
      return this.endLine();
    }
    const isTyped = isField(field) && !isToggle(field) && !isTag(field, "select");
    this.fields.push({ name: bare(label), value, entered: isEntered(field), ...(isTyped && { typedAs: field.name }) });
  }

  private endLine(): void {
    const text = oneLine(this.words);
    this.words = "";
    if (saysAnything(text)) this.lines.push({ text, ...this.place });
  }
}

const saysAnything = (text: string) => /[\p{L}\p{N}•]/u.test(text);

const bare = (label: string) => label.replace(/[\s:*]+$/, "");

const hasField = (node: Node) => isElement(node) && (isField(node) || node.querySelector("input, select, textarea"));

/** A row that lays out a label and its value, and not a whole part of the page. A drop-down may be drawn as a table. */
function isSimpleRow(row: Element): boolean {
  return !row.querySelector("table:not([role])") && textOf(row).length <= LONGEST_ROW;
}

/** Some widgets draw their arrow as a field. */
const isOrnament = (field: Element) => isTag(field, "input") && field.readOnly && /^[^\p{L}\p{N}]+$/u.test(field.value);

function isBlock(element: Element): boolean {
  return element.localName === "br" || !/^(inline|contents)/.test(getComputedStyle(element).display);
}

/** Commands and menus say nothing of what is sent. A button that opens a list shows what has been chosen. */
function isSilent(element: Element): boolean {
  const isDrawn = isShown(element) || getComputedStyle(element).display === "contents";
  if (!isDrawn || element.matches(SILENT)) return true;
  const role = roleOf(element);
  if (role === "link") return closest(element, (each) => each.matches(MENUS)) !== null;
  return (
    role === "searchbox" ||
    (COMMAND.test(role) &&
      !/^(table|tablist|tabpanel)$/.test(role) &&
      element.ariaHasPopup === null &&
      !isField(element))
  );
}

function holdsValue(element: Element): boolean {
  return isField(element) || isEditableRoot(element) || /^(checkbox|switch|radio)$/.test(element.role ?? "");
}

/** Empty for a field that holds nothing that a person would read, such as a box with no tick or a drop-down's arrow. */
function shownIn(field: Element): string {
  if (isTag(field, "input") && field.type === "file") return "";
  if (isToggle(field) ? field.checked : field.ariaChecked === "true") return "✓";
  const value = isToggle(field) ? "" : valueOf(field);
  return saysAnything(value) ? value : "";
}

const isHeading = (cell: Element) => cell.matches("th, [role=columnheader]");

function cellsOf(row: Element): Element[] {
  return [...row.querySelectorAll(CELLS)].filter((cell) => cell.parentElement?.closest("tr, [role=row]") === row);
}

function contentOf(node: Node): string {
  if (!isElement(node)) return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
  if (isSilent(node)) return "";
  const text = holdsValue(node) ? shownIn(node) : [...childrenOf(node)].map(contentOf).join("");
  return holdsValue(node) || isBlock(node) ? ` ${text} ` : text;
}

function textIn(element: Element): string {
  const text = oneLine(contentOf(element));
  return saysAnything(text) || text === "✓" ? text : "";
}

function recordOf(row: Element): NamedValue[] {
  const [headings, cells] = [headingsOf(row), cellsOf(row)];
  const named = cells.map((cell, at) => ({ name: headings[at] ?? "", value: textIn(cell) }));
  return (cells.length > 0 ? named : [{ name: "", value: textIn(row) }]).filter(({ value }) => value);
}

/** The row, and the other records of its list. Those come and go as other tasks pay them. */
function rowsBeside(row: Element, control: Element): Element[] {
  const siblings = [...(row.parentElement?.children ?? [])].filter((each) => each.localName === row.localName);
  const hasTwin = (other: Element) =>
    other !== row &&
    [...other.querySelectorAll(control.localName)].some((each) => each.textContent === control.textContent);
  return headingsOf(row).length > 0 || siblings.some(hasTwin) ? siblings : [row];
}

/** Undefined for a table that only lays the page out. Empty columns are left out, and so are lines that are not in use. */
function tableOf(table: Element, skipped: Element[]): Table | undefined {
  const all = [...table.querySelectorAll("tr, [role=row]")].filter((row) => row.closest(TABLES) === table);
  const [head, ...body] = all.slice(0, MAX_ITEMS);
  const headings = head ? cellsOf(head) : [];
  if (headings.filter(isHeading).length < 2 || headings.some((cell) => hasField(cell) && !isHeading(cell)))
    return undefined;
  const spread = (row: Element) =>
    cellsOf(row).flatMap((cell) => [
      textIn(cell),
      ...Array<string>((cell as Partial<HTMLTableCellElement>).colSpan ?? 1)
        .fill("")
        .slice(1),
    ]);
  const rows = body.filter((row) => isShown(row) && !skipped.includes(row) && isInUse(row)).map(spread);
  const [columns, filled] = [head ? spread(head) : [], rows.filter((cells) => cells.some(Boolean))];
  const width = Math.max(0, ...filled.map(({ length }) => length));
  const used = [...Array(width).keys()].filter((at) => filled.some((cells) => cells[at]));
  const pick = (cells: string[]) => used.map((at) => cells[at] ?? "");
  return { columns: pick(columns), rows: filled.map(pick) };
}

/** A spare line has only what the page has chosen for it, such as an account or a zero. A row with a box counts if that is ticked. */
function isInUse(row: Element): boolean {
  const inputs = [...row.querySelectorAll("input, textarea")].filter((each) => isField(each) && isShown(each));
  const open = inputs.filter((each) => !(each as HTMLInputElement).readOnly);
  const isHeadings = cellsOf(row).every((cell) => isHeading(cell) || !textIn(cell)) && !/\p{N}/u.test(textOf(row));
  return open.length === 0 ? !isHeadings : open.some((each) => shownIn(each) !== "" && amountOf(shownIn(each)) !== "0");
}
