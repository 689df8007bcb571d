import type { ControlState } from "../../loop/expectations.js";
import { nameOf, roleOf, statesOf, valueOf } from "./aria.js";
import { isConcealed } from "./concealed.js";
import { bodyOf, descendants, isForeignFrame, isFrame, isShown, shadowOf, textOf } from "./dom.js";
import { suspect } from "./hosts.js";
import { elementOf, refOf } from "./refs.js";

const rootOf = (ref?: string) => (ref ? elementOf(ref) : bodyOf(document));

export function readText(ref?: string): string {
  return deepText(rootOf(ref));
}

/** Includes the text of frames and shadow roots. */
export function deepText(root: Element): string {
  const parts = [textOf(root)];
  for (const element of descendants(root)) {
    suspect(element);
    const inner = isFrame(element) ? [element.contentDocument?.body] : (shadowOf(element)?.childNodes ?? []);
    for (const part of inner) {
      if (part?.nodeType === Node.TEXT_NODE) parts.push(part.nodeValue ?? "");
      else if (part?.nodeType === Node.ELEMENT_NODE && isShown(part as Element)) parts.push(textOf(part as Element));
    }
  }
  return parts
    .join("\n\n")
    .replace(/\n\s*\n/g, "\n\n")
    .trim();
}

export function foreignFrames(ref?: string): string[] {
  const isLarge = ({ clientWidth, clientHeight }: Element) => clientWidth >= 4 && clientHeight >= 4;
  const frames = [...descendants(rootOf(ref))].filter((each) => isForeignFrame(each) && isShown(each) && isLarge(each));
  return frames.map((frame) => refOf(frame));
}

export function hasElement(role: string | undefined, name: string | undefined): boolean {
  for (const element of descendants(rootOf())) {
    suspect(element);
    const own = roleOf(element);
    if (role ? own !== role : own === "generic") continue;
    if (isShown(element) && (!name || nameOf(element) === name)) return true;
  }
  return false;
}

/** A password's value is left out, or it could be guessed by asking. */
export function stateOf(ref: string): ControlState {
  const element = elementOf(ref);
  const states = statesOf(element);
  const [checked, selected, expanded] = ["checked", "selected", "expanded"].map((state) => states.includes(state));
  return { checked, selected, expanded, ...(!isConcealed(element) && { value: valueOf(element) }) };
}

export function title(): string {
  return document.title;
}
