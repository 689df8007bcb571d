import { VIEWPORT } from "../browser/cdp-tab.js";
import type { Checkpoint, Checkpointer } from "../browser/checkpoint.js";
import { CdpError, DialogOpenError } from "../browser/errors.js";
import type { TabGroup } from "../browser/tab-group.js";
import { clip } from "../loop/text.js";
import type { Ref } from "../loop/writes.js";
import { asPageContent } from "../tools/reading.js";

const VIEW_LIMIT = 12_000;
const ATTEMPTS = 5;

/** What the model is shown of the browser, as it is stored. */
export interface Observation {
  url: string;
  /** Things that happened by themselves, such as an alert or a new tab. */
  notes: string[];
  text: string;
  screenshot: Ref | null;
}

export interface Look {
  url: string;
  text: string;
  screenshot?: Buffer;
  checkpoint?: Checkpoint;
}

/** Takes the screenshot, the snapshot and the checkpoint at once. */
export async function look(tabs: TabGroup, checkpointer: Checkpointer): Promise<Look> {
  for (let attempt = 1; ; attempt++) {
    const { tab, id } = await tabs.active();
    const describe = (...body: string[]) => {
      const open = tabs.list();
      const list = open.map((each) => `${each.id}${each.id === id ? " (active)" : ""} ${clip(each.tab.url(), 150)}`);
      const text = [`URL: ${clip(tab.url(), 1000)}`, open.length > 1 ? `Tabs: ${list.join(", ")}` : "", ...body];
      return { url: tab.url(), text: text.filter(Boolean).join("\n") };
    };
    if (tab.dialog) {
      const { type, message } = tab.dialog;
      return describe(`A ${type} dialog is open: ${JSON.stringify(message)}. Answer it with browser_dialog.`);
    }
    try {
      const [outline, checkpoint, { data }] = await Promise.all([
        tab.inPage("snapshot", { inView: true, interactive: false, depth: 15, limit: VIEW_LIMIT }),
        checkpointer.capture(tab),
        tab.screenshot(),
      ]);
      const { title = "", scroll } = checkpointer.stateOf(tab) ?? {};
      const body = tab.unreachable
        ? [`This address could not be loaded: ${tab.loadError || "the reason is not known"}.`]
        : [
            `Title: ${JSON.stringify(clip(title, 200))}`,
            scrollText(scroll),
            asPageContent(outline || "(nothing in view)"),
          ];
      return { ...describe(...body), screenshot: data, checkpoint };
    } catch (error) {
      if (!(error instanceof CdpError || error instanceof DialogOpenError)) throw error;
      if (attempt === ATTEMPTS) return describe(`The page could not be read: ${clip(error.message, 300)}`);
      await tab.settle();
    }
  }
}

function scrollText({ y, height } = { y: 0, height: 0 }): string {
  const [above, below] = [y, height - y - VIEWPORT.height].map(Math.round) as [number, number];
  const parts = [above > 0 && `${above} pixels above`, below > 20 && `${below} pixels below`].filter(Boolean);
  return parts.length > 0 ? `Out of view: ${parts.join(" and ")}.` : "";
}
