import { unlessFrameGone } from "../cdp/errors.js";
import type { SnapshotOptions } from "../in-page/snapshot.js";
import type { Frame } from "./frame.js";
import type { Frames } from "./frames.js";

const MAX_FRAMES = 12;
const MAX_MATCHES = 20;
const SMALLEST_FRAME_OUTLINE = 1000;

/** The outline of the page, with each cross-origin frame's outline in its place. */
export async function snapshotOf(frames: Frames, options: SnapshotOptions): Promise<string> {
  let [room, visits] = [options.limit, 0];
  const outline = async (frame: Frame, own: SnapshotOptions): Promise<string[]> => {
    const { text, frames: foreign } = await frame.call("snapshot", own);
    const lines = text ? text.split("\n") : [];
    room -= text.length;
    for (const { ref, view } of foreign) {
      const at = lines.findIndex((line) => /^\s*- iframe\b/.test(line) && line.endsWith(` [ref=${ref}]`));
      if (at < 0) continue;
      const child = ++visits <= MAX_FRAMES ? await frames.child(frame, ref) : undefined;
      const limit = Math.max(room, SMALLEST_FRAME_OUTLINE);
      const inner = child && (await unlessFrameGone(outline(child, { ...options, ref: undefined, view, limit })));
      const indent = `${/^\s*/.exec(lines[at] ?? "")?.[0]}  `;
      const under = inner ?? ["(It cannot be read now. The screenshot shows it.)"];
      if (under.length > 0) lines.splice(at, 1, `${lines[at]}:`, ...under.map((line) => indent + line));
    }
    return lines;
  };
  return (await outline(frames.of(options.ref), options)).join("\n");
}

interface Readings<T> {
  /** One for each frame, outermost first. */
  values: T[];
  /** False if some frame could not be read. */
  complete: boolean;
}

/** Reads the page, or the element with this ref, and each frame of another origin in it. */
export async function inEachFrame<T>(
  frames: Frames,
  read: (frame: Frame, ref?: string) => Promise<T>,
  ref?: string,
): Promise<Readings<T>> {
  const readings: Readings<T> = { values: [], complete: true };
  let visits = 0;
  const visit = async (frame: Frame, within?: string): Promise<true> => {
    readings.values.push(await read(frame, within));
    for (const each of await frame.call("foreignFrames", within)) {
      const child = ++visits <= MAX_FRAMES ? await frames.child(frame, each) : undefined;
      if (!child || !(await unlessFrameGone(visit(child)))) readings.complete = false;
    }
    return true;
  };
  await visit(frames.of(ref), ref);
  return readings;
}

export function textsOf(frames: Frames, ref?: string): Promise<Readings<string>> {
  return inEachFrame(frames, (frame, within) => frame.call("readText", within), ref);
}

export async function findIn(frames: Frames, query: string): Promise<string[]> {
  const { values } = await inEachFrame(frames, (frame) => frame.call("find", query));
  const best = values.flat().sort((a, b) => b.score - a.score);
  return best.slice(0, MAX_MATCHES).map(({ line }) => line);
}
