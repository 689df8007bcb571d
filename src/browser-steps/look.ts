import { asPageContent, clip, withoutLogins } from "../base/text.js";
import { CdpError, DialogOpenError } from "../browser/cdp/errors.js";
import type { Checkpoint, Checkpointer } from "../browser/context/checkpoint.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import { snapshotOf } from "../browser/page/page-reading.js";
import type { TabSummary } from "../models/adapter.js";
import type { TaskFiles } from "../store/task-files.js";

const VIEW_LIMIT = 12_000;
const ATTEMPTS = 5;
const LISTED_FILES = 30;

export interface Look {
  url: string;
  text: string;
  tabs: TabSummary[];
  screenshot?: Buffer;
  checkpoint?: Checkpoint;
  /** The page has a canvas or the like, which can change while `text` does not. */
  drawn?: boolean;
  /** The given selectors that match the page. */
  matched?: string[];
}

/** Takes the screenshot, the snapshot and the checkpoint at once. */
export async function look(
  tabs: TabGroup,
  checkpointer: Checkpointer,
  files: TaskFiles,
  selectors: string[] = [],
): Promise<Look> {
  for (let attempt = 1; ; attempt++) {
    const { tab, id } = await tabs.active();
    const describe = (...body: string[]) => {
      const open = tabs.list();
      const list = open.map((each) => `${each.id}${each.id === id ? " (active)" : ""} ${clip(each.tab.url(), 150)}`);
      const text = [
        `URL: ${clip(tab.url(), 1000)}`,
        open.length > 1 ? `Tabs: ${list.join(", ")}` : "",
        filesText(files),
        ...body,
      ];
      const summaries = open.map((each) => {
        const title = clip(checkpointer.stateOf(each.tab)?.title ?? "", 200);
        return { id: each.id, title, url: withoutLogins(clip(each.tab.url(), 1000)), active: each.id === id };
      });
      return { url: tab.url(), text: text.filter(Boolean).join("\n"), tabs: summaries };
    };
    if (tab.dialog) {
      const { type, message, suggestion } = tab.dialog;
      const offered = suggestion ? ` It suggests ${JSON.stringify(clip(suggestion, 200))}.` : "";
      const question =
        type === "beforeunload" ? "accept it to leave the page and lose what is unsaved" : JSON.stringify(message);
      return describe(`A ${type} dialog is open: ${question}.${offered} Answer it with browser_dialog.`);
    }
    try {
      const { redactor, hidesAnything } = tabs.keyring;
      const outlining = snapshotOf(tab.frames, { inView: true, interactive: false, depth: 40, limit: VIEW_LIMIT });
      const [outline, hidden, features, checkpoint, { data }] = await Promise.all([
        outlining,
        tab.frames.main.call("outOfView"),
        tab.frames.main.call("features", selectors),
        checkpointer.capture(tab, outlining),
        // Masking gives out refs to frames, as the outline does, and the two must take turns.
        hidesAnything ? outlining.then(() => tab.screenshot()) : tab.picture.take(),
      ]);
      // The outline found a password that the screenshot and the checkpoint have not hidden.
      if (tabs.keyring.redactor !== redactor) throw new CdpError("a password was being typed");
      const { title = "" } = checkpointer.stateOf(tab) ?? {};
      const body = tab.unreachable
        ? [`This address could not be loaded: ${tab.loadError || "the reason is not known"}.`]
        : [
            `Title: ${JSON.stringify(clip(title, 200))}`,
            hidden.length > 0 ? `Out of view: ${hidden.join("; ")}.` : "",
            tab.chooser ? "A file chooser is open. Answer it with browser_upload, without a ref." : "",
            asPageContent(outline || "(nothing in view)"),
          ];
      return { ...describe(...body), ...features, screenshot: data, checkpoint };
    } catch (error) {
      if (!(error instanceof CdpError || error instanceof DialogOpenError)) throw error;
      if (attempt === ATTEMPTS) return describe(`The page could not be read: ${clip(error.message, 300)}`);
      await tab.settle();
    }
  }
}

/** The part of a look that shows whether the page has changed. Refs, the focus and clocks are left out. */
export function essenceOf({ text, drawn, screenshot, checkpoint }: Look): string {
  const scroll = checkpoint?.tabs.find(({ active }) => active)?.scroll;
  const still = text.replace(/ \[(ref=e\d+|active)\]|\b\d{1,2}:\d\d:\d\d\b/g, "");
  return JSON.stringify([still, scroll, drawn && screenshot?.toString("base64")]);
}

function filesText({ all }: TaskFiles): string {
  const names = all.slice(-LISTED_FILES).map(({ name }) => JSON.stringify(name));
  const more = all.length > LISTED_FILES ? `, and ${all.length - LISTED_FILES} earlier ones` : "";
  return all.length > 0 ? `The task's files: ${names.join(", ")}${more}` : "";
}
