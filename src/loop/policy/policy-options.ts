import type { Action } from "../actions.js";

// The loop cannot import zod, so the schema is apart: `policyShape` in config/task-options.ts.
/** What a task may do, where it may go, and what needs a person's approval. */
export interface SessionPolicyOptions {
  /** The only hosts that the browser may reach: `example.com`, `*.example.com`, `localhost:3000`. @default all */
  allowedDomains?: string[];
  /** Hosts that the browser may not reach, even if `allowedDomains` includes them. @default none */
  blockedDomains?: string[];
  /** The only types of action that may run. @default all */
  allowedActions?: Action["type"][];
  /** A person must approve using any control or tool whose name contains one of these texts. @default none */
  askBefore?: string[];
  /** A person must approve requests that match, as `"POST /pay*"`. `"writes"` matches every write but a sign-in. @default none */
  askBeforeRequest?: string[];
  /** Pages that list what the task's submissions make. An address may have `{{inputs}}`. @default none */
  receipts?: string[];
}

export interface AgentPolicyOptions extends SessionPolicyOptions {
  /** Requests that change nothing, as `"POST /search*"` or a preset's name. They are not journaled. @default none */
  safeToRepeat?: string[];
}
