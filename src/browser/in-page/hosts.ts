// No script can tell that an element has a closed shadow root. So the elements that might are collected here, the
// browser is asked about them all at once, and the roots that it finds are handed back.
import { closedRoots, shadowOf, type Box } from "./dom.js";

const MAX_SUSPECTS = 1000;
const POSSIBLE_HOST = /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;

/** Each element's size when it was last probed. A root that is attached later changes the size. */
const probed = new WeakMap<Element, string>();
const suspects: Element[] = [];

/** Queues a possible host. With no box, as in a whole-page search, only likely hosts are queued, and only once. */
export function suspect(element: Element, box?: Box): void {
  if (suspects.length >= MAX_SUSPECTS || !POSSIBLE_HOST.test(element.localName) || shadowOf(element)) return;
  const likely = element.localName.includes("-") || !element.firstElementChild;
  const size = box ? `${Math.round(box.right - box.left)} ${Math.round(box.bottom - box.top)}` : "";
  if (box ? probed.get(element) === size : probed.has(element) || !likely) return;
  probed.set(element, size);
  suspects.push(element);
}

export function hasSuspects(): boolean {
  return suspects.length > 0;
}

export function takeSuspects(): Element[] {
  return suspects.splice(0);
}

export function adoptRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
}
