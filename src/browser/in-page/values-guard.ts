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

/** "100" that becomes "100.00" has not changed. */
const isSame = (one: string, other: string) => (amountOf(one) ?? one) === (amountOf(other) ?? other);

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
