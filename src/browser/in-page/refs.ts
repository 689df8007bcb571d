import { oneLine } from "../../base/text.js";
import { describe } from "./aria.js";
import { descendants, isField, isShown, ROWS, StaleRef } from "./dom.js";

const SCOPES = `${ROWS}, form, dialog, [role=dialog], [role=listbox], [role=menu]`;
const ROW_WORDS = 8;

interface Known {
  element: WeakRef<Element>;
  /** The first texts of its row, as the model was last shown it. */
  row: string[];
  /** For a control: enough to recognise its replacement when the page renders it again. */
  likeness?: { tag: string; label: string; surroundings: string };
}

const refs = new WeakMap<Element, string>();
const known = new Map<string, Known>();
/** Many controls share a row or a form, so each digest is computed once per call. */
let digests = new WeakMap<Element, string>();

/** The next ref number. The caller supplies it, so that refs of different documents never collide. */
export const counter = { next: 1 };

/** @param label the control as it is being shown to the model */
export function refOf(element: Element, label?: string): string {
  const ref = refs.get(element) ?? `e${counter.next++}`;
  const likeness = label
    ? { tag: element.localName, label, surroundings: surroundingsOf(element) }
    : known.get(ref)?.likeness;
  refs.set(element, ref);
  known.set(ref, { element: new WeakRef(element), row: rowWordsOf(element), likeness });
  return ref;
}

export function elementOf(ref: string): Element {
  const entry = known.get(ref);
  const element = entry?.element.deref();
  if (element?.isConnected && element.ownerDocument.defaultView) return element;
  // An element whose frame has navigated has no successor, however similar the new page looks.
  const successor = element?.ownerDocument.defaultView === null ? undefined : entry && successorOf(entry);
  if (!entry || !successor) {
    throw new StaleRef(`There is no element ${ref} on the page now. Use a ref from the latest snapshot.`);
  }
  entry.element = new WeakRef(successor);
  refs.set(successor, ref);
  return successor;
}

/** Like `elementOf`, but the ref is also stale if a list has reused its element for another record. */
export function elementToUse(ref: string): Element {
  const element = elementOf(ref);
  const [before, now] = [known.get(ref)?.row ?? [], rowWordsOf(element)];
  const lost = before.filter((words) => !now.includes(words));
  if (lost.length === 0 || (lost[0] !== before[0] && lost.length * 2 < before.length)) return element;
  throw new StaleRef(`The row of ${ref} has changed since you saw it, so nothing was done. Look at it again.`);
}

export function forgetSurroundings(): void {
  digests = new WeakMap();
}

/** Position is no evidence, since a row that was added or sorted would put another invoice's button there. */
function successorOf(entry: Known): Element | undefined {
  if (!entry.likeness) return undefined;
  const { tag, label, surroundings } = entry.likeness;
  const isTwin = (other: Known) =>
    other !== entry && other.likeness?.label === label && other.likeness.surroundings === surroundings;
  if ([...known.values()].some(isTwin)) return undefined;
  const alike = [...descendants(document.documentElement)].filter((each) => {
    return each.localName === tag && surroundingsOf(each) === surroundings && isShown(each) && describe(each) === label;
  });
  return alike.length === 1 && alike[0] && !refs.has(alike[0]) ? alike[0] : undefined;
}

/** The URL, the control's destination, and digests of its row and of its form, dialog or page. */
function surroundingsOf(control: Element): string {
  const { URL: address, documentElement } = control.ownerDocument;
  const [row, scope] = [control.closest(ROWS), control.closest(SCOPES) ?? documentElement];
  const leads = [control.getAttribute("href"), control.closest("form")?.getAttribute("action")];
  // A form that is only a button says nothing, so then the page must be the same too.
  const boxes = [scope, row ?? (scope.matches("form") && !scope.querySelector("label") ? documentElement : scope)];
  return [address, ...leads, ...boxes.map(digestOf)].join(" ");
}

function digestOf(box: Element): string {
  let digest = digests.get(box);
  if (digest !== undefined) return digest;
  const values = box.matches(ROWS) ? [...box.querySelectorAll("input")].slice(0, 50).map(({ value }) => value) : [];
  const text = oneLine(box.textContent?.slice(0, 20_000) ?? "") + values.join();
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 16_777_619) ^ text.charCodeAt(index)) | 0;
  digests.set(box, (digest = `${text.length}.${hash}`));
  return digest;
}

/** The texts that tell this record from the next. A row that only lays out a form has none. */
function rowWordsOf(control: Element): string[] {
  const row = control.closest(ROWS);
  if (!row || row.querySelector("table") || (isField(control) && control.labels?.length)) return [];
  const walker = row.ownerDocument.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  const words: string[] = [];
  while (words.length < ROW_WORDS && walker.nextNode()) {
    const text = oneLine(walker.currentNode.nodeValue ?? "");
    if (text && !walker.currentNode.parentElement?.closest("button, select, textarea, script")) words.push(text);
  }
  return words;
}
