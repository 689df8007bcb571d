import type { AuditEntry, NoticeEntry } from "../loop/audit.js";
import { inBatches, type Store } from "./store.js";

type WhichNotice = Pick<NoticeEntry, "event" | "about" | "receiver">;

const noticeName = ({ event, about, receiver }: WhichNotice) => `notice ${event} ${receiver} ${about ?? ""}`;

/** One task's audit trail. It is never pruned. */
export class AuditLog {
  private readonly folder: string;

  constructor(
    private readonly store: Store,
    taskId: string,
  ) {
    this.folder = `audit/${store.cipher.digest(taskId)}`;
  }

  /** Adding an entry twice leaves one. The later state of a write or a notice replaces the earlier, and so does a request's outcome. */
  add(entry: AuditEntry): Promise<void> {
    if (entry.type === "notice") return this.store.write(this.keyOf(noticeName(entry)), entry);
    const outcome = entry.type === "decided" || entry.type === "expired" || entry.type === "withdrawn";
    const name = entry.type === "write" ? entry.id : outcome ? `outcome ${entry.request}` : JSON.stringify(entry);
    return this.store.write(this.keyOf(name), entry);
  }

  /** How the request was closed. Undefined while it is open. */
  outcomeOf(request: string): Promise<AuditEntry | undefined> {
    return this.store.read(this.keyOf(`outcome ${request}`));
  }

  notice(which: WhichNotice): Promise<NoticeEntry | undefined> {
    return this.store.read(this.keyOf(noticeName(which)));
  }

  /** In no order. */
  async read(): Promise<AuditEntry[]> {
    const entries = await inBatches(await this.store.backend.list(this.folder), (key) =>
      this.store.read<AuditEntry>(key),
    );
    return entries.filter((entry) => entry !== undefined);
  }

  private keyOf(name: string): string {
    return `${this.folder}/${this.store.cipher.digest(name)}`;
  }
}
