// What an element says to a person who reads the page.
import { oneLine } from "../../base/text.js";
import { roleOf, valueOf } from "./aria.js";
import { childrenOf, closest, isEditableRoot, isElement, isField, isShown, isTag, isToggle, textOf } from "./dom.js";

const SILENT = "script, style, template, noscript, option, datalist, svg, [role=search], [role=tooltip]";
const MENUS = "nav, [role=navigation], [role=menu], [role=menubar], [role=tablist], [role=tree], [role=toolbar]";
const COMMAND = /^(button|link|menuitem\w*|tab|treeitem)$/;

export const TICKED = "✓";
export const UNTICKED = "☐";

export const saysAnything = (text: string): boolean => /[\p{L}\p{N}•]/u.test(text);

export function isBlock(element: Element): boolean {
  return element.localName === "br" || !/^(inline|contents)/.test(getComputedStyle(element).display);
}

const isHidden = (element: Element) =>
  !(isShown(element) || getComputedStyle(element).display === "contents") || element.matches(SILENT);

/** Menus and plain buttons say nothing of what is sent. A button that opens something, or has a number, may say it all. */
export function isSilent(element: Element): boolean {
  if (isHidden(element)) return true;
  const role = roleOf(element);
  if (!COMMAND.test(role) || isField(element)) return false;
  const opens = element.matches("[aria-haspopup], [aria-expanded]") && role !== "treeitem";
  if (closest(element, (each) => each.matches(MENUS))) return !opens;
  return role === "button" && !opens && !/\p{N}/u.test(textOf(element));
}

export function holdsValue(element: Element): boolean {
  return isField(element) || isEditableRoot(element) || /^(checkbox|switch|radio)$/.test(element.role ?? "");
}

export const isBox = (element: Element): boolean =>
  isToggle(element) || /^(checkbox|switch|radio)$/.test(element.role ?? "");

/** Empty for a field that holds nothing that a person would read, such as a box with no tick or a drop-down's arrow. */
export function shownIn(field: Element): string {
  if (isTag(field, "input") && field.type === "file") return "";
  if (isBox(field)) return (isToggle(field) ? field.checked : field.ariaChecked === "true") ? TICKED : "";
  return saysAnything(valueOf(field)) ? valueOf(field) : "";
}

/** @param isLeftOut by default, what is silent */
export function textIn(element: Element, isLeftOut: (each: Element) => boolean = isSilent): string {
  const contentOf = (node: Node): string => {
    if (!isElement(node)) return node.nodeType === Node.TEXT_NODE ? (node.nodeValue ?? "") : "";
    if (isHidden(node) || isLeftOut(node)) return "";
    if (holdsValue(node)) return ` ${shownIn(node) || (isBox(node) ? UNTICKED : "")} `;
    const text = [...childrenOf(node)].map(contentOf).join("");
    return isBlock(node) ? ` ${text} ` : text;
  };
  const text = oneLine(contentOf(element));
  return saysAnything(text) || text === TICKED || text === UNTICKED ? text : "";
}
