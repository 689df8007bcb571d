import { UsageError } from "../../base/errors.js";
import type { Reminder } from "../../loop/webhook-events.js";
import { idsOf, type Receiver } from "./receivers.js";

/** Three days always include a working day. */
const LONGEST_DEFAULT_MS = 3 * 24 * 3_600_000;

interface ReminderOptions {
  answerTimeoutMs: number;
  remindBeforeMs?: number | false;
}

/**
 * When to remind whom of an open request. Undefined if nobody is to be reminded.
 * @throws UsageError if the reminder would be due before the request is made
 */
export function reminderOf(options: ReminderOptions, receivers: Receiver[]): Reminder | undefined {
  const { answerTimeoutMs, remindBeforeMs: beforeMs = Math.min(answerTimeoutMs / 2, LONGEST_DEFAULT_MS) } = options;
  if (beforeMs === false) return undefined;
  if (beforeMs >= answerTimeoutMs)
    throw new UsageError(
      `The agent is not valid. remindBeforeMs (${beforeMs}) must be less than answerTimeoutMs (${answerTimeoutMs}).`,
    );
  const webhooks = idsOf(receivers.filter(({ events }) => events.includes("task.expiring")));
  return webhooks.length > 0 ? { beforeMs, webhooks } : undefined;
}
