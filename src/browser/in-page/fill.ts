import { clip, oneLine } from "../../base/text.js";
import { describe, roleOf } from "./aria.js";
import { isConcealed, unseal } from "./concealed.js";
import {
  announceChange,
  focused,
  isEditableRoot,
  isField,
  isShown,
  isTag,
  isToggle,
  Refusal,
  unlessRefused,
  type Box,
} from "./dom.js";
import { overlaps } from "./geometry.js";
import { isListOpen, noteLists } from "./options.js";
import { elementOf, refOf } from "./refs.js";

/**
 * How a control is filled. `type`: by keys. `suggest`: by keys, then by taking the suggestion. `choose` (a select) and
 * `set` (a date): by `beginFill` alone. `open`: by opening its list and picking. `pick`: from an open list.
 */
type FillPlan = "type" | "suggest" | "choose" | "set" | "open" | "pick" | "click" | "done";

const FORMATS: Record<string, string> = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  color: "#rrggbb",
  range: "a number within its range",
};

/** Changes nothing, and refuses what would not work. */
export function planFill(ref: string, value: string): FillPlan {
  const element = elementOf(ref);
  if (isTag(element, "select")) return holds(element, value) ? "done" : "choose";
  const role = roleOf(element);
  const readOnly = element.hasAttribute("readonly");
  const hasList = role === "combobox" ? !element.hasAttribute("list") : element.ariaHasPopup === "listbox";
  const takesText = !readOnly && (isField(element) || isEditableRoot(element));
  if (hasList) noteLists(element);
  if (role === "listbox") return "pick";
  if (hasList && !takesText) return element.ariaExpanded === "true" && isListOpen(ref) ? "pick" : "open";
  if (readOnly) {
    throw new Refusal(`${describe(element)} is read-only, so it was not filled. Click it: that may open a picker.`);
  }
  if (isTag(element, "input") && element.type === "file") {
    throw new Refusal(`${describe(element)} takes a file. Use browser_upload.`);
  }
  if (isToggle(element) || ["checkbox", "radio", "switch"].includes(role)) return toggle(element, value);
  if (isTag(element, "input") && element.type in FORMATS) return planDirectSet(element, value);
  if (isTag(element, "input") && /[\r\n]/.test(value)) {
    throw new Refusal(`${describe(element)} holds one line, and the value has several. To submit, use browser_key.`);
  }
  if (!takesText) throw new Refusal(`${describe(element)} cannot be filled. Click it instead.`);
  return hasList ? "suggest" : "type";
}

/** The field that was last offered the focus, where it was, and the fields that could be seen then. */
let offer: { field: Element; root: Node; place: Box; shown: Set<Element> } | undefined;

export function offerFocus(ref: string): void {
  const field = elementOf(ref) as HTMLElement;
  const root = field.getRootNode() as ParentNode;
  const fields = root.querySelectorAll("input, textarea, [contenteditable]");
  const shown = new Set([...fields].filter(isShown));
  field.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  offer = { field, root, place: field.getBoundingClientRect(), shown };
  field.focus();
}

/**
 * The ref of the field that took the focus which was offered to `ref`: that one, or an editor that has appeared in its
 * place. Null for any other, since the value would go into a field that was not meant.
 */
export function focusTaker(ref: string): string | null {
  const taker = focused();
  if (!offer || !taker) return null;
  if (taker === offer.field) return ref;
  const isNew = taker.getRootNode() === offer.root && !offer.shown.has(taker);
  return isNew && isEditor(taker) && overlaps(taker.getBoundingClientRect(), offer.place) ? refOf(taker) : null;
}

