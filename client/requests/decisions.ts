import { randomUUID } from "node:crypto";
import type { WorkflowHandle } from "@temporalio/client";
import type { PendingRequest } from "../../src/approvals/pending.js";
import { receiptWords } from "../../src/approvals/receipt-words.js";
import { ConflictError } from "../../src/base/errors.js";
import { clip } from "../../src/base/text.js";
import { decisionEntry, type AuditEntry } from "../../src/loop/audit.js";
import { answers, type Decided, type OpenRequest, type RequestKind } from "../../src/loop/requests.js";
import { AuditLog } from "../../src/store/audit-log.js";
import type { StoredSiteRule } from "../../src/store/site-rule-records.js";
import { SiteRules } from "../../src/store/site-rules.js";
import type { Services } from "../../temporal/services.js";
import { checkApproval, sign } from "./approving.js";
import { recentSignals } from "../recent-signals.js";
import { readStatus, statusMemoOf } from "../status.js";

/** The options of `TaskClient`'s `approve`, `reject` and `answer`. `request` is the id of the request to answer. */
export interface DecisionOptions {
  /** @default the one request that is pending */
  request?: string;
  /** Who decides, for the audit trail. @default the system's name for the user */
  by?: string;
  /** The token of the person who decides. Approvers, tiers and groups count no other name. @default PERDURE_USER_TOKEN */
  token?: string;
}

/** The options of `TaskClient.approve`. */
export interface ApproveOptions extends DecisionOptions {
  /** For the approval of a whole sheet: the numbers of the rows to leave out. @default none */
  strike?: number[];
  /** For a second request: make the site rules that the parts which differ change by themselves. @default false */
  ignoreDifferences?: boolean;
}

/** The options of `TaskClient.settle`, which decides about a write that may be a repeat. */
export interface SettleOptions extends DecisionOptions {
  /** Make the site rule that this request saves nothing, for every task of the store. Only with `resend`. @default false */
  markSafe?: boolean;
}

/** The request that `TaskClient.settle` answered. */
export interface SettledRequest extends PendingRequest {
  /** After an approval that is not the last: whom the request still needs, in words. */
  stillNeeds?: string;
  /** The site rule that `markSafe` made. */
  rule?: StoredSiteRule;
  /** The other tasks that were waiting because of this doubt, and have been given the answer. */
  released?: string[];
  /** After `absent`: the tasks that wait to send what a released task now sends. Each needs an answer of its own. */
  stillWaiting?: string[];
}

/**
 * The pending request of that kind, or the one that is named.
 * @throws ConflictError if there is no such request, or it has expired
 */
export async function findRequest(
  services: Services,
  id: string,
  kind: RequestKind,
  request?: string,
): Promise<{ chosen: OpenRequest; workflow: WorkflowHandle; plainSignals: boolean }> {
  const finished = (await readStatus(services, id)).state === "finished";
  const workflow = finished ? undefined : (await services.temporal()).client.workflow.getHandle(id);
  const { pending = [], plainSignals = false } = workflow ? statusMemoOf(await workflow.describe()) : {};
  const chosen = pending.find((each) => each.kind === kind && each.id === (request ?? each.id));
  if (!workflow || !chosen) {
    const waiting = pending.map((each) => `the ${each.kind} ${each.id}`).join(", ") || "none";
    const state = finished
      ? "has finished"
      : `has no pending ${kind}${request ? ` "${clip(request, 100)}"` : ""}. It waits for ${waiting}`;
    const trail = await new AuditLog(services.store, id).read();
    throw new ConflictError(`The task "${id}" ${state}.${fateOf(trail, kind, request)}`);
  }
  if (new Date().toISOString() > chosen.expiresAt)
    throw new ConflictError(`The ${kind} ${chosen.id} expired at ${chosen.expiresAt}.`);
  return { chosen, workflow, plainSignals };
}

/**
 * Gives a person's answer to a pending request, and returns that request.
 * @throws ConflictError if there is no such request, or it has expired, or it has an answer already
 */
