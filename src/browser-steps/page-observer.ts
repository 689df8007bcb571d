import type { Checkpointer } from "../browser/context/checkpoint.js";
import { dot } from "../browser/images/painting.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { SiteKB } from "../knowledge/site-kb.js";
import type { Point } from "../loop/actions.js";
import type { ObservationRef } from "../loop/steps.js";
import type { Artifacts } from "../store/store.js";
import type { TaskFiles } from "../store/task-files.js";
import type { LastAction } from "./last-action.js";
import { essenceOf, look } from "./look.js";
import type { Observation } from "../transcript/observation.js";

export interface PageObserverOptions {
  tabs: TabGroup;
  checkpointer: Checkpointer;
  files: TaskFiles;
  lastAction: LastAction;
  artifacts: Artifacts;
  epoch: number;
  siteKB?: SiteKB;
  redact: (text: string) => string;
}

/** Looks at the browser, and stores what the model is to be shown. */
export class PageObserver {
  /** A click by point, which the next screenshot is to mark if it is still of the same page. */
  clicked: (Point & { url: string }) | undefined;
  /** The last page had a canvas or the like, whose changes no wait can see. */
  sawDrawing = false;
  /** As with the gate's endings, a note is repeated until a later step proves that it was read. */
  private notes: { text: string; step: number }[] = [];

  constructor(private readonly options: PageObserverOptions) {}

  note(text: string | undefined, step: number): void {
    if (text) this.notes.push({ step, text });
  }

  async sight(step: number): Promise<ObservationRef> {
    const { tabs: group, checkpointer, files, lastAction, artifacts, epoch, siteKB, redact } = this.options;
    const seen = await look(group, checkpointer, files, siteKB?.selectors());
    const { url, text, tabs, checkpoint, matched } = seen;
    this.sawDrawing = seen.drawn === true;
    const { clicked } = this;
    const screenshot = seen.screenshot && clicked?.url === url ? await dot(seen.screenshot, clicked) : seen.screenshot;
    const fresh = group.takeNotes().map((note) => ({ text: note, step }));
    this.notes = [...this.notes.filter((note) => note.step >= step), ...fresh];
    const tips = siteKB?.match(url, matched) ?? [];
    const stored: Observation = {
      url: redact(url),
      notes: this.notes.map((note) => redact(note.text)),
      text: redact(text),
      tabs: tabs.map((tab) => ({ ...tab, title: redact(tab.title), url: redact(tab.url) })),
      screenshot: screenshot ? artifacts.digest(screenshot) : null,
      ...(tips.length > 0 && { tips }),
    };
    const [observation, saved, downloads] = await Promise.all([
      artifacts.putJson(stored),
      checkpoint ? artifacts.putJson(checkpoint) : null,
      files.save(),
      screenshot && artifacts.put(screenshot),
    ]);
    const { tab } = await group.active();
    const { scroll } = checkpointer.stateOf(tab) ?? {};
    lastAction.lastLook =
      stored.screenshot && scroll ? { screenshot: stored.screenshot, url: tab.url(), scroll } : undefined;
    return { epoch, observation, page: artifacts.digest(essenceOf(seen)).slice(0, 10), checkpoint: saved, downloads };
  }
}
