import type { TaskResult } from "../../src/loop/task.js";
import type { ModelCall } from "../../src/models/model-caller.js";

/** From when to when, as `Date.now()`. */
export interface Period {
  began: number;
  ended: number;
}

/**
 * The source of all logs, metrics and traces. No event has an instruction, a page's text, an address or an error's
 * message, so none can give a secret away. `step` counts from 1, and is absent outside a step.
 */
export type WorkerEvent = { task: string; agent?: string; step?: number } & (
  | ({ type: "activity"; name: string; attempt: number; failure?: string } & Period)
  | ({ type: "model"; attempt: number } & ModelCall & Period)
  | ({ type: "step"; step: number } & Period)
  | { type: "began" }
  | { type: "request"; kind: string; request: string }
  | { type: "notice_refused"; notice: string; receiver: string }
  | { type: "setback"; kind: string }
  | { type: "lease"; why: string }
  | ({ type: "ended"; steps: number; writes: number; doubts: number } & Period &
      Pick<TaskResult, "status" | "reason" | "costUsd" | "recoveries">)
);

export interface Sink {
  take(event: WorkerEvent): void;
  close?(): Promise<void>;
}
