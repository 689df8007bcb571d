import { Admission, noteRefused } from "./admission.js";
import { noteFailure, noteSuccess } from "./failures.js";
import { Grants } from "./grants.js";
import { forgetSettled, MAX_NEWS, pastOf, type JournalData } from "./journal-data.js";
import { unknownIn, unmetIn, unprovenIn } from "./outcomes.js";
import { ARRIVED, LISTED_OTHERS, NOT_OUR_BROWSER, TOO_MANY } from "./refusals.js";
import { isNews, report } from "./reports.js";
import { isForAnotherRecord, isSettledWith } from "./sameness.js";
import { noteUnheard } from "./unheard.js";
import {
  carries,
  isInDoubt,
  TOOL_CALL,
  UNSEEN_ACTION,
  type JournalEntry,
  type PastWrite,
  type Receipt,
  type RecordWriteInput,
  type Remembered,
  type Repeat,
  type SentSubmission,
  type SubmissionEntry,
  type Write,
  type WriteEnding,
  type WriteReport,
  type WriteVerdict,
} from "./writes.js";

const REMEMBERED_POLLS = 300;
const KEPT_FOLLOWED = 1200;

/** Decides which writes may leave the browser. It edits `data` in place, so the owner's state stays plain JSON. */
export class Journal {
  /** @internal */
  readonly grants: Grants;
  private readonly admission: Admission;

  constructor(private readonly data: JournalData) {
    this.grants = new Grants(data);
    this.admission = new Admission(data, this.grants);
  }

  openEpoch(epoch: number): void {
    this.data.epoch = epoch;
  }

  /** The browser is gone. Whatever it had sent, and whose outcome nobody saw, may or may not have taken effect. */
  closeEpoch(endings: readonly WriteEnding[] = []): void {
    this.end(endings);
    this.data.epoch = null;
    for (const entry of this.data.entries) {
      const { method, state, seen, refused, settled } = entry;
      if (method === TOOL_CALL) continue;
      if (state === "sent" || state === "held") noteFailure(this.data, entry);
      if (state === "sent") move(entry, "in_doubt", "the browser was gone before an answer was recorded");
      if (state === "answered" && !seen && !refused && !settled && carries(this.pastOf(entry)))
        move(entry, "in_doubt", "the browser was gone before the page that followed its answer was seen");
      if (state === "held")
        move(entry, "blocked", entry.repeats ? "it may repeat an earlier write" : "it had no approval yet");
    }
  }

  /** Records the writes, and gives a verdict for each. */
  admit({ writes, endings, claimed }: RecordWriteInput): WriteVerdict[] {
    const { data } = this;
    const unrecorded = (why: string) => ({ do: "drop", why, unrecorded: true }) as const;
    if (writes.some(({ epoch }) => epoch !== data.epoch)) return writes.map(() => unrecorded(NOT_OUR_BROWSER));
    this.end(endings);
    let room = MAX_NEWS - data.entries.filter(isNews).length;
    return writes.map((write) => (room-- > 0 ? this.admission.admit(write, claimed) : unrecorded(TOO_MANY)));
  }

  /** Records a call of one of the user's tools, which needs no lease. */
  admitTool(write: Write): WriteVerdict {
    return this.admission.admit(write);
  }

  wouldHold(write: Write): boolean {
    return this.admission.wouldHold(write);
  }

  end(endings: readonly WriteEnding[]): void {
    const entries = new Map(endings.length > 0 ? this.data.entries.map((entry) => [entry.id, entry]) : []);
    for (const ending of endings) {
      const entry = entries.get(ending.id);
      if (ending.unheard) noteUnheard(this.data, ending.unheard);
      if (entry && !entry.settled) this.endOne(entry, ending);
      // It was given up for lost while it was still out, and the site has accepted it after all.
      else if (entry?.settled === "absent" && ending.outcome === "answered" && !ending.refused) entry.mended = true;
    }
  }

  find(id: string | undefined): JournalEntry | undefined {
    return this.data.entries.findLast((entry) => entry.id === id);
  }

  nextHeld(): JournalEntry | undefined {
    return this.data.entries.find((entry) => entry.state === "held");
  }

  /** Whether a write goes in place of an earlier one that may be taken as not having arrived. */
  isResent(entry: JournalEntry): boolean {
    // An approved action comes before its request, and has no endpoint in common with the earlier one.
    const { sameAs = [] } = (entry.method === UNSEEN_ACTION && this.pastOf(entry).submission) || {};
    const last = this.data.entries.findLast(({ by = "", state }) => sameAs.includes(by) && state !== "blocked");
    return last?.settled === "absent" || this.admission.wasAbsent(entry);
  }

