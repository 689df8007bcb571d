import { userInfo } from "node:os";
import { checkMessage } from "../src/loop/directions.js";
import { UsageError } from "../src/base/errors.js";
import { DECISIONS, MAX_NAME, type Decided, type HumanRequest } from "../src/loop/requests.js";

export { checkMessage };

export function checkDecision(
  { decision, text, by }: Decided,
  options: { by?: string; markSafe?: boolean },
): { kind: HumanRequest["kind"]; decided: Decided } {
  const kind = (["approval", "repeat", "question"] as const).find((each) => DECISIONS[each].includes(decision));
  if (!kind)
    throw new UsageError(`"${decision}" is not a decision. Give ${Object.values(DECISIONS).flat().join(", ")}.`);
  if (options.markSafe && decision !== "resend")
    throw new UsageError("An endpoint can be marked safe only with resend.");
  const said = decision === "answer" ? checkMessage(text, "An answer") : text?.trim() && checkMessage(text, "A reason");
  const decided = { decision, by: signer(options.by ?? by), ...(said && { text: said }) };
  return { kind, decided };
}

/** The name that goes into the audit trail. */
export function signer(by: unknown = systemUser()): string {
  if (typeof by === "string" && by.trim() !== "" && by.length <= MAX_NAME && !/\p{Cc}/u.test(by)) return by;
  throw new UsageError(`The name of who decides must be one line of 1 to ${MAX_NAME} characters.`);
}

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // In a container, a user often has no name.
    return `user ${process.getuid?.()}`;
  }
}
