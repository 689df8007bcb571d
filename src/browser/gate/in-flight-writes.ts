import { LRUCache } from "lru-cache";
import type { WriteEnding } from "../../loop/journal/writes.js";
import { ChangeNotifier } from "../../system/change-notifier.js";
import { markSuperseded, type InFlightWrite } from "./in-flight-write.js";

/** How long a page may be kept waiting by one write before its silence counts against it. */
const PATIENCE_MS = 5 * 60_000;
const ORPHAN_WAIT_MS = 10_000;

/** The writes of one browser context that are under way, and how the others ended. */
export class InFlightWrites {
  readonly changes = new ChangeNotifier();
  /** While keys are being typed, a request that the page aborts is aborted for the next key, however slow the machine is. */
  protected keysUnderWay = false;
  protected readonly open = new Set<InFlightWrite>();
  /** By the id of the request, or of the redirect, that is under way. */
  protected readonly requests = new Map<string, InFlightWrite>();
  /** `recorded` is the ending as the journal has it, since one can turn out later to have been superseded. */
  protected ended: { inFlight: InFlightWrite; ending: WriteEnding; reportedIn?: number; recorded?: WriteEnding }[] = [];
  /** The news that a request has failed can come before the request itself. */
  private readonly failedEarly = new LRUCache<string, [reason: string, livedMs: number]>({ max: 500 });

  get holding(): boolean {
    return [...this.open].some((inFlight) => inFlight.held && !inFlight.answer);
  }

  get busy(): boolean {
    return this.holding || [...this.open].some((inFlight) => performance.now() - inFlight.since < PATIENCE_MS);
  }

  /** The writes that began at or after `time` and have not ended. */
  openSince(time: number): InFlightWrite[] {
    return [...this.open].filter((inFlight) => inFlight.since >= time);
  }

  endedSince(time: number): InFlightWrite[] {
    return this.ended.map(({ inFlight }) => inFlight).filter((inFlight) => inFlight.since >= time);
  }

  /** An ending is repeated until a later step asks, since only that proves that the report got through. */
  endings(step: number): WriteEnding[] {
    this.ended = this.ended.filter(({ reportedIn }) => reportedIn === undefined || reportedIn >= step);
    for (const record of this.ended) record.reportedIn ??= step;
    return this.ended.map(({ ending }) => ending);
  }

  /** Gives a held write its answer, which may come even before the gate has heard that it is held. */
  release(id: string, refusal?: string): void {
    for (const inFlight of this.open) {
      if (inFlight.id === id) Object.assign(inFlight, { answer: { refusal }, since: performance.now() });
    }
    this.changes.notify();
  }

  /** The page gave a request up, by leaving or by aborting it. No response will be paused for it. */
  requestFailed(networkId: string, reason: string, livedMs = Infinity): void {
    this.failedEarly.set(networkId, [reason, livedMs]);
    for (const inFlight of this.open) {
      if (inFlight.networkId !== networkId) continue;
      if (reason === "net::ERR_ABORTED")
        inFlight.aborted = { at: performance.now(), livedMs: this.keysUnderWay ? 0 : livedMs };
      if (inFlight.stopWatching) this.end(inFlight, "in_doubt", `the request ended without an answer (${reason})`);
      else this.end(inFlight, "blocked", "the page gave it up before it was sent");
      markSuperseded([inFlight], [...this.open, ...this.endedSince(inFlight.since)]);
    }
  }

  /** The tab has closed or left its page. Its requests may end without any event, unless they were made to outlive it. */
  pageGone(tab: object): void {
    for (const inFlight of this.open) {
      if (inFlight.tab !== tab) continue;
      const giveUp = () =>
        inFlight.stopWatching && this.end(inFlight, "in_doubt", "its page was gone before the answer came");
      setTimeout(giveUp, ORPHAN_WAIT_MS).unref();
    }
  }

  protected begin(inFlight: InFlightWrite): void {
    this.open.add(inFlight);
    markSuperseded(this.endedSince(0), [inFlight]);
    const failure = this.failedEarly.get(inFlight.networkId ?? "");
    if (inFlight.networkId && failure) this.requestFailed(inFlight.networkId, ...failure);
  }

  protected end(inFlight: InFlightWrite, outcome: WriteEnding["outcome"], why?: string): void {
    if (inFlight.ending) return;
    inFlight.ending = { id: inFlight.id, outcome, status: inFlight.status, ...(why && { why }) };
    inFlight.stopWatching?.();
    this.open.delete(inFlight);
    for (const [id, other] of this.requests) if (other === inFlight) this.requests.delete(id);
    this.ended.push({ inFlight, ending: inFlight.ending });
    this.changes.notify();
  }

  protected forgetAll(): void {
    for (const inFlight of this.open) this.end(inFlight, "in_doubt");
    this.ended = [];
  }
}
