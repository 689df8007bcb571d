// What a task's writes say about whether it may succeed.
import {
  carries,
  isInDoubt,
  mayHaveArrived,
  TOOL_CALL,
  UNSEEN_ACTION,
  type JournalEntry,
  type PastWrite,
} from "./writes.js";

/**
 * Whether a write decides the outcome of a submission. A sign-in is no submission, and typing that was journaled only
 * because no request could be seen has sent nothing that is known of.
 */
export function decides(past: PastWrite): boolean {
  const { entry, submission } = past;
  return carries(past) && !entry.signIn && !(entry.method === UNSEEN_ACTION && submission?.typed);
}

const wasAccepted = (entry: JournalEntry) => entry.state === "answered" && mayHaveArrived(entry);

/** The writes whose outcome nobody knows: those in doubt, and those that are still out. */
export function unknownIn(all: readonly PastWrite[]): PastWrite[] {
  return all.filter((past) => decides(past) && (isInDoubt(past.entry) || past.entry.state === "sent"));
}

/** Whether a write is known not to have taken effect, though the task meant it to, and has not been made up for. */
export function isUnmet(past: PastWrite): boolean {
  const { refused, settled, holds, mayRead, mended } = past.entry;
  if (mended || !decides(past) || mayRead) return false;
  return refused === true || (settled === "absent" && holds !== undefined);
}

/** Marks each unmet write for whose record a later write has been accepted. Returns those that are left. */
export function unmetIn(all: readonly PastWrite[]): PastWrite[] {
  return all.filter((past, index) => {
    if (!isUnmet(past)) return false;
    const makesUp = (other: PastWrite, at: number) =>
      decides(other) &&
      wasAccepted(other.entry) &&
      (other.entry.by === past.entry.by ? isOwnSuccess(past, other, at > index) : at > index && isRedone(past, other));
    if (all.some(makesUp)) past.entry.mended = true;
    return !past.entry.mended;
  });
}

/** A submission whose requests hold nothing is refused only if they all are. Any other request counts by itself. */
function isOwnSuccess({ entry }: PastWrite, { entry: other }: PastWrite, isLater: boolean): boolean {
  return !entry.holds || (isLater && other.shape === entry.shape && other.record === entry.record);
}

function isRedone(first: PastWrite, later: PastWrite): boolean {
  const [{ entry, submission }, { entry: again, submission: second }] = [first, later];
  if (!submission || second?.site !== submission.site) return false;
  // With no reference among its arguments, only the same call is known to be for the same record.
  if (entry.method === TOOL_CALL && !submission.names?.length) return again.request === entry.request;
  if (entry.record && again.record) return entry.record === again.record && entry.shape === again.shape;
  // Another button of the form may save nothing, as an Update does.
  const doesSame = second.control === submission.control || again.endpoint === entry.endpoint;
  return (doesSame || submission.typed === true || again.receipt !== undefined) && namesAll(later, first);
}

function namesAll(later: PastWrite, earlier: PastWrite): boolean {
  return (earlier.submission?.names ?? []).every((name) => later.submission?.names?.includes(name));
}

/** The writes that changed something, or may have, and that no receipt covers. */
export function unprovenIn(all: readonly PastWrite[]): PastWrite[] {
  const changes = all.filter((past) => decides(past) && mayHaveArrived(past.entry) && !past.entry.mayRead);
  const proven = changes.filter(({ entry }) => entry.receipt);
  return changes.filter((past) => !proven.some((other) => covers(other, past, changes)));
}

/** A receipt covers its submission's other requests for that record, and the steps that led up to it, such as a wizard's. */
function covers(proven: PastWrite, past: PastWrite, all: readonly PastWrite[]): boolean {
  const [{ entry, submission }, { entry: shown, submission: last }] = [past, proven];
  if (entry.by === shown.by) return !entry.record || !shown.record || entry.record === shown.record;
  const isStep = submission?.typed === true || (entry.holds === "values" && submission?.control !== last?.control);
  return isStep && submission?.site === last?.site && namesAll(proven, past) && all.indexOf(past) < all.indexOf(proven);
}
