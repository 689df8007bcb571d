import { UsageError } from "../base/errors.js";
import { fillAddress, placeholdersOf, wholeAddress } from "../base/receipts-address.js";
import { clip, foldName } from "../base/text.js";
import { hostAndPortOf } from "../loop/policy/domains.js";
import type { SessionPolicyOptions } from "../loop/policy/policy-options.js";
import { SessionPolicy } from "../loop/policy/policy.js";
import type { Task } from "../loop/task.js";

export const MAX_RECEIPTS_PAGES = 5;
/** A longer input is of no use in an address, so a task does not carry it for one. */
const MAX_SPARE_INPUT = 500;

export type ReceiptsTask = Pick<Task, "startUrl" | "policy" | "template" | "spareInputs">;

/**
 * The receipts pages of a task, as whole addresses with the inputs filled in. The task's own come first.
 * A task with no start page, such as one that continues another, goes without those of its agent's that it cannot complete.
 * @throws UsageError for a malformed address, an unknown input, a host that the policy forbids, or too many pages
 */
export function receiptsPagesOf(agentPolicy: SessionPolicyOptions | undefined, task: ReceiptsTask): string[] {
  const inputs = Object.entries({ ...task.spareInputs, ...task.template?.inputs });
  // A column's name is matched whatever its case, as it is in a batch's instruction.
  const inputFor = (name: string) =>
    inputs.find(([each]) => each === name) ?? inputs.find(([each]) => foldName(each) === foldName(name));
  const applies = (address: string) =>
    task.startUrl !== undefined || (URL.canParse(address) && placeholdersOf(address).every(inputFor));
  const given = [...(task.policy?.receipts ?? []), ...(agentPolicy?.receipts ?? []).filter(applies)];
  const policy = new SessionPolicy(agentPolicy, task.policy);
  const pages = given.map((address) => {
    const which = `The receipts page ${JSON.stringify(clip(address, 100))}`;
    const page = fillAddress(wholeAddress(address, task.startUrl), (name) => {
      const input = inputFor(name);
      if (input) return input[1];
      const names = clip(inputs.map(([each]) => each).join(", "), 300) || "none";
      throw new UsageError(
        `${which} has {{${name}}}, which has no input of up to ${MAX_SPARE_INPUT} characters. The inputs given are: ${names}.`,
      );
    });
    const refusal = policy.refusalOf(hostAndPortOf(new URL(page)));
    if (refusal) throw new UsageError(`${which} cannot be opened: ${refusal}.`);
    return page;
  });
  const distinct = [...new Set(pages)];
  if (distinct.length <= MAX_RECEIPTS_PAGES) return distinct;
  throw new UsageError(
    `The task and its agent name ${distinct.length} receipts pages between them. The most is ${MAX_RECEIPTS_PAGES}.`,
  );
}

/** Checks what can be checked of the addresses with no task at hand. @throws UsageError */
export function checkReceiptsAddresses(options: SessionPolicyOptions | undefined, policy: SessionPolicy): void {
  for (const address of options?.receipts ?? []) {
    const url = new URL(wholeAddress(address, "http://start.invalid"));
    const refusal = url.host === "start.invalid" ? undefined : policy.refusalOf(hostAndPortOf(url));
    if (refusal)
      throw new UsageError(`The receipts page ${JSON.stringify(clip(address, 100))} cannot be opened: ${refusal}.`);
  }
}

/** Whoever makes a task does not know its agent's addresses, so the task keeps every input that one could need. */
export function spareInputsOf(
  inputs: Record<string, string>,
  used: ReadonlyMap<string, string>,
): Pick<Task, "spareInputs"> {
  const spare = Object.entries(inputs).filter(([name, value]) => !used.has(name) && value.length <= MAX_SPARE_INPUT);
  return spare.length > 0 ? { spareInputs: Object.fromEntries(spare) } : {};
}
