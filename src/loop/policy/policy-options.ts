import type { Action } from "../actions.js";

export interface SessionPolicyOptions {
  /** The only hosts that the browser may reach: `example.com`, `*.example.com`, `localhost:3000`. @default all */
  allowedDomains?: string[];
  /** Hosts that it may not reach, though they be allowed. @default none */
  blockedDomains?: string[];
  /** The only types of action that may run. @default all */
  allowedActions?: Action["type"][];
  /** A person approves each action on a control, or call of a tool, whose name contains one of these. @default none */
  askBefore?: string[];
  /** A person approves each such request, as `"POST /pay*"`, or with `"writes"` all but signing in. @default none */
  askBeforeRequest?: string[];
}
