import { ARRIVED } from "../../loop/journal/refusals.js";
import type { Receipt, WriteReport } from "../../loop/journal/writes.js";
import { StoreError } from "../backend.js";
import { inBatches, type Store } from "../store.js";

export const FORMAT = 1;
/** Signs the answers of the `reconcile` hook. */
export const BY_HOOK = "the reconcile hook";

/** What a person, the `reconcile` hook or a page has said of one write in doubt. */
export interface StoredSettlement {
  format: typeof FORMAT;
  /** The id of the write. */
  write: string;
  answer: "arrived" | "absent";
  by: string | null;
  at: string;
  /** The evidence for an arrival, unless that is a person's word. */
  receipt?: Receipt;
  /** The task whose request was answered. Absent if no task had asked. */
  askedBy?: string;
  /** The tasks that a person has allowed to send it once more, although it arrived. */
  againIn?: string[];
}

/** The answers about doubts. They are kept apart from the doubts, which a running task may still be rewriting. */
export class Settlements {
  constructor(private readonly store: Store) {}

  /** Returns the answer that stands, which is the first that anybody gave. */
  async add(task: string, given: Omit<StoredSettlement, "format">): Promise<StoredSettlement> {
    return known(
      await this.store.writeOnce<StoredSettlement>(this.key(task, given.write), { format: FORMAT, ...given }),
    );
  }

  async read(task: string, write: string): Promise<StoredSettlement | undefined> {
    return known(await this.store.read<StoredSettlement>(this.key(task, write)));
  }

  /** By the id of the write. */
  async of(task: string): Promise<Map<string, StoredSettlement>> {
    const keys = await this.store.backend.list(this.folder(task));
    const all = await inBatches(keys, async (key) => known(await this.store.read<StoredSettlement>(key)));
    return new Map(all.flatMap((each) => (each ? [[each.write, each]] : [])));
  }

  allowAgain(task: string, settlement: StoredSettlement, inTask: string): Promise<void> {
    const againIn = [...new Set([...(settlement.againIn ?? []), inTask])];
    return this.store.write(this.key(task, settlement.write), { ...settlement, againIn });
  }

  private folder(task: string): string {
    return `settlements/${this.store.cipher.digest(task)}`;
  }

  private key(task: string, write: string): string {
    return `${this.folder(task)}/${this.store.cipher.digest(write)}`;
  }
}

/** What a settlement changes in the report of a write in doubt. */
export function settledAs({
  answer,
  by,
  receipt,
}: StoredSettlement): Pick<WriteReport, "settled" | "receipt"> & { outcome?: "answered" } {
  if (answer !== "arrived") return { settled: answer };
  return { settled: answer, outcome: "answered", receipt: receipt ?? { by: by === BY_HOOK ? "hook" : "person" } };
}

export function settledReport(write: WriteReport, settlement: StoredSettlement): WriteReport {
  return { ...write, ...settledAs(settlement), ...(settlement.answer === "arrived" && { why: ARRIVED }) };
}

/** @throws StoreError for a record that a newer Perdure wrote, since to pass it over could hide a doubt */
export function known<Stored extends { format: number } | undefined>(record: Stored): Stored {
  if (!record || record.format === FORMAT) return record;
  throw new StoreError(`A submission in the store has format ${record.format}, from a newer Perdure.`, false);
}
