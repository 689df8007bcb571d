import { writeEntry, type AuditEntry } from "../src/loop/audit.js";
import { AuditLog } from "../src/store/audit-log.js";
import { HistoryManager } from "../src/transcript/history-manager.js";
import type { Services } from "../temporal/services.js";

/** A task's audit trail, oldest first, with each write in its latest known state. */
export async function readAudit({ records, store }: Services, id: string): Promise<AuditEntry[]> {
  const [logged, conclusion] = await Promise.all([new AuditLog(store, id).read(), records.readConclusion(id)]);
  const history = new HistoryManager(store.artifacts(id));
  const reported =
    conclusion?.writes ??
    (await history.writes(await history.context((await records.readProgress(id))?.transcript ?? null)));
  const writes = new Map<string, AuditEntry>();
  for (const entry of [...logged, ...reported.map(writeEntry)]) {
    if (entry.type !== "write" || (entry.outcome === "pending" && writes.has(entry.id))) continue;
    writes.set(entry.id, entry);
  }
  const closed = (entry: AuditEntry): AuditEntry =>
    conclusion && entry.type === "write" && entry.outcome === "pending" ? { ...entry, outcome: "in_doubt" } : entry;
  // A held write is dated by its answer, since only then was it sent or refused.
  const answered = new Map(
    logged.flatMap((entry) => ("request" in entry && entry.type !== "asked" ? [[entry.request, entry.at]] : [])),
  );
  for (const [id, entry] of writes) writes.set(id, { ...entry, at: answered.get(id) ?? entry.at });
  // The trail outlives the screenshots, so it must not point to them.
  const bare = (entry: AuditEntry): AuditEntry =>
    entry.type === "asked" && entry.proposal
      ? { ...entry, proposal: { ...entry.proposal, screenshot: undefined } }
      : entry;
  return [...logged.filter(({ type }) => type !== "write").map(bare), ...[...writes.values()].map(closed)].sort(
    (a, b) => a.at.localeCompare(b.at) || Number(b.type === "asked") - Number(a.type === "asked"),
  );
}