export async function deliver(
  services: Services,
  id: string,
  kind: RequestKind,
  decided: Decided,
  { request, markSafe, ignoreDifferences }: SettleOptions & ApproveOptions,
): Promise<OpenRequest & Pick<SettledRequest, "rule" | "stillNeeds">> {
  const { records, store } = services;
  const log = new AuditLog(store, id);
  const { chosen, workflow, plainSignals } = await findRequest(services, id, kind, request);
  const ignore = await checkApproval(services, id, chosen, { ...decided, ignoreDifferences });
  if (chosen.needs) {
    const stillNeeds = await sign(services, workflow, { ...chosen, needs: chosen.needs }, decided);
    await ignore();
    return { ...chosen, stillNeeds };
  }
  // The task must find the rule when it hears the answer.
  const siteRules = new SiteRules(store);
  const made = markSafe ? await siteRules.addSavesNothing(chosen.write, { by: decided.by ?? "", task: id }) : undefined;
  const at = new Date().toISOString();
  // The workflow takes the first signal and ignores the rest, so a later answer must not seem to have counted.
  const marked = made && { text: `It saves nothing: ${made.rule.pattern}`, savesNothing: true as const };
  const own = { ...decided, ...marked, at, nonce: randomUUID() };
  const first = { ...own, ...(await signalled(services, id, chosen, plainSignals)) };
  const { nonce, ...existing } = await records.answer(id, chosen.id, first);
  const stands = nonce === own.nonce;
  // Whoever answered first with anything but resend did not think that the request saves nothing.
  const keepsRule = made && (existing.decision === "resend" || !made.isNew);
  if (made && !keepsRule) await siteRules.forget(made.rule);
  if (stands) await Promise.all([log.add(decisionEntry(chosen, existing)), ignore()]);
  const { decisionSignal } = await import("../../workflows/definitions.js");
  await workflow.signal(decisionSignal, { request: chosen.id, ...existing }).catch(async (error: unknown) => {
    // Somebody else's signal may already have ended the task.
    if (!(await records.readConclusion(id))) throw error;
  });
  await records.markDelivered(id, chosen.id);
  if (stands) return { ...chosen, rule: made?.rule };
  throw new ConflictError(
    `That ${kind} was already answered with ${existing.decision}${existing.by ? ` by ${existing.by}` : ""}, which stands. To stop the task, cancel it.` +
      (keepsRule ? ` The site has the rule ${made.rule.pattern} all the same.` : ""),
  );
}

/** Says what became of the named request, or else of the last request of this kind. */
function fateOf(trail: AuditEntry[], kind: RequestKind, request: string | undefined): string {
  const asked = trail
    .filter((entry) => entry.type === "asked")
    .filter((entry) => (request ? entry.request === request : entry.kind === kind));
  const meant = request ?? asked.sort((a, b) => a.at.localeCompare(b.at)).at(-1)?.request;
  for (const entry of trail) {
    if (entry.type === "expired" && entry.request === meant) return ` Request ${meant} expired at ${entry.at}.`;
    if (entry.type === "withdrawn" && entry.request === meant) {
      const why = entry.receipt ? ` The write had arrived: a receipt was ${receiptWords(entry.receipt)}.` : "";
      return ` Request ${meant} was withdrawn at ${entry.at}, and needs no answer.${why}`;
    }
    if (entry.type === "decided" && entry.request === meant)
      return ` Request ${meant} was already answered with ${entry.decision}${entry.by ? ` by ${entry.by}` : ""}, at ${entry.at}.`;
  }
  return request !== undefined && asked.length === 0 ? " It has never made that request." : "";
}

/** An answer that came straight from some Temporal client, which the store knows nothing of. */
async function signalled(
  services: Services,
  workflowId: string,
  request: OpenRequest,
  acceptsPlain: boolean,
): Promise<(Decided & { nonce: string }) | undefined> {
  for (const { name, given } of await recentSignals(services, workflowId, acceptsPlain))
    if (name === "decision" && answers(given, request))
      return { decision: given.decision, text: given.text, by: given.by, nonce: "" };
  return undefined;
}
