import { proxyActivities, workflowInfo } from "@temporalio/workflow";
import type { OfficeActivities } from "../activities/office.js";

export const BATCH_WORKFLOW = "perdureBatch";
export const SCHEDULED_RUN_WORKFLOW = "perdureScheduledRun";

/** An activity that watches tasks comes back after this long even with no news. */
export const WATCH_MS = 30 * 60_000;

/** Watching tasks holds an activity slot for a long time. It has its own queue, so that model calls keep their slots. */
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
