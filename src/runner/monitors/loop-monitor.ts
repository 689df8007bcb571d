import type { Screenshot } from "../../browser/page/screenshots.js";
import type { Action, TaskState } from "../../loop/actions.js";
import type { TokenUsage } from "../../loop/steps.js";
import type { RunResult } from "../../transcript/trace.js";

/** What the model is about to be shown. */
export interface StepContext {
  stepIndex: number;
  maxSteps: number;
  url: string;
  /** `data` is empty while a dialog hides the page. */
  screenshot: Screenshot;
  agentState: TaskState | null;
}

/** The model's reply in one step, as a monitor is given it. */
export interface StepResponse {
  actions: Action[];
  thinking?: string;
  usage: TokenUsage;
}

export interface ActionOutcome {
  ok: boolean;
  text: string;
  error?: string;
}

/** Watches a run, and cannot change it. If a method throws, that is reported and the run goes on. Steps count from 0. */
export interface LoopMonitor {
  stepStarted(step: number, context: StepContext): void;
  /** The model has replied. Its actions follow. */
  stepCompleted(step: number, response: StepResponse): void;
  actionExecuted(step: number, action: Action, outcome: ActionOutcome): void;
  actionBlocked(step: number, action: Action, reason: string): void;
  terminationRejected(step: number, reason: string): void;
  /** The tokens are estimates. */
  compactionTriggered(step: number, tokensBefore: number, tokensAfter: number): void;
  terminated(result: RunResult): void;
  /** The run could not be started or followed. A task that fails gives a result instead. */
  error(error: Error): void;
  /** Anything else that happened, such as a write, a warning or a recovery. */
  noted?(step: number, text: string): void;
}

/** Does nothing, and so is a base for a monitor that wants only some of the events. */
export class NoopMonitor implements LoopMonitor {
  stepStarted(..._: Parameters<LoopMonitor["stepStarted"]>): void {}
  stepCompleted(..._: Parameters<LoopMonitor["stepCompleted"]>): void {}
  actionExecuted(..._: Parameters<LoopMonitor["actionExecuted"]>): void {}
  actionBlocked(..._: Parameters<LoopMonitor["actionBlocked"]>): void {}
  terminationRejected(..._: Parameters<LoopMonitor["terminationRejected"]>): void {}
  compactionTriggered(..._: Parameters<LoopMonitor["compactionTriggered"]>): void {}
  terminated(..._: Parameters<LoopMonitor["terminated"]>): void {}
  error(..._: Parameters<LoopMonitor["error"]>): void {}
}
