import type { Checkpoint } from "../../browser/context/checkpoint.js";
import type { Screenshot } from "../../browser/page/screenshots.js";
import type { Proposal } from "../../loop/requests.js";
import type { Scene } from "./scene.js";

const MARGIN = 24;
/** A smaller part would be blown up on a wide card, and would show nothing of what is around it. */
const LEAST = { width: 390, height: 160 };

/** The browser as it stood before an action. */
export interface Picture {
  screenshot?: Screenshot;
  checkpoint?: Checkpoint;
}

/** The part of the screenshot that has the control and its form. */
export function cropOf({ box, around }: Scene, { screenshot }: Picture): Proposal["crop"] {
  if (!screenshot || !box || !around) return undefined;
  const { width, height } = screenshot;
  const span = (from: number, to: number, least: number, size: number): [number, number] => {
    const [start, end] = [Math.max(from - MARGIN, 0), Math.min(to + MARGIN, size)];
    const length = Math.min(Math.max(end - start, least), size);
    const first = Math.round(Math.min(Math.max((start + end - length) / 2, 0), size - length));
    return [first, first + Math.round(length)];
  };
  const [left, right] = span(Math.min(box.left, around.left), Math.max(box.right, around.right), LEAST.width, width);
  const [top, bottom] = span(Math.min(box.top, around.top), Math.max(box.bottom, around.bottom), LEAST.height, height);
  return { width, height, box: [left, top, right, bottom] };
}
