// Splits a page into the records that it shows, and finds the next page of its list.
import { clip, fingerprint, oneLine } from "../../base/text.js";
import { isAlarming, isMarkedRow } from "./alarms.js";
import { valueOf } from "./aria.js";
import { isConcealed } from "./concealed.js";
import {
  bodyOf,
  childrenOf,
  descendants,
  isDisabled,
  isEditableRoot,
  isElement,
  isField,
  isShown,
  isSubmit,
  isTag,
  ROWS,
  textOf,
} from "./dom.js";
import { headingsOf } from "./records.js";
import { asksForPassword } from "./setting.js";

export const MAX_RECORDS = 5000;
const MAX_CELLS = 60;
const MAX_CELL = 500;
const MAX_CARD = 800;
const MAX_OFFERS = 10;
const CELLS = "td, th, [role=cell], [role=gridcell], [role=rowheader]";
const CHROME = "nav, header, footer, [role=navigation], [role=search]";
const CONTROLS = "a[href], button, [role=button]";
const UNREAD = /^(script|style|template|noscript|svg|thead)$/;

export interface Cell {
  text: string;
  /** The heading of its column, or its term in a list of terms. */
  column?: string;
}

/** A row, a card or a line of text. What stands in an editable field is no part of any. */
export interface PageRecord {
  cells: Cell[];
  /** It is an entry of a table or a list, and not a sentence. */
  listed?: true;
  /** Some of its words are marked or coloured as an error. */
  alarm?: true;
  /** The words on an entry's links and buttons. */
  offers?: string[];
}

export interface PageRecords {
  records: PageRecord[];
  /** The list has more entries than it has drawn, or than were read. */
  isPartial: boolean;
  /** What the editable and the hidden fields hold. */
  fields: string[];
  /** It has a form that posts, other than in its header or menu. */
  hasForm: boolean;
  /** That form has only a button, as on a page that shows what is about to be sent. */
  awaitsConfirmation: boolean;
  /** A digest of its text outside the list, hidden text included. A count or a closed section may tell of a record that is not drawn. */
  surroundings: string;
  asksForPassword: boolean;
  status: number;
  /** Its scripts have made requests, so it may draw its list some time after it has loaded. */
  fetches: boolean;
  /** The names of the links and buttons outside its records. */
  controls: string[];
  language: string;
}

interface Piece {
  text: string;
  holder: Element;
}

let entries: Element[] = [];

export function pageRecords(): PageRecords {
  const records: PageRecord[] = [];
  const hidden: string[] = [];
  entries = [];
  const visit = (box: Element) => {
    let line: Piece[] = [];
    const endLine = () => void records.push(...recordOf([{ pieces: line.splice(0) }], box));
    for (const node of childrenOf(box)) {
      if (records.length > MAX_RECORDS) return;
      if (isElement(node) && !isRead(node)) {
        if (!isNeverRead(node)) hidden.push(oneLine(node.textContent ?? ""));
        continue;
      }
      if (!isElement(node) && getComputedStyle(box).whiteSpace.startsWith("pre"))
        for (const [index, text] of (node.nodeValue ?? "").split("\n").entries()) {
          if (index > 0) endLine();
          line.push({ text, holder: box });
        }
      else if (!isElement(node) || isInline(node)) line = line.concat(piecesOf(node, box));
      else {
        endLine();
        const record = asRecord(node);
        if (record) records.push(...record);
        else visit(node);
      }
    }
    endLine();
  };
  visit(bodyOf(document));
  const all = [...descendants(document.documentElement)];
  const buttons = postingButtons(all);
  const lines = records.flatMap(({ cells, listed }) => (listed ? [] : cells.map(({ text }) => text)));
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return {
    records: records.slice(0, MAX_RECORDS),
    isPartial: records.length > MAX_RECORDS || all.some(drawsOnlySome),
    fields: all
      .filter(holdsText)
      .slice(0, 500)
      .map((each) => clip(isTag(each, "input") ? each.value : valueOf(each), MAX_CELL)),
    hasForm: buttons.length > 0,
    awaitsConfirmation: buttons.some(
      ({ form }) => ![...(form?.elements ?? [])].some((each) => isField(each) && isShown(each)),
    ),
    surroundings: fingerprint([...hidden, ...lines].join("\n").replace(/\b\d?\d:\d\d(:\d\d)?\b/g, "")),
    asksForPassword: asksForPassword(),
    status: navigation?.responseStatus ?? 0,
    fetches: (performance.getEntriesByType("resource") as PerformanceResourceTiming[]).some(({ initiatorType }) =>
      /^(fetch|xmlhttprequest)$/.test(initiatorType),
    ),
    controls: [...new Set(looseControls().map((each) => clip(oneLine(textOf(each)).replace(/\d+/g, "#"), 60)))].slice(
      0,
      200,
    ),
    language: document.documentElement.lang,
  };
}

