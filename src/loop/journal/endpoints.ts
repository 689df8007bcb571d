import { patternFor, whyNoPattern } from "../../base/pattern-writing.js";
import type { SentWrite } from "../task.js";
import { TOOL_CALL, UNSEEN_ACTION } from "./writes.js";

export interface EndpointUse {
  /** In the form that `safeToRepeat` takes. */
  pattern: string;
  writes: number;
  /** Why the pattern would not cover these writes, such as that their address was clipped. */
  unusable?: string;
}

/** A task's requests, grouped by endpoint and operation, the busiest first. */
export function endpointsOf(
  writes: readonly (Pick<SentWrite, "method" | "url" | "operation"> & { outcome: string })[],
): EndpointUse[] {
  const uses = new Map<string, EndpointUse>();
  for (const { method, url, operation, outcome } of writes) {
    if (method === TOOL_CALL || method === UNSEEN_ACTION || outcome === "blocked") continue;
    const pattern = patternFor({ method, url, operation });
    const unusable = whyNoPattern({ method, url, operation });
    uses.set(pattern, { pattern, writes: (uses.get(pattern)?.writes ?? 0) + 1, ...(unusable && { unusable }) });
  }
  return [...uses.values()].sort((a, b) => b.writes - a.writes);
}
