import type { RequestKeys } from "./identity.js";
import {
  carries,
  leftAt,
  mayHaveArrived,
  UNSEEN_ACTION,
  type JournalEntry,
  type PastWrite,
  type SubmissionEntry,
  type Write,
} from "./writes.js";

const CALLS_OF_A_VIEW = 3;
const RANK = { values: 2, record: 1, nothing: 0 };

/** Makes `write` its submission's lead if it holds more than any before it. */
export function offerAsLead(
  submission: SubmissionEntry,
  { shape, endpoint, request, holds }: RequestKeys & Pick<Write, "holds">,
): void {
  const { lead } = submission;
  if (lead && RANK[lead.holds ?? "nothing"] >= RANK[holds ?? "nothing"]) return;
  submission.lead = { shape, endpoint, request, ...(holds && { holds }) };
}

/**
 * Whether `submission`, which is about to send `write`, is the same as the one that sent `earlier`.
 *
 * Only a submission's lead is compared with earlier requests. Its later requests are often reads that refresh the page,
 * and are alike whatever it did.
 */
export function isSame(earlier: PastWrite, submission: SubmissionEntry, write: Write): boolean {
  const { entry, submission: first } = earlier;
  if (first?.site !== submission.site) return false;
  const isAboutSame = first.about === submission.about;
  if (isAboutSame && first.control === submission.control) return true;
  // A later request of a slow press comes after another control of the form has begun with the same.
  const { lead } = submission;
  if (isAboutSame && lead?.holds === "values" && lead.request === first.lead?.request) return true;
  if (overlaps(entry, write)) return true;
  if (!leads(write, submission) || (entry.holds !== "values" && !leads(entry, first))) return false;
  // One row is paid with other rows ticked beside it.
  const isOfRow = write.holds === "record" && write.record !== undefined && write.record === entry.record;
  if (isOfRow && first.control === submission.control && entry.shape === write.shape) return true;
  if (isSameOnChangedPage(earlier, submission, write)) return true;
  if (isAboutSame) {
    const sendsValues = entry.holds === "values" && write.holds === "values";
    return entry.request === write.request || (sendsValues && entry.endpoint === write.endpoint);
  }
  // A request that holds nothing, such as a wizard's last, is identical whatever it is for. And where the values or the
  // record differ, so may a UUID that was taken for a token.
  if (!entry.holds || !write.holds || entry.request !== write.request) return false;
  return entry.opaque === write.opaque || isSameForm(first, submission);
}

/** A first payment may have changed its page, or the task may have come another way. The kind of request tells a wizard's steps apart. */
function isSameOnChangedPage({ entry, submission: first }: PastWrite, later: SubmissionEntry, write: Write): boolean {
  const [one, other] = [first?.likeness, later.likeness];
  if (!one || !other || entry.shape !== write.shape || isForAnotherRecord(entry, write)) return false;
  const isShownAlike = one.shown !== undefined && one.shown === other.shown;
  const isEnteredAlike = one.entered !== undefined && one.entered === other.entered && first?.control === later.control;
  return (isShownAlike || isEnteredAlike) && one.records.some((record) => other.records.includes(record));
}

/** Whether the task has made two submissions at different addresses of its own choice, such as the pages of two vendors. */
export function isElsewhere({ likeness: one }: SubmissionEntry, { likeness: other }: SubmissionEntry): boolean {
  if (!one?.family || one.family !== other?.family) return false;
  return one.address !== other.address && (one.link === undefined || one.link !== other.link);
}

/** Whether a form shows what it showed before, and the two differ only in which fields were entered on the way to it. */
function isSameForm({ form: one }: SubmissionEntry, { form: other }: SubmissionEntry): boolean {
  return one !== undefined && one.shown === other?.shown && one.entered !== other.entered;
}

/**
 * What a payment has in common with itself in other words, such as with another memo: the kind of request, the amounts,
 * and the record or its references. A tool's call is known by its references alone. Undefined if a form has no amount,
 * or if nothing names the record.
 */
