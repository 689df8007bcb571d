import { CancellationScope, ParentClosePolicy, proxyActivities, startChild, workflowInfo } from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import { ignoreErrors, succeeds } from "../src/base/ignore-errors.js";
import { evidenceIn, isOpenDoubt, type TaskResult } from "../src/loop/task.js";
import type { WebhookDelivery, WebhookEvent } from "../src/loop/webhook-events.js";
import { checkStart } from "./senders.js";

const ATTEMPT = { startToCloseTimeout: "30s", heartbeatTimeout: "5s" } as const;

/** Delivers one message to one webhook. It is a workflow of its own, so that it can outlive its task. */
export async function perdureWebhook(delivery: WebhookDelivery): Promise<void> {
  checkStart(delivery);
  const retry = { initialInterval: "1s", maximumInterval: "10 minutes" } as const;
  await proxyActivities<AgentActivities>({ ...ATTEMPT, scheduleToCloseTimeout: "3 days", retry }).notify(delivery);
}

export function finishedEvent({ status, reason, result, output, writes, verified }: TaskResult): WebhookEvent {
  const writesInDoubt = writes.filter(isOpenDoubt).length;
  return {
    type: "task.finished",
    result: { status, reason, result, output, writesInDoubt, verified, ...evidenceIn(writes) },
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
    const about = news.type === "task.waiting" ? news.request.id : "end";
    const options = { workflowId: `${task}/webhook/${webhook}/${about}`, parentClosePolicy: ParentClosePolicy.ABANDON };
    // A delivery that cannot be started, as when its id is taken, must not hold up the task.
    await ignoreErrors(startChild(perdureWebhook, { ...options, args: [delivery] }));
  };
  await CancellationScope.nonCancellable(() => Promise.all(webhooks.map(tell)));
}
