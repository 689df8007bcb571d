// The tasks that a row has had, and what they say about whether it took effect.
import { changesIn } from "../loop/task.js";
import type { Store } from "../store/store.js";
import type { Claim, Conclusion, TaskRecords } from "../store/task-records.js";

const DIGEST_LENGTH = 16;

/** The id of a row's first task. A key may be a customer's name, and Temporal sees ids in the clear. */
export const firstIdOf = ({ cipher }: Store, batch: string, key: string): string =>
  `${batch}-${cipher.digest(`row\n${batch}\n${key}`).slice(0, DIGEST_LENGTH)}`;

/** The same, from the id of any of the row's tasks. */
export const firstIdIn = (batch: string, id: string): string => id.slice(0, batch.length + 1 + DIGEST_LENGTH);

export interface Attempt {
  claim: Claim;
  /** Absent while the task is under way. */
  conclusion?: Conclusion;
}

/** Oldest first, with the id that another would get. */
export async function attemptsOf(records: TaskRecords, first: string): Promise<{ all: Attempt[]; nextId: string }> {
  const all: Attempt[] = [];
  let nextId = first;
  for (let claim; (claim = await records.readClaim(nextId)); nextId = `${first}-${all.length + 1}`)
    all.push({ claim, conclusion: await records.readConclusion(claim.id) });
  return { all, nextId };
}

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
