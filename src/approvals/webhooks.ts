import { createHash } from "node:crypto";
import { z } from "zod";
import { hasCode } from "../base/errors.js";
import { clip, oneLine } from "../base/text.js";
import type { RequestKind } from "../loop/requests.js";
import type { WebhookDelivery } from "../loop/webhook-events.js";
import { evidenceLines } from "./receipt-words.js";

const ANSWER_TIMEOUT_MS = 15_000;
const GONE = 410;

export interface WebhookConfig {
  url: string;
  /** The Standard Webhooks signing key: `whsec_` and at least 24 bytes in base64. Required unless `format` is "slack". */
  secret?: string;
  /** @default "json" */
  format?: "json" | "slack";
}

export const webhookSchema = z
  .strictObject({
    // The address may itself be a credential, so no message quotes it.
    url: z
      .string()
      .refine(
        (url) => /^https?:\/\/[^/@]+(\/|$)/i.test(url) && URL.canParse(url),
        "must be an http:// or https:// address with no login",
      ),
    secret: z
      .string()
      .regex(
        /^whsec_([\w+/]{4}){8,}([\w+/]{2}==|[\w+/]{3}=)?$/,
        "must be whsec_ and 24 or more bytes in base64, as from: openssl rand -base64 32",
      )
      .optional(),
    format: z.enum(["json", "slack"]).optional(),
  })
  .refine(({ secret, format }) => secret !== undefined || format === "slack", {
    path: ["secret"],
    error: "is needed to sign each message",
  });

export const idOf = ({ url }: WebhookConfig): string => digest(url).slice(0, 12);

/** What a message says of a task. */
export interface WebhookTask {
  agent: string;
  instruction: string;
  consoleUrl?: string;
}

/** @throws if the message should be sent again */
export async function send(
  webhook: WebhookConfig,
  { task, at, news }: WebhookDelivery,
  about: WebhookTask,
): Promise<void> {
  const { type, ...facts } = news;
  const path = news.type === "task.waiting" ? ["tasks", task, "requests", news.request.id] : ["tasks", task];
  const url = about.consoleUrl && new URL(`/${path.map(encodeURIComponent).join("/")}`, about.consoleUrl).href;
  const data = { id: task, agent: about.agent, instruction: clip(about.instruction, 1000), ...facts, url };
  const body = JSON.stringify(webhook.format === "slack" ? slackMessage(data, news) : { type, timestamp: at, data });
  const [id, now] = [`msg_${digest(`${task} ${at} ${path.join()}`).slice(0, 28)}`, new Date()];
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
  if (!response.ok && response.status !== GONE) throw new Error(`The webhook at ${host} answered ${response.status}.`);
}

const WAITS: Record<RequestKind, string> = {
  approval: "needs an approval",
  question: "has a question",
  repeat: "needs to know whether something arrived",
};

function remarksOn(result: Extract<WebhookDelivery["news"], { type: "task.finished" }>["result"]): string[] {
  return [
    ...(result.writesInDoubt > 0 ? [`Writes in doubt: ${result.writesInDoubt}`] : []),
    ...(result.verified ? ["Verified: each submission has a receipt."] : []),
    ...evidenceLines(result),
  ];
}

/** All that a page, a model or a user wrote goes in plain text, where it can mention nobody and link to nothing. */
function slackMessage(
  { id, instruction, url }: { id: string; instruction: string; url?: string },
  news: WebhookDelivery["news"],
): object {
  const waits = news.type === "task.waiting";
  const headline = `The task ${id} ${waits ? WAITS[news.request.kind] : news.result.status === "success" ? "is done" : "did not succeed"}`;
  const remarks = waits ? [] : remarksOn(news.result);
  const plain = (text: string, limit: number) => ({
    type: "plain_text",
    text: clip(text.trim() || "(nothing)", limit),
    emoji: false,
  });
  return {
    text: headline.replace(/[&<>]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign] ?? ""),
    mrkdwn: false,
    blocks: [
      { type: "header", text: plain(headline, 150) },
      { type: "context", elements: [plain(oneLine(instruction), 300)] },
      { type: "section", text: plain(waits ? news.request.summary : news.result.result, 3000) },
      ...(remarks.length > 0 ? [{ type: "section", text: plain(remarks.join("\n"), 3000) }] : []),
      ...(url
        ? [{ type: "actions", elements: [{ type: "button", text: plain(waits ? "Review" : "Open", 75), url }] }]
        : []),
    ],
  };
}

const digest = (text: string) => createHash("sha256").update(text).digest("hex");
