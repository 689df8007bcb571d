import { clip, oneLine } from "../../base/text.js";
import { parentOf, textOf } from "./dom.js";
import type { Line } from "./outline.js";

const CARD_CHARACTERS = 600;
const CONTROLS = "a, button, label, select";

export interface ListedControl {
  element: Element;
  label: string;
  item: Line;
}

/** Adds the surrounding words to the line of each control that shares its role and name with another. */
export function tellTwinsApart(controls: ListedControl[]): void {
  const families = new Map<string, ListedControl[]>();
  for (const control of controls) {
    const family = families.get(control.label) ?? [];
    families.set(control.label, family);
    family.push(control);
  }
  for (const twins of families.values()) {
    const addresses = new Set(twins.map(({ element }) => element.getAttribute("href")?.replace(/^#$/, "") || element));
    if (addresses.size < 2) continue;
    const shared = sharedAncestors(twins.map(({ element }) => element));
    for (const { element, label, item } of twins) {
      let own = element;
      for (let parent = parentOf(own); parent && !shared.has(parent); parent = parentOf(own)) own = parent;
      // The row's own line is right above, and already has these words.
      if (own.matches("tr, [role=row]")) continue;
      const words = wordsAround(element, own);
      if (words) item.line = `${label} [in=${JSON.stringify(clip(words, 70))}]${item.line.slice(label.length)}`;
    }
  }
}

/** The nearest box around a control that has words besides the control's own, if that is no larger than a card. */
export function neighbourhoodOf(control: Element): Element | null {
  let box = control.parentElement;
  for (let level = 0; box && level < 4 && box.childElementCount < 20; level++, box = box.parentElement) {
    const text = oneLine(box.textContent ?? "");
    if (text.length > CARD_CHARACTERS || box.localName === "body") return null;
    const controls = [...box.querySelectorAll(CONTROLS)].map((each) => oneLine(each.textContent ?? ""));
    if (text.length > controls.join(" ").length + 2) return box;
  }
  return null;
}

function sharedAncestors(elements: Element[]): Set<Element> {
  const [met, shared] = [new Set<Element>(), new Set<Element>()];
  for (const element of elements) {
    for (let each = parentOf(element); each && !shared.has(each); each = parentOf(each)) {
      (met.has(each) ? shared : met).add(each);
    }
  }
  return shared;
}

/** The text of `box`, the largest container with no other twin. If it has none, the text just before it. */
function wordsAround(control: Element, box: Element): string {
  const own = textOf(box);
  // A box that large is a part of the page, which the outline shows by itself.
  if (own.length > CARD_CHARACTERS || box.querySelectorAll("a, button").length > 10) return "";
  const words = box === control ? "" : oneLine(own.replace(textOf(control), " "));
  if (words || !box.previousSibling) return words;
  const before =
    box.previousSibling.nodeValue?.trim() || (box.previousElementSibling && textOf(box.previousElementSibling));
  const text = oneLine(before?.slice(0, 500) ?? "");
  return text === oneLine(textOf(control)) ? "" : text;
}
