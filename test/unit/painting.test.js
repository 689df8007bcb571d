import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import jpeg from "jpeg-js";
import { mark } from "../../dist/src/browser/images/painting.js";
import { pixelsOf } from "../support/pixels.js";

const white = (width, height) => jpeg.encode({ width, height, data: Buffer.alloc(width * height * 4, 255) }).data;
const square = (left) => ({ left, top: 20, right: left + 10, bottom: 30 });

test("images painted at once each get their own marks, and a damaged one fails alone", async () => {
  const image = white(200, 60);
  const [first, damaged, last] = await Promise.allSettled([
    mark(image, square(20)),
    mark(Buffer.from("no image"), square(90)),
    mark(image, square(160)),
  ]);
  const sides = ({ value }) => new Set(pixelsOf(value, "red").map(([x]) => (x < 100 ? "left" : "right")));
  assert.deepEqual([...sides(first), ...sides(last)], ["left", "right"]);
  assert.match(damaged.reason.message, /^The screenshot could not be painted on\. SOI not found/);
});

test("the main thread, which sends the heartbeats, keeps turning while an image is painted", async () => {
  await mark(white(8, 8), square(0));
  let painted;
  let turns = 0;
  void mark(white(1280, 720), square(20)).then((image) => (painted = image));
  for (; !painted; await turn()) turns++;
  assert.ok(turns > 10, `It turned ${turns} times.`);
});
