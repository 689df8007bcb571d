// What a stored submission means for other tasks at a given time. Nothing here does I/O.
import { ARRIVED } from "../../loop/journal/refusals.js";
import { isInDoubt, mayHaveArrived, type JournalEntry } from "../../loop/journal/writes.js";
import type { StoredSettlement } from "./settlements.js";
import type { SubmissionRecord } from "./submission-records.js";

/** How long the answered submissions of a task that did not succeed hold others back. */
export const REMEMBERED_MS = 30 * 24 * 3_600_000;
/** How long a write may be out with no word from its task, before other tasks take it for a doubt. */
export const OUTCOME_WAIT_MS = 60_000;

export type Answers = ReadonlyMap<string, StoredSettlement>;

/** Whether a write has left, and its task has yet to see the outcome. */
export function isOut({ state, seen, refused, settled }: JournalEntry): boolean {
  return !settled && (state === "sent" || (state === "answered" && !seen && !refused));
}

export const isUnknown = (entry: JournalEntry): boolean => isOut(entry) || isInDoubt(entry);

/**
 * The record's writes as they stand now, with the answers about them applied.
 * @param isAbandoned its task has ended, so no outcome will come
 */
export function entriesOf(record: SubmissionRecord, answers: Answers, now: number, isAbandoned = false) {
  const isOverdue = isAbandoned || now - Date.parse(record.at) >= OUTCOME_WAIT_MS;
  const isPageRead = record.entries.some(({ seen }) => seen);
  // A later request that holds nothing, and is still out when the page has been read, is a long poll.
  const isPoll = ({ state, holds }: JournalEntry, index: number) =>
    isPageRead && index > 0 && state === "sent" && !holds;
  const standing = (entry: JournalEntry): JournalEntry => {
    const settled = isUnknown(entry) ? answers.get(entry.id)?.answer : undefined;
    if (settled === "arrived") return { ...entry, state: "answered", settled, why: ARRIVED };
    if (settled) return { ...entry, state: "in_doubt", settled };
    if (!isOut(entry)) return entry;
    return isOverdue
      ? { ...entry, state: "in_doubt", why: "its task has recorded no outcome", ...(!isAbandoned && { overdue: true }) }
      : { ...entry, state: "sent" };
  };
  const withRest = (entry: JournalEntry) =>
    entry.rest?.some((each) => standing(each) !== each) ? { ...entry, rest: entry.rest.map(standing) } : entry;
  return record.entries.filter((entry, index) => !isPoll(entry, index)).map((entry) => withRest(standing(entry)));
}

/** The time until which the writes of a record hold others back. It is in the past if they hold nothing back. */
export function holdsUntil({ task, until }: SubmissionRecord, entries: JournalEntry[], answers: Answers): number {
  if (entries.some(isUnknown)) return Infinity;
  if (!entries.some(mayHaveArrived)) return 0;
  // What a task has settled by its own request is one of its answered submissions. What others found out is news.
  const found = entries.flatMap(({ id, settled }) => {
    const answer = settled === "arrived" ? answers.get(id) : undefined;
    return answer && answer.askedBy !== task ? Date.parse(answer.at) + REMEMBERED_MS : [];
  });
  return Math.max(until ? Date.parse(until) : 0, ...found);
}
