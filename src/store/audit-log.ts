import type { AuditEntry } from "../loop/audit.js";
import { inBatches, type Store } from "./store.js";

/** One task's audit trail. It is never pruned. */
export class AuditLog {
  private readonly folder: string;

  constructor(
    private readonly store: Store,
    taskId: string,
  ) {
    this.folder = `audit/${store.cipher.digest(taskId)}`;
  }

  /** Adding an entry twice leaves one. A write's later state replaces the earlier, and so does a request's outcome. */
  add(entry: AuditEntry): Promise<void> {
    const outcome = entry.type === "decided" || entry.type === "expired" || entry.type === "withdrawn";
    const name = entry.type === "write" ? entry.id : outcome ? `outcome ${entry.request}` : JSON.stringify(entry);
    return this.store.write(`${this.folder}/${this.store.cipher.digest(name)}`, entry);
  }

  /** In no order. */
  async read(): Promise<AuditEntry[]> {
    const entries = await inBatches(await this.store.backend.list(this.folder), (key) =>
      this.store.read<AuditEntry>(key),
    );
    return entries.filter((entry) => entry !== undefined);
  }
}
