import type { SentWrite } from "../task.js";
import { TOOL_CALL, UNSEEN_ACTION } from "./writes.js";

export interface EndpointUse {
  /** In the form that `safeToRepeat` takes. */
  pattern: string;
  writes: number;
}

/** Where a task's requests went, the busiest first. */
export function endpointsOf(
  writes: readonly (Pick<SentWrite, "method" | "url" | "operation"> & { outcome: string })[],
): EndpointUse[] {
  const counts = new Map<string, number>();
  for (const { method, url, operation, outcome } of writes) {
    if (method === TOOL_CALL || method === UNSEEN_ACTION || outcome === "blocked") continue;
    for (const each of operation?.split(",") ?? [""]) {
      const pattern = `${method} ${url.replace(/\?.*/, "")} ${each}`.trim();
      counts.set(pattern, (counts.get(pattern) ?? 0) + 1);
    }
  }
  return [...counts].map(([pattern, count]) => ({ pattern, writes: count })).sort((a, b) => b.writes - a.writes);
}
