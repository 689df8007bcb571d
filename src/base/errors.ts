/** Something that the caller gave is wrong, or the machine lacks something. Trying again cannot help. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** There is no task, batch, schedule, routine, conversation or saved login of that name. */
export class NotFoundError extends UsageError {
  constructor(
    message: string,
    /** @internal Set if something other than a task was looked for. */
    readonly missing?: "batch" | "schedule" | "site rule",
  ) {
    super(message);
  }
}

/** What was asked is well formed, but the task's state does not allow it. */
export class ConflictError extends UsageError {}

/** No connection to the Temporal server could be made. */
export class TemporalUnreachableError extends UsageError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is one of Node's system errors with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