  /** A tool's service can recognise a second copy of a call only by the first call's idempotency key. */
  idempotencyKeyOf({ id, request }: JournalEntry): string {
    const first = this.data.entries.findLast((entry) => entry.request === request && entry.settled === "absent");
    return first?.key ?? first?.id ?? id;
  }

  /**
   * Applies a person's word on a proposal, which replaces any that they gave on an earlier one at its endpoint. What
   * is approved must apply again, and then finds its grant. Returns whether it is still paused in its browser.
   */
  decide(entry: JournalEntry, refusal: string | undefined): boolean {
    const { proposal, state, method, by } = entry;
    // The approved action that made this request has no outcome but the request's.
    const action = this.data.entries.find((each) => each.by === by && each.method === UNSEEN_ACTION && each.grant);
    if (action && (refusal === undefined || !action.unseen)) this.remove((each) => each === action);
    if (refusal === undefined && proposal) {
      this.grants.approve(entry, proposal, method === UNSEEN_ACTION ? undefined : action?.grant);
      this.remove((each) => each === entry);
    } else {
      move(entry, "blocked", refusal);
      this.grants.reject(entry, method !== UNSEEN_ACTION);
    }
    return state === "held";
  }

  /** What a person is to be asked about a write that is held for a doubt. Undefined if the doubt has ended meanwhile. */
  repeatOf(entry: JournalEntry): Repeat | undefined {
    const write = this.pastOf(entry);
    const own = this.find(entry.repeats);
    const earlier = own ? this.pastOf(own) : entry.elsewhere;
    const isOpen =
      !own || own.state === "sent" || isInDoubt(own) || (own.settled === "arrived" && write.submission?.again);
    return earlier && isOpen ? { ...this.doubtAbout(earlier), write } : undefined;
  }

  doubtAbout(earlier: PastWrite): Repeat {
    return { earlier, alsoInDoubt: this.settledWith(earlier).map((each) => report(this.pastOf(each))) };
  }

  /** Every write that the journal still has, oldest first. */
  all(): PastWrite[] {
    return this.data.entries.map((entry) => this.pastOf(entry));
  }

  /** The writes of submissions that are in doubt or still out. */
  unknown(): PastWrite[] {
    return unknownIn(this.all());
  }

  /** The writes of submissions that were refused or did not arrive, and have not been made up for. */
  unmet(): PastWrite[] {
    return unmetIn(this.all());
  }

  /** Whether the task has sent something, and every submission that changed something has a receipt. */
  isVerified(): boolean {
    const all = this.all();
    const isWhole = !this.data.forgotUnproven && unprovenIn(all).length + unmetIn(all).length === 0;
    return isWhole && all.some(({ entry }) => entry.receipt);
  }

  /** For a write that was answered or taken as absent. A receipt outweighs a refusal. */
  addReceipt(entry: JournalEntry, receipt: Receipt): void {
    if (entry.receipt) return;
    entry.receipt = receipt;
    delete entry.told;
    if (!entry.refused && !entry.settled) return;
    delete entry.refused;
    move(Object.assign(entry, { settled: "arrived" }), "answered", ARRIVED);
  }

  /** Applies the answer to a repeat. What was held must then apply again. */
  settle({ earlier, write, alsoInDoubt }: Repeat, settlement: "arrived" | "resend", receipt?: Receipt): void {
    const { submission: first } = earlier;
    const second = write?.submission;
    // The answer covers what the person was shown, and no doubt that has come up since.
    const shown = this.settledWith(earlier).filter((entry) => alsoInDoubt.some(({ id }) => id === entry.id));
    for (const entry of earlier.task ? [] : [earlier.entry, ...shown]) {
      // An answer may have come while the person was looking.
      if (entry.state === "answered" && !entry.settled) continue;
      // The person has allowed a second one, which says nothing against the first.
      if (entry.settled === "arrived" && settlement === "resend") {
        delete Object.assign(entry, { seen: true }).settled;
        continue;
      }
      entry.settled = settlement === "arrived" ? "arrived" : "absent";
      if (receipt) entry.receipt ??= receipt;
      if (settlement === "arrived") move(entry, "answered", ARRIVED);
      else if (entry.state === "sent") move(entry, "in_doubt", "its answer did not come in time");
      else delete entry.told;
    }
    // Whoever has looked into a submission has seen more than the page that followed its answers would have shown.
    for (const entry of earlier.task ? [] : this.data.entries)
      if (entry.state === "answered" && isSettledWith(earlier.entry, entry)) entry.seen = true;
    if (!write || !second) return;
    const isFirst = ({ id, sameAs = [] }: SubmissionEntry) => [id, ...sameAs].includes(first?.id ?? "");
    if (!earlier.task && !write.entry.reload && !isFirst(second))
      for (const submission of Object.values(this.data.submissions).filter(isFirst)) submission.mayBeReworded = true;
    if (settlement === "resend") return;
    if (earlier.task) {
      const entry = { ...earlier.entry, state: "answered", settled: "arrived" } as const;
      second.arrivedElsewhere = { request: write.entry.request, earlier: { ...earlier, entry } };
    }
    delete second.again;
    delete this.data.allowed;
    noteRefused(this.data, second, write.entry);
  }

