import { oneLine } from "../../loop/text.js";
import { describe } from "./aria.js";
import { descendants, isShown, StaleRef } from "./dom.js";

interface Known {
  element: WeakRef<Element>;
  /** For a control: enough to know its successor when the page draws it anew. */
  likeness?: { tag: string; label: string; surroundings: string };
}

const SCOPES = "tr, li, [role=row], form, dialog, [role=dialog], [role=listbox], [role=menu]";

const refs = new WeakMap<Element, string>();
const known = new Map<string, Known>();
/** Many controls share a row or a form, whose text is worked out once in a call. */
let texts = new WeakMap<Element, string>();

/** The next number to use. It comes from outside, so that refs of different documents never coincide. */
export const counter = { next: 1 };

/** @param label the control as it is being shown to the model */
export function refOf(element: Element, label?: string): string {
  const ref = refs.get(element) ?? `e${counter.next++}`;
  const entry = known.get(ref) ?? { element: new WeakRef(element) };
  if (label) entry.likeness = { tag: element.localName, label, surroundings: surroundingsOf(element) };
  refs.set(element, ref);
  known.set(ref, entry);
  return ref;
}

export function elementOf(ref: string): Element {
  const entry = known.get(ref);
  const element = entry?.element.deref();
  if (element?.isConnected && element.ownerDocument.defaultView) return element;
  // A frame that has left its page has no successor, however much the next one looks like it.
  const successor = element?.ownerDocument.defaultView === null ? undefined : entry && successorOf(entry);
  if (!entry || !successor) {
    throw new StaleRef(`There is no element ${ref} on the page now. Use a ref from the latest snapshot.`);
  }
  entry.element = new WeakRef(successor);
  refs.set(successor, ref);
  return successor;
}

export function forgetSurroundings(): void {
  texts = new WeakMap();
}

/** Position is no evidence, since a row that was added or sorted would put another invoice's button there. */
function successorOf({ likeness }: Known): Element | undefined {
  if (!likeness) return undefined;
  const { tag, label, surroundings } = likeness;
  const alike = [...descendants(document.documentElement)].filter((each) => {
    return each.localName === tag && surroundingsOf(each) === surroundings && isShown(each) && describe(each) === label;
  });
  // One that the model has seen under another ref is a twin that was there all along.
  return alike.length === 1 && alike[0] && !refs.has(alike[0]) ? alike[0] : undefined;
}

/** The address, and a digest of the text of the row, form or dialog around the control, or else of the whole page. */
function surroundingsOf(control: Element): string {
  const { URL: address, documentElement } = control.ownerDocument;
  const around = control.closest(SCOPES) ?? documentElement;
  const text = texts.get(around) ?? digest(oneLine(around.textContent?.slice(0, 20_000) ?? ""));
  texts.set(around, text);
  return `${address} ${text}`;
}

function digest(text: string): string {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = (Math.imul(hash, 16_777_619) ^ text.charCodeAt(index)) | 0;
  return `${text.length}.${hash}`;
}
