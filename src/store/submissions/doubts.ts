import { clip } from "../../base/text.js";
import { isSettledWith } from "../../loop/journal/sameness.js";
import { isInDoubt, type JournalEntry, type WriteReport } from "../../loop/journal/writes.js";
import type { NamedValue } from "../../loop/requests.js";
import { isOpenDoubt } from "../../loop/task.js";
import { inBatches } from "../store.js";
import { TaskRecords, type Conclusion } from "../task-records.js";
import { FORMAT } from "./settlements.js";
import { entriesOf } from "./standing.js";
import type { SubmissionMemory } from "./submission-memory.js";
import type { SubmissionRecord } from "./submission-records.js";

/** Set once the doubts that only a result knows of have been given records. */
const ADOPTED = "doubts-adopted";
const SHOWN_TEXT = 2000;

/** A write whose outcome nobody knows, and that nobody has settled. */
export interface Doubt {
  task: string;
  /** The id of the write. */
  id: string;
  /** When it was sent. */
  at: string;
  step: number;
  method: string;
  /** The request's address, or the tool's name if `method` is `TOOL`. */
  url: string;
  operation?: string;
  status: number | null;
  why?: string;
  /** What was acted on, such as `button "Pay"`. Null if that is not known. */
  control: string | null;
  /** The values and the text of the form, row or dialog around that control. A tool's arguments are the text. */
  values: NamedValue[];
  text: string;
  /** How many other writes of the same action are in doubt, and are settled with this one. */
  others: number;
  /** Whether its task has ended. Only then can it be settled without a request. */
  ended: boolean;
}

/** The doubts of one task, or of all. Oldest first. */
export async function listDoubts(memory: SubmissionMemory, task?: string): Promise<Doubt[]> {
  const tasks = new TaskRecords(memory.store);
  await (task === undefined ? adoptAll(memory, tasks) : adopt(memory, await tasks.readConclusion(task)));
  const records = await (task === undefined ? memory.records.allOpen() : memory.records.of("open", task));
  const doubts = await inBatches([...new Set(records.map((record) => record.task))], async (id) => {
    const [answers, conclusion] = await Promise.all([memory.settlements.of(id), tasks.readConclusion(id)]);
    const ended = conclusion !== undefined;
    return records
      .filter((record) => record.task === id)
      .flatMap((record) => doubtsIn(record, entriesOf(record, answers, memory.clock.now(), ended), ended));
  });
  return doubts.flat().sort((a, b) => a.at.localeCompare(b.at) || a.id.localeCompare(b.id));
}

function doubtsIn({ task, submission, shown }: SubmissionRecord, entries: JournalEntry[], ended: boolean): Doubt[] {
  const details = JSON.parse(shown.details ?? "{}") as Partial<Pick<Doubt, "values" | "text">>;
  const { values = [], text = clip(shown.subject, SHOWN_TEXT) } = details;
  const doubts: Doubt[] = [];
  for (let left = entries.filter(isInDoubt), first; (first = left.shift());) {
    const named = first;
    const rest = left.filter((entry) => !isSettledWith(named, entry));
    const { id, at, step, method, url, operation, status, why } = named;
    doubts.push({
      ...{ task, id, at, step, method, url, ...(operation && { operation }), status, ...(why && { why }) },
      ...{ control: submission.control || null, values, text, others: left.length - rest.length, ended },
    });
    left = rest;
  }
  return doubts;
}

async function adoptAll(memory: SubmissionMemory, tasks: TaskRecords): Promise<void> {
  if (await memory.store.read(ADOPTED)) return;
  await inBatches(await tasks.listClaims(), async ({ id }) => adopt(memory, await tasks.readConclusion(id)));
  await memory.store.write(ADOPTED, { format: FORMAT });
}

/**
 * Release 0.1 left its doubts only in its results. They get records here, so that they can be listed and settled. What
 * they were about was not stored, so they hold no other task back.
 */
async function adopt(memory: SubmissionMemory, conclusion: Conclusion | undefined): Promise<void> {
  const doubts = conclusion?.writes.filter(isOpenDoubt) ?? [];
  if (!conclusion || doubts.length === 0) return;
  const task = conclusion.result.id;
  const stored = new Set((await memory.records.of("open", task)).flatMap(({ entries }) => entries.map(({ id }) => id)));
  const missing = doubts.filter(({ id }) => !stored.has(id));
  await inBatches(missing, (write) => memory.records.put("open", recordOf(task, write)));
}

function recordOf(task: string, write: WriteReport): SubmissionRecord {
  const { id, step, at, method, url, operation, status, why, control = "" } = write;
  const keys = { shape: id, endpoint: id, request: id };
  return {
    ...{ format: FORMAT, task, at, shown: { subject: "" } },
    submission: { id, site: "", control, about: `${task} ${id}`, subject: "" },
    entries: [{ id, epoch: 0, step, at, method, url, operation, status, why, ...keys, by: id, state: "in_doubt" }],
  };
}
