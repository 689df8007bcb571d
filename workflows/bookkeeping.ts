import { CancellationScope, proxyActivities } from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import type { RecordActivities } from "../activities/records.js";
import { clip } from "../src/base/text.js";
import type { AuditEntry } from "../src/loop/audit.js";
import type { Ref } from "../src/loop/journal/identity.js";
import { MAX_NAME, type Signed } from "../src/loop/requests.js";
import { unwrapped } from "./failures.js";

export const bookkeeping = proxyActivities<AgentActivities & RecordActivities>({
  startToCloseTimeout: "10 minutes",
  heartbeatTimeout: "5s",
  retry: { initialInterval: "250ms", maximumInterval: "5s" },
});

/** Adds to the audit trail, also when the task is being cancelled. */
export function audit(entries: AuditEntry[], proposal?: Ref): Promise<void> {
  return CancellationScope.nonCancellable(() => unwrapped(bookkeeping.audit({ entries, proposal })));
}

/**
 * Who sent a signal, and when. A workflow hears of one only once a worker runs it, perhaps days later, so the
 * sender's own time is taken, within what is possible.
 */
export function signatureOf(signal: Signed | undefined, earliest = 0): { by?: string; at: string } {
  const { by, at } = signal ?? {};
  const claimed = typeof at === "string" ? Date.parse(at) : NaN;
  const time = Number.isNaN(claimed) ? Date.now() : Math.min(Math.max(claimed, earliest), Date.now());
  return { ...(typeof by === "string" && { by: clip(by, MAX_NAME) }), at: new Date(time).toISOString() };
}
