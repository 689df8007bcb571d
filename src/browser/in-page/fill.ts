import { clip, oneLine } from "../../base/text.js";
import { describe, roleOf } from "./aria.js";
import { isConcealed, unseal } from "./concealed.js";
import { announceChange, focused, isEditableRoot, isField, isTag, isToggle, Refusal, unlessRefused } from "./dom.js";
import { isListOpen, noteLists } from "./options.js";
import { elementOf } from "./refs.js";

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

/** Sets a select or a date-like input directly. In any other control, selects the text to be typed over. */
export function beginFill(ref: string, value: string): void {
  const element = elementOf(ref) as HTMLElement;
  element.focus();
  if (isTag(element, "select")) {
    const wanted = optionsOf(element, value);
    for (const option of element.multiple ? element.options : wanted) option.selected = wanted.includes(option);
    return announceChange(element);
  }
  if (isTag(element, "input") && element.type in FORMATS) {
    element.value = value;
    return announceChange(element);
  }
  if (isField(element)) (element as HTMLInputElement).select();
  else element.ownerDocument.getSelection()?.selectAllChildren(element);
  if (focused() !== element) throw new Refusal(`${describe(element)} would not take the focus.`);
  unseal(element);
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
