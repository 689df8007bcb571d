import { moneyWords } from "../../src/loop/policy/controls.js";
import type { SessionPolicyOptions } from "../../src/loop/policy/policy-options.js";

const LISTS = {
  askBefore: "asks before",
  askBeforeRequest: "asks before the requests",
  allowedDomains: "may reach only",
  blockedDomains: "may not reach",
  allowedActions: "may only",
  amountFields: "reads the amount under",
  receipts: "finds receipts at",
} as const;

/** One phrase for each part of a policy. */
export function rulesWords(policy: SessionPolicyOptions = {}): string[] {
  const { approvers, approverGroup, tiers = [], caps = [] } = policy;
  const people = (amount = 1, group?: string) =>
    `${amount} approver${amount === 1 ? "" : "s"}${group ? ` of ${group}` : ""}`;
  return [
    ...Object.entries(LISTS).flatMap(([name, words]) => {
      const list = policy[name as keyof typeof LISTS];
      return list ? `${words} ${list.join(", ") || "nothing"}` : [];
    }),
    ...((approvers ?? approverGroup) ? [`needs ${people(approvers, approverGroup)}`] : []),
    ...tiers.map((tier) => {
      return `needs ${people(tier.approvers, tier.group)} from ${moneyWords({ ...tier, amount: tier.from })}`;
    }),
    ...caps.map((cap) => `approves at most ${moneyWords(cap)} a ${cap.per}`),
  ];
}
