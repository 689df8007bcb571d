import { defineQuery, defineSignal, defineUpdate } from "@temporalio/workflow";
import type { BrowserAction } from "../src/loop/actions.js";
import type { Message } from "../src/loop/directions.js";
import type { WriteVerdict, RecordWriteInput } from "../src/loop/journal/writes.js";
import type { Decided, OpenRequest, Signed } from "../src/loop/requests.js";
import type { CallResult } from "../src/loop/call-result.js";

export const TASK_WORKFLOW = "perdureTask";

/** The task queue on which an agent's workers take its tasks. */
export function agentQueue(agent: string): string {
  return `perdure/agent/${agent}`;
}

/** Where a task of that queue waits for a browser. */
export function slotsQueue(queue: string): string {
  return `${queue}/slots`;
}

/** Where a worker that holds a browser takes over its lease for a workflow's next run. */
export function adoptionQueue(browserQueue: string): string {
  return `${browserQueue}/adoptions`;
}

/** Answers a pending request. It is ignored if the request is unknown, already answered or expired. */
export const decisionSignal = defineSignal<[{ request: string } & Decided]>("decision");

/** Gives the model a message, before its next action or as a follow-up. */
export const steerSignal = defineSignal<[Message & Signed]>("steer");
/** Has older steps summarised before the next step. */
export const compactSignal = defineSignal<[{ instructions?: string }?]>("compact");
/** Pauses the task between two actions, until it gets `resumeSignal`. */
export const pauseSignal = defineSignal<[Signed?]>("pause");
export const resumeSignal = defineSignal<[Signed?]>("resume");

export interface PersonInput {
  by: string;
  /** The epoch of the frame that the person was looking at. */
  epoch: number;
  action: BrowserAction;
}

/** `waits`: the input was given to the page, and what it led to waits for the answer to a request. */
export type InputResult = CallResult & { waits?: true };

export const takeOverUpdate = defineUpdate<void, [{ by: string }]>("takeOver");
export const personInputUpdate = defineUpdate<InputResult, [PersonInput]>("personInput");
export const handBackUpdate = defineUpdate<void, [{ by: string }]>("handBack");

/** From a task to the workflow that started it with `startTask`. */
export const requestSignal = defineSignal<[{ task: string; request: OpenRequest }]>("perdureRequest");

/** From the worker that took a lease: where its browser is reached. */
export const leaseGrantedSignal = defineSignal<[{ epoch: number; queue: string }]>("leaseGranted");

/** From the gate, before it lets a group of writes go, and when it has seen their outcome. */
export const recordWriteUpdate = defineUpdate<WriteVerdict[], [RecordWriteInput]>("recordWrite");

/** Answered only while some worker serves the task. */
export const stepQuery = defineQuery<number>("step");

export const STATUS_MEMO = "perdure";

/** Kept in the memo, where it can be read with no worker running. */
export interface StatusMemo {
  state: "queued" | "running" | "waiting" | "paused";
  pending: OpenRequest[];
  /** Why the model is being waited for. */
  problem?: string;
  /** Who is using its browser. */
  takenBy?: string;
  /** It has been told to pause, whether or not it has stopped yet. */
  paused?: true;
  /** While a request is pending: the start of the latest steering message that the model has not read. */
  steering?: string;
  /** It accepts signals that are not sealed. */
  plainSignals?: true;
}