export function paymentKeyOf(
  { site, amounts, names, typed }: SubmissionEntry,
  { shape, record }: Pick<RequestKeys, "shape" | "record">,
): string | undefined {
  const named = record ?? (names && [...names].sort().join());
  return (amounts || site === "") && named && !typed ? `payment ${site} ${shape} ${amounts} ${named}` : undefined;
}

/** Two writes that share one of these may be one payment. Where no record is named, or a draft may be, the way to the form stands for it. */
export function paymentKeysOf(submission: SubmissionEntry, write: Pick<RequestKeys, "shape" | "record">): string[] {
  const { names = [], likeness: { address, link } = {} } = submission;
  const keyAt = (place: string | undefined) =>
    place && paymentKeyOf(submission, { shape: write.shape, record: [place, ...[...names].sort()].join() });
  return [paymentKeyOf(submission, write) ?? keyAt(address), keyAt(link)].flatMap((key) => key || []);
}

export function mayBeOnePayment(
  { entry, submission: first }: PastWrite,
  submission: SubmissionEntry,
  write: Write,
): boolean {
  const keys = first ? paymentKeysOf(first, entry) : [];
  return paymentKeysOf(submission, write).some((key) => keys.includes(key));
}

export function namesOnePayment(earlier: PastWrite, submission: SubmissionEntry, write: Write): boolean {
  const key = earlier.submission && paymentKeyOf(earlier.submission, earlier.entry);
  return key !== undefined && key === paymentKeyOf(submission, write);
}

/** A submission that sends one request for each of several records has as many leads. */
export function leads({ shape, request, record }: RequestKeys, { lead }: SubmissionEntry): boolean {
  return lead?.request === request || (record !== undefined && lead?.shape === shape);
}

/** Whether a write may be what its submission is for. The lead may only check the values that a later request saves. */
export const mayBeMain = (entry: JournalEntry, submission: SubmissionEntry | undefined): boolean =>
  submission !== undefined && (leads(entry, submission) || (entry.values ?? 0) > 1);

/** Whether two requests of one kind have a ticked row in common, as two batches of payments may. */
export const overlaps = (one: RequestKeys, other: RequestKeys): boolean =>
  one.shape === other.shape && one.rows?.some((row) => other.rows?.includes(row)) === true;

/** Whether two requests do the same to different records. */
export function isForAnotherRecord(one: RequestKeys, other: RequestKeys): boolean {
  const differs = one.record !== other.record && Boolean(one.record && other.record);
  return one.shape === other.shape && differs && !overlaps(one, other);
}

/** Whether two requests may be tries of one thing, from two loads of a page. */
export function isOtherTry(one: RequestKeys, other: RequestKeys): boolean {
  return one.shape === other.shape && one.record === other.record && one.request !== other.request;
}

/** Whether the page made `write` while `earlier` was still held. It then knew nothing of that one's answer. */
export const wasPausedWith = (earlier: JournalEntry, write: Write): boolean => Date.parse(write.at) < leftAt(earlier);

/** Whether the page has made `write` by itself, as another try of `earlier`. */
export function isPagesCopy(earlier: PastWrite, submission: SubmissionEntry | undefined, write: Write): boolean {
  const { entry, submission: first } = earlier;
  if (isForAnotherRecord(entry, write)) return false;
  // A search box makes a request of one shape for each key, and only the last matters.
  if (entry.cancelled) return entry.request === write.request;
  if (first && first.id === submission?.id) return entry.endpoint === write.endpoint;
  if (!submission || !carries(earlier)) return entry.shape === write.shape;
  if (isTryForUnshown(entry, submission, write)) return true;
  // The page's try can fall into the time of an action that has nothing to do with it.
  if (write.holds || first?.control === submission.control) return false;
  return entry.holds ? entry.shape === write.shape : entry.request === write.request;
}

/**
 * An outbox's try for an earlier record may have values in common with a later press. It names no record that is known,
 * since the later page does not show that id. The press's own request names its record, and has all of its values.
 */
