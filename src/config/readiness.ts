import { checkStaffing } from "../approvals/controls/staffing.js";
import { UsageError } from "../base/errors.js";
import { hostAndPortOf } from "../loop/policy/domains.js";
import type { Task } from "../loop/task.js";
import { Profiles } from "../store/profiles.js";
import type { Store } from "../store/store.js";
import { Tokens } from "../store/tokens.js";
import { receiptsPagesOf, type ReceiptsTask } from "./receipts-pages.js";
import type { ResolvedAgent } from "./resolved-agent.js";

/**
 * @param office absent for a `Session`, which has no store. `starter` is whoever starts the task.
 * @throws UsageError if the task would lack a secret, its saved login or its approvers, has a malformed routine, or may not open its own start page or a receipts page
 */
export async function checkReady(
  task: Pick<Task, "instruction" | "routine" | "batch"> & ReceiptsTask,
  { rules, policy, secretSources, profile, routines }: ResolvedAgent & { profile?: string },
  office?: { store: Store; starter?: string },
): Promise<void> {
  const whole = rules.policy.narrowed(task.policy);
  const refusal = task.startUrl && whole.refusalOf(hostAndPortOf(new URL(task.startUrl)));
  if (refusal) throw new UsageError(`The start page cannot be opened: ${refusal}.`);
  receiptsPagesOf(policy, task);
  await secretSources.check(task);
  if (task.routine !== undefined) await routines?.routineStore(task.routine).read();
  if (profile !== undefined && office) await new Profiles(office.store).read(profile);
  if (!whole.controls.any && !task.batch?.approveOnce) return;
  if (!office) throw new UsageError("Approvers, tiers and caps need a store, which a Session lacks. Use an Agent.");
  if (!whole.asks && !rules.preActionHook)
    throw new UsageError(
      "Approvers, tiers, caps and --approve-once apply to approvals, and no rule asks for one. Add --ask-before-request or --ask-before.",
    );
  await checkStaffing(whole.controls, new Tokens(office.store), office.starter);
}
