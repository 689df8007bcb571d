import type { Checkpointer } from "../browser/context/checkpoint.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import { dot } from "../browser/images/painting.js";
import type { SiteKB } from "../knowledge/site-kb.js";
import type { Point } from "../loop/actions.js";
import type { Ref } from "../loop/journal/identity.js";
import type { ObservationRef } from "../loop/steps.js";
import type { Artifacts } from "../store/store.js";
import type { TaskFiles } from "../store/task-files.js";
import type { ActionCheck } from "../tools/handler.js";
import type { Observation } from "../transcript/observation.js";
import { essenceOf, look } from "./look.js";

export interface PageObserverOptions {
  tabs: TabGroup;
  checkpointer: Checkpointer;
  files: TaskFiles;
  artifacts: Artifacts;
  epoch: number;
  siteKB?: SiteKB;
  redact: (text: string) => string;
}

export interface LastScreenshot {
  screenshot: Ref;
  url: string;
  scroll: Point;
}

/** Looks at the browser, and stores what the model is to be shown. */
export class PageObserver {
  #last: LastScreenshot | undefined;
  #sawDrawing = false;
  /** A click by point, which the next screenshot marks with a dot if it shows the same page. */
  private clicked: (Point & { url: string }) | undefined;
  /** A note is repeated until a later step proves that the model has read it. */
  private notes: { text: string; step: number }[] = [];

  constructor(private readonly options: PageObserverOptions) {}

  get lastScreenshot(): LastScreenshot | undefined {
    return this.#last;
  }

  /** Whether the last page had a canvas or the like, whose changes no wait can see. */
  get sawDrawing(): boolean {
    return this.#sawDrawing;
  }

  readonly rememberClick: ActionCheck = (action, { tab, byPerson }, next) => {
    const { x, y } = action.type === "click" || action.type === "doubleClick" ? action : { x: undefined, y: undefined };
    if (x !== undefined && y !== undefined && !byPerson) this.clicked = { x, y, url: tab.url() };
    if (action.type === "scroll" || action.type === "scrollTo") this.forgetClick();
    return next();
  };

  forgetClick(): void {
    this.clicked = undefined;
  }

  note(text: string | undefined, step: number): void {
    if (text) this.notes.push({ step, text });
  }

  async observe(step: number): Promise<ObservationRef> {
    const { tabs: group, checkpointer, files, artifacts, epoch, siteKB, redact } = this.options;
    const seen = await look(group, checkpointer, files, siteKB?.selectors());
    const { url, text, tabs, checkpoint, matched } = seen;
    this.#sawDrawing = seen.drawn === true;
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
    this.#last = stored.screenshot && scroll ? { screenshot: stored.screenshot, url: tab.url(), scroll } : undefined;
    return { epoch, observation, page: artifacts.digest(essenceOf(seen)).slice(0, 10), checkpoint: saved, downloads };
  }
}
