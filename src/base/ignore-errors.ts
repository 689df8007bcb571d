/** Where ignored errors are shown. A workflow has no `process`, so its bundle puts Temporal's debug log here. */
export const ignoredErrors = {
  show(error: unknown): void {
    if (typeof process !== "undefined" && process.env.PERDURE_DEBUG) console.error("Ignored:", error);
  },
};

/**
 * The result of `work`, or undefined if it fails. It is the one way to go on after an error of any kind, so that
 * PERDURE_DEBUG can show each such error.
 */
export async function ignoreErrors<T>(work: T): Promise<Awaited<T> | undefined> {
  try {
    return await work;
  } catch (error) {
    ignoredErrors.show(error);
    return undefined;
  }
}

export async function succeeds(work: Promise<unknown>): Promise<boolean> {
  return (await ignoreErrors(work.then(() => true))) ?? false;
}
