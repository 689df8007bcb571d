// What a task's writes say about whether it may succeed.
import { hasOpenedView, isElsewhere, paymentKeyOf } from "./sameness.js";
import {
  carries,
  isInDoubt,
  leftAt,
  mayHaveArrived,
  stepOf,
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
  const { refused, settled, unsent, mayRead, mended } = past.entry;
  if (mended || !decides(past) || mayRead === "passive") return false;
  return refused === true || settled === "absent" || unsent === true;
}

/** Marks each unmet write for whose record another write has been accepted. Returns those that are left. */
export function unmetIn(all: readonly PastWrite[]): PastWrite[] {
  return all.filter((past, index) => {
    if (!isUnmet(past)) return false;
    const { entry } = past;
    const accepted = all.filter((other) => other.entry.by === entry.by && wasAccepted(other.entry));
    // A check or a count of clicks that got through the first time too says nothing of the request that failed.
    const isAside = ({ entry: { shape } }: PastWrite) =>
      shape !== entry.shape && accepted.some((other) => other.entry.shape === shape);
    const makesUp = (other: PastWrite, at: number) => {
      if (!decides(other) || !(wasAccepted(other.entry) || other.entry.acceptedLate)) return false;
      if (other.entry.by === entry.by) return isOwnSuccess(past, other, at > index);
      // A write that was held is listed after those that overtook it.
      const isLater = at > index || other.entry.at > entry.at;
      return (isLater || wasUnknownTo(past, other)) && !isAside(other) && isRedone(past, other);
    };
    const isAlike = (other: PastWrite, at: number) =>
      at > index && other.entry.shape === entry.shape && other.submission?.control === past.submission?.control;
    const isMadeUp =
      (entry.rows?.length ?? 0) < 2
        ? all.some(makesUp)
        : hasEveryRow(entry, all.some(makesUp) ? all : all.filter(isAlike));
    if (isMadeUp || wasDoneAnyway(past, all) || wasOnlyAside(past, all)) entry.mended = true;
    return !entry.mended;
  });
}

/** A write of several rows is made up for only when each of them has been accepted. */
function hasEveryRow({ rows = [] }: JournalEntry, others: readonly PastWrite[]): boolean {
  const accepted = others.filter(({ entry }) => wasAccepted(entry) || entry.acceptedLate);
  return rows.every((row) => accepted.some(({ entry }) => entry.rows?.includes(row)));
}

/** The latest write to each other endpoint that the site has accepted with the same values, or for the same record. */
export function acceptedBeside(past: PastWrite, all: readonly PastWrite[]): PastWrite[] {
  const { entry, submission } = past;
  const isBeside = (other: PastWrite) =>
    other.entry.holds !== undefined &&
    other.entry.shape !== entry.shape &&
    other.submission?.site === submission?.site &&
    (entry.record && other.entry.record
      ? other.entry.record === entry.record
      : other.submission?.about === submission?.about || (submission?.names?.length && namesAll(other, past)));
  const accepted = all.filter((other) => decides(other) && wasAccepted(other.entry) && isBeside(other));
  return [...new Map(accepted.map((other) => [other.entry.shape, other])).values()];
}

/** Whether an earlier press of the same submission got through only after the refusal that `send_again` answered. */
function wasUnknownTo({ submission }: PastWrite, { entry: { by = "", nth = 0, settled } }: PastWrite): boolean {
  if (submission?.knew === undefined || !submission.sameAs?.includes(by)) return false;
  // Only a person can ask for a second one after a doubt.
  return settled === "arrived" || nth > submission.knew;
}

/**
 * A press that was cut short may have got no further than a count of clicks. Another press of its control shows that, if
 * it has gone on to a request with the values or the record.
 */
