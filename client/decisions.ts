import { UsageError } from "../src/loop/errors.js";
import type { Decided, PendingRequest } from "../src/loop/task.js";
import type { Services } from "../worker/services.js";
import { readStatus, standingOf } from "./status.js";

export interface SettleOptions {
  /** @default the one request that is pending */
  request?: string;
  /** Never ask about this endpoint again, in any task. Only with `resend`. @default false */
  markSafe?: boolean;
}

/** Gives a person's answer to a pending request. @throws UsageError if there is none such, or it has another answer */
export async function deliver(
  services: Services,
  id: string,
  kind: PendingRequest["kind"],
  decided: Decided,
  { request, markSafe }: SettleOptions,
): Promise<void> {
  if ((await readStatus(services, id)).state === "finished") throw new UsageError(`The task "${id}" has finished.`);
  const workflow = (await services.temporal()).client.workflow.getHandle(id);
  const { pending } = standingOf(await workflow.describe());
  const chosen = pending.find((each) => each.kind === kind && each.id === (request ?? each.id));
  if (!chosen) {
    const waiting = pending.map((each) => `the ${each.kind} ${each.id}`).join(", ") || "none";
    throw new UsageError(
      `The task "${id}" has no pending ${kind}${request ? ` "${request}"` : ""}. It waits for ${waiting}.`,
    );
  }
  const { records } = services;
  // The workflow takes the first signal and ignores the rest, so a later answer must not seem to have counted.
  const standing = await records.answer(chosen.id, decided);
  const stands = standing.decision === decided.decision;
  if (markSafe && stands && chosen.endpoint) await records.markSafe(chosen.endpoint);
  const { decisionSignal } = await import("../workflows/definitions.js");
  await workflow.signal(decisionSignal, { request: chosen.id, ...standing });
  await records.markDelivered(chosen.id);
  if (stands) return;
  throw new UsageError(
    `That ${kind} was already answered with ${standing.decision}, which stands. To stop the task, cancel it.`,
  );
}
