// The browser puts a request down to an action. The journal may know better: that it is a poll, or a try of an earlier write.
import { failureOf } from "./failures.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { isOtherTry, leads, mayBeMain, wasPausedWith } from "./sameness.js";
import { mayHaveArrived, type JournalEntry, type SubmissionEntry, type Write } from "./writes.js";

/** A submission's first request with its values is likely to be what it is for, so one repeat does not make that a habit. */
const LEAD_REISSUES = 3;

/**
 * A request that the page sends again by itself after a success is a poll, whatever it holds. Once that is its
 * habit, it is one in the time of another action too. Returns the first such request, which stays its submission's.
 */
export function firstPollOf(data: JournalData, write: Write): JournalEntry | undefined {
  if (!write.holds || write.reload || failureOf(data, write)) return undefined;
  const first = data.entries.findLast(({ request, by }) => request === write.request && by !== undefined);
  if (first?.state !== "answered" || first.settled || first.epoch !== write.epoch) return undefined;
  if (!/^2\d\d$/.test(`${first.status}`) || wasPausedWith(first, write)) return undefined;
  const { submission } = pastOf(data, first);
  const isLead = submission !== undefined && leads(first, submission);
  if (first.followsFailure && mayBeMain(first, submission)) return undefined;
  const isHabit = (first.reissued ?? 0) >= (isLead ? LEAD_REISSUES : 1);
  return isHabit || (write.retry && first.by === write.submission?.id) ? first : undefined;
}

/** What a page sends from its outbox, or as a late retry, belongs to the submission that first made it. */
export function traced(data: JournalData, write: Write): Write {
  const { submissions } = data;
  const failure = write.reload && write.submission ? undefined : failureOf(data, write);
  const first = failure && submissions[failure.by];
  if (!first) return write;
  const { submission: given, holds } = write;
  const known = submissions[given?.id ?? ""];
  // The action of another payment may have an amount or a memo in common with it.
  const isOwnControl = given?.control === first.control;
  const mayLead = isOwnControl ? write.typed !== "part" : holds === "values" && !write.typed;
  // A press's own request names its record. The page of another record does not show the id of the first.
  const namesRecord = !failure.record || write.record === failure.record || given?.about === first.about;
  const isLead =
    mayLead &&
    namesRecord &&
    (write.values ?? 0) >= (failure.values ?? 0) &&
    (!known?.lead?.holds || leads(write, known));
  // Another button of the form has the same values, and an outbox may be emptied long after it was pressed.
  const began = [first.lead, data.entries.find(({ id }) => id === failure.repeats)];
  const beganAlike = isOwnControl || !write.late || began.some((each) => each && each.shape === known?.lead?.shape);
  const isEqualPress = given?.about === first.about && beganAlike;
  const isOlder = (given?.step ?? Infinity) < (first.step ?? 0);
  // The new press has made its own try, at an address or with a number that is new at each load.
  const isOwnTry = (entry: JournalEntry) =>
    entry.by === given?.id && (entry.state === "held" || mayHaveArrived(entry)) && isOtherTry(entry, write);
  const isGivens = holds && !isOlder && !data.entries.some(isOwnTry) && (isLead || isEqualPress);
  if (write.retry && given?.id === first.id) failure.retried = true;
  if (isGivens) return Object.assign(write, { followsFailure: true }, failure.retried && { mayBeOldTry: true });
  const { endpoint = write.endpoint, values, record, target, mayRead } = Object.assign(failure, { retried: true });
  const retry: Write = {
    ...write,
    submission: first,
    holds: failure.holds,
    endpoint,
    values,
    record,
    target,
    mayRead,
    retry: true,
  };
  return failure.followsFailure ? { ...retry, mayBeOldTry: true } : retry;
}

/** What the gate must add to a write that has been traced. The journal's own notes on the submission stay here. */
export function factsOf(
  { endpoint, holds, values, record, target, mayRead, retry, mayBeOldTry }: Write,
  found: SubmissionEntry,
) {
  const submission = { ...found, stoppedBy: undefined, arrivedElsewhere: undefined, grant: undefined };
  return { submission, endpoint, holds, values, record, target, mayRead, retry, mayBeOldTry };
}
