import { UNSEEN_ACTION, type JournalEntry, type Write } from "./writes.js";

/** Whether `write`, to the same endpoint, cannot be told from `earlier`. Any one likeness is enough. */
export function resembles(earlier: Write, write: Write): boolean {
  const cause = causeBeside(earlier, write);
  if (write.reload || !cause || earlier.request === write.request) return true;
  const { subject, values } = cause;
  return subject === earlier.cause?.subject || (values !== undefined && values === earlier.cause?.values);
}

/** The latest entry that `write` may be a second copy of. */
export function findRepeated(entries: readonly JournalEntry[], write: Write): JournalEntry | undefined {
  if (write.cause?.signIn) return undefined;
  return entries.findLast(
    (earlier) =>
      earlier.endpoint === write.endpoint && repeats(earlier, write) && (!write.beacon || resembles(earlier, write)),
  );
}

/** A request that this same action made before, and that would be held if it were made again. One in doubt comes first. */
export function findRemade(entries: readonly JournalEntry[], action: Write): JournalEntry | undefined {
  const { method, cause } = action;
  if (method !== UNSEEN_ACTION || !cause || cause.signIn) return undefined;
  const made = entries.filter(
    (earlier) =>
      earlier.method !== UNSEEN_ACTION &&
      earlier.cause?.control === cause.control &&
      resembles(earlier, action) &&
      repeats(earlier, action),
  );
  return made.find(({ state }) => state === "in_doubt") ?? made[0];
}

/** A login form says nothing of what a page sends after it, such as an outbox that another form has filled. */
function causeBeside(earlier: Write, { cause }: Write): Write["cause"] {
  const isOutbox = cause?.loginForm && earlier.cause && !earlier.cause.loginForm && !earlier.cause.signIn;
  return isOutbox ? undefined : cause;
}

function repeats(earlier: JournalEntry, write: Write): boolean {
  if (earlier.state === "blocked" || earlier.state === "held" || earlier.review === "replaced") return false;
  if (write.reload) return true;
  // What a page sends by itself whenever it loads, it may send again.
  if (!earlier.cause && !write.cause) return false;
  if (earlier.review === "narrowed") return resembles(earlier, write);
  if (earlier.state === "in_doubt" || (earlier.hidden && resembles(earlier, write))) return true;
  if (earlier.method === UNSEEN_ACTION && earlier.seen) return false;
  if (earlier.epoch < write.epoch) {
    const cause = causeBeside(earlier, write);
    const movedOn = earlier.seen && cause && (cause.subject !== earlier.cause?.subject || cause.secondFactor);
    return !movedOn;
  }
  // A second press, chosen while the site was still working on the first. The answer may have come since.
  const chosenBlind = earlier.state === "sent" || (!earlier.seen && earlier.step < write.step);
  return chosenBlind && earlier.cause?.action !== write.cause?.action && resembles(earlier, write);
}
