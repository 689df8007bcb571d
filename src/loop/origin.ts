/** The key under which a worker's codec says where an argument of a workflow came from. No sender can set it. */
export const ORIGIN = "$origin";

/**
 * - `{ seal }`: it was sealed with the store's key, for this very workflow. A copy has the same `seal`.
 * - `plain`: it was not sealed, so anybody could have sent it.
 * - `foreign`: it was sealed with another key, or is damaged.
 * - `task`: a task sent it to the workflow that started it.
 *
 * What Perdure's own workers sealed, and what was sealed for another workflow, has no origin.
 */
export type Origin = { seal: string } | "plain" | "foreign" | "task";

export function originOf(argument: unknown): Origin | undefined {
  if (typeof argument !== "object" || argument === null) return argument === undefined ? "plain" : undefined;
  return (argument as { [ORIGIN]?: Origin })[ORIGIN];
}

/** Undefined unless the argument was sealed for this workflow. */
export function sealOf(argument: unknown): string | undefined {
  const origin = originOf(argument);
  return typeof origin === "object" ? origin.seal : undefined;
}
