import { messageOf, UsageError } from "../src/base/errors.js";
import { StoreError } from "../src/store/backend.js";

/** For whoever waits through outages: the words for one. Any other error is thrown on. */
export function outageIn(error: unknown): string {
  if (error instanceof UsageError || (error instanceof StoreError && !error.transient)) throw error;
  return error instanceof StoreError ? error.message : `Cannot reach the Temporal server: ${messageOf(error)}`;
}
