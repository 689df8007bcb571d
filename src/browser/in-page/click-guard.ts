import { describe } from "./aria.js";
import { hitAt, inOwnView } from "./geometry.js";

const CLICK_EVENTS = "pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu".split(" ");

let guard = new AbortController();
let miss: string | null = null;

/** The page can move between the aim and the press, by itself or under the pointer. A press that misses is swallowed. */
export function guardClick(target: Element, isOwn: (hit: Element) => boolean): void {
  takeMiss();
  const { signal } = (guard = new AbortController());
  const judge = (event: Event) => {
    if (!event.isTrusted) return;
    const { clientX: x, clientY: y } = event as MouseEvent;
    const hit = miss ? undefined : hitAt(inOwnView(target, { x, y }))?.element;
    if (hit && isOwn(hit)) return guard.abort();
    miss ??= hit ? describe(hit) : "something else";
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of CLICK_EVENTS) {
    target.ownerDocument.defaultView?.addEventListener(type, judge, { capture: true, signal });
  }
}

/** Ends the guard, and says what the swallowed press would have hit. */
export function takeMiss(): string | null {
  const taken = miss;
  guard.abort();
  miss = null;
  return taken;
}
