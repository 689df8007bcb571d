import { ignoreErrors } from "../../base/ignore-errors.js";
import { paymentKeysOf } from "../../loop/journal/sameness.js";
import type { SentSubmission, SubmissionEntry, Write } from "../../loop/journal/writes.js";
import { isDamage } from "../backend.js";
import { inBatches, type Store } from "../store.js";
import { FORMAT, known } from "./settlements.js";

/** The keys are spread over 4,096 folders, so that a look-up lists only a few names however many there are. */
const BUCKET_DIGITS = 3;
const NAME_DIGITS = 24;
const OPEN = "open-submissions";

/** What the store knows of one submission of one task. */
export interface SubmissionRecord extends SentSubmission {
  format: typeof FORMAT;
  task: string;
  /** The content of the submission's `subject`, `details` and `marks`, which outlives the task's artifacts here. */
  shown: { subject: string; details?: string; marks?: string };
  /** When its task last wrote it. */
  at: string;
  /** Its task has ended without success, so its answered writes hold others back until this time. */
  until?: string;
  /** The names of the records that it sends again. They are forgotten once it may have arrived. */
  repeats?: string[];
}

/** A record is `open` while one of its writes is out or in doubt, and `closed` once all their outcomes are known. */
export type Shelf = "open" | "closed";

/** The keys of a submission that is about to send `write`. Two submissions that are the same or alike share one of them. */
export function keysOf(
  submission: SubmissionEntry,
  writes: readonly Pick<Write, "holds" | "request" | "shape" | "record" | "rows">[],
) {
  const { site, about, likeness } = submission;
  const requests = writes.flatMap(({ holds, request }) => (holds ? `request ${site} ${request}` : []));
  const rows = writes.flatMap(({ holds, shape, record, rows = [] }) =>
    [...rows, ...(holds === "record" && record ? [record] : [])].map((row) => `row ${site} ${shape} ${row}`),
  );
  const payments = writes.flatMap((write) => paymentKeysOf(submission, write));
  const filled = [likeness?.entered, likeness?.shown].flatMap((values) =>
    values ? (likeness?.records ?? []).map((record) => `filled ${site} ${values} ${record}`) : [],
  );
  return [`about ${site} ${about}`, ...filled, ...new Set([...requests, ...rows, ...payments])];
}

/**
 * Files records under their keys. Each key of a record is an empty object whose name ends with the record's, so two
 * tasks never write the same object, and a key can have several records.
 */
export class SubmissionRecords {
  constructor(private readonly store: Store) {}

  nameOf({ task, submission }: Pick<SubmissionRecord, "task" | "submission">): string {
    return `${this.digest(task)}-${this.digest(submission.id)}`;
  }

  /** Makes the record. @param before the same record as it is stored now, whose keys need not be written again */
  async put(shelf: Shelf, record: SubmissionRecord, before?: SubmissionRecord): Promise<void> {
    const [had, has] = [new Set(before && this.pointersOf(before)), new Set(this.pointersOf(record))];
    const added = [...has].filter((pointer) => !had.has(pointer));
    // Whoever cleans up after a failure must not be overtaken by the other write.
    const written = await Promise.allSettled([
      this.store.write(this.place(shelf, this.nameOf(record)), record),
      inBatches(added, (pointer) => this.store.backend.put(pointer, Buffer.alloc(0))),
    ]);
    for (const each of written) if (each.status === "rejected") throw each.reason;
    await ignoreErrors(this.deleteAll([...had].filter((pointer) => !has.has(pointer))));
  }

  /** Moves a record to the closed shelf. */
  async close(record: SubmissionRecord, before: SubmissionRecord | undefined): Promise<void> {
    await this.put("closed", record, before);
    await this.store.backend.delete(this.place("open", this.nameOf(record)));
  }

  async delete(shelf: Shelf, record: SubmissionRecord): Promise<void> {
    await this.deleteAll(this.pointersOf(record));
    await this.store.backend.delete(this.place(shelf, this.nameOf(record)));
  }

  /** The names of the records of other tasks than `task` that have one of these keys. */
  async namesUnder(keys: readonly string[], task: string): Promise<string[]> {
    const own = this.digest(task);
    const found = await inBatches(keys, async (key) => {
      const { folder, prefix } = this.bucketOf(key);
      const pointers = await this.store.backend.list(folder);
      return pointers.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));
    });
    return [...new Set(found.flat())].filter((name) => !name.startsWith(own));
  }

  /** A record only ever moves from open to closed, so looking in that order cannot miss it. */
  async find(name: string): Promise<SubmissionRecord | undefined> {
    return (await this.read("open", name)) ?? this.read("closed", name);
  }

  async read(shelf: Shelf, name: string): Promise<SubmissionRecord | undefined> {
    return known(await this.store.read<SubmissionRecord>(this.place(shelf, name)));
  }

  async of(shelf: Shelf, task: string): Promise<SubmissionRecord[]> {
    const start = this.place(shelf, `${this.digest(task)}-`);
    const keys = await this.store.backend.list(start.slice(0, start.lastIndexOf("/")));
    return this.readAll(keys.filter((key) => key.startsWith(start)));
  }

  async allOpen(): Promise<SubmissionRecord[]> {
    return this.readAll(await this.store.backend.list(OPEN));
  }

  /** Reads what a person would be shown of a submission, from its task's artifacts. */
  async shownOf(task: string, { subject, details, marks }: SubmissionEntry): Promise<SubmissionRecord["shown"]> {
    const textOf = async (ref: string | undefined) => {
      try {
        return ref ? (await this.store.artifacts(task).get(ref)).toString() : undefined;
      } catch (error) {
        // A doubt matters more than its description.
        if (isDamage(error)) return undefined;
        throw error;
      }
    };
    return { subject: (await textOf(subject)) ?? "", details: await textOf(details), marks: await textOf(marks) };
  }

  private async readAll(keys: string[]): Promise<SubmissionRecord[]> {
    const records = await inBatches(keys, (key) => this.store.read<SubmissionRecord>(key));
    return records.flatMap((record) => known(record) ?? []);
  }

  private async deleteAll(keys: string[]): Promise<void> {
    await inBatches(keys, (key) => this.store.backend.delete(key));
  }

  private pointersOf(record: SubmissionRecord): string[] {
    const name = this.nameOf(record);
    return keysOf(record.submission, record.entries).map((key) => this.bucketOf(key).prefix + name);
  }

  private bucketOf(key: string): { folder: string; prefix: string } {
    const digest = this.digest(key);
    const folder = `submission-keys/${digest.slice(0, BUCKET_DIGITS)}`;
    return { folder, prefix: `${folder}/${digest}-` };
  }

  /** Open records are few, and are listed for the whole store. Closed ones are listed only by task. */
  private place(shelf: Shelf, name: string): string {
    return shelf === "open" ? `${OPEN}/${name}` : `closed-submissions/${name.slice(0, NAME_DIGITS)}/${name}`;
  }

  private digest(text: string): string {
    return this.store.cipher.digest(text).slice(0, NAME_DIGITS);
  }
}
