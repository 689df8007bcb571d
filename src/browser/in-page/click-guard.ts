import { describe } from "./aria.js";
import { hitAt, inOwnView } from "./geometry.js";

const CLICK_EVENTS = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ");

export interface ClickReport {
  /** What the press would have hit. It was swallowed. */
  intruder?: string;
  /** The press arrived, but the target was no longer under the pointer when it was released. */
  slipped?: boolean;
  /** It would have sent a form, and was kept from that. */
  submitted?: boolean;
}

let guard = new AbortController();
let report: ClickReport = {};

/** The page can move between the aim and the press, by itself or under the pointer. */
export function guardClick(target: Element, isOwn: (hit: Element) => boolean, maySubmit: boolean): void {
  takeClickReport();
  const view = target.ownerDocument.defaultView;
  const listening = { capture: true, signal: (guard = new AbortController()).signal };
  const swallow = (event: Event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  let presses = 0;
  const judge = (event: Event) => {
    if (!event.isTrusted) return;
    const { clientX: x, clientY: y } = event as MouseEvent;
    const hit = () => hitAt(inOwnView(target, { x, y }))?.element;
    if (event.type === "pointerdown" && ++presses === 1) {
      const found = hit();
      if (!found || !isOwn(found)) report.intruder = found ? describe(found) : "something else";
    }
    if (report.intruder) return swallow(event);
    const released = event.type === "pointerup" && presses === 1 && hit();
    if (released && !isOwn(released)) report.slipped = true;
  };
  for (const type of CLICK_EVENTS) view?.addEventListener(type, judge, listening);
  const keepUnsent = (event: Event) => {
    report.submitted = true;
    swallow(event);
  };
  if (!maySubmit) view?.addEventListener("submit", keepUnsent, listening);
}

/** Ends the guard. */
export function takeClickReport(): ClickReport {
  const taken = report;
  guard.abort();
  report = {};
  return taken;
}
