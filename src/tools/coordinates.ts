import { z } from "zod";
import { VIEWPORT } from "../browser/cdp-tab.js";
import type { Region } from "../loop/actions.js";
import { UsageError } from "../loop/errors.js";

/** How a model gives a point: in the screenshot's pixels, or as a share of its width and height. */
export type Coordinates = { type: "pixels" } | { type: "normalized"; range: [number, number] };

export const coordinates = {
  pixels: (): Coordinates => ({ type: "pixels" }),
  normalized(range: [number, number] = [0, 1000]): Coordinates {
    if (!Array.isArray(range) || range.length !== 2 || !range.every(Number.isFinite) || range[0] >= range[1]) {
      throw new UsageError(`${JSON.stringify(range)} is not a range. Give two rising numbers, such as [0, 1000].`);
    }
    return { type: "normalized", range: [...range] };
  },
};

/** The schemas of a tool's points. Whatever the model gives, they parse to viewport pixels. */
export function pointSchemas(system: Coordinates) {
  const range = system.type === "normalized" ? system.range : undefined;
  const toPixels = (value: number, size: number) =>
    range ? ((value - range[0]) / (range[1] - range[0])) * size : value;
  const axis = (size: number, edge: string) => {
    const [low, high] = range ?? [0, size];
    const error = ({ input }: { input: unknown }) =>
      `${String(input)} is off the page, which runs from ${low} to ${high}`;
    const described = z.number().min(low, { error }).max(high, { error });
    // The far edge itself is just outside the view.
    return described
      .describe(range ? `From ${low} at the ${edge} to ${high}.` : `Pixels from the ${edge}.`)
      .transform((value) => Math.min(toPixels(value, size), size - 1));
  };
  const [x, y] = [axis(VIEWPORT.width, "left"), axis(VIEWPORT.height, "top")];
  const region = z
    .array(z.number())
    .length(4)
    .describe("Left, top, right, bottom.")
    .transform(
      (edges) => edges.map((edge, index) => toPixels(edge, index % 2 ? VIEWPORT.height : VIEWPORT.width)) as Region,
    )
    .refine(
      ([left, top, right, bottom]) =>
        left >= 0 &&
        top >= 0 &&
        right <= VIEWPORT.width &&
        bottom <= VIEWPORT.height &&
        right - left >= 1 &&
        bottom - top >= 1,
      "must be left, top, right and bottom, in that order and on the page",
    );
  return { x, y, point: z.strictObject({ x, y }), region, range };
}

export type PointSchemas = ReturnType<typeof pointSchemas>;
