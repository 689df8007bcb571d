import { ApplicationFailure, Context } from "@temporalio/activity";
import { messageOf } from "../src/base/errors.js";
import type { FailureReason } from "../src/loop/task.js";
import { isDamage, StoreError } from "../src/store/backend.js";
import { WrongKeyError } from "../src/store/cipher.js";

export interface Invocation {
  /** The task's id. */
  id: string;
  signal: AbortSignal;
}

/**
 * Makes `work` an activity that heartbeats while it runs, and whose failures say whether a retry can help.
 * @param unexpected what to make of an error that is not the store's. By default it is retried.
 */
export function activity<Input, Output>(
  work: (input: Input, invocation: Invocation) => Promise<Output>,
  unexpected = (error: unknown) => ApplicationFailure.fromError(error),
): (input: Input) => Promise<Output> {
  return async (input) => {
    const context = Context.current();
    const { info, cancellationSignal: signal } = context;
    const heartbeats = setInterval(() => context.heartbeat(), (info.heartbeatTimeoutMs || 5000) / 5);
    try {
      return await work(input, { id: info.workflowExecution?.workflowId ?? "", signal });
    } catch (error) {
      // A worker that is shutting down aborts its calls. The task has not failed: another worker goes on with it.
      if (signal.aborted) throw ApplicationFailure.create({ message: "The worker stopped.", type: "Interrupted" });
      throw classify(error) ?? unexpected(error);
    } finally {
      clearInterval(heartbeats);
    }
  };
}

/** Ends the task with this reason. */
export function taskFailure(reason: FailureReason, error: unknown): ApplicationFailure {
  return ApplicationFailure.nonRetryable(messageOf(error), "TaskFailure", reason);
}

function classify(error: unknown): ApplicationFailure | undefined {
  if (isDamage(error)) return taskFailure("store_error", error);
  if (error instanceof StoreError || error instanceof WrongKeyError)
    return ApplicationFailure.retryable(error.message, "StoreError");
  return undefined;
}
