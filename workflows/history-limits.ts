import { workflowInfo } from "@temporalio/workflow";

/** Whether the workflow should continue as new. The default limits are those of batches and schedules. */
export function historyIsLong({ events, bytes } = { events: 600, bytes: 1024 * 1024 }): boolean {
  const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
  return continueAsNewSuggested || historyLength > events || historySize > bytes;
}
