import { describe } from "./aria.js";
import { hitAt, inOwnView } from "./geometry.js";

const CLICK_EVENTS = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ");

export interface ClickReport {
  /** The other element that the press would have hit. The press was swallowed. */
  intruder?: string;
  /** The press arrived, but the target was no longer under the pointer when it was released. */
  slipped?: boolean;
  /** The click would have submitted a form, and was stopped. */
  submitted?: boolean;
}

let guard = new AbortController();
let report: ClickReport = {};

/** Swallows a click that misses `target`, since the page can move between the aim and the press. */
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
  const blockSubmit = (event: Event) => {
    report.submitted = true;
    swallow(event);
  };
  if (!maySubmit) view?.addEventListener("submit", blockSubmit, listening);
}

/** Ends the guard. */
export function takeClickReport(): ClickReport {
  const taken = report;
  guard.abort();
  report = {};
  return taken;
}
