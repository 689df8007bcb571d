import { LRUCache } from "lru-cache";
import type { WriteEnding } from "../../loop/journal/writes.js";
import { Changes } from "../../system/change-notifier.js";
import { markSuperseded, type Passage } from "./in-flight-write.js";

/** How long a page may be kept waiting by one write before its silence counts against it. */
const PATIENCE_MS = 5 * 60_000;
const ORPHAN_WAIT_MS = 10_000;

/** The writes of one browser context that are under way, and how the others ended. */
export class Passages {
  readonly changes = new Changes();
  /** What the page gives up now it gives up for the next key, however slow the machine is. */
  keysUnderWay = false;
  protected readonly open = new Set<Passage>();
  /** By the id of the request, or of the redirect, that is under way. */
  protected readonly requests = new Map<string, Passage>();
  /** `recorded` is the ending as the journal has it, since one can turn out later to have been superseded. */
  protected ended: { passage: Passage; ending: WriteEnding; reportedIn?: number; recorded?: WriteEnding }[] = [];
  /** The news that a request has failed can come before the request itself. */
  private readonly failedEarly = new LRUCache<string, [reason: string, livedMs: number]>({ max: 500 });

  get holding(): boolean {
    return [...this.open].some((passage) => passage.held && !passage.answer);
  }

  get busy(): boolean {
    return this.holding || [...this.open].some((passage) => performance.now() - passage.since < PATIENCE_MS);
  }

  /** The writes that began at or after `time` and have not ended. */
  openSince(time: number): Passage[] {
    return [...this.open].filter((passage) => passage.since >= time);
  }

  endedSince(time: number): Passage[] {
    return this.ended.map(({ passage }) => passage).filter((passage) => passage.since >= time);
  }

  /** An ending is repeated until a later step asks, since only that proves that the report got through. */
  endings(step: number): WriteEnding[] {
    this.ended = this.ended.filter(({ reportedIn }) => reportedIn === undefined || reportedIn >= step);
    for (const record of this.ended) record.reportedIn ??= step;
    return this.ended.map(({ ending }) => ending);
  }

  /** Gives a held write its answer, which may come even before the gate has heard that it is held. */
  release(id: string, refusal?: string): void {
    for (const passage of this.open) {
      if (passage.id === id) Object.assign(passage, { answer: { refusal }, since: performance.now() });
    }
    this.changes.notify();
  }

  /** The page gave a request up, by leaving or by aborting it. No response will be paused for it. */
  requestFailed(networkId: string, reason: string, livedMs = Infinity): void {
    this.failedEarly.set(networkId, [reason, livedMs]);
    for (const passage of this.open) {
      if (passage.networkId !== networkId) continue;
      if (reason === "net::ERR_ABORTED")
        passage.aborted = { at: performance.now(), livedMs: this.keysUnderWay ? 0 : livedMs };
      if (passage.stopWatching) this.end(passage, "in_doubt", `the request ended without an answer (${reason})`);
      else this.end(passage, "blocked", "the page gave it up before it was sent");
      markSuperseded([passage], [...this.open, ...this.endedSince(passage.since)]);
    }
  }

  /** The tab has closed or left its page. Its requests may end without any event, unless they were made to outlive it. */
  pageGone(tab: object): void {
    for (const passage of this.open) {
      if (passage.tab !== tab) continue;
      const giveUp = () =>
        passage.stopWatching && this.end(passage, "in_doubt", "its page was gone before the answer came");
      setTimeout(giveUp, ORPHAN_WAIT_MS).unref();
    }
  }

  protected begin(passage: Passage): void {
    this.open.add(passage);
    markSuperseded(this.endedSince(0), [passage]);
    const failure = this.failedEarly.get(passage.networkId ?? "");
    if (passage.networkId && failure) this.requestFailed(passage.networkId, ...failure);
  }

  protected end(passage: Passage, outcome: WriteEnding["outcome"], why?: string): void {
    if (passage.ending) return;
    passage.ending = { id: passage.id, outcome, status: passage.status, ...(why && { why }) };
    passage.stopWatching?.();
    this.open.delete(passage);
    for (const [id, other] of this.requests) if (other === passage) this.requests.delete(id);
    this.ended.push({ passage, ending: passage.ending });
    this.changes.notify();
  }

  protected forgetAll(): void {
    for (const passage of this.open) this.end(passage, "in_doubt");
    this.ended = [];
  }
}
