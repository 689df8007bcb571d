import { computeAccessibleName, getRole } from "dom-accessibility-api";
import { clip, oneLine } from "../../base/text.js";
import { isConcealed, standIn } from "./concealed.js";
import { focused, isDisabled, isEditableRoot, isField, isFrame, isTag, isToggle, textOf } from "./dom.js";

const CONTROL_ROLES = new Set(
  `button link textbox searchbox combobox listbox option checkbox radio switch slider spinbutton tab menuitem
   menuitemcheckbox menuitemradio treeitem`.split(/\s+/),
);

const MAX_OPTIONS = 25;

export function roleOf(element: Element): string {
  if (isFrame(element)) return "iframe";
  const role = getRole(element);
  if (role && role !== "presentation" && role !== "none") return role;
  if (isTag(element, "input")) return element.type === "file" || element.type === "image" ? "button" : "textbox";
  if (element.localName === "summary") return "button";
  return isEditableRoot(element) ? "textbox" : "generic";
}

export function isControlRole(role: string): boolean {
  return CONTROL_ROLES.has(role);
}

export function isControl(element: Element): boolean {
  return isField(element) || isControlRole(roleOf(element));
}

export function nameOf(element: Element): string {
  const name = computeAccessibleName(element, { computedStyleSupportsPseudoElements: false });
  const fallback = () => {
    if (isField(element)) {
      // A styled checkbox is hidden behind its label, and so has no name by the standard.
      return (
        element.labels?.[0]?.innerText || element.getAttribute("placeholder") || labelCell(element) || element.name
      );
    }
    const role = roleOf(element);
    const byContent = role === "generic" || role === "button" || role === "link";
    if (role === "combobox") return faceText(element);
    return byContent ? ((element as HTMLElement).innerText ?? "") : "";
  };
  return clip(oneLine(name || fallback()), 150);
}

/** In a form laid out as a table, a field's label is the cell before its own. */
function labelCell(field: Element): string {
  const cell = field.closest("td")?.previousElementSibling;
  const columnHeaders = field.closest("table")?.querySelector("tr")?.querySelectorAll("th").length ?? 0;
  return cell && columnHeaders < 2 && !cell.querySelector("input, select, textarea, button")
    ? (cell as HTMLElement).innerText
    : "";
}

/** As in `button "Pay"`. */
export function describe(element: Element): string {
  const name = nameOf(element);
  return roleOf(element) + (name && ` ${JSON.stringify(name)}`);
}

/** What a person reads in the field. A password or a secret is never given. */
export function valueOf(element: Element): string {
  if (isTag(element, "select")) return [...element.selectedOptions].map((option) => oneLine(option.label)).join(", ");
  if (isToggle(element)) return element.checked ? "checked" : "unchecked";
  if (isConcealed(element)) return standIn(element);
  if (isField(element)) return element.value;
  if (element.role === "combobox" && !isEditableRoot(element)) return faceText(element);
  return isEditableRoot(element) ? element.innerText.replace(/\n$/, "") : "";
}

/** The text of a combobox that is not a field, without the list that may be open inside it. */
function faceText(combobox: Element): string {
  const list = combobox.querySelector("[role=listbox]");
  return oneLine(textOf(combobox).replace(list?.checkVisibility() ? textOf(list) : "", ""));
}

/** A control's line in a snapshot, without the dash. */
export function controlLine(element: Element, label: string, ref: string): string {
  const states = statesOf(element).map((state) => ` [${state}]`);
  const own = isToggle(element) ? "" : clip(valueOf(element), 500);
  const value = !isField(element) && label.endsWith(` ${JSON.stringify(own)}`) ? "" : own;
  const shown = /^\s|\s$|[\n\r"]/.test(value) ? JSON.stringify(value) : value;
  return `${label}${states.join("")} [ref=${ref}]${shown && `: ${shown}`}`;
}

export function detailLines(element: Element): string[] {
  if (!isTag(element, "select")) return [];
  const options = [...element.options].filter((option) => !option.hidden && !option.disabled);
  const lines = options.slice(0, MAX_OPTIONS).map(({ label, selected }) => {
    return `option ${JSON.stringify(clip(oneLine(label), 100))}${selected ? " [selected]" : ""}`;
  });
  return options.length > MAX_OPTIONS ? [...lines, `text: and ${options.length - MAX_OPTIONS} more options`] : lines;
}

export function statesOf(element: Element): string[] {
  const is = (attribute: string) => element.getAttribute(`aria-${attribute}`) === "true";
  const type = isTag(element, "input") ? element.type : "";
  const states: Record<string, boolean> = {
    [`type=${type}`]: ["password", "date", "time", "datetime-local", "month", "week", "file", "color"].includes(type),
    checked: isToggle(element) ? element.checked : is("checked"),
    disabled: isDisabled(element),
    readonly: element.hasAttribute("readonly"),
    required: element.hasAttribute("required") || is("required"),
    invalid: is("invalid") || element.matches(":user-invalid"),
    expanded: is("expanded") || (element.localName === "summary" && element.matches("[open] > *")),
    pressed: is("pressed"),
    selected: is("selected") || (isTag(element, "option") && element.selected),
    active: element === focused(),
  };
  return Object.keys(states).filter((state) => states[state]);
}
