import { LRUCache } from "lru-cache";
import { REMEMBERED_UNHEARD } from "../../loop/journal/unheard.js";
import type { Write, WriteEnding } from "../../loop/journal/writes.js";
import { ChangeNotifier } from "../../system/change-notifier.js";
import type { InFlightWrite } from "./in-flight-write.js";

/** How long a page may be kept waiting by one write before its silence counts against it. */
const PATIENCE_MS = 5 * 60_000;
const VERDICT_WAIT_MS = 2000;
const ORPHAN_WAIT_MS = 10_000;
/** Each of these goes whole with a step's report, whose size is limited. */
const MAX_UNRECORDED = 20;
const ABORTED = "net::ERR_ABORTED";

/** `reportedIn` is the first step whose result had the ending. `recorded`: the journal is known to have it. */
interface Ended {
  inFlight: InFlightWrite;
  reportedIn?: number;
  recorded?: WriteEnding;
}

/** The writes of one browser context that are under way, and how the others ended. */
export class InFlightWrites {
  readonly changes = new ChangeNotifier();
  answerListener: ((write: InFlightWrite) => void) | undefined;
  protected readonly open = new Set<InFlightWrite>();
  /** By the id of the request, or of the redirect, that is under way. */
  protected readonly requests = new Map<string, InFlightWrite>();
  protected actionBegan = 0;
  private ended: Ended[] = [];
  /** The news that a request has failed can come before the request itself. */
  private readonly failedEarly = new LRUCache<string, string>({ max: 500 });

  get holding(): boolean {
    return [...this.open].some((inFlight) => inFlight.held && !inFlight.answer);
  }

  /** Whether a write is being described for a person. That time is not the site's either. */
  get proposing(): boolean {
    return [...this.open].some(({ proposing }) => proposing);
  }

  get busy(): boolean {
    return this.holding || [...this.open].some((inFlight) => performance.now() - inFlight.since < PATIENCE_MS);
  }

  /** The writes that began at or after `time` and have not ended. */
  openSince(time: number): InFlightWrite[] {
    return [...this.open].filter((inFlight) => inFlight.since >= time);
  }

  /** Waits a moment for the verdicts on the writes that began since `time` and hold something. Returns whether they came. */
  async awaitVerdicts(time: number): Promise<boolean> {
    const isJudged = () =>
      this.openSince(time).every(({ unheard, answer, waiting }) => !(unheard || answer) || waiting);
    return !isJudged() && this.changes.until(isJudged, VERDICT_WAIT_MS);
  }

  endedSince(time: number): InFlightWrite[] {
    return this.ended.map(({ inFlight }) => inFlight).filter((inFlight) => inFlight.since >= time);
  }

  /** An ending is repeated until a later step asks, since only that proves that the report got through. */
  endings(step: number): WriteEnding[] {
    this.ended = this.ended.filter((ended) => (ended.reportedIn ?? step) >= step || isUnseen(ended.inFlight));
    for (const ended of this.ended) ended.reportedIn ??= step;
    const recorded = this.ended.flatMap(({ inFlight: { ending, unrecorded } }) =>
      ending && !unrecorded ? ending : [],
    );
    return [...recorded, ...this.unheardOf([...this.endedSince(0), ...this.open])];
  }

  /** The answered writes of submissions whose outcome nobody has looked at. */
  unseen(): InFlightWrite[] {
    return this.endedSince(0).filter(isUnseen);
  }

  /** Replaces a write's ending, which is then reported afresh. */
  revise(inFlight: InFlightWrite, change: Partial<WriteEnding>): void {
    inFlight.ending &&= { ...inFlight.ending, ...change };
    this.ended = [...this.ended.filter((ended) => ended.inFlight !== inFlight), { inFlight }];
  }

  /** Gives held writes their answer, which may come even before the gate has heard that they are held. */
  release(ids: readonly string[], refusal?: string): void {
    for (const inFlight of this.open) {
      if (ids.includes(inFlight.id)) Object.assign(inFlight, { answer: { refusal }, since: performance.now() });
    }
    this.changes.notify();
  }

