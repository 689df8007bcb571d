import { oneLine } from "../../base/text.js";
import { nameOf, valueOf } from "./aria.js";
import { closest, descendants, isDisabled, isShown, parentOf, StaleRef } from "./dom.js";
import { elementOf, refOf } from "./refs.js";

export interface OptionSearch {
  /** The options in the list now whose name is the wanted one. */
  matches: string[];
  names: string[];
  /** The match is chosen already, in a list where a click would undo that. */
  kept: boolean;
}

/** The options of a control whose list is drawn by the page, perhaps far from the control itself. */
function optionsOf(control: Element): Element[] {
  const root = control.getRootNode() as Document | ShadowRoot;
  const ids = `${control.getAttribute("aria-controls")} ${control.getAttribute("aria-owns")}`.split(/\s+/);
  const named = ids.flatMap((id) => root.getElementById(id) ?? control.ownerDocument.getElementById(id) ?? []);
  if (control.role === "listbox") return itemsOf(control);
  if (named.length > 0) return named.flatMap(itemsOf);
  // It does not say which list is its own. That is known only of one inside it, or the one that has appeared for it.
  const lists = listsIn(control.ownerDocument).filter((list) => control.contains(list) || !listsBefore.has(list));
  return lists.length === 1 ? lists.flatMap(itemsOf) : [];
}

let listsBefore = new WeakSet<Element>();

function listsIn({ documentElement }: Document): Element[] {
  return [...descendants(documentElement)].filter((each) => each.role === "listbox" && isShown(each));
}

/** To be called before a control is used. One that says it is open keeps the list that it had then. */
export function noteLists(control: Element): void {
  if (control.ariaExpanded !== "true") listsBefore = new WeakSet(listsIn(control.ownerDocument));
}

/** Whether the control, or the option itself, shows that the option is chosen. */
export function showsChoice(ref: string, wanted: string): boolean {
  const control = elementOf(ref);
  const isWanted = (text: string) => text.toLowerCase().includes(oneLine(wanted).toLowerCase());
  const marked = (option: Element) =>
    nameOf(option).toLowerCase() === oneLine(wanted).toLowerCase() &&
    [option.ariaSelected, option.ariaChecked].includes("true");
  if (control.role !== "listbox" && isWanted(valueOf(control))) return true;
  return optionsOf(control).some(marked);
}

/** Many widgets mark the list and forget its items, which are then links. */
function itemsOf(list: Element): Element[] {
  const shown = (selector: string) => [...descendants(list)].filter((each) => each.matches(selector) && isShown(each));
  const options = shown("[role=option]");
  return options.length > 0 ? options : shown("a, [role^=menuitem]");
}

export function findOption(ref: string, wanted: string): OptionSearch {
  const options = optionsOf(elementOf(ref)).filter((option) => !isDisabled(option));
  const names = options.map(nameOf);
  const named = (fold: (text: string) => string) =>
    options.filter((_, index) => fold(names[index] ?? "") === fold(oneLine(wanted)));
  const exact = named((text) => text);
  const found = exact.length > 0 ? exact : named((text) => text.toLowerCase());
  const kept = found.some((each) =>
    each.matches("[aria-multiselectable=true] :is([aria-selected=true], [aria-checked=true])"),
  );
  return { names, matches: found.map((each) => refOf(each)), kept };
}

/** A long list holds only the options in view, so it must be paged through. False if it did not move. */
export function scrollOptions(ref: string, to: "start" | "next"): boolean {
  const [first] = optionsOf(elementOf(ref));
  const start = first && parentOf(first);
  const scrolls = (each: Element) =>
    each.scrollHeight > each.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(each).overflowY);
  const pane = start && closest(start, scrolls);
  if (!pane || pane === pane.ownerDocument.body) return false;
  const before = pane.scrollTop;
  const last = optionsOf(elementOf(ref)).at(-1);
  const drawnTo = (last?.getBoundingClientRect().top ?? 0) - pane.getBoundingClientRect().top;
  pane.scrollTo({ top: to === "start" ? 0 : before + Math.max(drawnTo, pane.clientHeight / 2), behavior: "instant" });
  return pane.scrollTop !== before;
}

export function isListOpen(ref: string): boolean {
  try {
    return optionsOf(elementOf(ref)).length > 0;
  } catch (error) {
    if (error instanceof StaleRef) return false;
    throw error;
  }
}
