import type { OpenRequest } from "./requests.js";
import type { Ending } from "./task.js";

/** What a webhook is told. */
export type WebhookEvent =
  | { type: "task.waiting"; request: Pick<OpenRequest, "id" | "kind" | "summary" | "expiresAt"> }
  | { type: "task.finished"; result: Ending & { writesInDoubt: number } };

export interface WebhookDelivery {
  task: string;
  /** Stands for the address, which stays with the agent. */
  webhook: string;
  at: string;
  news: WebhookEvent;
}
