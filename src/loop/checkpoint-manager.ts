import type { ObservationRef } from "./steps.js";
import type { JournalEntry, Ref } from "./journal/writes.js";

const KEPT = 10;

/** Oldest first. */
export type CheckpointMarks = { step: number; page: string; checkpoint: Ref }[];

/** Keeps pages to go back to. None is from before a write, since going back would invite the model to send it again. */
export class CheckpointManager {
  constructor(
    private readonly interval = 5,
    private readonly marks: CheckpointMarks = [],
  ) {}

  /** To be told of the page after each step, and of the journal as it then is. */
  note(step: number, { page, checkpoint }: ObservationRef, writes: readonly JournalEntry[]): void {
    const { marks } = this;
    const sent = writes.filter(({ state }) => state !== "blocked");
    const since = marks[0]?.step ?? Infinity;
    if (sent.some((write) => write.step > since || (write.step === since && !write.told))) marks.length = 0;
    const settled = sent.every(({ state }) => state !== "sent");
    if (step % this.interval !== 0 || !checkpoint || !settled || marks.at(-1)?.page === page) return;
    if (marks.push({ step, page, checkpoint }) > KEPT) marks.shift();
  }

  /** The latest mark that is not of this very page. It is given only once. */
  takeBack(page: string): CheckpointMarks[number] | undefined {
    const index = this.marks.findLastIndex((mark) => mark.page !== page);
    return index < 0 ? undefined : this.marks.splice(index)[0];
  }
}
