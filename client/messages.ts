import { userInfo } from "node:os";
import { UsageError } from "../src/base/errors.js";
import { ignoredErrors } from "../src/base/ignore-errors.js";
import { checkMessage } from "../src/loop/directions.js";
import { ALL_DECISIONS, isDecisionFor, MAX_NAME, REQUEST_KINDS, type Decided } from "../src/loop/requests.js";

export function checkDecision(
  { decision, text, by, struck = [] }: Decided,
  options: { by?: string; markSafe?: boolean; ignoreDifferences?: boolean },
) {
  const kind = REQUEST_KINDS.find((each) => isDecisionFor(each, decision));
  if (!kind) throw new UsageError(`"${decision}" is not a decision. Give ${ALL_DECISIONS.join(", ")}.`);
  if (options.markSafe && decision !== "resend") throw new UsageError("A request can be marked safe only with resend.");
  if (decision !== "approve" && (struck.length > 0 || options.ignoreDifferences))
    throw new UsageError("Rows can be struck out, and differences ignored, only with approve.");
  const said = decision === "answer" ? checkMessage(text, "An answer") : text?.trim() && checkMessage(text, "A reason");
  return {
    kind,
    decided: {
      decision,
      by: signer(options.by ?? by),
      ...(said && { text: said }),
      ...(struck.length > 0 && { struck }),
    },
  };
}

/** The name that goes into the audit trail. */
export function signer(by: unknown = systemUser()): string {
  if (typeof by === "string" && by.trim() !== "" && by.length <= MAX_NAME && !/\p{Cc}/u.test(by)) return by;
  throw new UsageError(`The name of who decides must be one line of 1 to ${MAX_NAME} characters.`);
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch (error) {
    // In a container, a user often has no name.
    ignoredErrors.show(error);
    return `user ${process.getuid?.()}`;
  }
}