  /** Lets the writes that are held for the same doubt as `entry`, or with it, apply again. Returns their ids. */
  release({ id, by, repeats }: JournalEntry): string[] {
    const isBehind = (each: JournalEntry) =>
      each.id === id || each.repeats === repeats || (each.by === by && each.repeats !== undefined);
    return this.remove((each) => each.state === "held" && isBehind(each)).map((each) => each.id);
  }

  /** The model's `send_again`. Returns the control that it may use once more, or "" for a background write. */
  allowAgain(step: number): string | undefined {
    const { data } = this;
    const { lastRefused, copied } = data;
    // One call allows one thing. A submission comes before the page's own copies.
    delete data[lastRefused ? "lastRefused" : "copied"];
    if (!lastRefused) return this.allowCopies(copied ?? []) ? "" : undefined;
    data.allowed = { ...lastRefused, step };
    // The model has said nothing about a submission that the refusal did not name.
    const isNamed = ({ id, sameAs = [] }: SubmissionEntry) =>
      [id, ...sameAs].some((each) => lastRefused.named?.includes(each));
    for (const submission of Object.values(data.submissions).filter(isNamed)) delete submission.mayBeReworded;
    return lastRefused.control;
  }

  /** The writes whose present state the model has not heard of. */
  news(): WriteReport[] {
    const shown = new Set<object>();
    return this.data.entries.filter(isNews).map((entry) => {
      const past = this.pastOf(entry);
      const { submission } = past;
      const isLost = entry.method !== TOOL_CALL && this.data.epoch !== null && entry.epoch !== this.data.epoch;
      if (!isLost || !submission?.followed || shown.has(submission)) return report(past);
      shown.add(submission);
      return { ...report(past), followed: [entry.missed ?? [], submission.followed].flat().join("\n") };
    });
  }

  /** The model has read `news`. Returns false if the journal has more doubts than it can keep. */
  acknowledge(news: readonly WriteReport[]): boolean {
    const heard = new Map(news.map((write) => [write.id, write]));
    for (const entry of this.data.entries) {
      const { outcome, settled, receipt } = heard.get(entry.id) ?? {};
      const isReceiptHeard = entry.receipt === undefined || receipt !== undefined;
      if (outcome && report({ entry }).outcome === outcome && entry.settled === settled && isReceiptHeard)
        entry.told = true;
      // `send_again` answers the last refusal that the model has read, and none that came while it was thinking.
      const { submission } = this.pastOf(entry);
      if (outcome === "blocked" && submission && entry.knew !== undefined) noteRefused(this.data, submission, entry);
      if (outcome === "answered" && !entry.refused && entry.epoch === this.data.epoch) noteSuccess(this.data, entry);
      if (entry.told) delete entry.advice;
      if (outcome === "pending") entry.outlastedLook = true;
    }
    this.unmet();
    return forgetSettled(this.data);
  }

  /** What the task has sent, for the store to remember. */
  carrying(): SentSubmission[] {
    const sent = new Map<string, SentSubmission>();
    for (const { entry, submission } of this.data.entries.map((each) => this.pastOf(each)).filter(carries)) {
      if (!submission || entry.state === "held" || entry.state === "blocked") continue;
      if (!sent.has(submission.id)) sent.set(submission.id, { submission, entries: [] });
      sent.get(submission.id)?.entries.push(entry);
    }
    return [...sent.values()].map(({ submission, entries }) => ({ submission, entries: withRest(entries) }));
  }

