// What an answer says became of a write. A refused write may be sent again freely, so whatever is unclear is in doubt.
import { clip, oneLine, printable } from "../../../base/text.js";
import type { WriteEnding } from "../../../loop/journal/writes.js";
import { parsedJson, type Sent } from "../request-operations.js";
import { graphql } from "./graphql.js";
import { jsonRpc } from "./json-rpc.js";
import { odataBatch } from "./odata.js";
import { fateOf, type Rpc } from "./parts.js";
import { reasonIn } from "./reasons.js";
import { soap, xmlRpc } from "./xml-calls.js";

const MAX_REASON = 300;

export type Judgement = Pick<WriteEnding, "outcome" | "why" | "refused" | "error">;

export interface SiteAnswer {
  status: number;
  contentType?: string;
  /** Absent if it was not read to its end. */
  body?: string;
}

/** Undefined unless the request is a call in a protocol that has errors of its own. */
export function rpcOf(sent: Sent): Rpc | undefined {
  const json = parsedJson(sent.body);
  // GraphQL sends files in a form, with the call in one field.
  const withFiles = () => parsedJson(sent.fields.find(({ name }) => name === "operations")?.value ?? "");
  const bare = /^application\/graphql\s*(;|$)/i.test(sent.headers["content-type"] ?? "") && { query: sent.body };
  return odataBatch(sent) ?? jsonRpc(json) ?? graphql(bare || (json ?? withFiles())) ?? xmlRpc(sent) ?? soap(sent);
}

/** Whether the body can add anything to the status. */
export function needsBody(status: number, rpc: Rpc | undefined): boolean {
  if (fateOf(status) === "refused") return true;
  return rpc !== undefined && ((status < 300 && status !== 204) || (status === 500 && rpc.refusesBy500 === true));
}

export function judge(answer: SiteAnswer, rpc: Rpc | undefined, redact: (text: string) => string): Judgement {
  const { status, contentType, body } = answer;
  const parts = (body && rpc?.partsOf(body)) || [];
  const failed = parts.filter(({ fate }) => fate !== "done");
  const byStatus = fateOf(status);
  if (byStatus === "done" && failed.length === 0) return { outcome: "answered" };

  const reasons = [...new Set(failed.flatMap(({ reason }) => reason || []))].join("; ");
  const reason = reasons || (byStatus === "refused" && body ? reasonIn(body, contentType) : "");
  // A secret is matched as it stands, and once more in case the markup had broken it over lines.
  const error = clip(printable(redact(oneLine(redact(reason)))), MAX_REASON);
  const doubt = (why: string): Judgement =>
    error ? { outcome: "in_doubt", why: `${why}: ${error}`, error } : { outcome: "in_doubt", why };
  if (failed.length < parts.length)
    return doubt(
      failed.length > 0
        ? "the site did a part of it, and not the rest"
        : `the site answered ${status}, yet with a result`,
    );
  const isRefused = byStatus === "refused" || (failed.length > 0 && failed.every(({ fate }) => fate === "refused"));
  if (isRefused) return { outcome: "answered", refused: true, ...(error && { error }) };
  return doubt(byStatus === "done" ? "the site's answer leaves open what it did" : `the site answered ${status}`);
}
