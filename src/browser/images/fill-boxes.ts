import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import type { Box } from "../in-page/dom.js";
import type { Display } from "./viewport.js";

export type Colour = [red: number, green: number, blue: number];

/** Decoding and encoding the image is slow, so this runs in a thread. */
export function fillBoxes(
  image: Uint8Array,
  boxes: Box[],
  { colour, from, to, quality }: { colour: Colour; from: Display["format"]; to: Display["format"]; quality: number },
): Uint8Array {
  const { width, height, data } = from === "png" ? PNG.sync.read(Buffer.from(image)) : jpeg.decode(image);
  const pixel = Buffer.from([...colour, 255]);
  const within = (value: number, size: number) => Math.min(Math.max(Math.round(value), 0), size);
  for (const box of boxes) {
    const [left, right] = [within(box.left, width), within(box.right, width)];
    for (let row = within(box.top, height); row < within(box.bottom, height) && left < right; row++) {
      data.fill(pixel, (row * width + left) * 4, (row * width + right) * 4);
    }
  }
  if (to === "jpeg") return jpeg.encode({ width, height, data }, quality).data;
  return PNG.sync.write(Object.assign(new PNG({ width, height }), { data }), { filterType: 1 });
}
