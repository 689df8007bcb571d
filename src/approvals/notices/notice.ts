import { createHash } from "node:crypto";
import { clip, oneLine, printable } from "../../base/text.js";
import type { RequestKind } from "../../loop/requests.js";
import type { WebhookDelivery, WebhookEvent } from "../../loop/webhook-events.js";
import { evidenceLines } from "../receipt-words.js";

/** What a message says of a task. */
export interface WebhookTask {
  agent: string;
  instruction: string;
  consoleUrl?: string;
}

/** A message for people, in the words that e-mail, Slack and Teams share. Every part is plain text. */
export interface Notice {
  /** What has happened, in one line. It is the same for a request's first notice and for its reminder. */
  topic: string;
  headline: string;
  instruction: string;
  /** The request's summary or the task's result, which a page or a model has written. */
  text: string;
  /** The receipts and refusals of a finished task. They quote the site. */
  remarks: string[];
  /** When the request expires, and what happens then. */
  expiry?: string;
  link?: { label: string; url: string };
}

/** The receiver has said that it will never take this message, so it is not sent again. */
export class NoticeRefusedError extends Error {}

const REQUESTS: Record<RequestKind, { waits: string; unanswered: string }> = {
  approval: { waits: "needs an approval", unanswered: "it counts as rejected" },
  question: { waits: "has a question", unanswered: "the task goes on without one" },
  repeat: { waits: "needs to know whether something arrived", unanswered: "the task fails" },
};

export function noticeOf(delivery: WebhookDelivery, about: WebhookTask): Notice {
  const { task, news } = delivery;
  const url = linkOf(delivery, about);
  const subject = `The task ${printable(oneLine(task))}`;
  const instruction = clip(printable(oneLine(about.instruction)), 300);
  if (news.type === "task.finished") {
    const { result } = news;
    const topic = `${subject} ${result.status === "success" ? (result.outcome ? `ended as ${result.outcome}` : "is done") : "did not succeed"}`;
    const link = url ? { label: "Open", url } : undefined;
    return { topic, headline: topic, instruction, text: plain(result.result), remarks: remarksOn(result), link };
  }
  const { kind, summary, expiresAt } = news.request;
  const { waits, unanswered } = REQUESTS[kind];
  return {
    topic: `${subject} ${waits}`,
    headline: news.type === "task.expiring" ? `Reminder: ${subject} still ${waits}` : `${subject} ${waits}`,
    instruction,
    text: plain(summary),
    remarks: [],
    expiry: `This request expires on ${timeOf(expiresAt)}. With no answer by then, ${unanswered}.`,
    link: url ? { label: "Review", url } : undefined,
  };
}

/** The parts of the console's path to the request, or to the finished task. */
export function pathOf({ task, news }: WebhookDelivery): string[] {
  return news.type === "task.finished" ? ["tasks", task] : ["tasks", task, "requests", news.request.id];
}

/** The link carries no token, and the page that it opens only reads. */
export function linkOf(delivery: WebhookDelivery, { consoleUrl }: WebhookTask): string | undefined {
  return consoleUrl && new URL(`/${pathOf(delivery).map(encodeURIComponent).join("/")}`, consoleUrl).href;
}

export const digest = (text: string): string => createHash("sha256").update(text).digest("hex");

/** Text with one kind of line break, and with no character that could hide or reorder a part of it. */
const plain = (text: string) => printable(text.replace(/\r\n|[\r\u2028\u2029]/g, "\n")).trim() || "(nothing)";

/** In the worker's time zone, which it names. */
function timeOf(time: string): string {
  const day = { weekday: "long", day: "numeric", month: "long", year: "numeric" } as const;
  return new Date(time).toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
}

function remarksOn(result: Extract<WebhookEvent, { type: "task.finished" }>["result"]): string[] {
  return [
    ...(result.writesInDoubt > 0 ? [`Writes in doubt: ${result.writesInDoubt}`] : []),
    ...(result.verified ? ["Verified: each submission has a receipt."] : []),
    ...evidenceLines(result).map(printable),
  ];
}

export const SHORTENED = "This text is shortened. The console has all of it.";
