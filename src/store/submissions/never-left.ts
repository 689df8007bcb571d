// A worker that was frozen or cut off has lost its lease, so its task no longer hears from it. Yet only its proxy knows
// which of the writes that the journal let go never left. It says so in the store.
import type { Repeat, WriteEnding } from "../../loop/journal/writes.js";
import { isUnknown } from "./standing.js";
import type { SubmissionMemory } from "./submission-memory.js";

/** Signs such an answer. */
export const BY_PROXY = "the worker's proxy";

/** Settles as absent each submission of which nothing has left. One answer covers a submission, so one that left in part stays in doubt. */
export async function noteNeverLeft(memory: SubmissionMemory, task: string, endings: WriteEnding[]): Promise<void> {
  const unsent = new Set(endings.filter(({ outcome }) => outcome === "blocked").map(({ id }) => id));
  if (unsent.size === 0) return;
  for (const { entries } of await memory.records.of("open", task)) {
    const unknown = entries.filter(isUnknown);
    if (!unknown.every(({ id }) => unsent.has(id))) continue;
    for (const { id: write } of unknown) await memory.settle({ task, write, answer: "absent", by: BY_PROXY });
  }
}

/** Whether that has been said of every write that a question in the task `askedBy` is about. */
export async function neverLeft(memory: SubmissionMemory, askedBy: string, repeat: Repeat): Promise<boolean> {
  const { task = askedBy, entry } = repeat.earlier;
  if (entry.settled) return false;
  const answers = await Promise.all([entry, ...repeat.alsoInDoubt].map(({ id }) => memory.settlements.read(task, id)));
  return answers.every((answer) => answer?.answer === "absent" && answer.by === BY_PROXY);
}
