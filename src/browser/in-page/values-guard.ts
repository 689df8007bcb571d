// Keeps an approved click from sending other values than those that were approved.
import { amountOf } from "../../base/text.js";
import { nameOf, valueOf } from "./aria.js";
import { isField, isToggle } from "./dom.js";
import { GUARD_MS } from "./guarded.js";

interface Rewritten {
  name: string;
  was: string;
  now: string;
}

/** Spaces and zeros may be added, as when "1250" becomes "1 250,00". A person reads "1.250" as over a thousand. */
function isSame(was: string, now: string): boolean {
  const [before = "", after = ""] = [was, now].map((value) => value.replace(/[\s'’]/g, "").toLowerCase());
  const amount = amountOf(before.replace(/^([1-9]\d{0,2})[.,](\d{3})$/, "$1$2"));
  return before === after || (amount !== undefined && amount === amountOf(after));
}

let lastRead: { control: Element; fields: Map<Element, string> } | undefined;
let valuesGuard = new AbortController();
let rewritten: Rewritten | undefined;

export function noteValues(control: Element, fields: Element[]): void {
  const others = fields.filter((field) => !control.contains(field) && !isToggle(field));
  lastRead = { control, fields: new Map(others.map((field) => [field, valueOf(field)])) };
}

/**
 * Until `liftValuesGuard`, stops the click on the control that was last read if one of its fields no longer holds what
 * it did. A field may rewrite itself as it loses the focus, which is after the button goes down.
 */
export function guardValues(): void {
  liftValuesGuard();
  if (!lastRead || isField(lastRead.control)) return;
  const { control, fields } = lastRead;
  const judge = (event: Event) => {
    const [field, was] = [...fields].find(([each, value]) => !isSame(value, valueOf(each))) ?? [];
    if (field && was !== undefined) rewritten ??= { name: nameOf(field), was, now: valueOf(field) };
    // What the page does with the form once it has the click is its own affair.
    if (!rewritten) return event.type === "click" && valuesGuard.abort();
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const signal = AbortSignal.any([(valuesGuard = new AbortController()).signal, AbortSignal.timeout(GUARD_MS)]);
  for (const type of ["pointerup", "mouseup", "click"])
    control.ownerDocument.defaultView?.addEventListener(type, judge, { capture: true, signal });
}

/** Returns the field for whose sake the click was stopped, if it was. */
export function liftValuesGuard(): Rewritten | undefined {
  const found = rewritten;
  valuesGuard.abort();
  rewritten = undefined;
  return found;
}
