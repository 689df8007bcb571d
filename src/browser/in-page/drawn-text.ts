// All the text that a screenshot of this frame would show, and where any part of it is.
import { sealOf } from "./concealed.js";
import {
  childrenOf,
  focused,
  isElement,
  isField,
  isForeignFrame,
  isFrame,
  isPassword,
  isTag,
  type Box,
} from "./dom.js";
import { boxInOwnView, intersection, outOfFrame, overlaps } from "./geometry.js";
import { suspect } from "./hosts.js";
import { elementOf, refOf } from "./refs.js";

const UNDRAWN = /^(script|style|template|noscript|head)$/;
const WATCH_MS = 5000;
const MAX_PASSING = 200_000;

interface DrawnText {
  text: string;
  /** What has been added to the page or taken from it since the last call. */
  passing: string;
  frames: { ref: string; box: Box }[];
}

/** A text node, or an element that draws text of its own. */
let pieces: { node: Node; start: number; end: number }[] = [];
let sealedFields: Element[] = [];
let passing = "";
let watchEnds: ReturnType<typeof setTimeout> | undefined;

const watcher = new MutationObserver((records) => {
  for (const { oldValue, addedNodes, removedNodes } of records) {
    const texts = [oldValue, ...[...addedNodes, ...removedNodes].map((node) => node.textContent)];
    if (passing.length < MAX_PASSING) passing += `\n${texts.join("\n")}`;
  }
});

export function drawnText(): DrawnText {
  const drawn: DrawnText = { text: "", passing, frames: [] };
  [pieces, sealedFields, passing] = [[], [], ""];
  const add = (node: Node, text: string) => {
    pieces.push({ node, start: drawn.text.length, end: drawn.text.length + text.length });
    drawn.text += `${text}\n`;
  };
  const stack: Node[] = [document.documentElement];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (node.nodeType === Node.TEXT_NODE && node.nodeValue?.trim()) add(node, node.nodeValue);
    if (!isElement(node) || UNDRAWN.test(node.localName)) continue;
    const box = node.getBoundingClientRect();
    const { innerWidth: right = 0, innerHeight: bottom = 0 } = node.ownerDocument.defaultView ?? {};
    const inView = overlaps(box, { left: 0, top: 0, right, bottom });
    if (!inView && box.height > 0 && (isTag(node, "tr") || isTag(node, "li") || isFrame(node))) continue;
    if (inView) {
      suspect(node, box);
      const own = ownText(node);
      if (own) add(node, own);
      if (!isPassword(node) && sealOf(node) !== undefined) sealedFields.push(node);
      if (isForeignFrame(node) && box.width >= 4 && box.height >= 4)
        drawn.frames.push({ ref: refOf(node), box: boxInOwnView(node, box) });
    }
    if (!isField(node)) for (const child of [...childrenOf(node)].reverse()) stack.push(child);
  }
  watcher.observe(document, { subtree: true, childList: true, characterDataOldValue: true });
  clearTimeout(watchEnds);
  watchEnds = setTimeout(() => watcher.disconnect(), WATCH_MS);
  return drawn;
}

/** The boxes of these spans of the last `drawnText`, and of each field that shows a secret. */
export function boxesOf(spans: { start: number; end: number }[]): Box[] {
  const boxes = sealedFields.flatMap((field) => {
    const box = boxInOwnView(field);
    // The browser's bubble about a wrong value quotes that value.
    const bubble = { left: box.left - 200, top: box.top - 100, right: box.right + 400, bottom: box.bottom + 100 };
    return field === focused() && field.matches(":user-invalid") ? bubble : box;
  });
  for (const { node, start, end } of pieces) {
    for (const span of spans.filter((each) => each.start < end && each.end > start)) {
      const element = isElement(node) ? node : (node.parentElement ?? (node.getRootNode() as ShadowRoot).host);
      const rects = isElement(node)
        ? [node.getBoundingClientRect()]
        : rectsOf(node, span.start - start, span.end - start);
      if (element) boxes.push(...rects.map((rect) => boxInOwnView(element, rect)));
    }
  }
  return boxes.filter((box) => overlaps(box, { left: 0, top: 0, right: innerWidth, bottom: innerHeight }));
}

/** Converts a child frame's boxes to this frame's coordinates. */
export function boxesThrough(frameRef: string, boxes: Box[]): Box[] {
  const frame = elementOf(frameRef);
  return boxes.map(({ left, top, right, bottom }) => {
    const [from, to] = [outOfFrame(frame, { x: left, y: top }), outOfFrame(frame, { x: right, y: bottom })];
    return intersection({ left: from.x, top: from.y, right: to.x, bottom: to.y }, boxInOwnView(frame));
  });
}

function rectsOf(node: Node, from: number, to: number): Box[] {
  const range = document.createRange();
  const length = node.nodeValue?.length ?? 0;
  range.setStart(node, Math.min(Math.max(from, 0), length));
  range.setEnd(node, Math.min(to, length));
  return [...range.getClientRects()];
}

function ownText(element: Element): string {
  if (isTag(element, "select")) return [...element.options].map(({ label }) => label).join("\n");
  if (isTag(element, "input") || isTag(element, "textarea"))
    return `${isPassword(element) ? "" : element.value}\n${element.placeholder}`;
  if (isTag(element, "img")) return element.alt;
  const generated = ["::before", "::after"].map((pseudo) => getComputedStyle(element, pseudo).content);
  return generated.filter((content) => content.includes('"')).join("\n");
}
