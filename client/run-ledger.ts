import type { Task } from "../src/loop/task.js";
import type { Store } from "../src/store/store.js";
import { newId } from "./task-client.js";

const MAX_RUNS = 5000;

export interface LedgerEntry {
  id: string;
  /** Of what the task was given. */
  digest: string;
}

interface LedgerRecord {
  format: 1;
  finished: LedgerEntry[];
  open: LedgerEntry;
}

/**
 * Gives ids to an agent's runs that have none. A named agent's program that died during a run, and makes the same runs
 * again, gets the same ids: the results of those that had finished, and then the one that had not.
 */
export class RunLedger {
  /** The run that is under way, or was when the program died or the agent was serialized. */
  open: LedgerEntry | undefined;
  private readonly finished: LedgerEntry[] = [];
  /** Those of the program before, for as long as this one has followed it. */
  private toRepeat: LedgerEntry[] | undefined;

  constructor(private readonly name: string | undefined) {}

  async recall(store: Store): Promise<void> {
    if (this.toRepeat) return;
    const record = this.name === undefined ? undefined : await store.read<LedgerRecord>(this.key(store));
    this.toRepeat = record?.finished ?? [];
    this.open ??= record?.open;
  }

  /** Notes a run before its task exists. */
  async begin(
    store: Store,
    task: Task,
    files: { name: string; data: Buffer }[],
    given: string | undefined,
  ): Promise<string> {
    await this.recall(store);
    const digest = store.cipher.digest(
      JSON.stringify([
        task.instruction,
        task.startUrl,
        files.map(({ name, data }) => [name, store.cipher.digest(data)]),
      ]),
    );
    const fits = (entry: LedgerEntry | undefined): entry is LedgerEntry =>
      entry !== undefined && (given ? entry.id === given : entry.digest === digest);
    const repeated = this.toRepeat?.shift();
    if (fits(repeated)) {
      this.finished.push(repeated);
      return repeated.id;
    }
    this.toRepeat = [];
    this.open = fits(this.open) ? this.open : { id: given ?? newId(), digest };
    const record: LedgerRecord = { format: 1, finished: this.finished, open: this.open };
    if (this.name !== undefined) await store.write(this.key(store), record);
    return this.open.id;
  }

  /** The program knows how the run ended, so the same run made again is meant as a new one. */
  async end(store: Store, id: string): Promise<void> {
    if (this.open?.id !== id) return;
    if (this.finished.length < MAX_RUNS) this.finished.push(this.open);
    this.open = undefined;
    if (this.name !== undefined) await store.backend.delete(this.key(store));
  }

  private key(store: Store): string {
    return `agent-runs/${store.cipher.digest(`agent ${this.name}`)}`;
  }
}
