// What the journal notes about a write that a rule has held or dropped, so that `send_again` allows no more than the model was told.
import { noteDroppedCopy, noteFailure } from "./failures.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { stepsRetraced } from "./outcomes.js";
import { refusalOf, ROWS_IN_COMMON } from "./refusals.js";
import { STOPPED_PRESSES, type Rule } from "./rules.js";
import { overlaps } from "./sameness.js";
import {
  carries,
  mayHaveArrived,
  type JournalEntry,
  type PastWrite,
  type SubmissionEntry,
  type Write,
  type WriteVerdict,
} from "./writes.js";

const MAX_STOPS = 20;

export function stop(
  data: JournalData,
  entry: JournalEntry,
  submission: SubmissionEntry | undefined,
  rule: Rule,
  earlier: PastWrite,
  given?: Write,
): WriteVerdict {
  entry.repeats = earlier.entry.id;
  const foreign = earlier.task ? earlier : given?.elsewhere;
  if (foreign && submission) submission.stoppedBy = [...(submission.stoppedBy ?? []), foreign].slice(-MAX_STOPS);
  if (rule.verdict === "hold") {
    entry.state = "held";
    if (earlier.task) entry.elsewhere = earlier;
    return { do: "hold", for: "doubt" };
  }
  delete entry.proposal;
  const isCopy = rule.name === "copy";
  const press = given?.holds && !given.late && !given.typed ? given.submission?.id : undefined;
  if (isCopy && press && press !== earlier.entry.by && !earlier.task)
    earlier.entry.stopped = [...new Set(earlier.entry.stopped).add(press)].slice(-STOPPED_PRESSES);
  // `send_again` cannot free the copy of what an action has sent with its values or record.
  const canBeFreed = isCopy && !(given?.holds && carries(earlier));
  if (canBeFreed) data.copied = [...new Set([...(data.copied ?? []), earlier.entry.id])];
  if (!isCopy && submission && earlier.entry.state === "answered") excuseSteps(data, submission, earlier);
  if (!isCopy && submission) entry.knew = answersBefore(data, submission);
  if (!isCopy && !earlier.entry.holds && !earlier.submission?.lead?.holds) entry.knewBare = true;
  if ((!isCopy || earlier.entry.followsFailure) && !entry.intended) noteFailure(data, entry);
  else if (isCopy) noteDroppedCopy(data, entry, earlier);
  const refusal = refusalOf(rule.name, earlier, submission ? sentBefore(data, submission) : [], canBeFreed);
  const hasSeveral = [earlier.entry, entry].some(({ rows = [] }) => rows.length > 1);
  if (!isCopy && hasSeveral && overlaps(earlier.entry, entry) && earlier.entry.request !== entry.request)
    refusal.advice = `${ROWS_IN_COMMON} ${refusal.advice}`;
  if (entry.late && !isCopy) entry.advice = refusal.advice;
  return block(entry, { ...refusal, ...(isCopy && { copy: true }) });
}

/** Another task's answered write no longer holds back a request that is sent, so it cannot make up for that one either. */
export function forgetLapsedStops({ submissions }: JournalData, { request }: JournalEntry): void {
  const stands = ({ entry }: PastWrite) => entry.request !== request || entry.state !== "answered" || entry.settled;
  for (const submission of Object.values(submissions)) submission.stoppedBy &&= submission.stoppedBy.filter(stands);
}

/** What the model must know of before it calls `send_again`. A slow press's request may be put down to another control. */
function sentBefore(data: JournalData, { id, site, about, sameAs = [] }: SubmissionEntry): PastWrite[] {
  const bears = ({ entry: { by = "", holds, forNewRecord }, submission: other }: PastWrite) =>
    sameAs.includes(by) ||
    (by !== id &&
      (holds === "values" || forNewRecord) &&
      other?.site === site &&
      other.about === about &&
      !other.typed);
  return data.entries.map((entry) => pastOf(data, entry)).filter((past) => carries(past) && bears(past));
}

/** A refusal names the writes of earlier presses. What this press itself has sent is not among them. */
export function answersBefore({ entries, answers = 0 }: JournalData, { id }: SubmissionEntry): number {
  const first = entries.find(({ by, holds, nth, refused }) => by === id && holds && nth && !refused);
  return first?.nth ? first.nth - 1 : answers;
}

/** A refusal that speaks only of a stored press names no answer, not even one that another control got for the same values. */
export function answersBeforeTwins(data: JournalData, submission: SubmissionEntry): number {
  const twins = sentBefore(data, submission).filter(({ entry }) => entry.nth && mayHaveArrived(entry));
  return Math.min(answersBefore(data, submission), ...twins.map(({ entry: { nth = 1 } }) => nth - 1));
}

/** A form that turns out to have arrived already makes up for the steps that led to it again, as it would if it arrived now. */
export function excuseSteps(data: JournalData, { site, typed }: SubmissionEntry, earlier: PastWrite): void {
  const all = typed ? [] : data.entries.map((entry) => pastOf(data, entry));
  const typing = all.filter(({ submission }) => submission?.typed && submission.site === site);
  for (const { entry } of [...typing, ...stepsRetraced(earlier, all)]) entry.mended = true;
}

export function noteRefused(
  data: JournalData,
  submission: SubmissionEntry,
  { request, step, knew, knewBare, shape, record, repeats }: JournalEntry,
): void {
  const { site, control, about, lead } = submission;
  const { lastRefused: last } = data;
  const isSamePress = last?.step === step && last.control === control && last.about === about;
  const knewRecords = [...((isSamePress && last.knewRecords) || []), ...(record ? [{ shape, record }] : [])];
  const earlier = data.entries.find(({ id }) => id === repeats)?.by;
  const named = [...new Set([...((isSamePress && last.named) || []), ...(earlier ? [earlier] : [])])];
  const knowledge = { knew, knewBare, knewRecords, named };
  data.lastRefused = { site, control, about, request: lead?.request ?? request, step, ...knowledge };
}

export function block(entry: JournalEntry, refusal: Omit<Extract<WriteVerdict, { do: "drop" }>, "do">): WriteVerdict {
  Object.assign(entry, { state: "blocked", why: refusal.why });
  return { do: "drop", ...refusal };
}
