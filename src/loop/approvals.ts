import type { Approval, Check, Steps } from "./steps.js";

export interface ApprovalState {
  /** The pages on which an action was refused, and none approved since. */
  declined: string[];
  /** A proposal that was approved, but whose browser had been given back by then. It holds for one use. */
  grant?: string;
}

/** Asks a person about a check, unless what they have already said settles it. */
export async function approvalOf(check: Check, state: ApprovalState, steps: Pick<Steps, "approve">): Promise<Approval> {
  const settled = state.grant === check.proposal || (check.followUp && !state.declined.includes(check.page));
  delete state.grant;
  const approval: Approval = settled ? { approved: true } : await steps.approve(check);
  state.declined = state.declined.filter((page) => page !== check.page);
  if (!approval.approved) state.declined.push(check.page);
  return approval;
}
