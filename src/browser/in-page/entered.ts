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

export function enteredFields(control: Element, form: Element | null): EnteredField[] {
  if (!untouched.has(control) && holdsValue(control)) untouched.set(control, contentOf(control));
  const isEntered = (each: Element) =>
    each === control || edited.has(each) || (untouched.has(each) && untouched.get(each) !== contentOf(each));
  const all = [...descendants(document.documentElement)].filter(
    (each) => isField(each) || untouched.has(each) || edited.has(each),
  );
  const entered = new Set(all.filter((each) => isEntered(each) && holdsValue(each)).slice(-MAX_FIELDS));
  return keyed(all.slice(0, all.findLastIndex((each) => entered.has(each)) + 1))
    .filter(({ element }) => entered.has(element))
    .map(({ key, element }) => {
      const isChanged = edited.has(element) || untouched.get(element) !== contentOf(element);
      const value = isChanged ? contentOf(element).slice(0, MAX_VALUE) : "";
      const sent =
        value && (isToggle(element) || isTag(element, "select"))
          ? (element.getAttribute("value") ?? (isTag(element, "select") && element.value))
          : "";
      const place = element === control ? "control" : form?.contains(element) ? "form" : undefined;
      return { key, name: element.getAttribute("name") ?? "", value, ...(sent && { sent }), ...(place && { place }) };
    });
}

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
