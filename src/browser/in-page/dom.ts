/** Thrown to tell the model why something cannot be done. */
export class Refusal extends Error {}

export class StaleRef extends Refusal {}

export function unlessRefused<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

/** The closed shadow roots that have been handed to this world, by host. */
export const closedRoots = new WeakMap<Element, ShadowRoot>();

export function shadowOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

export const ROWS = "tr, li, [role=row]";

export const bodyOf = (page: Document): HTMLElement => page.body ?? page.documentElement;

// These check the tag, because an element in a frame is not an instance of this window's classes.
export function isTag<K extends keyof HTMLElementTagNameMap>(
  node: Node | null,
  tag: K,
): node is HTMLElementTagNameMap[K] {
  return node !== null && isElement(node) && node.localName === tag;
}

export function isElement(node: Node): node is Element {
  return node.nodeType === Node.ELEMENT_NODE;
}

export function isField(node: Node): node is Field {
  if (isTag(node, "input")) return !["hidden", "submit", "button", "reset", "image"].includes(node.type);
  return isTag(node, "textarea") || isTag(node, "select");
}

export function isToggle(node: Node): node is HTMLInputElement & { type: "checkbox" | "radio" } {
  return isTag(node, "input") && (node.type === "checkbox" || node.type === "radio");
}

export function isSubmit(element: Element): boolean {
  return (
    (isTag(element, "button") || isTag(element, "input")) && (element.type === "submit" || element.type === "image")
  );
}

export function isPassword(node: Node): boolean {
  return isTag(node, "input") && node.type === "password";
}

export function isEditableRoot(element: Element): element is HTMLElement & { isContentEditable: true } {
  return (element as HTMLElement).isContentEditable && !element.parentElement?.isContentEditable;
}

export function isDisabled(element: Element): boolean {
  return element.matches(":disabled") || element.closest("[aria-disabled=true]") !== null;
}

/** Whether a person can see the element, or in the case of a styled checkbox, its label. */
export function isShown(element: Element): boolean {
  const shown = (each: Element) => each.checkVisibility({ visibilityProperty: true });
  return shown(element) || (isToggle(element) && [...(element.labels ?? [])].some(shown));
}

/** Children as they are drawn: through shadow roots, slots and frames of the same origin. */
export function childrenOf(element: Element): Iterable<Node> {
  const shadow = shadowOf(element);
  if (shadow) return shadow.childNodes;
  if (isTag(element, "slot") && element.assignedNodes().length > 0) return element.assignedNodes();
  if (isFrame(element)) return element.contentDocument?.body ? [element.contentDocument.body] : [];
  return element.childNodes;
}

export function isFrame(element: Element): element is HTMLIFrameElement {
  return element.localName === "iframe" || element.localName === "frame";
}

/** A cross-origin frame, whose content can be read only from an isolated world inside it. */
export function isForeignFrame(element: Element): boolean {
  return isFrame(element) && !element.contentDocument;
}

export function parentOf(element: Element): Element | null {
  const closed = element.parentElement && closedRoots.get(element.parentElement);
  const slot = closed
    ? [...closed.querySelectorAll("slot")].find((each) => each.assignedElements().includes(element))
    : element.assignedSlot;
  return slot ?? element.parentElement ?? (element.getRootNode() as Partial<ShadowRoot>).host ?? null;
}

export function closest(start: Element, matches: (element: Element) => boolean): Element | null {
  let element: Element | null = start;
  while (element && !matches(element)) element = parentOf(element);
  return element;
}

export function* descendants(root: Element): Generator<Element> {
  const stack = [root];
  for (let element = stack.pop(); element; element = stack.pop()) {
    yield element;
    if (shadowOf(element) || isFrame(element) || element.localName === "slot") {
      stack.push(...[...childrenOf(element)].filter(isElement).reverse());
    } else {
      for (let child = element.lastElementChild; child; child = child.previousElementSibling) stack.push(child);
    }
  }
}

export function focused(): Element | null {
  let element = document.activeElement;
  while (element) {
    const inner = (isFrame(element) ? element.contentDocument : shadowOf(element))?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}

export function textOf(element: Element): string {
  return (element as Partial<HTMLElement>).innerText ?? element.textContent ?? "";
}

export function announceChange(element: Element): void {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}
