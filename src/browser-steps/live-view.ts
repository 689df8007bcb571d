import { setTimeout as sleep } from "node:timers/promises";
import { ignoreErrors } from "../base/ignore-errors.js";
import { clip, withoutLogins } from "../base/text.js";
import { unlessChanged } from "../browser/cdp/errors.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { LiveFrame } from "../store/task-records.js";
import { within } from "../system/change-notifier.js";
import { unlessStoreFails } from "../transcript/offload-result.js";

const FRAME_INTERVAL_MS = 300;
const FRAME_WAIT_MS = 2000;
/** A console deletes the picture of a takeover that has ended, and may do so just as the next begins. */
const REPUBLISH_MS = 3000;

export interface LiveViewOptions extends Pick<LiveFrame, "epoch" | "letterbox"> {
  tabs: TabGroup;
  publish: (frame: LiveFrame) => Promise<void>;
  signal: AbortSignal;
}

/** Keeps the store's picture of the browser fresh, for a person in another process. Secrets are masked as for the model. */
export async function showLive({ tabs, epoch, letterbox, publish, signal }: LiveViewOptions): Promise<void> {
  const shown = (text: string) => withoutLogins(tabs.keyring.redact(text));
  let [image, last, publishedAt] = ["", "", 0];
  while (!signal.aborted && tabs.gate.hooks?.epoch === epoch) {
    const { tab, id } = await tabs.active();
    const frozen = tab.dialog !== undefined || tab.activity.navigating;
    const screenshot = frozen ? undefined : await within(FRAME_WAIT_MS, unlessChanged(tab.screenshot()));
    // A navigation interrupted the screenshot. Take another, or the old picture would show under the new address.
    if (!screenshot && !frozen) {
      await tab.settle();
      continue;
    }
    image = screenshot?.data.toString("base64") ?? image;
    const frame: LiveFrame = {
      epoch,
      letterbox,
      image,
      ...tabs.display,
      tabs: tabs
        .list()
        .map((each) => ({ id: each.id, url: shown(clip(each.tab.url(), 1000)), active: each.id === id })),
      ...(tab.dialog && { dialog: { type: tab.dialog.type, message: shown(tab.dialog.message) } }),
    };
    const json = JSON.stringify(frame);
    const due = json !== last || performance.now() - publishedAt > REPUBLISH_MS;
    if (due && (await unlessStoreFails(publish(frame).then(() => true))))
      [last, publishedAt] = [json, performance.now()];
    await ignoreErrors(sleep(FRAME_INTERVAL_MS, undefined, { signal }));
  }
}
