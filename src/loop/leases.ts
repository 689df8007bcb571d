import type { ModelLimits } from "./model-calls.js";
import type { SessionPolicyOptions } from "./policy-options.js";
import type { Ref, WriteEnding } from "./writes.js";

/** What an agent's worker fixes for a task when it begins, so that the task keeps one set of rules throughout. */
export interface Terms extends ModelLimits {
  /** The task, in the store. */
  task: Ref;
  /** The task's own. */
  policy?: SessionPolicyOptions;
  maxSteps: number;
  leaseTimeoutMs: number;
  holdBrowserMs: number;
  answerTimeoutMs: number;
  /** Stand for the addresses to tell when it waits or ends. */
  webhooks: string[];
  /** Why it cannot begin. */
  unready?: string;
  /** Its browser outlives a lease, and must be released by itself. */
  remoteBrowser?: boolean;
}

export interface LeaseRequest extends Pick<Terms, "task" | "policy"> {
  epoch: number;
  timeoutMs: number;
  /** Take over the browser that the workflow's previous run handed on, instead of opening one. */
  adopt?: true;
}

/** `done`: the task is over. `aside`: it goes on later, in another browser. `onward`: its next run takes this one. */
export type ReleaseReason = "done" | "aside" | "onward";

export interface LeaseEnd {
  /** `moved`: the worker is shutting down. `expired`: it could not renew in time. `fault`: the browser failed. */
  why: ReleaseReason | "moved" | "expired" | "fault";
  detail?: string;
  endings: WriteEnding[];
  /** The serial number of the last `act` that began, if the holder lived to tell. */
  lastAct?: number;
}
