import type { Ref } from "./journal/identity.js";
import type { JournalEntry } from "./journal/writes.js";
import type { ObservationRef } from "./steps.js";

const KEPT = 10;

/** Oldest first. */
export type CheckpointMarks = { step: number; page: string; checkpoint: Ref }[];

/**
 * Keeps pages to go back to from a dead end. A write to the site clears them, since going back could send it twice.
 * @experimental
 */
export class CheckpointManager {
  constructor(
    private readonly interval = 5,
    private readonly marks: CheckpointMarks = [],
  ) {}

  /** Call this after each step, with the page and the journal's entries. */
  note(step: number, { page, checkpoint }: ObservationRef, writes: readonly JournalEntry[]): void {
    const { marks } = this;
    const sent = writes.filter(({ state }) => state !== "blocked");
    const since = marks[0]?.step ?? Infinity;
    if (sent.some((write) => write.step > since || (write.step === since && !write.told))) marks.length = 0;
    const settled = sent.every(({ state }) => state !== "sent");
    if (step % this.interval !== 0 || !checkpoint || !settled || marks.at(-1)?.page === page) return;
    if (marks.push({ step, page, checkpoint }) > KEPT) marks.shift();
  }

  /** Returns the latest kept page other than `page`, and forgets it and all that were kept after it. */
  takeBack(page: string): CheckpointMarks[number] | undefined {
    const index = this.marks.findLastIndex((mark) => mark.page !== page);
    return index < 0 ? undefined : this.marks.splice(index)[0];
  }
}
