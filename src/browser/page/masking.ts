import { unlessFrameGone } from "../cdp/errors.js";
import type { Box } from "../in-page/dom.js";
import type { Redactor } from "../secrets/redactor.js";
import type { Frame } from "./frame.js";
import type { Frames } from "./frames.js";

const MAX_FRAMES = 20;

export const WHOLE_VIEW: Box = { left: 0, top: 0, right: 100_000, bottom: 100_000 };

/**
 * The boxes where the view shows a secret. The text is searched here, so that no page is given the secrets.
 * @returns undefined if a secret has appeared since the last call, and may be gone again
 */
export async function secretBoxes(frames: Frames, redactor: Redactor): Promise<Box[] | undefined> {
  let [visits, appearedBriefly] = [0, false];
  const inFrame = async (frame: Frame): Promise<Box[]> => {
    const { text, passing, frames: foreign } = await frame.call("drawnText");
    appearedBriefly ||= redactor.find(passing).length > 0;
    const boxes = await frame.call("boxesOf", redactor.find(text));
    for (const { ref, box } of foreign) {
      const child = ++visits <= MAX_FRAMES ? await frames.child(frame, ref) : undefined;
      const inner = child && (await unlessFrameGone(inFrame(child)));
      if (!inner) boxes.push(box);
      else if (inner.length > 0) boxes.push(...(await frame.call("boxesThrough", ref, inner)));
    }
    return boxes;
  };
  const boxes = await inFrame(frames.main);
  return appearedBriefly ? undefined : boxes;
}
