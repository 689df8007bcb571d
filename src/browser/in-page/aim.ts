import type { Target } from "../../loop/actions.js";
import { describe, isControlRole, roleOf } from "./aria.js";
import {
  closest,
  elementAt,
  focused,
  frameOffset,
  isDisabled,
  isEditableRoot,
  isField,
  isFrame,
  isShown,
  isTag,
  Refusal,
} from "./dom.js";
import { elementOf, refOf } from "./refs.js";
import { subjectOf, type Subject } from "./subject.js";

export interface Aim extends Subject {
  x: number;
  y: number;
}

/** Where a click on the target would land. It refuses if a person could not make that click. */
export function aim(target: Target): Aim {
  if (target.ref === undefined) {
    const { x, y } = target;
    const element = elementAt(x, y);
    if (!element) throw new Refusal(`The point ${x}, ${y} is outside the ${innerWidth} by ${innerHeight} view.`);
    return { x, y, ...subjectOf(element, false) };
  }
  const element = elementOf(target.ref);
  if (isDisabled(element)) throw new Refusal(`${describe(element)} is disabled.`);
  if (!isShown(element)) throw new Refusal(`${describe(element)} is hidden now.`);
  const faces = [element, ...(isField(element) ? (element.labels ?? []) : [])].filter((face) => face.checkVisibility());
  let cover: Element | undefined;
  for (const block of [undefined, "center", "end", "start"] as const) {
    for (const face of faces) {
      if (block) face.scrollIntoView({ block, inline: "center", behavior: "instant" });
      const point = centreOf(face);
      const hit = point && elementAt(point.x, point.y);
      if (point && hit && closest(hit, (each) => faces.includes(each)))
        return { ...point, ...subjectOf(element, false) };
      if (block) cover ??= hit ?? undefined;
    }
  }
  if (!cover) throw new Refusal(`${describe(element)} has no place on the screen that can be clicked.`);
  throw new Refusal(
    `${describe(element)} is covered by ${describe(cover)} [ref=${refOf(cover)}]. Deal with that first.`,
  );
}

/** What a key would go to, and whether that takes text. */
export function aimKeys(submits: boolean): Subject & { takesText: boolean } {
  const element = focused() ?? document.documentElement;
  // We cannot see into another site's frame or a closed shadow root, so those get the benefit of the doubt.
  const opaque = isFrame(element) || element.localName.includes("-");
  const takesText =
    opaque ||
    isField(element) ||
    isEditableRoot(element) ||
    (!isTag(element, "body") && (isControlRole(roleOf(element)) || element.hasAttribute("tabindex")));
  return { ...subjectOf(element, submits), takesText };
}

function centreOf(element: Element): { x: number; y: number } | undefined {
  // A link that wraps has several boxes, and the middle of them all may be outside each.
  const box = [...element.getClientRects()].find(({ width, height }) => width >= 1 && height >= 1);
  if (!box) return undefined;
  const { x, y } = frameOffset(element);
  return { x: x + box.left + box.width / 2, y: y + box.top + box.height / 2 };
}
