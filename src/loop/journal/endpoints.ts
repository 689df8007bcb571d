import {
  decodeWord,
  patternFor,
  splitOperations,
  whyNoPattern,
  type PatternSource,
} from "../../base/pattern-writing.js";
import type { SentWrite } from "../task.js";
import { TOOL_CALL, UNSEEN_ACTION } from "./writes.js";

/** The name under which the site rules with no known origin are listed. */
export const UNKNOWN_SITE = "unknown";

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

/** Why no site rule can say that this write saves nothing. Undefined if one can. */
export function whyNoRule(write: PatternSource | undefined): string | undefined {
  if (!write) return "the task did not say which HTTP request it is asking about";
  if (write.method === TOOL_CALL) return "this is a call of a tool. If the tool saves nothing, give it safeToRepeat";
  if (write.method === UNSEEN_ACTION) return "this action sends no HTTP request that Perdure can see";
  return whyNoPattern(write);
}

/** In words, the requests that a rule made from this write covers. */
export function coverageOf({ method, url, operation, control }: PatternSource): string {
  const operations = splitOperations(operation).map(decodeWord).join(" and ");
  return (
    `Every ${method} to ${String(url).replace(/[?#].*/s, "")} ` +
    (operations ? `with the operation ${operations}` : "that has no operation") +
    (control ? `, sent by ${control}` : ", sent by any control") +
    ", whatever its query and its other fields hold."
  );
}
