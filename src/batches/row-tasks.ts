// The tasks that a row has had, what they say about whether it took effect, and which task comes next.
import { changesIn, type FailureReason } from "../loop/task.js";
import type { Store } from "../store/store.js";
import type { Claim, Conclusion, TaskRecords } from "../store/task-records.js";

const DIGEST_LENGTH = 16;

/** These say nothing against the row, so another try may well work. */
export const isFault = (reason: FailureReason | undefined): boolean =>
  reason === "model_error" || reason === "browser_error" || reason === "store_error";

/** The id of a row's first task. A key may be a customer's name, and Temporal sees ids in the clear. */
export const firstIdOf = ({ cipher }: Store, batch: string, key: string): string =>
  `${batch}-${cipher.digest(`row\n${batch}\n${key}`).slice(0, DIGEST_LENGTH)}`;

/** The same, from the id of any of the row's tasks. */
export const firstIdIn = (batch: string, id: string): string => id.slice(0, batch.length + 1 + DIGEST_LENGTH);

/** Stages are counted from 0 here, and attempts from 1. `ID-s2-3` is the third attempt at the second stage. */
export function placeOf(batch: string, id: string): { first: string; stage: number; attempt: number } {
  const first = firstIdIn(batch, id);
  const [, stage = 1, attempt = 1] = /^(?:-s(\d+))?(?:-(\d+))?$/.exec(id.slice(first.length)) ?? [];
  return { first, stage: Number(stage) - 1, attempt: Number(attempt) };
}

export const idAt = (first: string, stage: number, attempt = 1): string =>
  `${first}${stage > 0 ? `-s${stage + 1}` : ""}${attempt > 1 ? `-${attempt}` : ""}`;

export interface Attempt {
  claim: Claim;
  /** Absent while the task is under way. */
  conclusion?: Conclusion;
}

/** Oldest first, with the id that another would get. */
export async function attemptsOf(records: TaskRecords, first: string): Promise<{ all: Attempt[]; nextId: string }> {
  const all: Attempt[] = [];
  let nextId = first;
  for (let claim; (claim = await records.readClaim(nextId)); nextId = idAt(first, 0, all.length + 1))
    all.push({ claim, conclusion: await records.readConclusion(claim.id) });
  return { all, nextId };
}

/** How far a row has come. */
export interface Course {
  /** The task that succeeded in each stage before the present one. */
  done: Attempt[];
  /** The latest attempt at the present stage, if it has begun. */
  last?: Attempt;
  /** Of all its stages. */
  all: Attempt[];
  /** The id that another attempt at the present stage would get. */
  nextId: string;
}

/** @param stages how many the batch has */
export async function courseOf(records: TaskRecords, first: string, stages: number): Promise<Course> {
  const course: Course = { done: [], all: [], nextId: first };
  for (;;) {
    const { all, nextId } = await attemptsOf(records, idAt(first, course.done.length));
    const last = all.at(-1);
    course.all.push(...all);
    if (!last || course.done.length + 1 >= stages || !goesOn(last)) return { ...course, last, nextId };
    course.done.push(last);
  }
}

/** Whether the next stage is due. A row that had ended before a stage was added does not get that stage. */
export function goesOn({ claim, conclusion }: Attempt): boolean {
  const { status, outcome } = conclusion?.result ?? {};
  const after = claim.task.batch?.goesOnAfter;
  return status === "success" && after !== undefined && (outcome === undefined || after.includes(outcome));
}

/** Whether the task is to be tried again with nobody asking for that. */
export function isRetried(attempt: Attempt): boolean {
  const { result, followedLink } = attempt.conclusion ?? {};
  const wasRejected = result?.approvals?.some(({ decision }) => decision === "reject");
  const isHarmless = !wasRejected && !followedLink && !mayHaveWritten(attempt);
  return (attempt.claim.task.batch?.retries ?? 0) > 0 && isFault(result?.reason) && isHarmless;
}

/** Whether the row has begun, and has more to do by itself. */
export const isUnfinished = ({ done, last }: Course): boolean =>
  last ? !last.conclusion || isRetried(last) : done.length > 0;

export function mayHaveWritten({ conclusion }: Attempt): boolean {
  if (!conclusion) return true;
  const { result, mayLackWrites } = conclusion;
  const changes = changesIn(result.writes);
  const submitted = changes.filter(({ background }) => !background);
  const allRefused =
    result.reason === "refused" &&
    submitted.length > 0 &&
    submitted.every(({ outcome, refused, receipt }) => outcome === "answered" && refused && !receipt);
  return (changes.length > 0 && !allRefused) || result.reason === "in_doubt" || mayLackWrites;
}
