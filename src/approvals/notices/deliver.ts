import { messageOf } from "../../base/errors.js";
import { ignoreErrors } from "../../base/ignore-errors.js";
import type { NoticeEntry } from "../../loop/audit.js";
import type { WebhookDelivery } from "../../loop/webhook-events.js";
import { AuditLog } from "../../store/audit-log.js";
import type { Store } from "../../store/store.js";
import { TaskRecords } from "../../store/task-records.js";
import { NoticeRefusedError } from "./notice.js";
import type { Receiver } from "./receivers.js";

/** `needless`: nobody wants the message any more, or an earlier attempt has dealt with it. */
export type Delivered = "sent" | "refused" | "needless";

interface Sender {
  name: string;
  webhooks: Receiver[];
  consoleUrl?: string;
}

/**
 * Makes one attempt at one message, and puts its outcome in the task's audit trail.
 * @throws if the message should be sent again
 */
export async function deliverNotice(
  delivery: WebhookDelivery,
  agent: Sender,
  store: Store,
  signal?: AbortSignal,
): Promise<Delivered> {
  const { task, webhook, news } = delivery;
  // A receiver that has been taken out of the config since is told nothing more.
  const receiver = agent.webhooks.find(({ id, events }) => id === webhook && events.includes(news.type));
  if (!receiver) return "needless";
  const [records, log] = [new TaskRecords(store), new AuditLog(store, task)];
  const which = { event: news.type, ...("request" in news && { about: news.request.id }), receiver: webhook };
  // The worker of an earlier attempt may have died before Temporal heard of its outcome.
  const earlier = await log.notice(which);
  if (earlier && earlier.outcome !== "failed") return "needless";
  // A retry may come long after the reminder was due. An answer is in the trail before any worker has heard it.
  if (news.type === "task.expiring") {
    const isClosed = (await log.outcomeOf(news.request.id)) ?? (await records.readConclusion(task));
    if (isClosed || Date.now() >= Date.parse(news.request.expiresAt)) return "needless";
  }
  const { instruction = "" } = (await records.readClaim(task))?.task ?? {};
  // A failure to record a message must not have it sent again.
  const record = (outcome: Pick<NoticeEntry, "outcome" | "error">) =>
    ignoreErrors(log.add({ type: "notice", at: new Date().toISOString(), ...which, to: receiver.name, ...outcome }));
  try {
    await receiver.send(delivery, { agent: agent.name, instruction, consoleUrl: agent.consoleUrl }, signal);
  } catch (error) {
    const isRefused = error instanceof NoticeRefusedError;
    if (isRefused || !signal?.aborted)
      await record({ outcome: isRefused ? "refused" : "failed", error: messageOf(error) });
    if (isRefused) return "refused";
    throw error;
  }
  await record({ outcome: "sent" });
  return "sent";
}
