import { z } from "zod";
import { hasCode } from "../base/errors.js";
import { clip } from "../base/text.js";
import type { WebhookDelivery, WebhookEventType } from "../loop/webhook-events.js";
import { eventsSchema } from "./notices/email-config.js";
import { digest, linkOf, NoticeRefusedError, noticeOf, pathOf, type WebhookTask } from "./notices/notice.js";
import { slackMessage } from "./notices/slack.js";
import { teamsMessage } from "./notices/teams.js";

const ANSWER_TIMEOUT_MS = 15_000;
const GONE = 410;
/** A timeout, and too many requests. Any other 4xx from Teams would be the answer to every retry too. */
const PASSING = [408, 429];

/** An entry of an agent's `webhooks` that posts to a program, to Slack or to Teams. */
export interface WebhookConfig {
  url: string;
  /** The Standard Webhooks signing key: `whsec_` and at least 24 bytes in base64. Required for the format "json". */
  secret?: string;
  /** @default "json" */
  format?: "json" | "slack" | "teams";
  /** What to send. @default every event, except that the format "json" leaves out "task.expiring" */
  events?: WebhookEventType[];
}

export const webhookSchema = z
  .strictObject({
    // The address may itself be a credential, so no message quotes it.
    url: z.string().refine((url) => /^https?:\/\/[^/@]+(\/|$)/i.test(url) && URL.canParse(url), {
      error: ({ input }) =>
        /^smtps?:/i.test(String(input))
          ? 'is a mail server, which needs format: "email"'
          : "must be an http:// or https:// address with no login",
    }),
    secret: z
      .string()
      .regex(
        /^whsec_([\w+/]{4}){8,}([\w+/]{2}==|[\w+/]{3}=)?$/,
        "must be whsec_ and 24 or more bytes in base64, as from: openssl rand -base64 32",
      )
      .optional(),
    format: z.enum(["json", "slack", "teams"]).optional(),
    events: eventsSchema,
  })
  .refine(({ secret, format = "json" }) => secret !== undefined || format !== "json", {
    path: ["secret"],
    error: "is needed to sign each message",
  });

export const idOf = ({ url }: WebhookConfig): string => digest(url).slice(0, 12);

/** @throws NoticeRefusedError if Teams refuses the message, and any other error if it should be sent again */
export async function send(webhook: WebhookConfig, delivery: WebhookDelivery, about: WebhookTask): Promise<void> {
  const body = JSON.stringify(bodyOf(webhook, delivery, about));
  const id = `msg_${digest(`${delivery.task} ${delivery.at} ${pathOf(delivery).join()}`).slice(0, 28)}`;
  const now = new Date();
  const { Webhook } = await import("standardwebhooks");
  const headers = {
    "content-type": "application/json",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    ...(webhook.secret && { "webhook-signature": new Webhook(webhook.secret).sign(id, now, body) }),
  };
  const { host } = new URL(webhook.url);
  const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
  const request = { method: "POST", headers, body, redirect: "manual", signal } as const;
  const response = await fetch(webhook.url, request).catch((error: Error) => {
    throw new Error(
      `The webhook at ${host} ${hasCode(error.cause, "ECONNREFUSED") ? "refused the connection" : "did not answer"}.`,
    );
  });
  await response.body?.cancel();
  const { ok, status } = response;
  const answered = `The webhook at ${host} answered ${status}.`;
  if (webhook.format === "teams" && status >= 400 && status < 500 && !PASSING.includes(status))
    throw new NoticeRefusedError(
      `${answered} Check that the workflow is on, that anyone may trigger it, and that its whole address is given.`,
    );
  if (!ok && status !== GONE) throw new Error(answered);
}

function bodyOf({ format }: WebhookConfig, delivery: WebhookDelivery, about: WebhookTask): object {
  if (format === "slack") return slackMessage(noticeOf(delivery, about));
  if (format === "teams") return teamsMessage(noticeOf(delivery, about));
  const { type, ...facts } = delivery.news;
  const task = { id: delivery.task, agent: about.agent, instruction: clip(about.instruction, 1000) };
  return { type, timestamp: delivery.at, data: { ...task, ...facts, url: linkOf(delivery, about) } };
}
