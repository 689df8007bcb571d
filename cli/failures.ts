import { inspect } from "node:util";
import { hasCode, messageOf } from "../src/base/errors.js";

/** Why a command could not go on. The stack is shown only for a fault in the code, or under PERDURE_DEBUG. */
export function describeFailure(error: unknown): string {
  const isBug = error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError;
  if (isBug || process.env.PERDURE_DEBUG) return inspect(error);
  if (hasCode(error, "ENOSPC", "EDQUOT")) {
    const { path } = error as NodeJS.ErrnoException;
    return `The disk is full${path ? `, so ${path} cannot be written` : ""}. Free some space, and run the command again.`;
  }
  if (error instanceof Error && error.name === "ServiceError")
    return `The Temporal server did not answer. ${error.message}: ${messageOf(error.cause)}`;
  const { path = "" } = (error ?? {}) as Partial<NodeJS.ErrnoException>;
  return messageOf(error).includes(path) ? messageOf(error) : `${messageOf(error)} ${path}`;
}
