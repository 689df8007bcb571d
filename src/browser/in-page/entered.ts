// Which of a page's fields the task has entered something in.
import { descendants, isField, isTag, isToggle } from "./dom.js";
import { aimed, contentOf, edited, holdsValue, isEntered, untouched } from "./edits.js";
import { keyed } from "./page-state.js";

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

export function enteredFields(control: Element, form: Element | null): EnteredField[] {
  const all = [...descendants(document.documentElement)].filter(
    (each) => isField(each) || each === control || untouched.has(each) || edited.has(each),
  );
  // A look-up fills a read-only field with the name that was chosen.
  const watched = [control, ...all.filter(isReadOnly)];
  for (const each of watched) if (!untouched.has(each) && holdsValue(each)) untouched.set(each, contentOf(each));
  aimed.add(control);
  // An empty field of the form is listed too, since it may have held something on an earlier page.
  const isListed = (each: Element) =>
    each === control || isEntered(each) || (form?.contains(each) && contentOf(each) === "");
  const entered = new Set(all.filter((each) => holdsValue(each) && isListed(each)).slice(-MAX_FIELDS));
  return keyed(all.slice(0, all.findLastIndex((each) => entered.has(each)) + 1))
    .filter(({ element }) => entered.has(element))
    .map(({ key, element }) => {
      const value = isEntered(element) ? contentOf(element).slice(0, MAX_VALUE) : "";
      const sent =
        value && (isToggle(element) || isTag(element, "select"))
          ? (element.getAttribute("value") ?? (isTag(element, "select") && element.value))
          : "";
      const place = element === control ? "control" : form?.contains(element) ? "form" : undefined;
      return { key, name: element.getAttribute("name") ?? "", value, ...(sent && { sent }), ...(place && { place }) };
    });
}

const isReadOnly = (element: Element) => isTag(element, "input") && element.readOnly;
