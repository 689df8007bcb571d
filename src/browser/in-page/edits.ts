// Tells the fields that the task has changed from those that the page has filled in.
import { roleOf, valueOf } from "./aria.js";
import { isConcealed } from "./concealed.js";
import { isEditableRoot, isField, isTag, isToggle } from "./dom.js";
import { rowName } from "./record-name.js";
import { rowOf } from "./records.js";

const WIDGETS = /^(combobox|checkbox|radio|switch|slider|spinbutton)$/;

/** A framework keeps a field's default equal to its value, so only events tell that it was edited. */
export const edited = new WeakSet<EventTarget>();
addEventListener("input", (event) => edited.add(event.composedPath()[0] ?? window), true);

/** What each control held when it was first aimed at. A widget or a date picker changes with no `input` event. */
export const untouched = new WeakMap<Element, string>();
export const aimed = new WeakSet<Element>();

export function isEntered(element: Element): boolean {
  if (edited.has(element)) return true;
  if (!untouched.has(element) || untouched.get(element) === contentOf(element)) return false;
  // A number in a read-only field that was never aimed at may be one that the site issues.
  return aimed.has(element) || !/\d/.test(contentOf(element));
}

export function holdsValue(element: Element): boolean {
  return isField(element) ? !isConcealed(element) : isEditableRoot(element) || WIDGETS.test(roleOf(element));
}

export function contentOf(element: Element): string {
  if (isTag(element, "input") && element.files) return [...element.files].map(({ name }) => name).join(", ");
  const isTicked = isToggle(element)
    ? element.checked
    : element.ariaChecked
      ? element.ariaChecked === "true"
      : undefined;
  if (isTicked === undefined) return element.ariaValueNow ?? valueOf(element);
  // The third box of one page of a list is not the third box of the next.
  const row = rowOf(element);
  return isTicked ? `✓${row ? rowName(row) : ""}` : "";
}
