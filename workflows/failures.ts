import { ActivityFailure, ApplicationFailure } from "@temporalio/workflow";
import type { LeaseEnd } from "../src/loop/leases.js";
import { TaskFailure } from "../src/loop/task-failure.js";
import type { FailureReason } from "../src/loop/task.js";

/** The `TaskFailure` that an activity threw, if that is why it failed. */
export function taskFailureIn(error: unknown): TaskFailure | undefined {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  if (!(cause instanceof ApplicationFailure) || cause.type !== "TaskFailure") return undefined;
  return new TaskFailure(cause.details?.[0] as FailureReason, cause.message);
}

/** A worker that went silent or stopped has merely lost the lease. Any other failure is a fault of the browser. */
export function failedLease(error: unknown): LeaseEnd {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  const fault = cause instanceof ApplicationFailure && cause.type !== "Interrupted";
  return fault ? { why: "fault", detail: cause.message, endings: [] } : { why: "expired", endings: [] };
}

/** Lets a failure that ends the task cross from an activity to the loop. */
export async function unwrapped<T>(activity: Promise<T>): Promise<T> {
  try {
    return await activity;
  } catch (error) {
    throw taskFailureIn(error) ?? error;
  }
}
