// The table that decides a repeat. docs/promises.md has it in words.
import { callsIn } from "../../base/pattern-writing.js";
import type { Failure } from "./failures.js";
import { isOtherTry, isPagesCopy, mayBeMain, mayBeOnePayment, namesOnePayment, wasPausedWith } from "./sameness.js";
import {
  carries,
  isInDoubt,
  leftAt,
  type JournalEntry,
  type PastWrite,
  type SubmissionEntry,
  type Write,
} from "./writes.js";

/** A page that sends a request again after this long has tired of waiting. Sooner, it wanted two. */
const IMPATIENCE_MS = 1000;
/** Nothing waits for the answer to a write that has been out for this long. */
const OVERDUE_MS = 300_000;
/** After so many further presses have met only dropped copies of a write, its outcome must be found out. */
export const STOPPED_PRESSES = 2;

/** A write that is to be judged, and what is known that bears on it. */
export interface Case {
  write: Write;
  /** Absent for a background write. */
  submission?: SubmissionEntry;
  /** The task's earlier writes that may have arrived, oldest first. */
  past: PastWrite[];
  /** The earlier writes of the same submission that this one would repeat, whichever task made them. */
  same: PastWrite[];
  /** The page has sent this request by itself before, and was answered. */
  isPoll: boolean;
  /** Present if the page has seen this request fail, and is trying it again by itself. */
  failure?: Failure;
  /** When the page first made this request, if that try never came before the journal. */
  firstTried?: string;
}

export interface Rule {
  name: RuleName;
  /** `hold`: a person is asked. `wait`: for the earlier write's answer. `drop`: it is not sent, and nobody is asked. */
  verdict: "hold" | "wait" | "drop";
  /** The earlier write that stands in the way. */
  find(judged: Case): PastWrite | undefined;
}

export type RuleName = "copy" | "doubt" | "likeDoubt" | "out" | "arrivedAgain" | "answered" | "reworded";

/** The first rule that finds an earlier write decides. If none does, the write is sent. */
export const RULES: Rule[] = [
  {
    name: "copy",
    verdict: "drop",
    find: (judged) => (insistedOn(judged).length > 0 ? undefined : originalOf(judged)),
  },
  {
    name: "out",
    verdict: "wait",
    find: (judged) =>
      [...judged.same, ...insistedOn(judged), ...besideDoubts(judged)].find(
        ({ entry }) => entry.state === "sent" && !isOverdue(entry, judged),
      ) ?? findAlike(judged, (past) => isOut(past, judged) && !isOverdue(past.entry, judged)),
  },
  {
    name: "doubt",
    verdict: "hold",
    find: (judged) =>
      [...judged.same, ...insistedOn(judged)].find(
        ({ entry }) => isInDoubt(entry) || (entry.state === "sent" && isOverdue(entry, judged)),
      ),
  },
  {
    name: "likeDoubt",
    verdict: "hold",
    find: (judged) =>
      findAlike(judged, (past) => isInDoubt(past.entry) || (isOut(past, judged) && isOverdue(past.entry, judged))),
  },
  {
    name: "arrivedAgain",
    verdict: "hold",
    find: ({ submission, same }) =>
      submission?.again ? same.find((past) => hasArrived(past) && !past.alike) : undefined,
  },
  {
    name: "answered",
    verdict: "drop",
    find(judged) {
      const found = judged.same.filter(
        (past) => past.entry.state === "answered" && !past.alike && !isMeantAgain(past, judged),
      );
      return found.find(hasArrived) ?? found.at(-1);
    },
  },
  {
    name: "reworded",
    verdict: "drop",
    find(judged) {
      const { write, submission, same } = judged;
      if (!submission || submission.byPerson) return undefined;
      const elsewhere = submission.again ? undefined : same.find((past) => past.alike && hasArrived(past));
      // `send_again` says nothing of a third payment with the record and amounts of the first, or of one that got through since.
      const isKnown = (earlier: PastWrite) =>
        submission.again && !(gotThroughLater(earlier) && (earlier.entry.nth ?? 0) > (submission.knew ?? Infinity));
      // An address alone does not make one of two payments that the model has asked for together, with nothing amiss.
      const isUnseen = (earlier: PastWrite) =>
        hasArrived(earlier) || gotThroughLater(earlier)
          ? mayBeOnePayment(earlier, submission, write)
          : wasUnseenBy(earlier, submission) && namesOnePayment(earlier, submission, write);
      const mayBeThis = (earlier: PastWrite) =>
        earlier.submission?.mayBeReworded
          ? hasArrived(earlier) || wasRetried(earlier)
          : !submission.replaysRepeat && isUnseen(earlier) && !isKnown(earlier);
      return elsewhere ?? findAlike(judged, (earlier) => mayBeThis(earlier) || hasReplaced(earlier, judged));
    },
  },
];

