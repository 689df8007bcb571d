// Decides when a batch starts its next rows. The time is always passed in, never read from a clock.

/** No more rows start while this many are unfinished. Only rows that wait for people can pile up like that. */
export const MAX_OPEN_ROWS = 1000;
/** The time left is worked out from this many of the latest rows. */
const PACE_ROWS = 30;

export interface BatchLimits {
  concurrency: number;
  /** The most rows that start in a minute, evenly spaced. */
  perMinute?: number;
  /** No more rows start once this many in a row have failed. */
  maxFailures: number;
  /** Rows run one at a time until one has succeeded. */
  firstAlone: boolean;
}

/** Why a batch starts no more rows: a person said so, too many failed, or a newer run has taken its place. */
export type Halt = "stopped" | "failing" | "superseded";

/** A `resting` row waits for a person, or is paused. A `struck` row counts as failed, but shows no fault. */
export type RowState = "working" | "resting" | "succeeded" | "failed" | "struck";

/** Where one run of a batch stands. Its rows are known by their turn, counted from 0. */
export interface BatchTally {
  /** The turn of the first row that has not been started. */
  next: number;
  working: number[];
  resting: number[];
  succeeded: number;
  failed: number;
  /** How many of the latest rows have failed. */
  streak: number;
  halt?: Halt;
  lastStartAt?: number;
  /** When the latest rows ended. The first item is the time from which their pace is counted. */
  endings: number[];
}

export interface RowNews {
  /** How many rows have just been started. */
  started: number;
  changes: [turn: number, state: RowState][];
  halt?: Halt;
}

/** @param underWay how many of the first rows an earlier run had started */
export function openingTally(underWay: number, now: number): BatchTally {
  const working = [...Array(underWay).keys()];
  return { next: underWay, working, resting: [], succeeded: 0, failed: 0, streak: 0, endings: [now] };
}

/** How many rows to start now, and the longest time to wait for news afterwards. Undefined when the run is over. */
export function nextMove(
  tally: BatchTally,
  { concurrency, perMinute, firstAlone }: BatchLimits,
  rows: number,
  now: number,
): { start: number; waitMs: number } | undefined {
  const open = tally.working.length + tally.resting.length;
  const left = tally.halt ? 0 : rows - tally.next;
  if (tally.halt === "superseded" || open + left === 0) return undefined;
  const room = firstAlone && tally.succeeded === 0 ? 1 - open : concurrency - tally.working.length;
  const start = Math.max(0, Math.min(room, left, MAX_OPEN_ROWS - open));
  if (perMinute === undefined || start === 0) return { start, waitMs: Infinity };
  const waitMs = Math.ceil((tally.lastStartAt ?? -Infinity) + 60_000 / perMinute - now);
  // The next gap is counted from when this row is known to have started, so an outage cannot bunch two together.
  return waitMs > 0 ? { start: 0, waitMs } : { start: 1, waitMs: 0 };
}

export function afterNews(before: BatchTally, news: RowNews, { maxFailures }: BatchLimits, now: number): BatchTally {
  const tally = { ...before, halt: news.halt === "superseded" ? news.halt : (before.halt ?? news.halt) };
  const [working, resting] = [new Set(before.working), new Set(before.resting)];
  for (let count = 0; count < news.started; count++) working.add(tally.next++);
  if (news.started > 0) tally.lastStartAt = now;
  for (const [turn, state] of news.changes) {
    working.delete(turn);
    resting.delete(turn);
    if (state === "working" || state === "resting") {
      (state === "working" ? working : resting).add(turn);
      continue;
    }
    tally[state === "struck" ? "failed" : state]++;
    if (state === "struck") continue;
    tally.streak = state === "failed" ? tally.streak + 1 : 0;
    if (tally.streak >= maxFailures) tally.halt ??= "failing";
    tally.endings = [...tally.endings.slice(-PACE_ROWS), now];
  }
  return { ...tally, working: [...working], resting: [...resting] };
}

/** The estimated time left for the rows that need no person. Undefined until a row has ended. */
export function msLeft({ endings, next, working, halt }: BatchTally, rows: number): number | undefined {
  const [first = 0, last = 0] = [endings[0], endings.at(-1)];
  if (endings.length < 2) return undefined;
  return Math.round(((last - first) / (endings.length - 1)) * ((halt ? 0 : rows - next) + working.length));
}
