// How an entry changes when its write ends, or its browser is lost.
import { noteFailure } from "./failures.js";
import { Grants } from "./grants.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { ARRIVED } from "./refusals.js";
import { isForAnotherRecord } from "./sameness.js";
import { noteUnheard } from "./unheard.js";
import { carries, TOOL_CALL, type JournalEntry, type Receipt, type WriteEnding } from "./writes.js";

const REMEMBERED_POLLS = 300;
const KEPT_FOLLOWED = 1200;
const LOST_UNSEEN = "the browser was gone before the page that followed its answer was seen";

export function applyEndings(data: JournalData, endings: readonly WriteEnding[]): void {
  const entries = new Map(endings.length > 0 ? data.entries.map((entry) => [entry.id, entry]) : []);
  for (const ending of endings) {
    const entry = entries.get(ending.id);
    if (ending.unheard) noteUnheard(data, ending.unheard);
    if (entry && !entry.settled) endOne(data, entry, ending);
    // It was given up for lost while it was still out, and the site has accepted it after all.
    else if (entry?.settled === "absent" && ending.outcome === "answered" && !ending.refused)
      Object.assign(entry, { mended: true, acceptedLate: true });
  }
}

export function endLease(data: JournalData): void {
  data.epoch = null;
  noteResultsLost(data);
  for (const entry of data.entries) {
    const { method, state, seen, refused, settled } = entry;
    if (method === TOOL_CALL) continue;
    if (state === "sent" || state === "held") noteFailure(data, entry);
    if (state === "sent") move(entry, "in_doubt", "the browser was gone before an answer was recorded");
    if (state === "answered" && !seen && !refused && !settled && carries(pastOf(data, entry)))
      move(Object.assign(entry, { lostUnseen: true }), "in_doubt", LOST_UNSEEN);
    if (state === "held")
      move(entry, "blocked", entry.repeats ? "it may repeat an earlier write" : "it had no approval yet");
  }
}

/** The advice that went with a refusal is lost with its action's result, so `send_again` must not answer that refusal. */
export function noteResultsLost({ entries }: JournalData): void {
  for (const entry of entries) if (!entry.told && !entry.advice) delete entry.knew;
}

export function addReceipt(entry: JournalEntry, receipt: Receipt): void {
  if (entry.receipt) return;
  entry.receipt = receipt;
  delete entry.told;
  if (!entry.refused && !entry.settled) return;
  delete entry.refused;
  move(Object.assign(entry, { settled: "arrived" }), "answered", ARRIVED);
}

export function notePoll(data: JournalData, { request }: JournalEntry): void {
  if (!data.polls.includes(request)) data.polls = [...data.polls.slice(1 - REMEMBERED_POLLS), request];
}

export function move(entry: JournalEntry, state: JournalEntry["state"], why?: string): void {
  entry.state = state;
  delete entry.told;
  if (why === undefined) delete entry.why;
  else entry.why = why;
}

function endOne(data: JournalData, entry: JournalEntry, ending: WriteEnding): void {
  const { outcome, status, why, refused, error, receipt, cancelled, seen, followed } = ending;
  const { state } = entry;
  const isRevised = state === "answered" && outcome === "in_doubt";
  if (state === "sent" || state === "held" || isRevised) {
    if (state === "sent" && outcome === "blocked") new Grants(data).giveBack(entry);
    if (state === "sent" && ending.unsent) entry.unsent = true;
    move(Object.assign(entry, { status }, refused && { refused }, cancelled && { cancelled }), outcome, why);
    if (outcome === "answered") entry.nth = data.answers = (data.answers ?? 0) + 1;
    if (entry.method !== TOOL_CALL && (outcome !== "answered" || refused)) noteFailure(data, entry);
    const isPoll = outcome === "answered" && !refused && entry.by === undefined && !entry.signIn && !entry.reload;
    if (isPoll) notePoll(data, entry);
  }
  // The gate never heard this refusal, so the model has not been told all that `send_again` would answer.
  if (state === "blocked" && ending.unrecorded) delete entry.knew;
  if (error && (entry.refused || entry.state === "in_doubt")) entry.error = error;
  if (receipt && entry.state === "answered" && !entry.refused)
    addReceipt(Object.assign(entry, { listedBy: ending.listedBy }), receipt);
  if (seen && entry.state === "answered") entry.seen = true;
  if (ending.missed && ending.missed !== entry.missed) delete Object.assign(entry, { missed: ending.missed }).told;
  if (followed !== undefined) noteFollowed(data, entry, followed);
}

/** What followed the answer for one row says nothing of another row, so it does not replace what was shown for that. */
function noteFollowed(data: JournalData, entry: JournalEntry, followed: string): void {
  const { submission } = pastOf(data, entry);
  if (!submission) return;
  const isOtherRow = (other: JournalEntry) => other.by === entry.by && other.seen && isForAnotherRecord(other, entry);
  const before = data.entries.some(isOtherRow) ? submission.followed : undefined;
  if (!before?.includes(followed))
    submission.followed = before ? `${before.slice(-KEPT_FOLLOWED)}\n${followed}` : followed;
}