function isTryForUnshown(earlier: JournalEntry, { lead, knewRecords = [] }: SubmissionEntry, write: Write): boolean {
  if (!earlier.record || write.record || earlier.shape !== write.shape) return false;
  const isBesideOwn = lead?.shape === write.shape && lead.request !== write.request;
  const hasFewer = (write.values ?? 0) < (earlier.values ?? 0);
  return isBesideOwn || hasFewer || knewRecords.some(({ shape }) => shape === write.shape);
}

/**
 * The writes of one earlier submission that `write` would repeat. Each request counts by itself: one that the site
 * refused, or that never left, may go although the others of its submission may not.
 * @param earlier all the writes of a submission that is the same as the one that makes `write`
 * @param own the writes that the later submission has made so far
 */
export function repeatedBy<Past extends PastWrite>(
  write: Write,
  earlier: readonly Past[],
  own: readonly PastWrite[],
): Past[] {
  // A request that holds nothing, such as for a fresh token, is for the row that its press has just sent.
  const row = write.holds
    ? undefined
    : own.findLast(({ entry }) => entry.record && entry.state !== "blocked" && entry.state !== "held");
  const carrying = earlier.filter((past) => carries(past) && !isForAnotherRecord(past.entry, row?.entry ?? write));
  const standing = carrying.filter(({ entry }) => mayHaveArrived(entry));
  const identical = carrying.filter(({ entry }) => entry.request === write.request && entry.state !== "blocked");
  if (identical.length > 0) return standing.filter((past) => identical.includes(past));
  const atEndpoint = standing.filter(({ entry }) => entry.endpoint === write.endpoint || overlaps(entry, write));
  if (atEndpoint.length > 0) return atEndpoint;
  // The page goes through a list of records, and has come to one that it did not reach before.
  const isPassed = ({ entry }: PastWrite) => own.some((each) => each.entry.request === entry.request);
  const alike = standing.filter(({ entry }) => entry.shape === write.shape);
  if (alike.length > 0 && alike.every(isPassed)) return [];
  // The earlier press got no further than a count of clicks, or a check that this press has been let past.
  const isAside = ({ entry }: PastWrite) =>
    entry.holds
      ? own.some((each) => each.entry.endpoint === entry.endpoint && each.entry.state === "answered")
      : entry.method !== UNSEEN_ACTION;
  return write.holds && alike.length === 0 && standing.every(isAside) ? [] : standing;
}

/** A submission gets one question. But where it sent one request for each of several records, each is asked about. */
export function isSettledWith(named: JournalEntry, { id, by, shape, endpoint, request, holds }: JournalEntry): boolean {
  const isSibling =
    shape === named.shape && (endpoint !== named.endpoint || (holds !== undefined && request !== named.request));
  return id !== named.id && by !== undefined && by === named.by && !isSibling;
}

/** A press that opens a view makes several calls that hold nothing. One such call alone may be a payment. */
export function hasOpenedView({ by }: JournalEntry, all: readonly PastWrite[]): boolean {
  const bare = all.filter(({ entry }) => entry.by === by && entry.mayRead === "bare");
  return new Set(bare.map(({ entry }) => entry.endpoint)).size >= CALLS_OF_A_VIEW;
}

/**
 * Whether an answered write may have been a read, and the task has moved on since.
 * A task goes through the same menus for each record, and an application that is refused its reads stops working.
 * @param all the task's writes, oldest first
 */
export function isRevisit(earlier: PastWrite, write: Write, all: readonly PastWrite[]): boolean {
  const { entry, task } = earlier;
  const opensView = task !== undefined || hasOpenedView(entry, all);
  const kinds = [entry.mayRead, write.mayRead].filter((kind) => kind === "passive" || opensView);
  if (!kinds.some(Boolean) || entry.state !== "answered" || entry.settled) return false;
  if (task !== undefined || (kinds.includes("passive") && entry.epoch !== write.epoch)) return true;
  const isOther = ({ entry: { by, state } }: PastWrite) =>
    by !== undefined && by !== write.submission?.id && state !== "blocked";
  return all.findLast(isOther)?.entry.by !== entry.by;
}
