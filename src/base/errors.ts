/** Something the caller gave us is wrong, or the machine lacks something. Trying again cannot help. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

/** There is no such task. */
export class NotFoundError extends UsageError {}

/** What was asked is well formed, but the task does not stand where it could be done. */
export class ConflictError extends UsageError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is one of Node's system errors with one of these codes. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
