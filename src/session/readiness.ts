import { placeOf } from "../loop/domains.js";
import { UsageError } from "../loop/errors.js";
import type { Task } from "../loop/task.js";
import type { Profiles } from "../store/profiles.js";
import type { Behaviour } from "./options.js";

/** @throws UsageError if the task would lack a secret or its saved login, or may not open its own start page */
export async function checkReady(
  task: Pick<Task, "instruction" | "startUrl" | "policy">,
  { rules, vault, profile }: Behaviour & { profile?: string },
  profiles?: Profiles,
): Promise<void> {
  const refusal = task.startUrl && rules.policy.narrowed(task.policy).refusalOf(placeOf(new URL(task.startUrl)));
  if (refusal) throw new UsageError(`The start page cannot be opened: ${refusal}.`);
  await vault.check(task);
  if (profile !== undefined) await profiles?.read(profile);
}
