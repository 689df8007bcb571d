import type { Decided } from "./requests.js";
import type { Approval } from "./steps.js";

/** Only a plain "approve" approves. @param unanswered the reason to give the model if nobody decided */
export function approvalOf(decided: Decided | undefined, unanswered: string): Approval {
  if (!decided) return { approved: false, reason: unanswered };
  const { decision, at, text: reason, by = "A person" } = decided;
  return decision === "approve" ? { approved: true, at } : { approved: false, reason, by };
}
