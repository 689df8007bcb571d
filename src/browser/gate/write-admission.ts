import { randomBytes } from "node:crypto";
import { messageOf } from "../../base/errors.js";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { clip } from "../../base/text.js";
import { JUST_REFUSED, NOT_OUR_BROWSER } from "../../loop/journal/refusals.js";
import { judgedAt, type Proposed, type Write, type WriteVerdict } from "../../loop/journal/writes.js";
import type { Cause, GateHooks, RequestSource } from "./gate-hooks.js";
import type { InFlightWrite } from "./in-flight-write.js";
import { KnownVerdicts, type Drop } from "./known-verdicts.js";
import { redactUrl, type WriteIdentity } from "./request-identity.js";
import { WriteGroups } from "./write-groups.js";
import { WriteResponses } from "./write-responses.js";

const SLOW_STORE_MS = 1000;
/** How long a write waits for the answer to an earlier one that it may repeat, before that one counts as in doubt. */
const ANSWER_WAIT_MS = 60_000;

type Undated = Omit<Write, "id" | "step">;

export interface Admitting extends Pick<Write, "unseen" | "intended"> {
  cause?: Cause;
  source?: RequestSource;
  networkId?: string;
  /** Given if a person must approve it. */
  propose?: () => Promise<Proposed>;
}

/** Asks the journal about each write, and keeps the write waiting until it may be sent or must be dropped. */
export abstract class WriteAdmission extends WriteResponses {
  /** With no hooks, nothing may be written. */
  hooks: GateHooks | undefined;
  /** The browser outlives us, and would send whatever we had left paused. So it can send what we never hear of. */
  blind = false;
  protected readonly known = new KnownVerdicts();
  private waitedMs = 0;
  private readonly groups = new WriteGroups((writes) => this.record(writes));

  /** As `performance.now()`, but it stands still while a person is being waited for. */
  now(): number {
    return performance.now() - this.waitedMs;
  }

  /** Has the endings so far recorded now, so that they outlive this worker. They are reported again later anyway. */
  async flush(): Promise<void> {
    await ignoreErrors(this.groups.add());
  }

  protected async admit(identity: WriteIdentity, admitting: Admitting): Promise<InFlightWrite> {
    const { cause, source, networkId, propose, unseen, intended } = admitting;
    const { hooks } = this;
    const { method, url, operation } = identity;
    const redact = (text: string) => hooks?.redact(text) ?? "";
    const shown = {
      method,
      url: redactUrl(url, redact),
      ...(operation && { operation: clip(redact(operation), 100) }),
    };
    const { keys = NO_KEYS, submission, retract, disown, noteAnswer, ...facts } = cause ?? {};
    const inFlight: InFlightWrite = {
      ...{ id: newId(), shown, since: performance.now(), networkId, tab: source?.tab, status: null, unrecorded: true },
      ...{
        ...facts,
        endpoint: keys.endpoint,
        request: keys.request,
        record: keys.record,
        by: submission?.id,
        isPage: source?.isPage,
        typed: submission?.typed,
        noteAnswer,
      },
    };
    const at = new Date().toISOString();
    const { holds, values } = cause ?? {};
    if (holds && submission)
      inFlight.unheard = {
        ...keys,
        at,
        holds,
        values,
        typed: submission.typed,
        by: submission.id,
        control: submission.control,
      };
    const earlier = [...this.open, ...this.endedSince(0)].filter(({ endpoint }) => endpoint === keys.endpoint);
    const reload = source?.reload ? (true as const) : undefined;
    const bare = { at, ...shown, ...keys, ...facts, unseen, intended, reload, typed: inFlight.typed };
    this.begin(inFlight);
    try {
      if (!hooks) throw new Error("no task holds this browser");
      // A page's retry comes by another way than the news that its first try has failed, and can overtake that.
      const mayBeRetry = earlier.some(({ stopWatching, ending }) => stopWatching && !ending?.seen);
      const [stored] = await Promise.all([
        submission && this.store(submission, inFlight),
        mayBeRetry && source?.catchUp(),
      ]);
      if (earlier.some(({ stopReading }) => stopReading)) await this.answersRead(earlier);
      for (const first of earlier.filter((each) => isGivenUpFor(each, inFlight)))
        this.revise(first, { outcome: "in_doubt", why: "the page gave its answer up, and tried again" });
      const proposal = propose && (await this.describe(inFlight, propose));
      const known = this.known.of(inFlight, proposal, this.open);
      inFlight.proposed = proposal?.digest;
      const write = { ...bare, epoch: hooks.epoch, submission: stored, proposal };
      if (known) this.drop(Object.assign(inFlight, { unheard: undefined }), known);
      else await this.apply(inFlight, write, source);
      if (inFlight.dropped?.copy || (inFlight.by && inFlight.by !== submission?.id)) disown?.();
      // The journal has not heard of it, so it would not know the page's next try for a retry.
      if (!known && inFlight.unrecorded) retract?.();
    } catch (error) {
      retract?.();
      const place = hooks && { id: inFlight.id, epoch: hooks.epoch, step: hooks.step() };
      const write = place && holds && submission ? { ...bare, ...place, submission: submission.outline() } : undefined;
      this.endUnrecorded(inFlight, `it could not be recorded first: ${messageOf(error)}`, write);
    }
    return inFlight;
  }

  /** The receipts pages are read meanwhile. The time that this takes is not the site's time to answer. */
  private async store(submission: NonNullable<Cause["submission"]>, inFlight: InFlightWrite) {
    const timer = setTimeout(() => (inFlight.waiting = true), SLOW_STORE_MS);
    try {
      return await submission.stored();
    } finally {
      clearTimeout(timer);
      if (inFlight.waiting) {
        Object.assign(inFlight, { waiting: false, since: performance.now() });
        this.changes.notify();
      }
    }
  }

