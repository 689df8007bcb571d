import type { Ending, FailureReason } from "./task.js";

/** Thrown by a step to end the task as a failure with this reason. */
export class TaskFailure extends Error {
  override readonly name = "TaskFailure";

  constructor(
    readonly reason: FailureReason,
    message: string,
  ) {
    super(message);
  }

  ending(): Ending {
    return { status: "failure", reason: this.reason, result: this.message };
  }
}
