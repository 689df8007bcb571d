// Fills boxes in images, one image at a time, in the order that they come.
import { parentPort } from "node:worker_threads";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { messageOf } from "../../base/errors.js";
import type { Painted, PaintJob } from "./painter.js";

function paint({ image, from, boxes, colour, to, quality }: PaintJob): Uint8Array {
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

function answer(job: PaintJob): Painted {
  try {
    return { image: paint(job) };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

parentPort?.on("message", (job: PaintJob) => parentPort?.postMessage(answer(job)));