const holdsText = (element: Element) =>
  isField(element) ? !isConcealed(element) : isEditableRoot(element) || element.matches("input[type=hidden]");

const isNeverRead = (element: Element) => UNREAD.test(element.localName) || isField(element) || isEditableRoot(element);

function isRead(element: Element): boolean {
  return !isNeverRead(element) && (isShown(element) || getComputedStyle(element).display === "contents");
}

function isInline(element: Element): boolean {
  const holdsBlocks =
    element.shadowRoot !== null ||
    element.matches("br, iframe, frame, slot") ||
    element.querySelector(`${ROWS}, div, p, br`);
  return !holdsBlocks && getComputedStyle(element).display.startsWith("inline");
}

function drawsOnlySome(element: Element): boolean {
  const total = Number(element.ariaRowCount);
  return total < 0 || total > (total > 0 ? element.querySelectorAll("tr, [role=row]").length : 0);
}

/** Undefined if the element only holds records, or lays the page out. */
function asRecord(element: Element): PageRecord[] | undefined {
  const pairs = pairsOf(element);
  if (pairs)
    return recordOf(
      pairs.map(([term, value]) => ({ column: oneLine(textOf(term)), pieces: piecesOf(value, value) })),
      element,
    );
  // A row's menu of actions is no list of records.
  const isInner = (each: Element) =>
    isShown(each) &&
    !(each.matches("li") && each.querySelector(CONTROLS)?.textContent?.trim() === each.textContent?.trim());
  const inner = element.querySelectorAll(`${ROWS}, [role=listitem], dl`);
  if (inner.length > MAX_CELLS || [...inner].some(isInner)) return undefined;
  if (element.matches("tr, [role=row]")) {
    const headings = headingsOf(element);
    const cells = [...element.querySelectorAll(CELLS)].filter(
      (cell) => cell.parentElement?.closest(CELLS) === element.closest(CELLS),
    );
    if (cells.length < 2 && headings.length === 0) return undefined;
    return recordOf(
      cells.map((cell, at) => ({ column: headings[at], pieces: isRead(cell) ? piecesOf(cell, cell) : [] })),
      element,
      true,
    );
  }
  const isItem = element.matches("li, [role=listitem], article");
  if (!isItem && !isCard(element)) return undefined;
  const cells = piecesOf(element, element).map((piece) => ({ pieces: [piece] }));
  const texts = cells.filter(({ pieces }) => pieces[0]?.text.trim()).length;
  return texts > MAX_CELLS
    ? undefined
    : recordOf(cells, element, !element.closest(CHROME) && (texts > 1 || hasLike(element)));
}

/** A list of terms, or a table with a heading beside each value, is one record. */
function pairsOf(element: Element): [term: Element, value: Element][] | undefined {
  if (!element.matches("dl, table")) return undefined;
  const terms = [...element.querySelectorAll("dt, th:first-child")];
  const pairs = terms.flatMap((term): [Element, Element][] => {
    const value = term.nextElementSibling;
    return value?.matches("dd, td:last-child") ? [[term, value]] : [];
  });
  const isAllPairs = pairs.length === (isTag(element, "table") ? element.rows.length : terms.length);
  return isAllPairs && pairs.length > 1 && !terms.some((term) => /\d/.test(textOf(term))) ? pairs : undefined;
}

