// Reads a page as an approver would: the record that is acted on, the fields that hold something, tables, and other text.
import { oneLine } from "../../base/text.js";
import type { NamedValue, Table } from "../../loop/requests.js";
import { nameOf, roleOf } from "./aria.js";
import { bodyOf, childrenOf, closest, isElement, isField, isTag, isToggle, textOf } from "./dom.js";
import { isEntered } from "./edits.js";
import { recordAround } from "./setting.js";
import { CELLS, otherRecords, recordOf, TABLES, tableOf } from "./shown-tables.js";
import { holdsValue, isBlock, isSilent, saysAnything, shownIn } from "./shown-text.js";

const MAX_ITEMS = 2000;
const LONGEST_LABEL = 60;
const LONGEST_ROW = 300;
const PASSING = "[role=status], [role=alert], [role=log], [role=timer], [aria-live=polite], [aria-live=assertive]";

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

/**
 * @param scope the form, row or dialog around the control, or else its page
 * @param opener the control that was used last outside a dialog
 */
export function overviewOf(control?: Element, scope?: Element, opener?: Element): PageOverview {
  const dialog = control && closest(control, (each) => each.matches("dialog, [role$=dialog]"));
  // A dialog is about the row whose button has opened it.
  const isOpened = dialog && opener?.isConnected && !isField(opener) && !recordAround(control);
  const pressed = isOpened ? opener : control;
  const row = pressed && recordAround(pressed);
  const record = row ? recordOf(row, pressed) : [];
  const skipped = row && record.length > 0 ? [row, ...otherRecords(row, pressed)] : [];
  const reader = new Reader(
    scope,
    new Set([...skipped, ...(control && roleOf(control) === "button" ? [control] : [])]),
  );
  reader.read(bodyOf(document));
  const { fields, tables, labels } = reader;
  // A dialog that only asks "Are you sure?" is read with its page, and comes first.
  const asked = oneLine(dialog ? textOf(dialog) : "");
  const lines = reader.lines.toSorted((a, b) => Number(asked.includes(b.text)) - Number(asked.includes(a.text)));
  return { record, fields, tables, lines: lines.filter(({ text, isOwn }) => !isOwn || !labels.has(bare(text))) };
}

/** The page's text alone, with a line for each row of its tables. */
export function pageLines(): PageLine[] {
  const { lines, tables } = overviewOf();
  const rows = tables.flatMap(({ columns, rows }) => [columns, ...rows]);
  return [...lines, ...rows.map((row) => ({ text: row.join(" | "), isOwn: false, passing: false }))];
}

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
    private readonly skipped: Set<Element>,
  ) {}

  read(node: Node): void {
    if (node.nodeType === Node.TEXT_NODE) this.words += node.nodeValue ?? "";
    if (!isElement(node) || this.lines.length + this.fields.length >= MAX_ITEMS) return;
    if (
      this.skipped.has(node) ||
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
      if (roleOf(field) === "searchbox") return;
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

const bare = (label: string) => label.replace(/[\s:*]+$/, "");

const hasField = (node: Node) => isElement(node) && (isField(node) || node.querySelector("input, select, textarea"));

/** A row that lays out a label and its value, and not a whole part of the page. A drop-down may be drawn as a table. */
function isSimpleRow(row: Element): boolean {
  return !row.querySelector("table:not([role])") && textOf(row).length <= LONGEST_ROW;
}

/** Some widgets draw their arrow as a field. */
const isOrnament = (field: Element) => isTag(field, "input") && field.readOnly && /^[^\p{L}\p{N}]+$/u.test(field.value);
