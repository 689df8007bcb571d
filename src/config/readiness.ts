import { UsageError } from "../base/errors.js";
import { hostAndPortOf } from "../loop/policy/domains.js";
import type { Task } from "../loop/task.js";
import type { Profiles } from "../store/profiles.js";
import { receiptsPagesOf, type ReceiptsTask } from "./receipts-pages.js";
import type { ResolvedAgent } from "./resolved-agent.js";

/** @throws UsageError if the task would lack a secret or its saved login, has a malformed routine, or may not open its own start page or a receipts page */
export async function checkReady(
  task: Pick<Task, "instruction" | "routine"> & ReceiptsTask,
  { rules, policy, secretSources, profile, routines }: ResolvedAgent & { profile?: string },
  profiles?: Profiles,
): Promise<void> {
  const refusal = task.startUrl && rules.policy.narrowed(task.policy).refusalOf(hostAndPortOf(new URL(task.startUrl)));
  if (refusal) throw new UsageError(`The start page cannot be opened: ${refusal}.`);
  receiptsPagesOf(policy, task);
  await secretSources.check(task);
  if (task.routine !== undefined) await routines?.routineStore(task.routine).read();
  if (profile !== undefined) await profiles?.read(profile);
}
