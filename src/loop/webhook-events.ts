import type { OpenRequest } from "./requests.js";
import type { Ending, Evidence } from "./task.js";

/** What a webhook is told. */
export type WebhookEvent =
  | { type: "task.waiting"; request: Pick<OpenRequest, "id" | "kind" | "summary" | "expiresAt"> }
  | { type: "task.finished"; result: Ending & { writesInDoubt: number; verified: boolean } & Evidence };

export interface WebhookDelivery {
  task: string;
  /** An id for the webhook. Its address stays in the agent's settings. */
  webhook: string;
  at: string;
  news: WebhookEvent;
}
