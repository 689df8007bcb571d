import type { Protocol } from "devtools-protocol";
import type { Region } from "../../loop/actions.js";
import type { ChangeNotifier } from "../../system/change-notifier.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { CdpError } from "../cdp/errors.js";
import { blackOut, JPEG_QUALITY } from "../images/painting.js";
import type { Display } from "../images/viewport.js";
import type { Box } from "../in-page/dom.js";
import type { Keyring } from "../secrets/keyring.js";
import type { Frames } from "./frames.js";
import { secretBoxes, WHOLE_VIEW } from "./masking.js";

const MAX_ZOOM = 4;
const MASKING_TRIES = 3;
const CAPTURE_TRIES = 5;

/** An encoded image of a tab, with its size in pixels. */
export interface Screenshot {
  data: Buffer;
  mimeType: "image/jpeg" | "image/png";
  width: number;
  height: number;
}

interface ScreenshotTab {
  send: CdpSession["send"];
  frames: Frames;
  documents: number;
  owner: { changes: ChangeNotifier; display: Display; keyring: Keyring; note(text: string): void };
}

export async function screenshotOf(tab: ScreenshotTab, region?: Region): Promise<Screenshot> {
  const { format, ...viewport } = tab.owner.display;
  const clip = region && (await clipOf(tab, region));
  const capture = async (format: Display["format"]) => {
    const how = { format, ...(format === "jpeg" && { quality: JPEG_QUALITY }), optimizeForSpeed: true, clip };
    // Chromium may never answer for a page that is replaced meanwhile.
    for (let tries = 0; tries < CAPTURE_TRIES; tries++) {
      const { documents } = tab;
      const taken = await tab.owner.changes.unless(
        () => tab.documents !== documents,
        tab.send("Page.captureScreenshot", how),
      );
      if (taken) return Buffer.from(taken.value.data, "base64");
    }
    throw new CdpError("the page keeps being replaced");
  };
  const [[left, top], scale] = [region ?? [0, 0], clip?.scale ?? 1];
  const placed = (box: Box): Box => ({
    left: (box.left - left) * scale,
    top: (box.top - top) * scale,
    right: (box.right - left) * scale,
    bottom: (box.bottom - top) * scale,
  });
  const data = await (tab.owner.keyring.hidesAnything ? masked(tab, capture, placed) : capture(format));
  const size = clip && { width: Math.round(clip.width * clip.scale), height: Math.round(clip.height * clip.scale) };
  return { data, mimeType: `image/${format}`, ...(size ?? viewport) };
}

/** A screenshot is accepted only if the secrets were in the same places before and after it. */
async function masked(
  { frames, owner }: ScreenshotTab,
  capture: (format: Display["format"]) => Promise<Buffer>,
  placed: (box: Box) => Box,
): Promise<Buffer> {
  const { format } = owner.display;
  const find = () => secretBoxes(frames, owner.keyring.redactor);
  let before = (await find()) ?? (await find());
  for (let tries = 1; ; tries++) {
    const image = await capture(before?.length === 0 ? format : "png");
    const after = await find();
    if (before && JSON.stringify(before) === JSON.stringify(after))
      return before.length === 0 ? image : blackOut(image, before.map(placed), format);
    if (tries === MASKING_TRIES) {
      owner.note("The screenshot is black, since the page keeps moving a secret about. Go by the outline.");
      return blackOut(image, [WHOLE_VIEW], format);
    }
    before = after;
  }
}

async function clipOf({ send, owner }: ScreenshotTab, region: Region): Promise<Protocol.Page.Viewport> {
  const [left, top, right, bottom] = region;
  const { pageX, pageY } = (await send("Page.getLayoutMetrics")).cssVisualViewport;
  const [width, height] = [right - left, bottom - top];
  const scale = Math.min(MAX_ZOOM, owner.display.width / width, owner.display.height / height);
  return { x: pageX + left, y: pageY + top, width, height, scale };
}
