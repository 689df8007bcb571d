import jpeg from "jpeg-js";

/** Whatever a page draws in this colour must not be in a screenshot. */
export const TELLTALE = "color:#f0f;font:bold 24px monospace";

const TESTS = {
  telltale: (red, green, blue) => red > 150 && blue > 150 && green < 110,
  red: (red, green, blue) => red > 180 && green < 70 && blue < 90,
  white: (red, green, blue) => Math.min(red, green, blue) > 240,
};

/** Where a JPEG has pixels of that colour, as `[x, y]`. */
export function pixelsOf(image, colour) {
  const { data, width } = jpeg.decode(image);
  const found = [];
  for (let at = 0; at < data.length; at += 4) {
    if (TESTS[colour](data[at], data[at + 1], data[at + 2])) found.push([(at / 4) % width, Math.floor(at / 4 / width)]);
  }
  return found;
}
