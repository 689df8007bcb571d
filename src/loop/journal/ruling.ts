// Gathers what the journal knows that bears on a write, and puts that case to the rules.
import { failureOf } from "./failures.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { RULES, type Case, type Rule } from "./rules.js";
import { isRevisit, isSame, repeatedBy } from "./sameness.js";
import { carries, isInDoubt, mayHaveArrived, type PastWrite, type SubmissionEntry, type Write } from "./writes.js";

export interface Ruling {
  rule: Rule;
  earlier: PastWrite;
}

/** The rule that stands in a write's way, if any does. */
export function rulingOn(data: JournalData, write: Write, submission?: SubmissionEntry): Ruling | undefined {
  if (write.signIn) return undefined;
  const all = data.entries.filter(({ signIn }) => !signIn).map((entry) => pastOf(data, entry));
  const past = all.filter(({ entry }) => mayHaveArrived(entry));
  // A reload asks for the same again, as a second press would. Unless that is held, it is refused outright.
  if (write.reload) return reloadRuling(write, past);
  const same = submission ? repeated(data, write, submission, all) : [];
  // A retry may have overtaken a write that was held, which is then the second of its submission.
  const isFirst = ({ entry }: PastWrite) => entry.by === submission?.id && entry.request === write.request;
  const failure = write.retry || (write.holds && past.some(isFirst)) ? failureOf(data, write) : undefined;
  const stops = failure ? Object.values(data.submissions).flatMap(({ stoppedBy = [] }) => stoppedBy) : [];
  const isRepeated = ({ entry }: PastWrite) =>
    entry.id === failure?.repeats || (entry.state === "answered" && entry.request === write.request);
  past.unshift(...stops.filter(isRepeated));
  const isPoll = data.polls.includes(write.request);
  const firstTried = data.unheard?.find(({ request }) => request === write.request)?.at;
  const judged: Case = { write, submission, past, same, failure, isPoll, firstTried };
  for (const rule of RULES) {
    const earlier = rule.find(judged);
    if (earlier) return { rule, earlier };
  }
  return undefined;
}

function repeated(data: JournalData, write: Write, submission: SubmissionEntry, all: PastWrite[]): PastWrite[] {
  const sameAs = new Set(submission.sameAs);
  for (const earlier of all) {
    const { by } = earlier.entry;
    if (by === undefined || by === submission.id || !carries(earlier)) continue;
    // A press whose first request was slow goes on after a later press has been found to be the same as it.
    if (earlier.submission?.sameAs?.includes(submission.id) || isSame(earlier, submission, write)) sameAs.add(by);
  }
  if (sameAs.size > 0) submission.sameAs = [...sameAs];
  const of = (id: string) => all.filter(({ entry }) => entry.by === id);
  const own = of(submission.id);
  const found = new Set([...sameAs].flatMap((id) => repeatedBy(write, of(id), own)));
  const here = found.size > 0 ? all.filter((earlier) => found.has(earlier)) : [];
  const elsewhere = write.elsewhere ?? metElsewhere(data, write, submission);
  // What holds nothing leads up to the rows that `send_again` has allowed. Any other row is judged by its own request.
  const allowed = (!write.holds && submission.again && submission.knewRecords) || [];
  const bears = ({ entry: { record } }: PastWrite) =>
    !record || allowed.length === 0 || allowed.some((each) => each.record === record);
  return (elsewhere ? [elsewhere, ...here] : here).filter((past) => bears(past) && !isRevisit(past, write, all));
}

/**
 * Another task's write that the store no longer names. It is not asked about what an outbox sends, and it forgets a
 * doubt that a running task has settled itself.
 */
function metElsewhere(data: JournalData, write: Write, submission: SubmissionEntry): PastWrite | undefined {
  const { site, about, arrivedElsewhere: told, stoppedBy = [] } = submission;
  if (told?.request === write.request) return told.earlier;
  const equals = Object.values(data.submissions).filter((each) => each.site === site && each.about === about);
  const arrivals = equals.flatMap(({ arrivedElsewhere }) => arrivedElsewhere?.earlier ?? []);
  // An outbox's try for another payment may have been stopped in the time of this press.
  const isMet = ({ entry, submission: other }: PastWrite) =>
    entry.state === "answered" &&
    (write.retry || (entry.settled && (other?.about === about || entry.record !== undefined))) &&
    entry.shape === write.shape &&
    entry.record === write.record;
  return [...stoppedBy, ...arrivals].findLast(isMet);
}

function reloadRuling(write: Write, past: PastWrite[]): Ruling | undefined {
  const earlier = past.findLast(({ entry }) => entry.shape === write.shape);
  const rule = RULES.find(({ name }) => name === "doubt");
  return rule && earlier && carries(earlier) && isInDoubt(earlier.entry) ? { rule, earlier } : undefined;
}
