import {
  CancellationScope,
  ParentClosePolicy,
  proxyActivities,
  sleep,
  startChild,
  workflowInfo,
} from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import { ignoreErrors, succeeds } from "../src/base/ignore-errors.js";
import { evidenceIn, isOpenDoubt, type TaskResult } from "../src/loop/task.js";
import type { AnnouncedRequest, Reminder, WebhookDelivery, WebhookEvent } from "../src/loop/webhook-events.js";
import { checkStart } from "./senders.js";

const ATTEMPT = { startToCloseTimeout: "30s", heartbeatTimeout: "5s" } as const;

/** Delivers one message to one webhook. It is a workflow of its own, so that it can outlive its task. */
export async function perdureWebhook(delivery: WebhookDelivery): Promise<void> {
  checkStart(delivery);
  const retry = { initialInterval: "1s", maximumInterval: "10 minutes" } as const;
  // A mail server may take minutes over one message.
  const limits = { startToCloseTimeout: "5 minutes", scheduleToCloseTimeout: "3 days" } as const;
  await proxyActivities<AgentActivities>({ ...ATTEMPT, ...limits, retry }).notify(delivery);
}

export function finishedEvent({ status, reason, result, output, outcome, writes, verified }: TaskResult): WebhookEvent {
  const writesInDoubt = writes.filter(isOpenDoubt).length;
  return {
    type: "task.finished",
    result: { status, reason, result, output, outcome, writesInDoubt, verified, ...evidenceIn(writes) },
  };
}

/**
 * Tells each of the agent's webhooks.
 * @param tryHere make a first attempt before returning, for when the task's worker may end with the task
 */
export async function announce(webhooks: string[] = [], news: WebhookEvent, { tryHere = false } = {}): Promise<void> {
  const { workflowId: task } = workflowInfo();
  const once = proxyActivities<AgentActivities>({
    ...ATTEMPT,
    scheduleToStartTimeout: "5s",
    retry: { maximumAttempts: 1 },
  });
  const tell = async (webhook: string) => {
    const delivery: WebhookDelivery = { task, webhook, at: new Date().toISOString(), news };
    if (tryHere && (await succeeds(once.notify(delivery)))) return;
    const about = "request" in news ? news.request.id + (news.type === "task.expiring" ? "/reminder" : "") : "end";
    const options = { workflowId: `${task}/webhook/${webhook}/${about}`, parentClosePolicy: ParentClosePolicy.ABANDON };
    // A delivery that cannot be started, as when its id is taken, must not hold up the task.
    await ignoreErrors(startChild(perdureWebhook, { ...options, args: [delivery] }));
  };
  await CancellationScope.nonCancellable(() => Promise.all(webhooks.map(tell)));
}

/** Sets the timer for a request's one reminder. Returns the function that stops the timer. */
export function remindOf(request: AnnouncedRequest, reminder: Reminder | undefined, isOpen: () => boolean): () => void {
  if (!reminder) return () => undefined;
  const { id, kind, summary, expiresAt } = request;
  const leftMs = () => Date.parse(expiresAt) - Date.now();
  const timer = new CancellationScope();
  const remind = async () => {
    await sleep(Math.max(1, leftMs() - reminder.beforeMs));
    // With no worker up, the timer is heard late: perhaps after an answer, or after the request has expired.
    if (isOpen() && leftMs() > 0)
      await announce(reminder.webhooks, { type: "task.expiring", request: { id, kind, summary, expiresAt } });
  };
  void ignoreErrors(timer.run(remind));
  return () => timer.cancel();
}