function wasOnlyAside({ entry, submission }: PastWrite, all: readonly PastWrite[]): boolean {
  if (!submission || entry.holds || entry.changes || entry.method === UNSEEN_ACTION) return false;
  return all.some((past) => {
    const { submission: other } = past;
    if (other?.lead?.holds === undefined || other.site !== submission.site) return false;
    const [isOwnControl, isSameRequest] = [
      other.control === submission.control,
      other.bareShapes?.includes(entry.shape),
    ];
    if (other.about === submission.about) return isOwnControl || isSameRequest;
    // Other rows may have been ticked beside its own.
    const isForItsRows = Boolean(submission.names?.length) && namesAll(past, { entry, submission });
    return isOwnControl ? isSameRequest || isForItsRows : isSameRequest && isForItsRows;
  });
}

/** Whether the very same has been accepted from another press or another task, and nobody wanted it twice. */
function wasDoneAnyway({ entry, submission }: PastWrite, all: readonly PastWrite[]): boolean {
  if (!submission || !entry.holds) return false;
  // Whoever asked for a second one meant a write that had been sent by then.
  const isWantedAgain =
    ((submission.again || submission.wasAgain) && !submission.knewBare) ||
    submission.byPerson ||
    submission.replaysRepeat;
  const counts = (other: JournalEntry) => wasAccepted(other) && (!isWantedAgain || leftAt(other) > leftAt(entry));
  const isForSameRow = (other: JournalEntry) =>
    entry.holds === "record" &&
    entry.record !== undefined &&
    other.record === entry.record &&
    other.shape === entry.shape;
  const payment = paymentKeyOf(submission, entry);
  const isReworded = ({ submission: other, entry: { record } }: PastWrite) =>
    payment !== undefined && other !== undefined && paymentKeyOf(other, { shape: entry.shape, record }) === payment;
  const same = all.filter(
    (other) => other.submission?.about === submission.about || isForSameRow(other.entry) || isReworded(other),
  );
  const foreign = same.flatMap(({ submission: { stoppedBy = [], arrivedElsewhere } = {} }) =>
    [...stoppedBy, ...(arrivedElsewhere ? [arrivedElsewhere.earlier] : [])].flatMap((other) => [
      other.entry,
      ...(other.entry.rest ?? []),
    ]),
  );
  const isSame = (other: JournalEntry) => other.shape === entry.shape && other.record === entry.record;
  // A check only leads up to the request that has been found to have arrived from another task.
  const ledUpTo = (other: PastWrite) => {
    const arrived = other.submission?.arrivedElsewhere?.earlier.entry;
    const isFirst = submission.lead?.shape === entry.shape;
    return isFirst && arrived?.holds && arrived.shape !== entry.shape && arrived.record === entry.record;
  };
  // The page has got the first wording through after all, and this one was sent in its place.
  const isFirstWording = (other: PastWrite) =>
    !isWantedAgain &&
    isReworded(other) &&
    wasAccepted(other.entry) &&
    other.entry.shape === entry.shape &&
    leftAt(other.entry) > leftAt(entry) &&
    all.some((first) => first.entry.by === other.entry.by && first.entry.settled === "absent");
  return (
    same.some(ledUpTo) ||
    same.some(isFirstWording) ||
    same.some((other) => other.entry.by !== entry.by && counts(other.entry) && other.entry.request === entry.request) ||
    foreign.some((other) => counts(other) && isSame(other))
  );
}

/**
 * Requests that hold nothing and may change nothing are refused only if they all are. Any other request counts by
 * itself, unless the page went on to send one that has a receipt.
 */
function isOwnSuccess({ entry }: PastWrite, { entry: other }: PastWrite, isLater: boolean): boolean {
  // A restored page's try has the unshown ids of its own load. While the first was in doubt, it counted as a copy.
  const isCopy = entry.settled === "absent" && other.epoch > entry.epoch && other.endpoint === entry.endpoint;
  const isForSame = other.target === entry.target || (isCopy && entry.record !== undefined);
  const standsForIt = other.shape === entry.shape ? isForSame : other.receipt !== undefined;
  return !(entry.holds || entry.changes) || (isLater && standsForIt && other.record === entry.record);
}