function originalOf(judged: Case): PastWrite | undefined {
  const found = judged.past.filter((earlier) => isUnwantedCopy(earlier, judged));
  return found.findLast(({ entry }) => entry.request === judged.write.request) ?? found.at(-1);
}

/**
 * A page that keeps trying a write again can make the request of each further press look like its own copy. To drop
 * them all would leave the doubt standing for ever, so in the end such a copy is judged as a press is.
 */
function insistedOn(judged: Case): PastWrite[] {
  const isInTheWay = (past: PastWrite) =>
    (past.entry.stopped?.length ?? 0) >= STOPPED_PRESSES &&
    carries(past) &&
    (isInDoubt(past.entry) || past.entry.state === "sent");
  const original = judged.submission && judged.past.some(isInTheWay) ? originalOf(judged) : undefined;
  return original && isInTheWay(original) ? [original] : [];
}

/** Looks among the task's other submissions from this control, to this endpoint or with these values. Each may be this one, in other words. */
function findAlike({ write, submission, past }: Case, matters: (earlier: PastWrite) => unknown): PastWrite | undefined {
  if (!submission || (submission.lead?.holds && !write.holds)) return undefined;
  const [path, address] = [pathOf(write), addressOf(write)];
  const isOwnControl = (other?: SubmissionEntry) =>
    other?.site === submission.site && other.control === submission.control;
  // A form's other buttons, such as "Save and close", send its values under another operation.
  const sendsSameForm = ({ entry, submission: other }: PastWrite) =>
    entry.holds === "values" &&
    write.holds === "values" &&
    ((entry.url.startsWith(path) && addressOf(entry) === address) ||
      (other?.site === submission.site && other.about === submission.about));
  // The payment's own number may be in its path, and the page may show that.
  const isOfKind = ({ entry }: PastWrite) =>
    entry.endpoint === write.endpoint || (entry.shape === write.shape && entry.holds && write.holds);
  return past.find(
    (earlier) =>
      matters(earlier) &&
      earlier.entry.by !== submission.id &&
      carries(earlier) &&
      (isOfKind(earlier) || isOwnControl(earlier.submission) || sendsSameForm(earlier)),
  );
}

/** A submission gets one question, so that waits for those of its other writes that hold something. */
function besideDoubts({ same, past }: Case): PastWrite[] {
  const doubtful = new Set(same.filter(({ entry, task }) => !task && isInDoubt(entry)).map(({ entry }) => entry.by));
  return past.filter(({ entry, task }) => !task && entry.holds && doubtful.has(entry.by));
}

const pathOf = ({ url }: Pick<Write, "url">) => url.replace(/[?;].*/, "");
const addressOf = (write: Pick<Write, "url" | "operation">) => `${pathOf(write)} ${callsIn(write.operation).join()}`;

/** Whether somebody who knew of the earlier write has asked for another. */
function isMeantAgain({ entry, task }: PastWrite, { write, submission }: Case): boolean {
  const { byPerson, replaysRepeat, again, knew = 0, knewBare, knewRecords = [], againOnly } = submission ?? {};
  if (byPerson) return true;
  // Only a person can allow a second one after a doubt.
  if (entry.settled) return false;
  if (replaysRepeat && !task) return true;
  if (!again || (knewBare && entry.holds) || (againOnly ?? write.request) !== write.request) return false;
  const named = knewRecords.filter(({ shape }) => shape === write.shape);
  if (named.length > 0 && write.record && !named.some(({ record }) => record === write.record)) return false;
  return task !== undefined || (entry.nth ?? 0) <= knew;
}

