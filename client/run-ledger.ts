import type { GivenFile } from "../src/config/given-files.js";
import type { Task } from "../src/loop/task.js";
import type { Store } from "../src/store/store.js";
import { newId } from "./task-client.js";

const MAX_RUNS = 5000;

export interface LedgerEntry {
  id: string;
  /** A digest of the task's instruction, start page and files. */
  digest: string;
}

interface LedgerRecord {
  format: 1;
  finished: LedgerEntry[];
  unfinished: LedgerEntry[];
}

/**
 * Gives ids to an agent's runs that have none. A named agent's program that died during a run, and makes the same runs
 * again, gets the same ids: the results of those that had finished, and the task of the one that had not.
 */
export class RunLedger {
  /** Runs whose end no program has been told of, the latest last. */
  readonly unfinished: LedgerEntry[] = [];
  private readonly finished: LedgerEntry[] = [];
  /** Runs that the previous program finished, and this program has not made again. */
  private earlier: LedgerEntry[] | undefined;

  constructor(private readonly name: string | undefined) {}

  async recall(store: Store): Promise<void> {
    if (this.earlier) return;
    const record = this.name === undefined ? undefined : await store.read<LedgerRecord>(this.key(store));
    this.earlier = record?.finished ?? [];
    this.unfinished.unshift(
      ...(record?.unfinished ?? []).filter(({ id }) => this.unfinished.every((each) => each.id !== id)),
    );
  }

  /** Notes a run before its task exists. `again`: an earlier program has made it. */
  async begin(
    store: Store,
    task: Task,
    files: GivenFile[],
    given: string | undefined,
  ): Promise<{ id: string; again: boolean }> {
    await this.recall(store);
    const { cipher } = store;
    const digest = cipher.digest(
      JSON.stringify([task.instruction, task.startUrl, files.map(({ name, data }) => [name, cipher.digest(data)])]),
    );
    const take = (entries: LedgerEntry[] = []) => {
      const place = entries.findIndex((entry) => (given ? entry.id === given : entry.digest === digest));
      return place < 0 ? undefined : entries.splice(place, 1)[0];
    };
    const done = take(this.earlier);
    if (done) {
      this.finished.push(done);
      return { id: done.id, again: true };
    }
    const joined = take(this.unfinished);
    // The program has caught up with the one before.
    if (joined) this.earlier = [];
    const entry = joined ?? { id: given ?? newId(), digest };
    this.unfinished.push(entry);
    await this.save(store, [...this.finished, ...(this.earlier ?? [])]);
    return { id: entry.id, again: joined !== undefined };
  }

  /** The program knows how the run ended, so the same run made again is meant as a new one. */
  async end(store: Store, id: string): Promise<void> {
    const place = this.unfinished.findIndex((entry) => entry.id === id);
    if (place < 0) return;
    this.finished.push(...this.unfinished.splice(place, 1));
    await this.save(store, this.earlier ?? []);
  }

  private async save(store: Store, finished: LedgerEntry[]): Promise<void> {
    if (this.finished.length > MAX_RUNS) this.finished.shift();
    if (this.name === undefined) return;
    const record: LedgerRecord = { format: 1, finished, unfinished: this.unfinished.slice(-MAX_RUNS) };
    await (this.unfinished.length > 0 ? store.write(this.key(store), record) : store.backend.delete(this.key(store)));
  }

  private key(store: Store): string {
    return `agent-runs/${store.cipher.digest(`agent ${this.name}`)}`;
  }
}
