import { z } from "zod";
import { WEBHOOK_EVENTS, type WebhookDelivery, type WebhookEventType } from "../../loop/webhook-events.js";
import { idOf, send, webhookSchema, type WebhookConfig } from "../webhooks.js";
import { emailSchema, type EmailConfig } from "./email-config.js";
import { sendEmail } from "./email.js";
import { digest, type WebhookTask } from "./notice.js";

/** One place that messages go to: a webhook, or one recipient of e-mail. Its credentials are only inside `send`. */
export interface Receiver {
  /** Names it in Temporal's history. */
  id: string;
  /** Names it to people. */
  name: string;
  events: readonly WebhookEventType[];
  /** @throws NoticeRefusedError, or any other error if the message should be sent again */
  send(delivery: WebhookDelivery, about: WebhookTask, signal?: AbortSignal): Promise<void>;
}

export const receiverSchema = z.discriminatedUnion("format", [webhookSchema, emailSchema], {
  error: ({ code }) => (code === "invalid_union" ? 'must be "json", "slack", "teams" or "email"' : undefined),
});

const DEFAULT_EVENTS = {
  // A program that knows only these two would mistake a reminder for one of them.
  json: ["task.waiting", "task.finished"],
  slack: WEBHOOK_EVENTS,
  teams: WEBHOOK_EVENTS,
  // A batch would otherwise send each approver a message for each row.
  email: ["task.waiting", "task.expiring"],
} as const;

/** Each recipient of e-mail is a receiver, so that one's failure neither holds up nor repeats another's message. */
export function receiversOf(config: WebhookConfig | EmailConfig): Receiver[] {
  const { format = "json", events = DEFAULT_EVENTS[format] } = config;
  if (config.format !== "email") {
    const name = `${{ json: "the webhook", slack: "Slack", teams: "Teams" }[config.format ?? "json"]} at ${new URL(config.url).host}`;
    return [{ id: idOf(config), name, events, send: (delivery, about) => send(config, delivery, about) }];
  }
  return [config.to].flat().map((to) => ({
    // The server is no part of the id, so that messages which wait for a retry go to a corrected one.
    id: digest(`mailto:${to.toLowerCase()}`).slice(0, 12),
    name: to,
    events,
    send: (delivery, about, signal) => sendEmail(config, to, delivery, about, signal),
  }));
}

/** A receiver that is listed twice is told once. */
export const idsOf = (receivers: Receiver[]): string[] => [...new Set(receivers.map(({ id }) => id))];
