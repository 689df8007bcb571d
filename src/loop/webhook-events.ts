import type { OpenRequest } from "./requests.js";
import type { Ending, Evidence } from "./task.js";

export const WEBHOOK_EVENTS = ["task.waiting", "task.expiring", "task.finished"] as const;

/** A task has begun to wait for a person, its request will soon expire, or it has ended. */
export type WebhookEventType = (typeof WEBHOOK_EVENTS)[number];

export type AnnouncedRequest = Pick<OpenRequest, "id" | "kind" | "summary" | "expiresAt">;

/** What a webhook is told. */
export type WebhookEvent =
  | { type: "task.waiting" | "task.expiring"; request: AnnouncedRequest }
  | { type: "task.finished"; result: Ending & { writesInDoubt: number; verified: boolean } & Evidence };

export interface WebhookDelivery {
  task: string;
  /** An id for the webhook, or for one recipient of e-mail. Its address stays in the agent's settings. */
  webhook: string;
  at: string;
  news: WebhookEvent;
}

/** How long before a request expires its reminder goes, and the ids of the webhooks that get it. */
export interface Reminder {
  beforeMs: number;
  webhooks: string[];
}
