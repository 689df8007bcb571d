import type { FailuresData } from "./failures.js";
import type { GrantsData } from "./grants.js";
import type { NoiseData } from "./noise.js";
import { isUnmet, unprovenIn } from "./outcomes.js";
import { isNews } from "./reports.js";
import type { UnheardData } from "./unheard.js";
import { carries, isInDoubt, type JournalEntry, type PastWrite, type SubmissionEntry } from "./writes.js";

/** The journal travels from one run of a workflow to the next in one payload, of which Temporal allows 2 MB. */
export const MAX_REMEMBERED_BYTES = 600_000;
/** The most writes that may be made before the model next hears of them. */
export const MAX_NEWS = 1500;
/** Fewer entries than this cannot fill the journal, so their size need not be measured. */
const ALWAYS_FIT = 200;
/** So many of the latest failures are kept even in a full journal. */
const SURE_FAILURES = 30;

/** A submission that was not sent because it repeats an earlier one. */
export interface Refused extends Pick<
  SubmissionEntry,
  "site" | "control" | "about" | "knew" | "knewBare" | "knewRecords"
> {
  request: string;
  step: number;
  /** The ids of the earlier submissions that its refusal named. */
  named?: string[];
}

export interface JournalData extends GrantsData, FailuresData, NoiseData, UnheardData {
  /** The lease whose writes are accepted; null between leases. */
  epoch: number | null;
  /** Oldest first. */
  entries: JournalEntry[];
  /** By id. */
  submissions: Record<string, SubmissionEntry>;
  /** The latest requests that the page sent by itself and that were answered with success. */
  polls: string[];
  /** What `send_again` would allow. */
  lastRefused?: Refused;
  /** What `send_again` has allowed. */
  allowed?: Refused;
  /** The ids of the writes of which a page's own copies have been dropped since the last `send_again`. */
  copied?: string[];
  /** A change that had no receipt has been forgotten to make room. */
  forgotUnproven?: true;
}

export function emptyJournal(): JournalData {
  return { epoch: null, entries: [], submissions: {}, polls: [], grants: [], refused: {} };
}

export function pastOf({ submissions }: JournalData, entry: JournalEntry): PastWrite {
  const submission = entry.by === undefined ? undefined : submissions[entry.by];
  return submission ? { entry, submission } : { entry };
}

/**
 * Drops the entries that no rule can need again, and then the least needed ones if the journal is too large. The
 * transcript keeps the whole list. Returns false if the doubts alone are too many.
 */
export function forgetSettled(data: JournalData): boolean {
  const inUse = new Set(data.entries.filter(({ state }) => state === "sent" || state === "held").map(({ by }) => by));
  inUse.delete(undefined);
  const standing = new Set(data.entries.filter((entry) => needOf(data, entry) > 0).map(({ by }) => by));
  const lastSent = new Map(data.entries.filter(wasSent).map((entry) => [entry.endpoint, entry]));
  const isNeeded = (entry: JournalEntry) =>
    needOf(data, entry) > 0 ||
    inUse.has(entry.by) ||
    // These show that one request of a submission may go again, and that it would be going for the second time.
    (entry.refused && entry.by !== undefined && standing.has(entry.by)) ||
    (entry.settled === "absent" && (standing.has(entry.by) || lastSent.get(entry.endpoint) === entry));
  keepOnly(data, isNeeded);
  if (!isTooLarge(data)) return true;
  data.failures = data.failures?.slice(-SURE_FAILURES);
  const unproven = unprovenIn(data.entries.map((entry) => pastOf(data, entry)));
  for (const need of [0, 1, 2]) {
    while (isTooLarge(data)) {
      const spare = data.entries.filter((entry) => needOf(data, entry) <= need);
      if (spare.length === 0) break;
      // A submission that was remembered in part would seem to have been sent in part.
      const oldest = new Set(spare.slice(0, Math.ceil(spare.length / 8)).map(({ id, by = id }) => by));
      keepOnly(data, (entry) => !oldest.has(entry.by ?? entry.id) || needOf(data, entry) > need);
    }
  }
  const kept = new Set(data.entries);
  if (unproven.some(({ entry }) => !kept.has(entry))) data.forgotUnproven = true;
  return !isTooLarge(data);
}

const wasSent = ({ state }: JournalEntry) => state !== "blocked" && state !== "held";

/** 0: no rule holds anything back for it. 1: a background doubt, or it held nothing. 2: answered, or unmet. 3: it must stay. */
function needOf(data: JournalData, entry: JournalEntry): number {
  const { state, refused, settled, holds, seen } = entry;
  if (state === "sent" || state === "held" || isNews(entry)) return 3;
  if (isUnmet(pastOf(data, entry))) return 2;
  if (state === "blocked" || refused || settled === "absent") return 0;
  if (!carries(pastOf(data, entry))) return isInDoubt(entry) ? 1 : 0;
  if (isInDoubt(entry) || (!seen && !settled)) return 3;
  return holds || settled ? 2 : 1;
}

function keepOnly(data: JournalData, keep: (entry: JournalEntry) => boolean | undefined): void {
  data.entries = data.entries.filter(keep);
  const used = new Set([...data.entries, ...(data.failures ?? [])].map(({ by }) => by));
  const latest = Object.keys(data.submissions).at(-1);
  // The latest submission may have more requests to come.
  const kept = Object.entries(data.submissions).filter(([id]) => used.has(id) || id === latest);
  data.submissions = Object.fromEntries(kept);
}

function isTooLarge(data: JournalData): boolean {
  return data.entries.length >= ALWAYS_FIT && JSON.stringify(data).length > MAX_REMEMBERED_BYTES;
}
