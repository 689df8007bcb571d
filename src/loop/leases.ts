import type { TaskState } from "./actions.js";
import type { Message } from "./directions.js";
import type { Ref } from "./journal/identity.js";
import type { WriteEnding } from "./journal/writes.js";
import type { SessionPolicyOptions } from "./policy/policy-options.js";
import type { LoopSettings } from "./settings.js";
import type { Reminder } from "./webhook-events.js";

/** What an agent's worker fixes for a task when it begins, so that the task keeps one set of rules throughout. */
export interface TaskSettings extends LoopSettings {
  /** The task, in the store. */
  task: Ref;
  /** The task's own policy, which narrows the agent's. */
  policy?: SessionPolicyOptions;
  /** The model's first saved state, and what was said to the task before it began. Only `begin` returns this. */
  opening?: { agentState: TaskState | null; messages?: Message[] };
  /** A success is to be learnt from. */
  learns?: boolean;
  /** The task has a rule to ask before something. */
  asks?: boolean;
  /** Its approvals are subject to controls, or to its sheet's approval. */
  controlled?: true;
  /** A note to show with each approval. */
  caution?: string;
  leaseTimeoutMs: number;
  holdBrowserMs: number;
  answerTimeoutMs: number;
  /** The ids of the webhooks to tell when the task waits or ends. */
  webhooks: string[];
  reminder?: Reminder;
  /** The workflow that started the task, which is told of each request. */
  parent?: string;
  /** The task accepts signals that are not sealed with the store's key. */
  plainSignals?: true;
  /** Why the task cannot begin. */
  unready?: string;
  /** Why its row is not to run. */
  struckOut?: string;
  /** The browser outlives a lease, so it needs a release of its own. */
  remoteBrowser?: boolean;
}

export interface LeaseRequest extends Pick<TaskSettings, "task" | "policy"> {
  epoch: number;
  timeoutMs: number;
  /** Take over the browser that the workflow's previous run handed on, instead of opening one. */
  adopt?: true;
}

/** `done`: the task is over. `aside`: it goes on later, in another browser. `onward`: its next run takes this one. */
export type ReleaseReason = "done" | "aside" | "onward";

export interface LeaseEnd {
  /** `moved`: the worker is shutting down. `expired`: it could not renew in time. `fault`: the browser failed. `barred`: a limit or a paused login makes the task wait. */
  why: ReleaseReason | "moved" | "expired" | "fault" | "barred";
  detail?: string;
  /** The id of the paused login that has barred it. */
  login?: string;
  endings: WriteEnding[];
  /** The serial number of the last `act` that began, if the holder lived to tell. */
  lastAct?: number;
}
