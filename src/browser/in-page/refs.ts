import { Refusal } from "./dom.js";

const refs = new WeakMap<Element, string>();
const elements = new Map<string, WeakRef<Element>>();

/** The next number to use. It comes from outside, so that refs of different documents never coincide. */
export const counter = { next: 1 };

export function refOf(element: Element): string {
  let ref = refs.get(element);
  if (!ref) {
    refs.set(element, (ref = `e${counter.next++}`));
    elements.set(ref, new WeakRef(element));
  }
  return ref;
}

export function elementOf(ref: string): Element {
  const element = elements.get(ref)?.deref();
  if (element?.isConnected && element.ownerDocument.defaultView) return element;
  throw new Refusal(`There is no element ${ref} on the page now. Use a ref from the latest snapshot.`);
}
