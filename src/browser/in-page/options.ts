import { oneLine } from "../../base/text.js";
import { nameOf, valueOf } from "./aria.js";
import { closest, descendants, isDisabled, isShown, parentOf, unlessRefused } from "./dom.js";
import { elementOf, refOf } from "./refs.js";

interface OptionSearch {
  /** The refs of the listed options that have the wanted name. */
  matches: string[];
  names: string[];
  /** The match is already selected, in a list where a click would deselect it. */
  kept: boolean;
}

/** The options of a control whose list is drawn by the page, perhaps far from the control itself. */
function optionsOf(control: Element): Element[] {
  const root = control.getRootNode() as Document | ShadowRoot;
  const ids = `${control.getAttribute("aria-controls")} ${control.getAttribute("aria-owns")}`.split(/\s+/);
  const named = ids.flatMap((id) => root.getElementById(id) ?? control.ownerDocument.getElementById(id) ?? []);
  if (control.role === "listbox") return itemsOf(control);
  if (named.length > 0) return named.flatMap(itemsOf);
  // The control names no list, so its list is the only list that is inside it or appeared since `noteLists`.
  const lists = listsIn(control.ownerDocument).filter((list) => control.contains(list) || !listsBefore.has(list));
  return lists.length === 1 ? lists.flatMap(itemsOf) : [];
}

let listsBefore = new WeakSet<Element>();

function listsIn({ documentElement }: Document): Element[] {
  return [...descendants(documentElement)].filter((each) => each.role === "listbox" && isShown(each));
}

/** Records the visible lists before a control is used. An expanded control keeps the earlier record. */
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

/** Many widgets give a role to the list but not to its items, which are then plain links. */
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
  return unlessRefused(() => optionsOf(elementOf(ref)).length > 0) ?? false;
}
