import { messageOf } from "../../base/errors.js";
import type { Point } from "../../loop/actions.js";
import { Thread } from "../../system/thread.js";
import type { Box } from "../in-page/dom.js";
import type * as Filling from "./fill-boxes.js";
import type { Display } from "./viewport.js";

export const JPEG_QUALITY = 70;
const OUTLINE = 4;
const BLACK: Filling.Colour = [0, 0, 0];
const RED: Filling.Colour = [230, 0, 35];

const thread = new Thread<typeof Filling>(new URL("fill-boxes.js", import.meta.url), { idleMs: 10_000 });

export function blackOut(image: Buffer, boxes: Box[], format: Display["format"]): Promise<Buffer> {
  const padded = boxes.map((box) => grown(box, 3));
  return paint(image, padded, BLACK, format);
}

/** Draws a red frame around `box`, and returns a JPEG. */
export async function mark(image: Buffer, box: Box | undefined): Promise<Buffer> {
  if (!box) return isPng(image) ? paint(image, [], BLACK, "jpeg") : image;
  const [inner, outer] = [grown(box, 3), grown(box, 3 + OUTLINE)];
  const sides = [
    { ...outer, bottom: inner.top },
    { ...outer, top: inner.bottom },
    { ...outer, right: inner.left },
    { ...outer, left: inner.right },
  ];
  return paint(image, sides, RED, "jpeg");
}

export function dot(image: Buffer, { x, y }: Point): Promise<Buffer> {
  const rows = [2, 4, 5, 5, 5, 5, 4, 2].map((half, row) => {
    return { left: x - half, right: x + half, top: y + row - 4, bottom: y + row - 3 };
  });
  return paint(image, rows, RED, isPng(image) ? "png" : "jpeg");
}

const isPng = (image: Buffer) => image[0] === 0x89;

function grown({ left, top, right, bottom }: Box, by: number): Box {
  return { left: left - by, top: top - by, right: right + by, bottom: bottom + by };
}

async function paint(image: Buffer, boxes: Box[], colour: Filling.Colour, to: Display["format"]): Promise<Buffer> {
  const how = { colour, from: isPng(image) ? "png" : "jpeg", to, quality: JPEG_QUALITY } as const;
  try {
    return Buffer.from(await thread.call("fillBoxes", image, boxes, how));
  } catch (error) {
    throw new Error(`The screenshot could not be painted on. ${messageOf(error)}`);
  }
}
