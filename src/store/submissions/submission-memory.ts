import { isSettledWith } from "../../loop/journal/sameness.js";
import {
  isInDoubt,
  labelOf,
  mayHaveArrived,
  TOOL_CALL,
  type JournalEntry,
  type PastWrite,
  type Remembered,
  type SentSubmission,
} from "../../loop/journal/writes.js";
import { AuditLog } from "../audit-log.js";
import { inBatches, type Store } from "../store.js";
import { FORMAT, Settlements, type StoredSettlement } from "./settlements.js";
import { entriesOf, holdsUntil, isUnknown, REMEMBERED_MS, type Answers } from "./standing.js";
import { SubmissionRecords, type SubmissionRecord } from "./submission-records.js";

export interface Clock {
  now(): number;
  sleep(ms: number): Promise<void>;
}

const SYSTEM_CLOCK: Clock = { now: Date.now, sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)) };

/** An answer about the write `write` of the task `task`. */
export interface Settling extends Omit<StoredSettlement, "format" | "at" | "againIn"> {
  task: string;
}

/** The answer to a repeat, and the earlier write that it was about. */
export interface Answered extends Pick<StoredSettlement, "by" | "receipt"> {
  earlier: PastWrite;
  settlement: "arrived" | "resend";
}

/** What the store remembers of submissions, from one task to the next. A task's own journal is the truth about it. */
export class SubmissionMemory {
  readonly records: SubmissionRecords;
  readonly settlements: Settlements;

  constructor(
    readonly store: Store,
    readonly clock = SYSTEM_CLOCK,
  ) {
    this.records = new SubmissionRecords(store);
    this.settlements = new Settlements(store);
  }

  /** Brings a running task's records in line with its journal, except those that its present browser keeps itself. */
  async align(task: string, { submissions, epoch }: Remembered): Promise<void> {
    const isPast = ({ entries: [first] }: SentSubmission) => first?.epoch !== epoch || first.method === TOOL_CALL;
    await this.replace(task, (await this.records.of("open", task)).filter(isPast), submissions.filter(isPast));
  }

  /** Leaves behind what a task that has ended must: its doubts, and unless it succeeded, its answered submissions. */
  async conclude(task: string, sent: readonly SentSubmission[], succeeded: boolean): Promise<void> {
    const until = succeeded ? undefined : new Date(this.clock.now() + REMEMBERED_MS).toISOString();
    await this.replace(task, await this.records.of("open", task), sent, until);
  }

  /** Settles a write, and the others of its submission that one answer covers. Returns the answer that stands. */
  async settle({ task, ...given }: Settling): Promise<StoredSettlement> {
    const at = new Date(this.clock.now()).toISOString();
    const first = await this.settlements.add(task, { ...given, at });
    const entries = (await this.records.of("open", task)).flatMap((record) => record.entries);
    const named = entries.find(({ id }) => id === given.write);
    const covered = named
      ? entries.filter(isUnknown).filter((entry) => entry === named || isSettledWith(named, entry))
      : [];
    // After a crash halfway, the next answer completes the first.
    await inBatches(covered, async (entry) => {
      const { answer: decision, by, at, askedBy } = await this.settlements.add(task, { ...first, write: entry.id });
      const settled = { type: "settled", at, write: entry.id, summary: labelOf(entry), decision, by } as const;
      if (askedBy !== task) await new AuditLog(this.store, task).add({ ...settled, ...(askedBy && { askedBy }) });
    });
    return first;
  }

  /** Records the answer to a repeat in the task `askedBy`. The write that was held may then apply again. */
  async answer(askedBy: string, { earlier, settlement, by, receipt }: Answered): Promise<void> {
    const { task = askedBy, entry } = earlier;
    const answer = entry.settled ?? (settlement === "resend" ? "absent" : "arrived");
    const stands = await this.settle({ task, write: entry.id, answer, by, receipt, askedBy });
    // Whoever says this knows that the first one arrived, and allows a second.
    if (entry.settled && settlement === "resend") await this.settlements.allowAgain(task, stands, askedBy);
  }

  /** What others have found out meanwhile about a write that is held for a doubt. Only an arrival spares the question. */
  async arrival(askedBy: string, { task = askedBy, entry }: PastWrite): Promise<StoredSettlement | undefined> {
    const settlement = entry.settled ? undefined : await this.settlements.read(task, entry.id);
    return settlement?.answer === "arrived" ? settlement : undefined;
  }