const hasArrived = ({ entry }: PastWrite) => entry.settled === "arrived";

/** Whether a write has been answered, but the model had not heard that when it made the later submission. */
const wasUnseenBy = ({ entry }: PastWrite, { step = Infinity }: SubmissionEntry) =>
  entry.state === "answered" && (!entry.told || entry.step >= step);

/** Once a doubt is settled as absent, the page's outbox may get the write through. */
const wasRetried = ({ entry }: PastWrite) => (entry.retry ?? entry.restored) && entry.state === "answered";

/** The model has heard that this request failed, and may have missed that the page has sent it since. */
const gotThroughLater = ({ entry }: PastWrite) =>
  (entry.restored ?? ((entry.retry || entry.followsFailure) && entry.late)) && entry.state === "answered";

/** The page tries a failed write again, but the model has sent another for the same record since, with a corrected value. */
function hasReplaced({ entry, submission: later }: PastWrite, { write, submission }: Case): boolean {
  if (!write.retry || entry.shape !== write.shape || (later?.step ?? 0) <= (submission?.step ?? Infinity)) return false;
  if (entry.record && write.record) return entry.record === write.record;
  const { names = [] } = submission ?? {};
  return names.length > 0 && names.every((name) => later?.names?.includes(name));
}

/** A wait for one write says nothing of a later one. And a page that soon gives a request up never lets it wait to the end. */
function isOverdue(entry: JournalEntry, { write, submission }: Case): boolean {
  const hasWaited = write.waited && entry.awaitedBy?.includes(submission?.id ?? "");
  return hasWaited || leftAt(write) - leftAt(entry) >= OVERDUE_MS;
}

/** Any other request of a submission may be a long poll, which is out for minutes. */
function isOut({ entry, submission }: PastWrite, { write }: Case): boolean {
  const isItsOwn = entry.endpoint === write.endpoint || submission?.lead?.request === entry.request;
  return entry.state === "sent" && entry.holds !== undefined && isItsOwn;
}

function isUnwantedCopy(earlier: PastWrite, judged: Case): boolean {
  const { write, submission, past, isPoll, failure, firstTried } = judged;
  const { entry } = earlier;
  const isCarrying = carries(earlier);
  if (!isCarrying && (isPoll || submission?.byPerson)) return false;
  // The page may have two tries of one payment under way, an old press's and a new one's. Only the first may go.
  const isMainAgain = entry.request === write.request && mayBeMain(entry, earlier.submission);
  if (entry.followsFailure && isMainAgain && !isPoll && isPagesCopy(earlier, submission, write)) return true;
  if (failure && isCarrying && !isPoll && (entry.request === write.request || entry.id === failure.repeats))
    return entry.state !== "answered" || !isMeantAgain(earlier, judged);
  // One of the two is the page's try of an earlier press, and the other is this press's own.
  const hasOldTry = entry.mayBeOldTry || write.mayBeOldTry;
  if (hasOldTry && entry.by === submission?.id && entry.values === write.values && isOtherTry(entry, write))
    return true;
  if (isInDoubt(entry) || hasArrived(earlier)) return isPagesCopy(earlier, submission, write);
  if (!isCarrying || entry.request !== write.request) return false;
  // A restored page may find in its storage what it had been about to send.
  if (entry.state === "answered" && !wasPausedWith(entry, write)) {
    const mayBeStored =
      entry.epoch < write.epoch && (entry.holds === "values" || Boolean(entry.outlastedLook ?? write.restored));
    return mayBeStored && !isPoll && isPagesCopy(earlier, submission, write);
  }
  const isOfBurst = past.some(
    (other) => other !== earlier && other.entry.shape === entry.shape && other.entry.by === entry.by,
  );
  // Of two tries that were held together, either may come first.
  const isLate = [entry.at, firstTried ?? write.at].some(
    (at) => Math.abs(Date.parse(write.at) - Date.parse(at)) >= IMPATIENCE_MS,
  );
  return isLate && !isOfBurst && (!submission || submission.id === entry.by);
}