  /** The connection failed, or the page gave the request up. If no response had come, none will be paused for it. */
  requestFailed(networkId: string, reason: string): void {
    this.failedEarly.set(networkId, reason);
    for (const inFlight of [...this.open, ...this.endedSince(0)].filter((each) => each.networkId === networkId)) {
      inFlight.stopReading?.();
      if (inFlight.ending?.outcome === "answered" && !inFlight.ending.refused) {
        // Most pages that do this have read all that they need, so it is a doubt only if the page then tries again.
        // Chromium reports a 204 in this way too, though it has nothing to give up.
        if (reason === ABORTED) inFlight.abandoned = inFlight.status === 204 ? undefined : true;
        else this.revise(inFlight, { outcome: "in_doubt", why: `its answer was cut off (${reason})` });
      } else if (inFlight.redirected && reason === ABORTED) this.end(inFlight, "answered");
      else {
        // A request with the whole text that is given up before the next action has timed out, and may be a payment.
        const isOutdated = inFlight.typed === "part" || (inFlight.typed && inFlight.since < this.actionBegan);
        const cancelled = reason === ABORTED && isOutdated ? { cancelled: true as const } : {};
        if (!inFlight.stopWatching) this.end(inFlight, "blocked", "the page gave it up before it was sent", cancelled);
        else this.end(inFlight, "in_doubt", `the request ended without an answer (${reason})`, cancelled);
      }
    }
  }

  /** The tab has closed or left its page. Its requests may end without any event, unless they were made to outlive it. */
  pageGone(tab: object): void {
    for (const inFlight of this.open) {
      if (inFlight.tab !== tab) continue;
      if (inFlight.redirected) this.end(inFlight, "answered");
      const giveUp = () =>
        inFlight.stopWatching && this.end(inFlight, "in_doubt", "its page was gone before the answer came");
      setTimeout(giveUp, ORPHAN_WAIT_MS).unref();
    }
  }

  /** The endings that the journal may lack. Call `confirm` once it has them. */
  protected news(step: number): { endings: WriteEnding[]; confirm: () => void } {
    const fresh = this.ended.flatMap((ended) => {
      const { inFlight, recorded, reportedIn = step } = ended;
      const { ending, unrecorded } = inFlight;
      return ending && !unrecorded && reportedIn >= step && recorded !== ending ? { ended, ending } : [];
    });
    const confirm = () => fresh.forEach(({ ended, ending }) => (ended.recorded = ending));
    return { endings: [...fresh.map(({ ending }) => ending), ...this.unheardOf(this.endedSince(0))], confirm };
  }

  /** These go with each report, so that no checkpoint has a request in the page's outbox that the journal does not know. */
  private unheardOf(writes: InFlightWrite[]): WriteEnding[] {
    const unheard = writes.flatMap((inFlight) => inFlight.unheard ?? []).slice(-REMEMBERED_UNHEARD);
    return unheard.map((each) => ({ id: "", outcome: "blocked", status: null, unheard: each }));
  }

  protected begin(inFlight: InFlightWrite): void {
    this.open.add(inFlight);
    const failure = this.failedEarly.get(inFlight.networkId ?? "");
    if (inFlight.networkId && failure) this.requestFailed(inFlight.networkId, failure);
  }

  protected end(
    inFlight: InFlightWrite,
    outcome: WriteEnding["outcome"],
    why?: string,
    more?: Partial<WriteEnding>,
  ): void {
    if (inFlight.ending) return;
    inFlight.ending = { id: inFlight.id, outcome, status: inFlight.status, ...(why && { why }), ...more };
    inFlight.stopWatching?.();
    this.open.delete(inFlight);
    for (const [id, other] of this.requests) if (other === inFlight) this.requests.delete(id);
    this.ended.push({ inFlight });
    if (outcome === "answered") this.answerListener?.(inFlight);
    this.changes.notify();
  }

  /** @param write is given if it holds a submission's values or record, since the task must then not succeed without it */
  protected endUnrecorded(inFlight: InFlightWrite, why: string, write: Write | undefined): void {
    const hasRoom = this.ended.filter((each) => each.inFlight.ending?.unrecorded).length < MAX_UNRECORDED;
    if (!write || !hasRoom || inFlight.ending) return this.end(inFlight, "blocked", why);
    this.end(Object.assign(inFlight, { unrecorded: false }), "blocked", why, { unsent: true, unrecorded: write });
  }

  protected forgetAll(): void {
    for (const inFlight of this.open) {
      inFlight.stopReading?.();
      this.end(inFlight, "in_doubt");
    }
    this.ended = [];
  }
}

function isUnseen({ by, ending }: InFlightWrite): boolean {
  return by !== undefined && ending?.outcome === "answered" && !ending.seen;
}