/** Sets a select or a date-like input directly. In any other control, selects the text and returns that keys must follow. */
export function beginFill(ref: string, value: string): boolean {
  const element = elementOf(ref) as HTMLElement;
  element.focus();
  if (isTag(element, "select")) {
    const wanted = optionsOf(element, value);
    for (const option of element.multiple ? element.options : wanted) option.selected = wanted.includes(option);
    announceChange(element);
    return false;
  }
  if (isTag(element, "input") && element.type in FORMATS) {
    // It may have been a text box until it got the focus.
    planDirectSet(element, value);
    element.value = value;
    announceChange(element);
    return false;
  }
  if (isField(element)) (element as HTMLInputElement).select();
  else element.ownerDocument.getSelection()?.selectAllChildren(element);
  if (focused() !== element) throw new Refusal(`${describe(element)} would not take the focus.`);
  unseal(element);
  return true;
}

/** Null if the page has replaced the select or its options. */
export function holdsOption(ref: string, wanted: string): boolean | null {
  return unlessRefused(() => holds(elementOf(ref) as HTMLSelectElement, wanted));
}

/** Null if the page has replaced the control. */
export function readBack(ref: string): { value: string; secret: boolean; checked: boolean } | null {
  return unlessRefused(() => {
    const element = elementOf(ref);
    const value = isField(element) ? element.value : (element as HTMLElement).innerText.replace(/\n$/, "");
    return { value, secret: isConcealed(element), checked: isChecked(element) };
  });
}

function isEditor(element: Element): boolean {
  if (!isTag(element, "input")) return isTag(element, "textarea") ? !element.readOnly : isEditableRoot(element);
  return isField(element) && !element.readOnly && !["checkbox", "radio", "file"].includes(element.type);
}

function holds(select: HTMLSelectElement, value: string): boolean {
  const wanted = optionsOf(select, value);
  return wanted.length === select.selectedOptions.length && wanted.every(({ selected }) => selected);
}

function optionsOf(select: HTMLSelectElement, value: string): HTMLOptionElement[] {
  const labels = select.multiple ? [...new Set(value.split("\n").filter(Boolean))] : [value];
  return labels.map((label) => optionOf(select, label));
}

function optionOf(select: HTMLSelectElement, wanted: string): HTMLOptionElement {
  const options = [...select.options].filter((option) => !option.matches(":disabled"));
  const plain = (text: string) => oneLine(text).toLowerCase();
  const option =
    options.find(({ label }) => oneLine(label) === oneLine(wanted)) ??
    options.find(({ label }) => plain(label) === plain(wanted)) ??
    options.find(({ value }) => value === wanted);
  if (!option) {
    const near = options.filter(({ label }) => plain(label).includes(plain(wanted)));
    const labels = (near.length > 0 ? near : options).map(({ label }) => JSON.stringify(oneLine(label)));
    throw new Refusal(
      `${describe(select)} has no option ${JSON.stringify(wanted)}. It has ${clip(labels.join(", "), 1500)}.`,
    );
  }
  return option;
}

function isChecked(element: Element): boolean {
  return isToggle(element) ? element.checked : element.ariaChecked === "true";
}

function toggle(element: Element, value: string): FillPlan {
  const on = /^(true|yes|on|checked|1)$/i.test(value);
  if (!on && !/^(false|no|off|unchecked|0)$/i.test(value)) {
    throw new Refusal(`${describe(element)} takes true or false, not ${JSON.stringify(value)}.`);
  }
  if (on === isChecked(element)) return "done";
  if (!on && roleOf(element) === "radio") throw new Refusal(`To turn ${describe(element)} off, choose another one.`);
  return "click";
}

/** Validates the value for an input that is set directly, because its keys depend on the browser's locale. */
function planDirectSet(input: HTMLInputElement, value: string): FillPlan {
  const trial = input.cloneNode() as HTMLInputElement;
  trial.value = value;
  if (trial.value.toLowerCase() !== value.toLowerCase()) {
    throw new Refusal(`${describe(input)} takes ${FORMATS[input.type]}, not ${JSON.stringify(value)}.`);
  }
  if (value === "" || trial.validity.valid) return "set";
  throw new Refusal(`${describe(input)} does not take ${JSON.stringify(value)}. ${trial.validationMessage}`);
}