  /** Whether a write that was taken for a doubt has ceased to be one, with nobody settling it. Its task was only slow. */
  async hasOutcome(askedBy: string, { task = askedBy, entry: { id } }: PastWrite): Promise<boolean> {
    const entries = (await this.records.of("open", task)).flatMap((record) => record.entries);
    return !entries.some((entry) => entry.id === id && isUnknown(entry)) && !(await this.settlements.read(task, id));
  }

  /** A person runs the work of a task that has ended again on purpose, so nothing of that task may hold it back. */
  async release(task: string, by: string | null): Promise<void> {
    for (const record of await this.records.of("open", task)) {
      for (const { id: write } of record.entries.filter(isUnknown))
        await this.settle({ task, write, answer: "absent", by });
      await this.records.delete("open", record);
    }
    await inBatches(await this.records.of("closed", task), (record) => this.records.delete("closed", record));
  }

  /** For a task that has ended: closes the records whose doubts are settled, and deletes those that have run out. */
  async tidy(task: string): Promise<void> {
    const [open, closed] = await Promise.all([this.records.of("open", task), this.records.of("closed", task)]);
    if (open.length + closed.length === 0) return;
    const answers = await this.settlements.of(task);
    await inBatches(open, (record) => {
      const entries = entriesOf(record, answers, this.clock.now(), true);
      const isUnchanged = entries.some(isInDoubt) && entries.every((entry) => record.entries.includes(entry));
      return isUnchanged ? Promise.resolve() : this.file({ ...record, entries }, record, answers);
    });
    const isOver = ({ until = "" }: SubmissionRecord) => !(Date.parse(until) > this.clock.now());
    await inBatches(closed.filter(isOver), (record) => this.records.delete("closed", record));
  }

  /** Forgets the submissions that `record` sends again, once it may have arrived itself. */
  async supersede({ entries, repeats = [] }: SubmissionRecord): Promise<void> {
    const sent = entries.filter((entry) => entry.state !== "sent" && mayHaveArrived(entry));
    if (sent.length === 0) return;
    // One row of "Pay selected" may go again while the next must still be held back.
    const isSentAgain = ({ request, shape, record }: JournalEntry) =>
      sent.some((entry) => entry.request === request || (entry.shape === shape && entry.record === record));
    const mustStay = (entry: JournalEntry) =>
      isUnknown(entry) || (entry.holds !== undefined && mayHaveArrived(entry) && !isSentAgain(entry));
    for (const name of repeats) {
      for (const shelf of ["closed", "open"] as const) {
        const earlier = await this.records.read(shelf, name);
        if (!earlier) continue;
        const standing = entriesOf(earlier, await this.settlements.of(earlier.task), this.clock.now());
        if (!standing.some(mustStay)) await this.records.delete(shelf, earlier);
      }
    }
  }

  private async replace(task: string, stored: SubmissionRecord[], sent: readonly SentSubmission[], until?: string) {
    const before = new Map(stored.map((record) => [record.submission.id, record]));
    const after = new Map<string, SentSubmission>();
    for (const { submission } of stored) after.set(submission.id, { submission, entries: [] });
    for (const each of sent) after.set(each.submission.id, each);
    if (after.size === 0) return;
    const answers = await this.settlements.of(task);
    await inBatches([...after.values()], async ({ submission, entries }) => {
      const old = before.get(submission.id);
      if (!old && !until && !entries.some(isUnknown)) return;
      if (!until && JSON.stringify(old?.entries) === JSON.stringify(entries)) return;
      const shown = old?.shown ?? (await this.records.shownOf(task, submission));
      const at = new Date(this.clock.now()).toISOString();
      const record = { format: FORMAT, task, submission, entries, shown, at, until } as const;
      await this.supersede({ ...record, repeats: old?.repeats });
      await this.file(record, old, answers);
    });
  }

  /** Puts a record where it now belongs. @param old the same record on the open shelf */
  private async file(record: SubmissionRecord, old: SubmissionRecord | undefined, answers: Answers): Promise<void> {
    const now = this.clock.now();
    const entries = entriesOf(record, answers, now);
    const until = holdsUntil(record, entries, answers);
    if (until === Infinity) await this.records.put("open", record, old);
    else if (until > now) await this.records.close({ ...record, entries, until: new Date(until).toISOString() }, old);
    else if (old) await this.records.delete("open", old);
  }
}
