// Finds a table and its paging control by their refs, and finds both again on each later page.
import { nameOf } from "../aria.js";
import { closest, descendants, isDisabled, isShown, isTag, Refusal } from "../dom.js";
import { elementOf, refOf } from "../refs.js";
import { CELLS, TABLES } from "../shown-tables.js";
import { headerLength, headingsOf, linesOf, rowsIn } from "./cells.js";

const GRIDS = "[role=grid], [role=treegrid], [role=table]";
const SAMPLED_ROWS = 12;
const TELLING_HEADINGS = 3;

/** `ordinal` counts among the page's elements that are alike in the rest. */
export interface TableMark {
  headings: string;
  ordinal: number;
}

export interface NextMark {
  tag: string;
  name: string;
  /** For a control with no name. */
  classes: string;
  ordinal: number;
}

let [heldTable, heldNext]: (Element | undefined)[] = [];

const everything = (): Element[] => [...descendants(document.documentElement)];

/** A grid may keep its header and its rows in two tables of its own. */
function wholeOf(table: Element): Element {
  const outer = table.parentElement?.closest(`${GRIDS}, td, [role=gridcell], [role=cell]`);
  return outer?.matches(GRIDS) ? wholeOf(outer) : table;
}

const tablesIn = (elements: Element[]) => [
  ...new Set(elements.filter((each) => each.matches(TABLES) && isShown(each)).map(wholeOf)),
];

function sampleOf(table: Element) {
  const lines = linesOf(rowsIn(table).slice(0, SAMPLED_ROWS));
  const header = lines.slice(0, headerLength(lines));
  return { header, body: lines.slice(header.length), width: Math.max(0, ...lines.map(({ cells }) => cells.length)) };
}

/** Some lists are two tables: one that stays, with only the header, and one that scrolls. Gives the other of the two. */
function otherHalfOf(table: Element, step: 1 | -1): Element | undefined {
  const all = tablesIn([...table.ownerDocument.querySelectorAll(TABLES)]);
  const other = all[all.indexOf(table) + step];
  const [head, body] = step === 1 ? [table, other] : [other, table];
  if (!head || !body) return undefined;
  const [top, rest] = [sampleOf(head), sampleOf(body)];
  const gap = body.getBoundingClientRect().top - head.getBoundingClientRect().bottom;
  return top.header.length > 0 && top.body.length === 0 && top.width === rest.width && gap < 20 ? other : undefined;
}

export function rowsOf(table: Element): Element[] {
  const head = sampleOf(table).header.length === 0 ? otherHalfOf(table, -1) : undefined;
  return [...(head ? rowsIn(head) : []), ...rowsIn(table)];
}

function headingsIn(table: Element): string {
  const lines = linesOf(rowsOf(table).slice(0, SAMPLED_ROWS));
  const names = headingsOf(lines.slice(0, headerLength(lines))).flatMap(([, name]) => name || []);
  return names.slice(0, TELLING_HEADINGS).join("|") || `${sampleOf(table).width}`;
}

const tablesHeaded = (headings: string) => tablesIn(everything()).filter((table) => headingsIn(table) === headings);

/** Takes the table that is or contains `ref`, or else the only table in it. */
export function holdTable(ref: string): void {
  const element = elementOf(ref);
  const around = closest(element, (each) => each.matches(TABLES));
  const [inner, second] = around ? [wholeOf(around)] : tablesIn([...descendants(element)]);
  const table = inner && (otherHalfOf(inner, 1) ?? inner);
  if (!table) throw new Refusal(`${ref} is in no table or grid. Give the ref of one, or of a control in its rows.`);
  if (second && second !== table) throw new Refusal(`${ref} has several tables. Give the ref of one.`);
  heldTable = table;
}

export function markTable(): TableMark {
  const headings = heldTable ? headingsIn(heldTable) : "";
  return { headings, ordinal: Math.max(0, tablesHeaded(headings).indexOf(heldTable as Element)) };
}

/** Undefined if the page has no such table. */
export function tableBy(mark: TableMark | null): Element | undefined {
  if (heldTable?.isConnected && heldTable.ownerDocument.defaultView && isShown(heldTable)) return heldTable;
  return (heldTable = mark ? tablesHeaded(mark.headings)[mark.ordinal] : undefined);
}

/** Whether a control is in one of the table's records, and not in a row that spans the table, as a pager's may. */
function isInRecord(control: Element): boolean {
  const isOwnRow = (each: Element) =>
    each.matches("tr, [role=row]") && !heldTable?.contains(each.parentElement?.closest(CELLS) ?? null);
  const row = heldTable?.contains(control) ? closest(control, isOwnRow) : null;
  return row !== null && heldTable?.contains(row) === true && !row.closest("tfoot, thead") && row.childElementCount > 1;
}

/** "Next 50" may become "Next 12". A name that is only a number is the page's, and goes up. */
function isNamed(control: Element, { name, classes }: Omit<NextMark, "ordinal">): boolean {
  const plain = (text: string) => (/^\d+$/.test(name) ? text : text.replace(/\d+/g, ""));
  return name
    ? plain(nameOf(control)) === plain(name)
    : classes.split(" ").every((each) => !each || control.classList.contains(each));
}

function controlsLike(mark: Omit<NextMark, "ordinal">): Element[] {
  return everything().filter(
    (each) => each.localName === mark.tag && !isInRecord(each) && isShown(each) && isNamed(each, mark),
  );
}

export function markNext(ref: string): NextMark {
  const control = elementOf(ref);
  if (isInRecord(control)) throw new Refusal(`${ref} belongs to one of the rows, so it does not turn the page.`);
  heldNext = control;
  const mark = { tag: control.localName, name: nameOf(control), classes: [...control.classList].join(" ") };
  return { ...mark, ordinal: Math.max(0, controlsLike(mark).indexOf(control)) };
}

function isSwitchedOff(control: Element): boolean {
  const isMarked = (each: Element | null) =>
    [...(each?.classList ?? [])].some((name) => /(^|[-_])disabled$/i.test(name));
  return (
    isDisabled(control) ||
    isMarked(control) ||
    isMarked(control.parentElement) ||
    (isTag(control, "a") && control.hasAttribute("disabled"))
  );
}

/** A pager that shows some of its numbers, as in "1 2 3 …", leads to the page after them by its dots. */
function ellipsisFor(wanted: NextMark): Element | undefined {
  const followsThisPage = (control: Element) => {
    const before = control.ownerDocument.createRange();
    before.setStart(control.ownerDocument.body, 0);
    before.setEndBefore(control);
    return before
      .toString()
      .trim()
      .endsWith(`${Number(wanted.name) - 1}`);
  };
  return ["...", "…"].flatMap((name) => controlsLike({ ...wanted, name })).find(followsThisPage);
}

/**
 * The ref of the control that turns the page. Null if it is gone or switched off, as on the last page.
 * @param turns how often it has been pressed since it was marked
 */
export function nextRef(mark: NextMark, turns: number): string | null {
  const wanted = /^\d+$/.test(mark.name) ? { ...mark, name: `${Number(mark.name) + turns}` } : mark;
  if (
    !heldNext?.isConnected ||
    !heldNext.ownerDocument.defaultView ||
    !isShown(heldNext) ||
    !isNamed(heldNext, wanted)
  ) {
    const alike = controlsLike(wanted);
    heldNext = alike[mark.ordinal] ?? alike.at(-1) ?? (wanted === mark ? undefined : ellipsisFor(wanted));
  }
  return heldNext && !isSwitchedOff(heldNext) ? refOf(heldNext) : null;
}
