import { clip, oneLine } from "../../base/text.js";
import type { Point } from "../../loop/actions.js";
import { isForeignFrame, isShown, parentOf, textOf } from "./dom.js";
import { hitAt } from "./geometry.js";

/** Less than this is a margin, not content. */
const NOTABLE_PIXELS = 20;
const LANDMARKS = "h1, h2, h3, legend, [role=alert], [type=submit], form button:not([type])";
const NAMED_LANDMARKS = 6;

function hiddenPixels(box: Element, vertical = true, horizontal = true): [side: string, pixels: number][] {
  const { scrollTop, scrollHeight, clientHeight, scrollWidth, clientWidth } = box;
  const scrollLeft = Math.abs(box.scrollLeft);
  const [near, far] = getComputedStyle(box).direction === "rtl" ? ["right", "left"] : ["left", "right"];
  const sides: [string, number][] = [
    ["above", vertical ? scrollTop : 0],
    ["below", vertical ? scrollHeight - scrollTop - clientHeight : 0],
    [`to the ${near}`, horizontal ? scrollLeft : 0],
    [`to the ${far}`, horizontal ? scrollWidth - scrollLeft - clientWidth : 0],
  ];
  return sides.filter(([, pixels]) => pixels > NOTABLE_PIXELS).map(([side, pixels]) => [side, Math.round(pixels)]);
}

export function scrollMark(element: Element, { overflowX, overflowY }: CSSStyleDeclaration): string {
  const [vertical, horizontal] = [overflowY, overflowX].map((overflow) => overflow === "auto" || overflow === "scroll");
  if ((!vertical && !horizontal) || element === element.ownerDocument.scrollingElement) return "";
  const sides = hiddenPixels(element, vertical, horizontal).map(([side, pixels]) => `${pixels} px ${side}`);
  return sides.length > 0 ? ` [scrolls="${sides.join(", ")}"]` : "";
}

/** How much of the page is on each side of the view, and the nearest headings, alerts and buttons that are there. */
export function outOfView(): string[] {
  const landmarks = [...document.querySelectorAll(LANDMARKS)].slice(0, 300).filter(isShown);
  const named = (within: (box: DOMRect) => boolean, from: "start" | "end") => {
    const found = landmarks.filter((each) => within(each.getBoundingClientRect()));
    const texts = found.map((each) => oneLine(textOf(each) || (each.getAttribute("value") ?? ""))).filter(Boolean);
    const distinct = [...new Set(texts)];
    const nearest = from === "start" ? distinct.slice(0, NAMED_LANDMARKS) : distinct.slice(-NAMED_LANDMARKS);
    return nearest.length > 0 ? `, with ${nearest.map((text) => JSON.stringify(clip(text, 60))).join(", ")}` : "";
  };
  const contents: Record<string, () => string> = {
    above: () => named((box) => box.bottom <= 0, "end"),
    below: () => named((box) => box.top >= innerHeight, "start"),
  };
  const sides = document.scrollingElement ? hiddenPixels(document.scrollingElement) : [];
  return sides.map(([side, pixels]) => `${pixels} pixels ${side}${contents[side]?.() ?? ""}`);
}

let watched: Element[] = [];

/** Records the elements that a wheel here could scroll, and sums their offsets. Null over a cross-origin frame. */
export function watchScrolling(point: Point): Point | null {
  const start = hitAt(point)?.element;
  watched = [];
  for (let each = start; each; each = parentOf(each) ?? each.ownerDocument.defaultView?.frameElement ?? undefined) {
    watched.push(each);
  }
  return start && !isForeignFrame(start) ? scrolledSoFar() : null;
}

export function scrolledSoFar(): Point {
  return watched.reduce(({ x, y }, each) => ({ x: x + each.scrollLeft, y: y + each.scrollTop }), { x: 0, y: 0 });
}