  /** For the store: the submissions that have a doubt, and the last call of a tool, whose claim may still stand. */
  unsettled(): Remembered {
    const all = this.carrying();
    const lastCall = all.findLast(({ entries }) => entries[0]?.method === TOOL_CALL);
    const submissions = all.filter((sent) => sent === lastCall || sent.entries.some(isInDoubt));
    return { submissions, epoch: this.data.epoch };
  }

  private pastOf(entry: JournalEntry): PastWrite {
    return pastOf(this.data, entry);
  }

  /** Only a person can lift a doubt about a submission. Returns whether anything was allowed. */
  private allowCopies(ids: string[]): boolean {
    const isFree = (entry: JournalEntry) =>
      isInDoubt(entry) ? !carries(this.pastOf(entry)) : entry.state === "answered" && !entry.settled;
    const freed = this.data.entries.filter((entry) => ids.includes(entry.id) && isFree(entry));
    for (const entry of freed) {
      if (isInDoubt(entry)) entry.settled = "absent";
      else this.notePoll(entry);
    }
    return freed.length > 0;
  }

  private notePoll({ request }: JournalEntry): void {
    const { data } = this;
    if (!data.polls.includes(request)) data.polls = [...data.polls.slice(1 - REMEMBERED_POLLS), request];
  }

  private endOne(entry: JournalEntry, ending: WriteEnding): void {
    const { outcome, status, why, refused, error, receipt, cancelled, seen, followed } = ending;
    const { state } = entry;
    const isRevised = state === "answered" && outcome === "in_doubt";
    if (state === "sent" || state === "held" || isRevised) {
      if (state === "sent" && outcome === "blocked") this.grants.giveBack(entry);
      move(Object.assign(entry, { status }, refused && { refused }, cancelled && { cancelled }), outcome, why);
      if (outcome === "answered") entry.nth = this.data.answers = (this.data.answers ?? 0) + 1;
      if (entry.method !== TOOL_CALL && (outcome !== "answered" || refused)) noteFailure(this.data, entry);
      const isPoll = outcome === "answered" && !refused && entry.by === undefined && !entry.signIn && !entry.reload;
      if (isPoll) this.notePoll(entry);
    }
    if (error && (entry.refused || entry.state === "in_doubt")) entry.error = error;
    if (receipt && entry.state === "answered" && !entry.refused)
      this.addReceipt(Object.assign(entry, { listedBy: ending.listedBy }), receipt);
    if (seen && entry.state === "answered") entry.seen = true;
    if (ending.missed && ending.missed !== entry.missed) delete Object.assign(entry, { missed: ending.missed }).told;
    if (followed !== undefined) this.noteFollowed(entry, followed);
  }

  /** What followed the answer for one row says nothing of another row, so it does not replace what was shown for that. */
  private noteFollowed(entry: JournalEntry, followed: string): void {
    const { submission } = this.pastOf(entry);
    if (!submission) return;
    const isOtherRow = (other: JournalEntry) => other.by === entry.by && other.seen && isForAnotherRecord(other, entry);
    const before = this.data.entries.some(isOtherRow) ? submission.followed : undefined;
    if (!before?.includes(followed))
      submission.followed = before ? `${before.slice(-KEPT_FOLLOWED)}\n${followed}` : followed;
  }

  private settledWith({ entry: named, task }: PastWrite): JournalEntry[] {
    const isOpen = (entry: JournalEntry) => isInDoubt(entry) || (entry.state === "sent" && entry.awaitedBy);
    return task ? [] : this.data.entries.filter((entry) => isOpen(entry) && isSettledWith(named, entry));
  }

  private remove(isGone: (entry: JournalEntry) => boolean): JournalEntry[] {
    const gone = this.data.entries.filter(isGone);
    this.data.entries = this.data.entries.filter((entry) => !isGone(entry));
    return gone;
  }
}

function move(entry: JournalEntry, state: JournalEntry["state"], why?: string): void {
  entry.state = state;
  delete entry.told;
  if (why === undefined) delete entry.why;
  else entry.why = why;
}

/** Another task is stopped at a submission's first write, and its model must hear there what else was sent. */
function withRest([first, ...later]: JournalEntry[]): JournalEntry[] {
  const rest = later.filter(({ endpoint }) => endpoint !== first?.endpoint).slice(-LISTED_OTHERS);
  return first ? [rest.length > 0 ? { ...first, rest } : first, ...later] : [];
}