function isRedone(first: PastWrite, later: PastWrite): boolean {
  const [{ entry, submission }, { entry: again, submission: second }] = [first, later];
  if (!submission || second?.site !== submission.site) return false;
  // With no reference among its arguments, a call that needed no correction is known only by all of them.
  if (entry.method === TOOL_CALL && !entry.refused && !submission.names?.length) return again.request === entry.request;
  // What was pressed before the first had left its outbox is no correction of it.
  if (second.about !== submission.about && second.control === submission.control && stepOf(later) < entry.step)
    return false;
  // Where no name says which record is meant, as in a grid or a queue, only the requests do.
  if (!submission.names?.length && entry.shape === again.shape && entry.target !== again.target) return false;
  if (entry.shape === again.shape && isElsewhere(submission, second)) return false;
  const goesFurther = again.receipt !== undefined && second.control === submission.control;
  // "Save draft" may send the same fields to the same address as "Approve" does.
  const doesAlike =
    second.control === submission.control || second.followsUp === submission.id || again.mode === entry.mode;
  if (entry.record && again.record)
    return entry.record === again.record && ((entry.shape === again.shape && doesAlike) || goesFurther);
  // Another button of the form may save nothing, as an Update does.
  const holdsAsMuch = again.holds !== undefined || entry.holds === undefined;
  const doesSame =
    (second.control === submission.control && holdsAsMuch) || (again.endpoint === entry.endpoint && doesAlike);
  const isForSameSum = second.amounts === submission.amounts;
  // Two payments may have a reference in common, such as an account. A correction seldom changes both sum and words.
  const isReworded = submission.words?.some((word) => !second.words?.includes(word));
  if (!isForSameSum && isReworded && second.control === submission.control) return false;
  // A code that the record is not listed by may have been corrected.
  const { listedBy = [] } = again;
  if (doesSame && isForSameSum && listedBy.length > 0 && listedBy.every((name) => submission.names?.includes(name)))
    return true;
  const isOtherMode = again.endpoint === entry.endpoint && !doesAlike;
  const carriesItOn = again.receipt !== undefined && !isOtherMode && (isForSameSum || submission.amounts === undefined);
  return (doesSame || submission.typed === true || carriesItOn) && namesAll(later, first);
}

function namesAll(later: PastWrite, earlier: PastWrite): boolean {
  return (earlier.submission?.names ?? []).every((name) => later.submission?.names?.includes(name));
}

/** The writes that changed something, or may have, and that no receipt covers. */
export function unprovenIn(all: readonly PastWrite[]): PastWrite[] {
  const isRead = ({ entry }: PastWrite) =>
    entry.mayRead === "passive" || (entry.mayRead === "bare" && hasOpenedView(entry, all));
  const changes = all.filter((past) => decides(past) && mayHaveArrived(past.entry) && !isRead(past));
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

/** The writes by which the task has gone once more through the steps that led up to `arrived`, while that was in doubt. */
export function stepsRetraced(arrived: PastWrite, all: readonly PastWrite[]): PastWrite[] {
  const at = all.findIndex(({ entry }) => entry === arrived.entry && entry.settled === "arrived");
  const proven = all[at];
  if (!proven) return [];
  const steps = all.slice(0, at).filter((past) => past.entry.by !== proven.entry.by && wasAccepted(past.entry));
  const ledUp = steps.filter((step) => covers(proven, step, all));
  const retraces = (past: PastWrite, step: PastWrite) =>
    past.entry.shape === step.entry.shape &&
    past.submission?.amounts === step.submission?.amounts &&
    Boolean(past.submission?.names?.length) &&
    namesAll(step, past);
  return all.slice(at + 1).filter((past) => ledUp.some((step) => retraces(past, step)));
}
