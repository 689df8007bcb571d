import { z } from "zod";
import { UsageError } from "../base/errors.js";
import type { Viewport } from "../browser/images/viewport.js";
import type { Point, Region } from "../loop/actions.js";

/** How a model gives a point: in the screenshot's pixels, or as a share of its width and height. */
export type Coordinates = { type: "pixels" } | { type: "normalized"; range: [number, number] };

/** Makes the `coordinates` option of a tool or toolset. */
export const coordinates = {
  pixels: (): Coordinates => ({ type: "pixels" }),
  normalized(range: [number, number] = [0, 1000]): Coordinates {
    if (!Array.isArray(range) || range.length !== 2 || !range.every(Number.isFinite) || range[0] >= range[1]) {
      throw new UsageError(`${JSON.stringify(range)} is not a range. Give two rising numbers, such as [0, 1000].`);
    }
    return { type: "normalized", range: [...range] };
  },
};

/** Schemas that parse the model's points to viewport pixels. */
export function pointSchemas(system: Coordinates, viewport: Viewport) {
  const range = system.type === "normalized" ? system.range : undefined;
  const toPixels = (value: number, size: number) =>
    range ? ((value - range[0]) / (range[1] - range[0])) * size : value;
  const axis = (size: number, edge: string) => {
    const [low, high] = range ?? [0, size];
    const error = ({ input }: { input: unknown }) =>
      `${String(input)} is off the page, which runs from ${low} to ${high}`;
    const inRange = z.number().min(low, { error }).max(high, { error });
    // The far edge itself is just outside the view.
    return inRange
      .describe(range ? `From ${low} at the ${edge} to ${high}.` : `Pixels from the ${edge}.`)
      .transform((value) => Math.min(toPixels(value, size), size - 1));
  };
  const [x, y] = [axis(viewport.width, "left"), axis(viewport.height, "top")];
  const region = z
    .array(z.number())
    .length(4)
    .describe("Left, top, right, bottom.")
    .transform(
      (edges) => edges.map((edge, index) => toPixels(edge, index % 2 ? viewport.height : viewport.width)) as Region,
    )
    .refine(
      ([left, top, right, bottom]) =>
        left >= 0 &&
        top >= 0 &&
        right <= viewport.width &&
        bottom <= viewport.height &&
        right - left >= 1 &&
        bottom - top >= 1,
      "must be left, top, right and bottom, in that order and on the page",
    );
  const point = z.strictObject({ x, y });
  const pair = z
    .array(z.number())
    .length(2)
    .describe(range ? `x and y, from ${range[0]} to ${range[1]}.` : "x and y, in pixels.")
    .transform(([x = 0, y = 0]): Point => ({ x, y }))
    .pipe(point);
  return { x, y, point, pair, region, range };
}

export type PointSchemas = ReturnType<typeof pointSchemas>;
