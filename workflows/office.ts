import { proxyActivities, workflowInfo } from "@temporalio/workflow";
import type { OfficeActivities } from "../activities/office.js";

export const BATCH_WORKFLOW = "perdureBatch";
export const SCHEDULED_RUN_WORKFLOW = "perdureScheduledRun";

/** An activity that watches tasks comes back after this long even with no news. */
export const WATCH_MS = 30 * 60_000;

const RUN_EVENTS = 600;
const RUN_BYTES = 1024 * 1024;

/** Watching takes an activity's slot for long. On a queue of its own, it cannot take the last from a model call. */
export function officeQueue(queue: string): string {
  return `${queue}/office`;
}

export function office(): OfficeActivities {
  return proxyActivities<OfficeActivities>({
    taskQueue: officeQueue(workflowInfo().taskQueue),
    startToCloseTimeout: WATCH_MS * 2,
    heartbeatTimeout: "5s",
    retry: { initialInterval: "250ms", maximumInterval: "5s" },
  });
}

export function historyIsLong(): boolean {
  const { continueAsNewSuggested, historyLength, historySize } = workflowInfo();
  return continueAsNewSuggested || historyLength > RUN_EVENTS || historySize > RUN_BYTES;
}
