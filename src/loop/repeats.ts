import { UNSEEN_ACTION, type JournalEntry, type Write } from "./writes.js";

/** Whether two writes to one endpoint seem to be about the same thing. */
export function looksAlike(a: Write, b: Write): boolean {
  return a.request === b.request || a.cause?.subject === b.cause?.subject;
}

/** The latest entry that `write` may be a second copy of. */
export function findRepeated(entries: readonly JournalEntry[], write: Write): JournalEntry | undefined {
  if (write.cause?.signIn) return undefined;
  return entries.findLast((earlier) => earlier.endpoint === write.endpoint && repeats(earlier, write));
}

function repeats(earlier: JournalEntry, write: Write): boolean {
  if (earlier.state === "blocked" || earlier.state === "held") return false;
  // What a page sends by itself whenever it loads, it may send again.
  if (!earlier.cause && !write.cause) return false;
  if (write.reload) return true;
  if (earlier.reviewed) return !write.cause || looksAlike(earlier, write);
  if (earlier.state === "in_doubt") return true;
  if (earlier.method === UNSEEN_ACTION && earlier.seen) return false;
  if (earlier.epoch < write.epoch) {
    const movedOn = earlier.seen && write.cause && write.cause.subject !== earlier.cause?.subject;
    return !movedOn;
  }
  // A second press while the site is still working on the first.
  return earlier.state === "sent" && earlier.request === write.request && earlier.cause?.action !== write.cause?.action;
}
