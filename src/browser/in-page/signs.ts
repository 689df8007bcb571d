import { clip, fingerprint, oneLine } from "../../base/text.js";
import type { Point } from "../../loop/actions.js";
import { isControlRole, roleOf } from "./aria.js";
import { closest, descendants, focused, isField, isFrame, isShown, shadowOf, textOf } from "./dom.js";
import { hitAt } from "./geometry.js";

export const ALARMS = "[role=alert], .error, .alert-danger, .alert-error, .invalid-feedback";
const NOTICES = `${ALARMS}, [role=status], [aria-live], output, h1, h2, .alert, .flash, .toast, .notice, .success`;
const DRAWINGS = "canvas, video, embed, object";

export function notices(): { text: string; alarm: boolean; heading: boolean }[] {
  return [...descendants(document.documentElement)]
    .filter((each) => each.matches(NOTICES) && isShown(each))
    .slice(0, 40)
    .map((each) => ({
      text: clip(oneLine(textOf(each)), 200),
      alarm: each.matches(ALARMS),
      heading: each.matches("h1, h2"),
    }))
    .filter(({ text }) => text !== "");
}

/** Changes with the page's markup and its fields, and when a field gets the focus. */
export function markupDigest(): string {
  const parts = [document.documentElement.outerHTML, scrollX, scrollY];
  for (const element of descendants(document.documentElement)) {
    const inner = isFrame(element) ? element.contentDocument?.body : shadowOf(element);
    if (inner) parts.push(inner.innerHTML);
    if (isField(element)) parts.push(`${element.value} ${element.matches(":checked")} ${element === focused()}`);
  }
  return fingerprint(parts.join());
}

/** Whether the element at a point may react to a click without changing the markup. */
export function mayAnswerUnseen(point: Point): boolean {
  const { element } = hitAt(point) ?? {};
  const answers = (each: Element) =>
    isControlRole(roleOf(each)) || isFrame(each) || each.matches(`${DRAWINGS}, label, [onclick], [tabindex]`);
  return (
    element !== undefined && (closest(element, answers) !== null || getComputedStyle(element).cursor === "pointer")
  );
}

/** `drawn`: part of the page is a picture that can change with no change to its outline. */
export function features(selectors: string[]): { drawn: boolean; matched: string[] } {
  const has = (selector: string) =>
    CSS.supports(`selector(:is(${selector}))`) &&
    [...document.querySelectorAll(`:is(${selector})`)].slice(0, 20).some(isShown);
  return { drawn: has(DRAWINGS), matched: selectors.filter(has) };
}