function hasLike(element: Element): boolean {
  const isLike = (other: Element | null) =>
    other?.localName === element.localName && other.classList[0] === element.classList[0];
  return isLike(element.previousElementSibling) || isLike(element.nextElementSibling);
}

/** One of several like boxes, each with parts of its own, and with no such boxes inside it. */
function isCard(element: Element): boolean {
  const isRepeated = (each: Element) => each.classList.length > 0 && each.childElementCount > 1 && hasLike(each);
  if (!isRepeated(element) || textOf(element).length > MAX_CARD || element.querySelector("h1, form, br")) return false;
  // A card's own rows hold a label and a value each.
  const holdsRecord = (each: Element) => piecesOf(each, each).filter(({ text }) => text.trim()).length > 2;
  return ![...element.querySelectorAll("div, section")].some((each) => isRepeated(each) && holdsRecord(each));
}

function piecesOf(node: Node, holder: Element): Piece[] {
  if (!isElement(node)) return node.nodeType === Node.TEXT_NODE ? [{ text: node.nodeValue ?? "", holder }] : [];
  if (!isRead(node)) return [];
  const inner = [...childrenOf(node)].flatMap((child) => piecesOf(child, node));
  // "Last month" says when only in its markup.
  const time = node.getAttribute("datetime")?.slice(0, 10);
  const gap = { text: getComputedStyle(node).display === "inline" && node.localName !== "br" ? "" : " ", holder };
  return [gap, ...inner, ...(time ? [{ text: ` ${time}`, holder: node }] : []), gap];
}

function recordOf(parts: { pieces: Piece[]; column?: string }[], box: Element, listed = false): PageRecord[] {
  const cells = parts.flatMap(({ pieces, column }) => {
    const text = clip(oneLine(pieces.map((piece) => piece.text).join("")), MAX_CELL);
    return text || column ? { text, ...(column && { column }) } : [];
  });
  if (!cells.some(({ text }) => text)) return [];
  if (listed && cells.length > 1) entries.push(box);
  // A debit, and a link to delete a row, are red whatever the row's state.
  const isState = ({ text, holder }: Piece) => /\p{L}{4}|\p{Lo}/u.test(text) && !holder.closest(CONTROLS);
  const worded = parts.flatMap(({ pieces }) => pieces).filter((piece) => (listed ? isState(piece) : piece.text.trim()));
  const alarm = (listed && isMarkedRow(box)) || worded.some(({ holder }) => isAlarming(holder, !listed));
  const offers = listed ? offersOf(box) : [];
  const flags = { ...(listed && { listed }), ...(alarm && { alarm }), ...(offers.length > 0 && { offers }) };
  return [{ cells: cells.slice(0, MAX_CELLS), ...flags }];
}

function offersOf(entry: Element): string[] {
  const controls = [...entry.querySelectorAll(`${CONTROLS}, input[type=submit], input[type=button]`)];
  return controls
    .slice(0, MAX_OFFERS)
    .filter((each) => !isDisabled(each))
    .map((each) => clip(oneLine(each.ariaLabel ?? (isTag(each, "input") ? each.value : (each.textContent ?? ""))), 80));
}

/** The buttons that post a form, other than in the page's header or menu, or in an entry of its list. */
function postingButtons(all: Element[]): HTMLButtonElement[] {
  const buttons = all.filter((each) => isSubmit(each) && isShown(each) && !each.closest(CHROME)) as HTMLButtonElement[];
  return buttons.filter((each) => each.form?.method === "post" && !entries.some((entry) => entry.contains(each)));
}

/** The links and buttons that belong to no entry of the list, as the last `pageRecords` found it. */
export function looseControls(): HTMLElement[] {
  const inEntries = new Set(entries.flatMap((entry) => [...entry.querySelectorAll(CONTROLS)]));
  const all = [...descendants(document.documentElement)].filter((each) => each.matches(CONTROLS));
  return all.filter((each) => !inEntries.has(each) && isShown(each) && !isDisabled(each)) as HTMLElement[];
}

export const listedEntries = (): readonly Element[] => entries;
