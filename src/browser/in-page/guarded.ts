// Finds the controls that need a person's approval, and keeps them from being activated indirectly, such as by an
// access key or by a shortcut that makes the page click them.
import { foldName } from "../../base/text.js";
import { describe, isControl, isControlRole, nameOf, roleOf } from "./aria.js";
import {
  closest,
  descendants,
  focused,
  isElement,
  isField,
  isShown,
  isSubmit,
  isTag,
  parentOf,
  textOf,
} from "./dom.js";
import { hitAt, inOwnView } from "./geometry.js";
import { rules } from "./rules.js";

const EVENTS = "pointerdown mousedown pointerup mouseup click auxclick dblclick keydown keyup submit".split(" ");
/** A guard that nobody lifts, as after a crash, must not stay in a browser that a person goes on using. */
export const GUARD_MS = 60_000;
/** An element that is not a control and has more text than this is a section of the page, not a button. */
const LONGEST_LABEL = 100;

let guard = new AbortController();
let stopped: string | undefined;

/** The control that acting on `element` would activate, if that control needs approval. */
export function guardedAt(element: Element): Element | undefined {
  if (rules.askBefore.length === 0) return undefined;
  const control = closest(element, isControl);
  const label = closest(element, (each) => isTag(each, "label")) as HTMLLabelElement | null;
  const clickable = control ? null : closest(element, looksClickable);
  // The result is the same whichever element has the name, so the aim and the click agree on what was approved.
  const named = [control ?? element, label?.control, clickable].some((each) => each && needsApproval(each));
  return named ? (control ?? label?.control ?? clickable ?? element) : undefined;
}

/** The button that Enter or a shortcut in `field` may press, if that button needs approval. */
export function guardedBeside(field: Element): Element | undefined {
  if (rules.askBefore.length === 0) return undefined;
  const { form } = field as Partial<HTMLInputElement>;
  const buttonsIn = (box: Element) =>
    [...descendants(box)].filter((each) => roleOf(each) === "button" && isShown(each));
  if (form) return [...[...form.elements].filter(isSubmit), ...buttonsIn(form)].find(needsApproval);
  for (let box = parentOf(field); box; box = parentOf(box)) {
    const buttons = buttonsIn(box);
    const found = buttons.find(needsApproval);
    // A button that belongs to the field, to clear it or to open its calendar, does not end the search.
    if (found || buttons.length > 2 || box.matches("tr, [role=row], [role=search], dialog, [role=dialog]"))
      return found;
  }
  return undefined;
}

/** Until `liftGuard`, blocks every control that needs approval, except `approved`. */
export function raiseGuard(approved: Element | undefined): void {
  liftGuard();
  const signal = AbortSignal.any([(guard = new AbortController()).signal, AbortSignal.timeout(GUARD_MS)]);
  const judge = (event: Event) => {
    const control = activatedBy(event);
    const byPage = !event.isTrusted || event.type === "submit";
    // The page's own events are allowed if they follow an approved action, or if the control is hidden.
    if (!control || (approved && isPartOf(control, approved)) || (byPage && (approved || !isShown(control)))) return;
    // The key that went down elsewhere comes up on whatever has taken the focus since.
    if (event.type !== "keyup") stopped = describe(control);
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const watch = (view: Window) => {
    try {
      for (const type of EVENTS) view.addEventListener(type, judge, { capture: true, signal });
      for (let index = 0; index < view.length; index++) watch(view[index] as Window);
    } catch {
      // The frame is cross-origin, and has its own guard.
    }
  };
  watch(window);
}

/** Returns the description of the control that the guard blocked, if any. */
export function liftGuard(): string | undefined {
  const report = stopped;
  guard.abort();
  stopped = undefined;
  return report;
}

function activatedBy(event: Event): Element | undefined {
  const target = event.composedPath()[0] as Node | undefined;
  if (!target?.nodeType || !isElement(target)) return undefined;
  if (event.type === "submit") {
    const button = (event as SubmitEvent).submitter ?? [...(target as HTMLFormElement).elements].find(isSubmit);
    return button && guardedAt(button);
  }
  if (event.type.startsWith("key")) {
    const control = /^(Enter| )$/.test((event as KeyboardEvent).key) ? focused() : null;
    return control && !isField(control) ? guardedAt(control) : undefined;
  }
  // An event does not tell the window what it hit inside a closed shadow root.
  const { clientX: x, clientY: y, detail, isTrusted } = event as MouseEvent;
  const hit =
    isTrusted && (detail > 0 || event.type !== "click") ? hitAt(inOwnView(target, { x, y }))?.element : undefined;
  return guardedAt(target) ?? (hit && guardedAt(hit));
}

/** Something drawn as one button may be several elements, none of which is a control of its own. */
function isPartOf(control: Element, approved: Element): boolean {
  return control === approved || (approved.contains(control) && !isControl(control));
}

function looksClickable(element: Element): boolean {
  const points = (each: Element | null) => each !== null && getComputedStyle(each).cursor === "pointer";
  return element.hasAttribute("onclick") || (points(element) && !points(parentOf(element)));
}

function needsApproval(element: Element): boolean {
  if (element.matches("html, body")) return false;
  const text = isField(element) ? "" : textOf(element);
  if (text.length > LONGEST_LABEL && !isControlRole(roleOf(element)) && !looksClickable(element)) return false;
  const names = foldName([nameOf(element), text, element.getAttribute("title")].join(" "));
  return rules.askBefore.some((word) => names.includes(word));
}
