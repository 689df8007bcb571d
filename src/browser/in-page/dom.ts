/** Thrown to tell the model why something cannot be done. */
export class Refusal extends Error {}

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

// These go by tag, because an element of a frame is no instance of this window's classes.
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

/** Children as they are drawn: through open shadow roots, slots and frames of the same origin. */
export function childrenOf(element: Element): Iterable<Node> {
  if (element.shadowRoot) return element.shadowRoot.childNodes;
  if (isTag(element, "slot") && element.assignedNodes().length > 0) return element.assignedNodes();
  if (isFrame(element)) return element.contentDocument?.body ? [element.contentDocument.body] : [];
  return element.childNodes;
}

export function isFrame(element: Element): element is HTMLIFrameElement {
  return element.localName === "iframe" || element.localName === "frame";
}

export function parentOf(element: Element): Element | null {
  return element.assignedSlot ?? element.parentElement ?? (element.getRootNode() as Partial<ShadowRoot>).host ?? null;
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
    const children = [...childrenOf(element)].filter(isElement);
    for (let index = children.length - 1; index >= 0; index--) stack.push(children[index] as Element);
  }
}

/** Where the content of the element's frame begins, in the top viewport. */
export function frameOffset(element: Element): { x: number; y: number } {
  const frame = element.ownerDocument === document ? null : element.ownerDocument.defaultView?.frameElement;
  return frame ? contentOrigin(frame) : { x: 0, y: 0 };
}

function contentOrigin(frame: Element): { x: number; y: number } {
  const outer = frameOffset(frame);
  const { left, top } = frame.getBoundingClientRect();
  return { x: outer.x + left + frame.clientLeft, y: outer.y + top + frame.clientTop };
}

export function elementAt(x: number, y: number): Element | null {
  let found = document.elementFromPoint(x, y);
  while (found) {
    const origin = isFrame(found) ? contentOrigin(found) : frameOffset(found);
    const inner = (isFrame(found) ? found.contentDocument : found.shadowRoot)?.elementFromPoint(
      x - origin.x,
      y - origin.y,
    );
    if (!inner || inner === found) break;
    found = inner;
  }
  return found;
}

export function focused(): Element | null {
  let element = document.activeElement;
  while (element) {
    const inner = (isFrame(element) ? element.contentDocument : element.shadowRoot)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}

export function announceChange(element: Element): void {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}
