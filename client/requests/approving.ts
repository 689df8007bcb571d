// What only an approval has: several people's answers, rows that are struck out, and differences that are to be ignored.
import { randomUUID } from "node:crypto";
import type { WorkflowHandle } from "@temporalio/client";
import { ConflictError, UsageError } from "../../src/base/errors.js";
import { Signatures } from "../../src/loop/approval.js";
import { decisionEntry } from "../../src/loop/audit.js";
import { quorumWords, stillNeeded, type Needs } from "../../src/loop/policy/controls.js";
import type { Decided, OpenRequest, Proposal } from "../../src/loop/requests.js";
import { AuditLog } from "../../src/store/audit-log.js";
import { SiteRules } from "../../src/store/site-rules.js";
import type { Services } from "../../temporal/services.js";

type Signature = Decided & { at: string; nonce: string };

/**
 * Returns a function that makes the site rules which the answer asks for.
 * @throws UsageError if the request has no such rows, or no such differences
 */
export async function checkApproval(
  { store }: Services,
  id: string,
  request: OpenRequest,
  { struck = [], ignoreDifferences, by = "" }: Decided & { ignoreDifferences?: boolean },
): Promise<() => Promise<void>> {
  const isPlain = struck.length === 0 && !ignoreDifferences;
  const proposal =
    isPlain || !request.proposal ? undefined : await store.artifacts(id).getJson<Proposal>(request.proposal);
  const strange = struck.find((number) => !proposal?.sheet?.rows.some(({ row }) => row === number));
  if (strange !== undefined)
    throw new UsageError(
      proposal?.sheet
        ? `The request has no row ${strange}.`
        : "The request is not for a sheet, so it has no rows to strike out.",
    );
  const parts = ignoreDifferences ? (proposal?.differences ?? []).flatMap(({ part }) => part ?? []) : [];
  if (ignoreDifferences && parts.length === 0)
    throw new UsageError("The request has no difference that a site rule could ignore.");
  return async () => {
    for (const part of new Set(parts))
      await new SiteRules(store).addVarying(new URL(proposal?.url ?? "").origin, part, { by, task: id });
  };
}

/**
 * Adds one person's answer to a request that needs particular people. The store puts the answers in order, so this
 * works with no worker up. Returns whom the request still needs, if anybody.
 * @throws ConflictError if this person has no say
 */
export async function sign(
  { records, store }: Services,
  workflow: WorkflowHandle,
  request: OpenRequest & { needs: Needs },
  decided: Decided,
): Promise<string | undefined> {
  const [id, signatures] = [workflow.workflowId, new Signatures<Signature>(request.needs)];
  const own: Signature = { ...decided, at: new Date().toISOString(), nonce: randomUUID() };
  const { answers } = signatures;
  let refusal: string | undefined;
  while (answers.at(-1)?.nonce !== own.nonce) {
    refusal = signatures.whyRefused(own);
    const next = await records.signature(id, request.id, answers.length, refusal ? undefined : own);
    if (!next) break;
    answers.push(next);
  }
  // Whoever gave an earlier answer may have crashed before the task had it. The task ignores one that it has.
  const { decisionSignal } = await import("../../workflows/definitions.js");
  const log = new AuditLog(store, id);
  const { verdict } = signatures;
  for (const { by = "", at, decision } of answers)
    if (decision === "approve")
      await log.add({ type: "signed", at, request: request.id, summary: request.summary, by });
  if (verdict) await log.add(decisionEntry(request, verdict));
  for (const answer of answers)
    await workflow.signal(decisionSignal, { request: request.id, ...answer }).catch(async (error: unknown) => {
      if (!(await records.readConclusion(id))) throw error;
    });
  if (verdict) await records.markDelivered(id, request.id);
  if (refusal) throw new ConflictError(`That answer does not count. ${refusal}`);
  return verdict ? undefined : quorumWords(stillNeeded(request.needs, signatures.approvers));
}
