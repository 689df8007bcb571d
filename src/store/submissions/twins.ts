// Finds the same submission among those of other tasks.
import { isSame, mayBeOnePayment, repeatedBy } from "../../loop/journal/sameness.js";
import { isInDoubt, type PastWrite, type SubmissionEntry, type Write } from "../../loop/journal/writes.js";
import { inBatches } from "../store.js";
import { entriesOf, holdsUntil } from "./standing.js";
import type { SubmissionMemory } from "./submission-memory.js";
import { keysOf, type SubmissionRecord } from "./submission-records.js";

/** A write that is about to be judged. */
export interface Seeker {
  write: Write;
  /** Its submission, with the lead that it has once it has made this write. */
  submission: SubmissionEntry;
  /** The earlier writes of that submission. */
  own: readonly PastWrite[];
  /** The names of the records that the submission has been found to be the same as. It is added to. */
  sameAs: Set<string>;
}

/** Another task's write that a write would repeat. */
export interface Twin extends Required<Omit<PastWrite, "alike">>, Pick<PastWrite, "alike"> {
  name: string;
  shown: SubmissionRecord["shown"];
}

/** For each seeker, the writes that it would repeat. The one that weighs most comes first. */
export async function findTwins(memory: SubmissionMemory, task: string, seekers: readonly Seeker[]): Promise<Twin[][]> {
  const keys = new Set(seekers.flatMap(({ submission, write }) => keysOf(submission, [write])));
  const found = await memory.records.namesUnder([...keys], task);
  const names = new Set([...found, ...seekers.flatMap(({ sameAs }) => [...sameAs])]);
  const candidates = await inBatches([...names], async (name) => ({ name, past: await standing(memory, name, task) }));
  return seekers.map(({ write, submission, own, sameAs }) => {
    for (const { name, past } of candidates) if (past.some((each) => isSame(each, submission, write))) sameAs.add(name);
    const same = candidates.filter(({ name }) => sameAs.has(name));
    const others = candidates.filter(({ name }) => !sameAs.has(name)).flatMap(({ past }) => past);
    const alike = others.filter((other) => mayBeReworded(other, submission, write));
    const twins = [
      ...same.flatMap(({ past }) => repeatedBy(write, past, own)),
      ...alike.map((each) => ({ ...each, alike: true as const })),
    ];
    return twins.sort(heaviestFirst);
  });
}

/** Only a write whose outcome was not seen holds back one in other words. An answered one may be last month's rent. */
function mayBeReworded(twin: Twin, submission: SubmissionEntry, write: Write): boolean {
  const { entry } = twin;
  const isUnseen = isInDoubt(entry) || entry.state === "sent" || entry.settled === "arrived";
  return isUnseen && Boolean(write.holds ?? !submission.lead?.holds) && mayBeOnePayment(twin, submission, write);
}

const heaviestFirst = (a: PastWrite, b: PastWrite) => weightOf(b) - weightOf(a) || b.entry.at.localeCompare(a.entry.at);

/** In the order of the journal's table: a doubt, one that is out, one that was found to have arrived, an answer, a reworded one. */
function weightOf({ entry, alike }: PastWrite): number {
  return isInDoubt(entry) ? 3 : entry.state === "sent" ? 2 : alike ? -1 : entry.settled ? 1 : 0;
}

/** The writes of a record, as they stand for `task`. There are none if the record holds nothing back. */
async function standing(memory: SubmissionMemory, name: string, task: string): Promise<Twin[]> {
  const record = await memory.records.find(name);
  if (!record) return [];
  const [answers, now] = [await memory.settlements.of(record.task), memory.clock.now()];
  const entries = entriesOf(record, answers, now);
  if (holdsUntil(record, entries, answers) <= now) return [];
  const { submission, shown } = record;
  return entries.map((entry) => {
    const isAllowed = answers.get(entry.id)?.againIn?.includes(task);
    const judged = isAllowed ? { ...entry, settled: undefined, seen: true as const } : entry;
    return { entry: judged, submission, task: record.task, name, shown };
  });
}
