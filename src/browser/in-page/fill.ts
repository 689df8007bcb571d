import { clip, oneLine } from "../../loop/text.js";
import { describe, roleOf } from "./aria.js";
import { announceChange, focused, isEditableRoot, isField, isPassword, isTag, isToggle, Refusal } from "./dom.js";
import { elementOf } from "./refs.js";

/** What is left to do with real input: type over the selection, click, or nothing. */
export type FillPlan = "type" | "click" | "done";

const FORMATS: Record<string, string> = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  color: "#rrggbb",
  range: "a number within its range",
};

export function planFill(ref: string, value: string): FillPlan {
  const element = elementOf(ref);
  if (element.hasAttribute("readonly")) throw new Refusal(`${describe(element)} is read-only. Try clicking it.`);
  if (isTag(element, "select")) return choose(element, value);
  if (isToggle(element) || ["checkbox", "radio", "switch"].includes(roleOf(element))) return toggle(element, value);
  if (isTag(element, "input") && element.type in FORMATS) return setWhole(element, value);
  if (isTag(element, "input") && /[\r\n]/.test(value)) {
    throw new Refusal(`${describe(element)} holds one line, and the value has several. To submit, use browser_key.`);
  }
  if (isField(element) && element.type !== "file") {
    element.focus();
    (element as HTMLInputElement).select();
  } else if (isEditableRoot(element)) {
    element.focus();
    element.ownerDocument.getSelection()?.selectAllChildren(element);
  } else {
    throw new Refusal(`${describe(element)} cannot be filled. Click it instead.`);
  }
  if (focused() !== element) throw new Refusal(`${describe(element)} would not take the focus.`);
  return "type";
}

/** What the control holds now, for comparing with what was entered. Null if the page has replaced it. */
export function readBack(ref: string): { value: string; secret: boolean } | null {
  try {
    const element = elementOf(ref);
    const value = isField(element) ? element.value : (element as HTMLElement).innerText.replace(/\n$/, "");
    return { value, secret: isPassword(element) };
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

function choose(select: HTMLSelectElement, wanted: string): FillPlan {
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
  select.focus();
  if (option.selected) return "done";
  option.selected = true;
  announceChange(select);
  return "done";
}

function toggle(element: Element, value: string): FillPlan {
  const on = /^(true|yes|on|checked|1)$/i.test(value);
  if (!on && !/^(false|no|off|unchecked|0)$/i.test(value)) {
    throw new Refusal(`${describe(element)} takes true or false, not ${JSON.stringify(value)}.`);
  }
  if (on === (isToggle(element) ? element.checked : element.getAttribute("aria-checked") === "true")) return "done";
  if (!on && roleOf(element) === "radio") throw new Refusal(`To turn ${describe(element)} off, choose another one.`);
  return "click";
}

/** For inputs whose keys depend on the browser's locale. */
function setWhole(input: HTMLInputElement, value: string): FillPlan {
  const before = input.value;
  input.focus();
  input.value = value;
  if (input.value.toLowerCase() !== value.toLowerCase()) {
    input.value = before;
    throw new Refusal(`${describe(input)} takes ${FORMATS[input.type]}, not ${JSON.stringify(value)}.`);
  }
  announceChange(input);
  return "done";
}
