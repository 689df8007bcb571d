// Which of a page's fields the task has entered something in.
import { roleOf, valueOf } from "./aria.js";
import { isConcealed } from "./concealed.js";
import { descendants, isEditableRoot, isField, isTag, isToggle } from "./dom.js";
import { edited, keyed } from "./page-state.js";
import { rowOf } from "./records.js";
import { rowName } from "./record-name.js";

export interface EnteredField {
  /** Identifies the field after a reload. */
  key: string;
  /** Its `name` attribute. */
  name: string;
  /** What a person reads in it. Empty for a box that is not ticked. */
  value: string;
  /** What a request would have for it, if that differs, as an option's value does. */
  sent?: string;
  /** It is in the same form as the control that is aimed at, or it is that control. */
  place?: "form" | "control";
}

const MAX_FIELDS = 500;
const MAX_VALUE = 500;
const WIDGETS = /^(combobox|checkbox|radio|switch|slider|spinbutton)$/;

/** What each control held when it was first aimed at. A widget or a date picker changes with no `input` event. */
const untouched = new WeakMap<Element, string>();
const aimed = new WeakSet<Element>();

export function enteredFields(control: Element, form: Element | null): EnteredField[] {
  const all = [...descendants(document.documentElement)].filter(
    (each) => isField(each) || each === control || untouched.has(each) || edited.has(each),
  );
  // A look-up fills a read-only field with the name that was chosen.
  const watched = [control, ...all.filter(isReadOnly)];
  for (const each of watched) if (!untouched.has(each) && holdsValue(each)) untouched.set(each, contentOf(each));
  const hasChanged = (each: Element) =>
    untouched.has(each) &&
    untouched.get(each) !== contentOf(each) &&
    // A number in a read-only field that was never aimed at may be one that the site issues.
    (aimed.has(each) || !/\d/.test(contentOf(each)));
  aimed.add(control);
  // An empty field of the form is listed too, since it may have held something on an earlier page.
  const isListed = (each: Element) =>
    each === control || edited.has(each) || hasChanged(each) || (form?.contains(each) && contentOf(each) === "");
  const entered = new Set(all.filter((each) => holdsValue(each) && isListed(each)).slice(-MAX_FIELDS));
  return keyed(all.slice(0, all.findLastIndex((each) => entered.has(each)) + 1))
    .filter(({ element }) => entered.has(element))
    .map(({ key, element }) => {
      const isChanged = edited.has(element) || hasChanged(element);
      const value = isChanged ? contentOf(element).slice(0, MAX_VALUE) : "";
      const sent =
        value && (isToggle(element) || isTag(element, "select"))
          ? (element.getAttribute("value") ?? (isTag(element, "select") && element.value))
          : "";
      const place = element === control ? "control" : form?.contains(element) ? "form" : undefined;
      return { key, name: element.getAttribute("name") ?? "", value, ...(sent && { sent }), ...(place && { place }) };
    });
}

const isReadOnly = (element: Element) => isTag(element, "input") && element.readOnly;

function holdsValue(element: Element): boolean {
  return isField(element) ? !isConcealed(element) : isEditableRoot(element) || WIDGETS.test(roleOf(element));
}

function contentOf(element: Element): string {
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
