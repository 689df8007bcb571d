// A page may show the outcome of a write only for a moment, or until the next action. The model must still hear of it.
import { ignoreErrors } from "../../base/ignore-errors.js";
import { clip } from "../../base/text.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import type { InFlightWrite } from "../../browser/gate/in-flight-write.js";
import { HIDDEN_BY_DIALOG } from "../../loop/journal/refusals.js";
import { UNSEEN_ACTION } from "../../loop/journal/writes.js";
import type { SubmissionTracker } from "./submission-tracker.js";

/** How long after an answer the page is read. Most actions have ended in a look before `SETTLED_MS`. */
const SOON_MS = 50;
const SETTLED_MS = 600;
/** By now, an answer that no action waits for counts as seen. Another task may be waiting for that. */
const WITNESS_MS = 2000;
const MAX_TEXT = 400;
const MAX_TEXTS = 3;

interface Watched {
  /** The latest of the submission's writes to be answered. */
  write: InFlightWrite;
  /** Its writes for other records, which a dialog hides just as well. */
  otherRows: InFlightWrite[];
  texts: Set<string>;
  /** Another action has begun, so what the page shows now says nothing of this write. */
  isOver?: boolean;
}

/** Reads the page between an answer and the model's next look, and reports what that look no longer shows. */
export class Glimpses {
  /** By the id of the submission. */
  private readonly watched = new Map<string, Watched>();
  private readonly timers = new Map<number, NodeJS.Timeout>();
  /** When the page will have drawn the last answer that no action was waiting for. */
  private drawnBy = 0;

  /** @param witness records the outcome of the answered writes as seen */
  constructor(
    private readonly tabs: TabGroup,
    private readonly tracker: SubmissionTracker,
    private readonly witness: () => Promise<unknown>,
  ) {}

  noteAnswer(write: InFlightWrite): void {
    const { by, holds, shown, ending } = write;
    const action = this.tracker.find(by);
    write.answeredBehind = this.tab?.dialog;
    if (by === undefined || shown.method === UNSEEN_ACTION || ending?.refused || (action?.isPassive && !holds)) return;
    const earlier = this.watched.get(by);
    const latest = earlier?.write.holds && !holds ? earlier.write : write;
    const rows = earlier ? [...earlier.otherRows, earlier.write] : [];
    const otherRows = rows.filter(({ record }) => record !== undefined && record !== latest.record);
    this.watched.set(by, { write: latest, otherRows, texts: earlier?.texts ?? new Set() });
    if (!action?.isOpen) this.drawnBy = performance.now() + SOON_MS;
    if (!action?.isOpen || earlier) this.after(SOON_MS, () => this.read());
    this.after(SETTLED_MS, () => this.read());
    this.after(WITNESS_MS, () => this.read().then(async () => this.tracker.last?.isOpen || this.witness()));
  }

  async beforeAction(): Promise<void> {
    await this.drawn();
    const open = this.open;
    await this.read();
    for (const each of open) {
      if (this.isHidden(each)) each.texts.add(HIDDEN_BY_DIALOG);
      each.isOver = true;
    }
  }

  /**
   * Call this before an outcome is recorded as seen. The page may not have said anything of it yet, or a later action
   * may have wiped that out.
   */
  async beforeWitness(): Promise<void> {
    await this.drawn();
    const over = [...this.watched.values()].filter(
      ({ isOver, texts, write }) => isOver && texts.size > 0 && !write.ending?.seen,
    );
    const shown = over.length > 0 ? await this.text() : undefined;
    for (const each of over) this.reportGone(each, shown);
  }

  /** No look will follow, since the browser is being given back. */
  async beforeParting(): Promise<void> {
    await this.beforeAction();
    await this.during(async () => undefined);
  }

  /** Makes the model's look, and adds to the endings whatever was glimpsed and has gone since. */
  async during<T>(look: () => Promise<T>): Promise<T> {
    const before = [...this.watched];
    const sight = await look();
    const shown = before.some(([, { texts }]) => texts.size > 0) ? await this.text() : undefined;
    for (const [by, each] of before) {
      if (this.watched.get(by) !== each || (!each.isOver && this.isHidden(each))) continue;
      this.watched.delete(by);
      this.reportGone(each, shown);
    }
    return sight;
  }

  private async drawn(): Promise<void> {
    const left = this.drawnBy - performance.now();
    if (left > 0) await new Promise((resolve) => setTimeout(resolve, left));
  }

  private reportGone({ write, otherRows, texts }: Watched, shown: string | undefined): void {
    const { gate } = this.tabs;
    const gone = [...texts].filter((text) => !shown?.includes(text));
    if (gone.length > 0) gate.revise(write, { missed: gone.slice(-MAX_TEXTS).join("\n") });
    for (const row of gone.includes(HIDDEN_BY_DIALOG) ? otherRows : []) gate.revise(row, { missed: HIDDEN_BY_DIALOG });
  }

  private get open(): Watched[] {
    return [...this.watched.values()].filter(({ isOver }) => !isOver);
  }

  private get tab() {
    return this.tabs.list().find(({ tab }) => tab === this.tracker.last?.place.tab)?.tab;
  }

  /** A dialog of the write's own action is its outcome, or a question about it, unless it came before the answer. */
  private isHidden({ write }: Watched): boolean {
    const dialog = this.tab?.dialog;
    return dialog !== undefined && (write.by !== this.tracker.last?.id || write.answeredBehind === dialog);
  }

  /** What has gone already is recorded now, since the worker may not live until the next look. */
  private async read(): Promise<void> {
    const open = this.open;
    const text = open.length > 0 ? await this.text() : undefined;
    if (text === undefined) return;
    for (const { write, texts } of open.filter(({ isOver }) => !isOver)) {
      const gone = [...texts].filter((each) => !text.includes(each));
      const missed = gone.slice(-MAX_TEXTS).join("\n");
      if (text) texts.add(text);
      if (!missed || missed === write.ending?.missed) continue;
      this.tabs.gate.revise(write, { missed });
      void this.tabs.gate.flush();
    }
  }

  /** What the page has come to show since the last action. Undefined if it cannot be read now. */
  private async text(): Promise<string | undefined> {
    const { tab, tabs } = this;
    if (!tab || tabs.fault || tab.dialog || tab.activity.navigating) return undefined;
    const page = await tab.frames.main.call("whatFollowed").catch(() => undefined);
    return page && clip(tabs.keyring.redact(page.text.trim()), MAX_TEXT);
  }

  /** Each answer starts the timers afresh, so a burst is read once. */
  private after(ms: number, run: () => Promise<unknown>): void {
    const { gate } = this.tabs;
    const { hooks } = gate;
    const fire = () => void (hooks && gate.hooks === hooks && ignoreErrors(run()));
    clearTimeout(this.timers.get(ms));
    this.timers.set(ms, setTimeout(fire, ms).unref());
  }
}
