import type { Point } from "../../loop/actions.js";
import { isFrame, shadowOf, type Box } from "./dom.js";

export function overlaps(box: Box, view: Box): boolean {
  return box.right > view.left && box.left < view.right && box.bottom > view.top && box.top < view.bottom;
}

export function intersection(a: Box, b: Box): Box {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** Where a frame's content begins in the document around it, and how much that is scaled. */
function placeOf(frame: Element): Point & { scale: number } {
  const { left, top, width } = frame.getBoundingClientRect();
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const scale = width / (frame as HTMLElement).offsetWidth || 1;
  const [x, y] = [frame.clientLeft + parseFloat(paddingLeft), frame.clientTop + parseFloat(paddingTop)];
  return { x: left + x * scale, y: top + y * scale, scale };
}

export function intoFrame(frame: Element, x: number, y: number): Point {
  const place = placeOf(frame);
  return { x: (x - place.x) / place.scale, y: (y - place.y) / place.scale };
}

/** Converts a point of a frame's content to this world's viewport. */
export function outOfFrame(frame: Element, { x, y }: Point): Point {
  const place = placeOf(frame);
  return inOwnView(frame, { x: place.x + x * place.scale, y: place.y + y * place.scale });
}

/** Converts a point of `element`'s document to this world's viewport. */
export function inOwnView(element: Element, point: Point): Point {
  const frame = element.ownerDocument === document ? null : element.ownerDocument.defaultView?.frameElement;
  return frame ? outOfFrame(frame, point) : point;
}

export function boxInOwnView(element: Element, box: Box = element.getBoundingClientRect()): Box {
  const { left, top, right, bottom } = box;
  const [from, to] = [inOwnView(element, { x: left, y: top }), inOwnView(element, { x: right, y: bottom })];
  return { left: from.x, top: from.y, right: to.x, bottom: to.y };
}

/** The innermost element at a point of this world's viewport, and that point in the element's own document. */
export function hitAt(start: Point): { element: Element; point: Point } | undefined {
  let element = document.elementFromPoint(start.x, start.y);
  let point = start;
  while (element) {
    const next = isFrame(element) ? intoFrame(element, point.x, point.y) : point;
    const root: Document | ShadowRoot | null | undefined = isFrame(element)
      ? element.contentDocument
      : shadowOf(element);
    // The browser attributes slotted text to the host, though a click there hits the element around the slot.
    const inner: Element | undefined = root?.elementsFromPoint(next.x, next.y).find((each) => each !== element);
    if (!inner || (inner.getRootNode() !== root && !element.contains(inner))) return { element, point };
    [element, point] = [inner, next];
  }
  return undefined;
}

// prettier-ignore
const SHARES = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.2], [0.5, 0.8], [0.1, 0.15], [0.9, 0.85]] as const;

/** The element's centre, then some other points of it. */
export function pointsOf(element: Element): Point[] {
  // A wrapped link has several boxes, and their common centre may be outside all of them.
  const box = [...element.getClientRects()].find(({ width, height }) => width >= 1 && height >= 1);
  if (!box) return [];
  return SHARES.map(([x, y]) => inOwnView(element, { x: box.left + box.width * x, y: box.top + box.height * y }));
}
