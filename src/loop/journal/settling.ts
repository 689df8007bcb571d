// What lifts a hold or a refusal: an answer about a doubt, and the model's `send_again`.
import { move, notePoll } from "./endings.js";
import { noteFailure } from "./failures.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { ARRIVED } from "./refusals.js";
import { isForAnotherRecord, isSettledWith } from "./sameness.js";
import { excuseSteps, noteRefused } from "./stops.js";
import {
  carries,
  isInDoubt,
  TOOL_CALL,
  type JournalEntry,
  type PastWrite,
  type Receipt,
  type Repeat,
  type SubmissionEntry,
} from "./writes.js";

export function settle(
  data: JournalData,
  { earlier, write, alsoInDoubt, unseen }: Repeat,
  settlement: "arrived" | "resend",
  receipt?: Receipt,
): void {
  const { submission: first } = earlier;
  const second = write?.submission;
  // The answer covers what the person was shown, and no doubt that has come up since.
  const shown = settledWith(data, earlier).filter((entry) => alsoInDoubt.some(({ id }) => id === entry.id));
  for (const entry of earlier.task ? [] : [earlier.entry, ...shown]) {
    // An answer may have come while the person was looking.
    if (entry.state === "answered" && !entry.settled) {
      if (settlement === "arrived") entry.seen = true;
      continue;
    }
    // The person has allowed a second one, which says nothing against the first.
    if (entry.settled === "arrived" && settlement === "resend") {
      delete Object.assign(entry, { seen: true }).settled;
      continue;
    }
    // The page has had no answer, so it may try again, even from a checkpoint in a later browser.
    if (entry.state === "sent" && entry.method !== TOOL_CALL) noteFailure(data, entry);
    entry.settled = settlement === "arrived" ? "arrived" : "absent";
    if (receipt) entry.receipt ??= receipt;
    if (settlement === "arrived") move(entry, "answered", ARRIVED);
    else if (entry.state === "sent") move(entry, "in_doubt", "its answer did not come in time");
    else delete entry.told;
  }
  // Whoever has looked into a submission has seen more than the page that followed its answers would have shown.
  for (const entry of data.entries.filter(({ id }) => unseen.includes(id))) {
    if (entry.lostUnseen && isInDoubt(entry)) move(entry, "answered");
    if (entry.state === "answered") entry.seen = true;
  }
  if (!write || !second) return;
  const isFirst = ({ id, sameAs = [] }: SubmissionEntry) => [id, ...sameAs].includes(first?.id ?? "");
  if (!earlier.task && !write.entry.reload && !isFirst(second))
    for (const submission of Object.values(data.submissions).filter(isFirst)) submission.mayBeReworded = true;
  if (settlement === "resend") return earlier.task ? allowSecond(data, earlier.entry.id) : undefined;
  if (earlier.task) {
    const entry = { ...earlier.entry, state: "answered", settled: "arrived" } as const;
    second.arrivedElsewhere = { request: write.entry.request, earlier: { ...earlier, entry } };
  }
  // A write whose browser has gone does not apply again, and so is not dropped as a repeat.
  if (write.entry.state !== "held") excuseSteps(data, second, earlier);
  const isDifferent = !isFirst(second) || isForAnotherRecord(earlier.entry, write.entry);
  if (second.again && !earlier.task && isDifferent) second.wasAgain = true;
  delete second.again;
  delete data.allowed;
  noteRefused(data, second, write.entry);
}

/** Once a person has allowed a second, another task's write that was found to have arrived is an answered one like any other. */
function allowSecond({ submissions }: JournalData, id: string): void {
  const metBy = ({ stoppedBy = [], arrivedElsewhere }: SubmissionEntry) =>
    stoppedBy.concat(arrivedElsewhere?.earlier ?? []);
  for (const past of Object.values(submissions).flatMap(metBy))
    if (past.entry.id === id && past.entry.settled === "arrived")
      past.entry = { ...past.entry, settled: undefined, seen: true };
}

/** The other writes that an answer about this one covers. */
export function settledWith(data: JournalData, { entry: named, task }: PastWrite): JournalEntry[] {
  const isOpen = (entry: JournalEntry) => isInDoubt(entry) || (entry.state === "sent" && entry.awaitedBy);
  return task ? [] : data.entries.filter((entry) => isOpen(entry) && isSettledWith(named, entry));
}

export function unseenWith({ entries }: JournalData, { entry: named, task }: PastWrite): string[] {
  const isUnseen = ({ state, seen }: JournalEntry) => state === "sent" || (state === "answered" && !seen);
  return task ? [] : entries.filter((entry) => isUnseen(entry) && isSettledWith(named, entry)).map(({ id }) => id);
}

export function allowAgain(data: JournalData, step: number): string | undefined {
  const { lastRefused, copied } = data;
  // One call allows one thing. A submission comes before the page's own copies.
  delete data[lastRefused ? "lastRefused" : "copied"];
  if (!lastRefused) return allowCopies(data, copied ?? []) ? "" : undefined;
  data.allowed = { ...lastRefused, step };
  // The model has said nothing about a submission that the refusal did not name.
  const isNamed = ({ id, sameAs = [] }: SubmissionEntry) =>
    [id, ...sameAs].some((each) => lastRefused.named?.includes(each));
  for (const submission of Object.values(data.submissions).filter(isNamed)) delete submission.mayBeReworded;
  return lastRefused.control;
}

/** Only a person can lift a doubt about a submission. Returns whether anything was allowed. */
function allowCopies(data: JournalData, ids: string[]): boolean {
  const isFree = (entry: JournalEntry) =>
    isInDoubt(entry) ? !carries(pastOf(data, entry)) : entry.state === "answered" && !entry.settled;
  const freed = data.entries.filter((entry) => ids.includes(entry.id) && isFree(entry));
  for (const entry of freed) {
    if (isInDoubt(entry)) entry.settled = "absent";
    else notePoll(data, entry);
  }
  return freed.length > 0;
}
