import type { Point, Target } from "../../loop/actions.js";
import { describe, isControl, isControlRole, roleOf } from "./aria.js";
import { guardClick, takeClickReport } from "./click-guard.js";
import {
  closest,
  focused,
  isDisabled,
  isEditableRoot,
  isField,
  isForeignFrame,
  isShown,
  isTag,
  Refusal,
} from "./dom.js";
import { hitAt, intoFrame, outOfFrame, pointsOf } from "./geometry.js";
import { drawPickerInPage } from "./picker.js";
import { elementOf, elementToUse, refOf } from "./refs.js";
import { editsSecret } from "./secret-entry.js";
import { noteTouched } from "./stillness.js";
import { subjectOf, type Subject } from "./subject.js";

/**
 * `press`: a mouse button will go down. `open`: the same, but no form may be submitted. `fill`: the control will be
 * set. `point`: the pointer only moves.
 */
export type Purpose = "press" | "open" | "fill" | "point";

interface Spot extends Point {
  /** The page was scrolled to reach this point. */
  scrolled?: boolean;
}

export interface Aim extends Subject, Spot {
  /** The point lies in a frame of another origin, at this point of that frame. */
  inFrame?: Point & { ref: string };
}

/** Refuses a target that a person could not use. */
export function aim(target: Target, purpose: Purpose): Aim {
  takeClickReport();
  const found = target.ref === undefined ? atPoint(target, purpose) : atElement(elementToUse(target.ref), purpose);
  const { element, ...spot } = found;
  noteTouched(element);
  if (purpose !== "point") drawPickerInPage(element, purpose === "press");
  return { ...spot, ...subjectOf(element, false) };
}

function atPoint({ x, y }: Point, purpose: Purpose): Spot & Pick<Aim, "inFrame"> & { element: Element } {
  const hit = hitAt({ x, y });
  if (!hit) throw new Refusal(`The point ${x}, ${y} is outside the ${innerWidth} by ${innerHeight} view.`);
  const { element, point } = hit;
  const control = closest(element, isControl);
  if (purpose !== "point" && control) refuseIfDisabled(control);
  if (!isForeignFrame(element)) return { x, y, element };
  return { x, y, element, inFrame: { ref: refOf(element), ...intoFrame(element, point.x, point.y) } };
}

function atElement(element: Element, purpose: Purpose): Spot & { element: Element } {
  if (purpose !== "point") refuseIfDisabled(element);
  refuseIfHidden(element);
  const faces = [element, ...(isField(element) ? (element.labels ?? []) : [])].filter((face) => face.checkVisibility());
  // A field's floating label lies over the field, but does not count as covering it.
  const isFloatingLabel = (hit: Element) =>
    purpose === "fill" &&
    !closest(hit, isControl) &&
    element.parentElement?.parentElement?.contains(hit) === true &&
    hit.parentElement?.contains(element) === true &&
    hit.clientHeight <= element.clientHeight * 2;
  const isOwn = (hit: Element) => closest(hit, (each) => faces.includes(each)) !== null || isFloatingLabel(hit);
  const innerControl = (hit: Element) => {
    const control = closest(hit, isControl);
    return control && control !== element && element.contains(control) ? control : undefined;
  };
  let cover: Element | undefined;
  for (const block of [undefined, "center", "end", "start"] as const) {
    for (const face of faces) {
      if (block) face.scrollIntoView({ block, inline: "center", behavior: "instant" });
      const [centre, ...others] = pointsOf(face).map((point) => ({ point, hit: hitAt(point)?.element }));
      if (block) cover ??= centre?.hit;
      if (!centre?.hit || !isOwn(centre.hit)) continue;
      // The middle of a card may be a separate button. That button is the target only if it fills the card.
      const { point, hit = element } =
        [centre, ...others].find((each) => each.hit && isOwn(each.hit) && !innerControl(each.hit)) ?? centre;
      if (purpose === "press" || purpose === "open") guardClick(element, isOwn, purpose === "press");
      return { ...point, element: (purpose !== "fill" && innerControl(hit)) || element, scrolled: block !== undefined };
    }
  }
  throw unreachable(describe(element), cover);
}

/** Scrolls a point of a cross-origin frame into view, and returns its position in this frame. */
export function aimThrough(frameRef: string, inner: Point, control: string): Spot {
  const frame = elementOf(frameRef);
  let cover: Element | undefined;
  for (const nudge of [undefined, "frame", "point"] as const) {
    if (nudge === "frame") frame.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    if (nudge === "point") {
      const { x, y } = outOfFrame(frame, inner);
      const pane = closest(frame, (each) => each !== frame && each.scrollHeight > each.clientHeight + 1);
      for (const box of [pane, document.scrollingElement]) {
        if (hitAt(outOfFrame(frame, inner))?.element === frame) break;
        box?.scrollBy({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
      }
    }
    const point = outOfFrame(frame, inner);
    cover = hitAt(point)?.element;
    if (cover === frame) return { ...point, scrolled: nudge !== undefined };
  }
  throw unreachable(control, cover);
}

export function scrollTo(ref: string): string {
  const element = elementOf(ref);
  refuseIfHidden(element);
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return describe(element);
}

export interface KeyAim extends Subject {
  takesText: boolean;
  /** Keys would change a secret that the field holds. */
  editsSecret: boolean;
  /** The focus is in this frame of another origin. */
  inFrame?: { ref: string };
}

export function aimKeys(submits: boolean, shortcut: boolean): KeyAim {
  const element = focused() ?? document.documentElement;
  const takesText =
    isField(element) ||
    isEditableRoot(element) ||
    (!isTag(element, "body") && (isControlRole(roleOf(element)) || element.hasAttribute("tabindex")));
  noteTouched(element);
  return {
    ...subjectOf(element, submits, shortcut),
    takesText,
    editsSecret: editsSecret(element),
    ...(isForeignFrame(element) && { inFrame: { ref: refOf(element) } }),
  };
}

/** For an element that the pointer need not reach. */
export function aimBlind(ref: string): Subject {
  return subjectOf(elementOf(ref), false);
}

/** For an action that has no single control. */
export function aimPage(): Subject {
  return { ...subjectOf(document.documentElement, false), control: "the page" };
}

function refuseIfHidden(element: Element): void {
  if (!isShown(element)) throw new Refusal(`${describe(element)} is hidden now. Open what holds it first.`);
}

function refuseIfDisabled(control: Element): void {
  if (!isDisabled(control)) return;
  throw new Refusal(`${describe(control)} is disabled. Look for what the page needs first, such as an empty field.`);
}

function unreachable(control: string, cover: Element | undefined): Refusal {
  if (!cover) return new Refusal(`${control} has no place on the screen that can be clicked.`);
  return new Refusal(`${control} is covered by ${describe(cover)} [ref=${refOf(cover)}]. Deal with that first.`);
}
