import { messageOf, UsageError } from "../src/base/errors.js";
import { isDamage, StoreError } from "../src/store/backend.js";

/** Describes an outage of the store or of Temporal. An error that waiting cannot mend is thrown again. */
export function outageIn(error: unknown): string {
  if (error instanceof UsageError || isDamage(error)) throw error;
  return error instanceof StoreError ? error.message : `Cannot reach the Temporal server: ${messageOf(error)}`;
}
