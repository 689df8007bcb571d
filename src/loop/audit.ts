import { labelOf, type Receipt, type WriteReport } from "./journal/writes.js";
import type { SettledOnPage } from "./receipts/receipt-steps.js";
import type { Decided, Proposal, HumanRequest } from "./requests.js";

/** One line of a task's audit trail. `by` is the name that the sender gave, or null if they gave none. */
export type AuditEntry = { at: string } & (
  | { type: "asked"; request: string; kind: HumanRequest["kind"]; summary: string; proposal?: Proposal }
  | {
      type: "decided";
      request: string;
      summary: string;
      decision: Decided["decision"];
      by: string | null;
      text?: string;
      /** The rows that were struck out of a sheet. */
      struck?: number[];
    }
  /** `signed`: one of several people has approved. `barred`: a cap, or a row's being struck out, has stopped it. */
  | { type: "signed"; request: string; summary: string; by: string }
  | { type: "barred"; request: string; summary: string; text: string }
  /** `receipt`: the request was withdrawn because this receipt turned up. */
  | { type: "expired" | "withdrawn"; request: string; summary: string; receipt?: Receipt }
  | { type: "steered"; by: string | null; text: string; followUp?: true }
  | { type: "started" | "paused" | "resumed" | "cancelled" | "took_over" | "handed_back"; by: string | null }
  | { type: "input"; by: string; action: string; ok: boolean; text: string }
  | { type: "secret"; name: string; use: "typed" | "totp" | "basic"; host: string; step: number }
  /** A doubt was settled by a page, or from outside its task. `askedBy` is the task whose request was answered, if one had asked. */
  | {
      type: "settled";
      write: string;
      summary: string;
      decision: "arrived" | "absent";
      by: string | null;
      askedBy?: string;
    }
  | SentAgain
  | NoticeEntry
  | ({ type: "write" } & Omit<WriteReport, "at" | "control" | "followed">)
);

/** The model's call of `send_again`. `control` is absent if it allowed a page's background writes. */
export interface SentAgain {
  type: "sent_again";
  step: number;
  control?: string;
  reason: string;
}

/** The latest attempt at one message to one webhook, or to one recipient of e-mail. */
export interface NoticeEntry {
  type: "notice";
  event: "task.waiting" | "task.expiring" | "task.finished";
  /** The id of the request, unless the message is of the task's end. */
  about?: string;
  /** An id that tells two webhooks of one host apart. */
  receiver: string;
  to: string;
  /** A message that has `failed` is retried, and one that was `refused` is not. */
  outcome: "sent" | "failed" | "refused";
  error?: string;
}

export function decisionEntry(
  { id, summary }: HumanRequest,
  { decision, text, by, at, struck }: Decided & { at: string },
): AuditEntry {
  return {
    type: "decided",
    at,
    request: id,
    summary,
    decision,
    by: by ?? null,
    ...(text && { text }),
    ...(struck && { struck }),
  };
}

export function settledEntry({ earlier: { entry }, settlement, by }: SettledOnPage, at: string): AuditEntry {
  const decision = settlement === "arrived" ? settlement : "absent";
  return { type: "settled", at, write: entry.id, summary: labelOf(entry), decision, by };
}

export function writeEntry(write: WriteReport): AuditEntry {
  const entry = { type: "write" as const, ...write };
  delete entry.control;
  delete entry.followed;
  return entry;
}