  private async describe(inFlight: InFlightWrite, propose: () => Promise<Proposed>): Promise<Proposed> {
    inFlight.proposing = true;
    this.changes.notify();
    try {
      return await propose();
    } finally {
      inFlight.proposing = false;
      this.changes.notify();
    }
  }

  /** Applies to the journal until the write is sent or dropped. After each wait, it applies again under a new id. */
  private async apply(inFlight: InFlightWrite, write: Undated, source?: RequestSource): Promise<void> {
    const { unheard } = inFlight;
    while (!inFlight.ending) {
      inFlight.unrecorded = false;
      const verdict = await this.groups.add({ ...write, id: inFlight.id, step: this.hooks?.step() ?? 0 });
      if (!verdict) throw new Error("the journal gave no verdict");
      if (verdict.do === "trace") {
        const unknown = { values: undefined, record: undefined, target: undefined, mayRead: undefined };
        write = { ...write, ...unknown, ...verdict.as, traced: true };
        Object.assign(inFlight, { by: write.submission?.id, holds: write.holds });
        continue;
      }
      if (verdict.do !== "wait" && !(verdict.do === "drop" && verdict.unrecorded)) inFlight.unheard = undefined;
      if (verdict.do === "send") this.changes.notify();
      if (verdict.do === "drop") {
        const { step = Infinity } = write.submission ?? {};
        if (verdict.copy && write.restored) inFlight.by = inFlight.holds = undefined;
        if (verdict.advice && !verdict.copy && step < (this.hooks?.step() ?? 0)) inFlight.triedIn = step;
        return this.drop(inFlight, verdict);
      }
      if (verdict.do === "send") {
        if (verdict.background) inFlight.by = inFlight.holds = undefined;
        Object.assign(inFlight, verdict.traced);
        return void (inFlight.again = verdict.again);
      }
      if (verdict.do === "hold") await this.hold(inFlight, verdict.for, source);
      else if (!(await this.awaitAnswer(inFlight, verdict.until, source))) write = { ...write, waited: true };
      const isApproved = verdict.do === "hold" && verdict.for === "approval" && !inFlight.ending;
      const outdated = isApproved && write.proposal && (await this.hooks?.whyOutdated?.(write.proposal));
      if (outdated) this.end(inFlight, "blocked", outdated);
      if (!inFlight.ending) Object.assign(inFlight, { id: newId(), held: undefined, answer: undefined, unheard });
    }
  }

  private async record(writes: Write[]): Promise<WriteVerdict[]> {
    const { hooks } = this;
    if (!hooks) return writes.map(() => ({ do: "drop", why: NOT_OUR_BROWSER, unrecorded: true }));
    const { endings, confirm } = this.news(hooks.step());
    if (writes.length + endings.length === 0) return [];
    const verdicts = await hooks.admit({ writes: writes.map((write) => judgedAt(write, Date.now())), endings });
    confirm();
    return verdicts;
  }

  private drop(inFlight: InFlightWrite, verdict: Drop): void {
    const { why, advice, copy, unrecorded } = verdict;
    this.known.add(inFlight, verdict);
    Object.assign(inFlight, { dropped: { why, advice, copy }, unrecorded });
    this.end(inFlight, "blocked", why);
  }

  /** Returns false if the earlier write has had no answer in time. */
  private async awaitAnswer(inFlight: InFlightWrite, id: string, source: RequestSource | undefined): Promise<boolean> {
    const earlier = [...this.open, ...this.endedSince(0)].find((each) => each.id === id);
    inFlight.unrecorded = true;
    if (this.blind && source && !earlier?.ending) {
      this.end(inFlight, "blocked", "it may repeat a write that has not been answered yet");
      return true;
    }
    inFlight.waiting = true;
    this.changes.notify();
    const isOver = () => earlier?.ending !== undefined || inFlight.ending !== undefined;
    const answered = earlier !== undefined && (await this.changes.until(isOver, ANSWER_WAIT_MS));
    Object.assign(inFlight, { waiting: false, since: performance.now() });
    this.changes.notify();
    return answered;
  }

  private async hold(inFlight: InFlightWrite, reason: "approval" | "doubt", source?: RequestSource): Promise<void> {
    const dropped = this.blind && source !== undefined;
    if (dropped) {
      // The question stays open, so the failure that the page is about to report must not end it.
      inFlight.networkId = undefined;
      source.abort();
    }
    inFlight.held = true;
    this.changes.notify();
    const heldAt = this.now();
    await this.changes.until(() => inFlight.answer !== undefined || inFlight.ending !== undefined);
    this.waitedMs += this.now() - heldAt;
    const refusal = inFlight.answer?.refusal;
    if (refusal !== undefined && source && reason === "approval")
      this.known.add(inFlight, { do: "drop", why: JUST_REFUSED });
    if (refusal !== undefined) this.end(inFlight, "blocked", refusal);
    else if (dropped) this.end(inFlight, "blocked", COULD_NOT_WAIT[reason]);
  }
}

const COULD_NOT_WAIT = {
  approval: "a person allowed it, but it could not be kept waiting. Do it again now",
  doubt: "it could not be kept waiting for the person's answer. If the earlier write did not arrive, do it again now",
};

const NO_KEYS: Cause["keys"] = { shape: "", endpoint: "", request: "" };

const newId = () => randomBytes(6).toString("hex");

function isGivenUpFor({ abandoned, ending, request, by, holds }: InFlightWrite, retry: InFlightWrite): boolean {
  const isRetry = holds !== undefined && request === retry.request && by === retry.by;
  return abandoned === true && ending?.outcome === "answered" && isRetry;
}
