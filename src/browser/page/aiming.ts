import type { Point, Target } from "../../loop/actions.js";
import { PageError } from "../cdp/errors.js";
import type { Aim, KeyAim, Purpose } from "../in-page/aim.js";
import type { Box } from "../in-page/dom.js";
import type { Subject } from "../in-page/subject.js";
import type { Frame } from "./frame.js";
import type { Frames } from "./frames.js";

const AIMS_THROUGH_FRAMES = 4;

/** What an action is aimed at, in which frame, and how to aim at it again after a wait. */
export type Aimed<S extends Subject = Subject> = S & { frame?: Frame; again?: () => Promise<Aimed<S>> };

/** Where the pointer must go in the tab's viewport, and what is there, in whichever frame that is. */
export function aim(frames: Frames, target: Target, purpose: Purpose): Promise<Aimed<Aim>> {
  return repeatable(frames, () => aimOnce(frames, target, purpose));
}

/** With `submits`, a field stands for its form's button. */
export function aimKeys(frames: Frames, submits: boolean, shortcut = false): Promise<Aimed<KeyAim>> {
  const inFrame = async (frame: Frame): Promise<KeyAim> => {
    const aimed = await (frames.touched = frame).call("aimKeys", submits, shortcut);
    const inner = aimed.inFrame && (await frames.child(frame, aimed.inFrame.ref));
    return inner ? inFrame(inner) : aimed;
  };
  return repeatable(frames, () => inFrame(frames.main));
}

/** Gives a text field the focus. Returns its ref, or that of the editor which the page then puts in its place. */
export async function focusField(frame: Frame, ref: string): Promise<string> {
  await frame.call("offerFocus", ref);
  const taker = await frame.call("focusTaker", ref);
  if (taker) return taker;
  // An editor is often shown at once, and given the focus a moment later.
  await frame.wait("drawn");
  return (await frame.call("focusTaker", ref)) ?? ref;
}

export function aimPage(frames: Frames): Promise<Aimed> {
  return repeatable(frames, () => (frames.touched = frames.main).call("aimPage"));
}

/** @param look must set `frames.touched` to the frame that holds the subject */
export async function repeatable<S extends Subject>(frames: Frames, look: () => Promise<S>): Promise<Aimed<S>> {
  return { ...(await look()), frame: frames.touched, again: () => repeatable(frames, look) };
}

export async function inViewport({ parent }: Frame, box: Box): Promise<Box | undefined> {
  const [outer] = parent ? await parent.frame.call("boxesThrough", parent.ref, [box]) : [];
  return parent ? outer && inViewport(parent.frame, outer) : box;
}

async function aimOnce(frames: Frames, target: Target, purpose: Purpose): Promise<Aim> {
  if (target.ref === undefined)
    return { ...(await aimAtPoint(frames, frames.main, target, purpose)), ...pointOf(target) };
  const frame = (frames.touched = frames.of(target.ref));
  for (let round = 1; ; round++) {
    let aimed = await frame.call("aim", { ref: target.ref }, purpose);
    if (!frame.parent) return aimed;
    for (let parent: Frame["parent"] = frame.parent; parent; parent = parent.frame.parent) {
      const spot = await parent.frame.call("aimThrough", parent.ref, pointOf(aimed), aimed.control);
      aimed = { ...aimed, ...spot, scrolled: aimed.scrolled || spot.scrolled };
    }
    if (!aimed.scrolled) return aimed;
    if (round === AIMS_THROUGH_FRAMES) throw new PageError(`${aimed.control} keeps moving, so it was left alone.`);
    // Frames in other processes learn of a scroll late, and may react with a scroll of their own.
    await frames.main.wait("drawn");
  }
}

async function aimAtPoint(frames: Frames, frame: Frame, point: Point, purpose: Purpose): Promise<Aim> {
  const aimed = await (frames.touched = frame).call("aim", pointOf(point), purpose);
  const inner = aimed.inFrame && (await frames.child(frame, aimed.inFrame.ref));
  return inner && aimed.inFrame ? aimAtPoint(frames, inner, aimed.inFrame, purpose) : aimed;
}

const pointOf = ({ x, y }: Point): Point => ({ x, y });
