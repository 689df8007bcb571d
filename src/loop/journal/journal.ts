import { Admission } from "./admission.js";
import { addReceipt, applyEndings, endLease, move, noteResultsLost } from "./endings.js";
import { noteSuccess } from "./failures.js";
import { Grants, type Given } from "./grants.js";
import { forgetSettled, MAX_NEWS, pastOf, type JournalData } from "./journal-data.js";
import { excuseNoise } from "./noise.js";
import { unknownIn, unmetIn, unprovenIn } from "./outcomes.js";
import { LISTED_OTHERS, NOT_OUR_BROWSER, TOO_MANY } from "./refusals.js";
import { isNews, report } from "./reports.js";
import { allowAgain, settle, settledWith, unseenWith } from "./settling.js";
import { noteRefused } from "./stops.js";
import { noteWithdrawn } from "./unheard.js";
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
  type Write,
  type WriteEnding,
  type WriteReport,
  type WriteVerdict,
} from "./writes.js";

/** The loop's one way to a task's writes: what may leave, and what became of each. It edits `data` in place, so the owner's state stays plain JSON. */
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
    endLease(this.data);
  }

  noteResultsLost(): void {
    noteResultsLost(this.data);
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
    applyEndings(this.data, endings);
    for (const { id, unrecorded, why } of endings)
      if (unrecorded && !this.find(id)) this.admission.enterUnrecorded(unrecorded, why);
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
  decide(entry: JournalEntry, refusal: string | undefined, given?: Given): boolean {
    const { proposal, state, method, by } = entry;
    // The approved action that made this request has no outcome but the request's.
    const action = this.data.entries.find((each) => each.by === by && each.method === UNSEEN_ACTION && each.grant);
    if (action && (refusal === undefined || !action.unseen)) this.remove((each) => each === action);
    if (refusal === undefined && proposal) {
      this.grants.approve(entry, proposal, method === UNSEEN_ACTION ? undefined : action?.grant, given);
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
    // A request that holds nothing stands for its submission only until one with the values has followed it.
    const hasBecomeAside = own !== undefined && !carries(this.pastOf(own));
    return earlier && isOpen && !hasBecomeAside ? { ...this.doubtAbout(earlier), write } : undefined;
  }

  doubtAbout(earlier: PastWrite): Repeat {
    const alsoInDoubt = settledWith(this.data, earlier).map((each) => report(this.pastOf(each)));
    return { earlier, alsoInDoubt, unseen: unseenWith(this.data, earlier) };
  }

  /** Every write that the journal still has, oldest first. */
  all(): PastWrite[] {
    return this.data.entries.map((entry) => this.pastOf(entry));
  }

  /** The writes of submissions that are in doubt or still out. */
  unknown(): PastWrite[] {
    return unknownIn(this.all());
  }

  /** A `finish` has waited in vain for the writes that are still out. Each now goes with its submission's question. */
  stopWaiting(): void {
    for (const { entry } of this.unknown()) if (entry.state === "sent") entry.awaitedBy ??= [];
  }

  /** The writes of submissions that were refused or did not arrive, and have not been made up for. */
  unmet(): PastWrite[] {
    const all = this.all();
    excuseNoise(this.data, all);
    return unmetIn(all);
  }

  /** Whether the task has sent something, and every submission that changed something has a receipt. */
  isVerified(): boolean {
    const all = this.all();
    const isWhole = !this.data.forgotUnproven && unprovenIn(all).length + this.unmet().length === 0;
    return isWhole && all.some(({ entry }) => entry.receipt);
  }

  /** For a write that was answered or taken as absent. A receipt outweighs a refusal. */
  addReceipt(entry: JournalEntry, receipt: Receipt): void {
    addReceipt(entry, receipt);
  }

  /** A person has said that this write saves nothing, so the task can succeed without it. */
  excuse({ entry, task }: PastWrite): void {
    if (!task) entry.mended = true;
  }

  /** Applies the answer to a repeat. What was held must then apply again. */
  settle(repeat: Repeat, settlement: "arrived" | "resend", receipt?: Receipt): void {
    settle(this.data, repeat, settlement, receipt);
  }

  /** Lets the writes that are held for the same doubt as `entry`, or with it, apply again. Returns their ids. */
  release({ id, by, repeats, elsewhere }: JournalEntry): string[] {
    const isForSame = ({ elsewhere: other }: JournalEntry) =>
      other !== undefined && other.task === elsewhere?.task && other.entry.by === elsewhere?.entry.by;
    const isBehind = (each: JournalEntry) =>
      each.id === id || each.repeats === repeats || (each.by === by && each.repeats !== undefined) || isForSame(each);
    const released = this.remove((each) => each.state === "held" && isBehind(each));
    // The page may give one up before it has applied again, and keep it in its outbox.
    for (const each of released) noteWithdrawn(this.data, each);
    return released.map((each) => each.id);
  }

  /** The model's `send_again`. Returns the control that it may use once more, or "" for a background write. */
  allowAgain(step: number): string | undefined {
    return allowAgain(this.data, step);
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

  private remove(isGone: (entry: JournalEntry) => boolean): JournalEntry[] {
    const gone = this.data.entries.filter(isGone);
    this.data.entries = this.data.entries.filter((entry) => !isGone(entry));
    return gone;
  }
}

/** Another task is stopped at a submission's first write, and its model must hear there what else was sent. */
function withRest([first, ...later]: JournalEntry[]): JournalEntry[] {
  const rest = later.filter(({ endpoint }) => endpoint !== first?.endpoint).slice(-LISTED_OTHERS);
  return first ? [rest.length > 0 ? { ...first, rest } : first, ...later] : [];
}
