import type { Action, TaskState } from "../../loop/actions.js";
import { ChangeNotifier } from "../../system/change-notifier.js";
import type { RunResult } from "../../transcript/trace.js";
import type { ActionOutcome, LoopMonitor, StepContext, StepResponse } from "./loop-monitor.js";

/** An event of a run, as `stream` yields it. Steps count from 0. */
export type StreamEvent<Output = unknown> = { step: number } & (
  | { type: "step_start"; maxSteps: number; url: string }
  | { type: "screenshot"; imageBase64: string }
  | { type: "thinking"; text: string }
  | { type: "action"; action: Action }
  | { type: "action_result"; action: Action; ok: boolean; error?: string }
  | { type: "action_blocked"; action: Action; reason: string }
  | { type: "state_written"; data: TaskState }
  | { type: "compaction"; tokensBefore: number; tokensAfter: number }
  | { type: "termination_rejected"; reason: string }
  | { type: "done"; result: RunResult<Output> }
);

/** Keeps a run's events until they are read. */
export class StreamingMonitor implements LoopMonitor {
  private readonly changes = new ChangeNotifier();
  private readonly queue: (StreamEvent | Error)[] = [];

  /** Ends with `done`, or throws the run's error. A second call gives the next run's events. */
  async *events(): AsyncGenerator<StreamEvent, void> {
    for (;;) {
      await this.changes.until(() => this.queue.length > 0);
      const event = this.queue.shift();
      if (event instanceof Error) throw event;
      if (event) yield event;
      if (event?.type === "done") return;
    }
  }

  stepStarted(step: number, { maxSteps, url, screenshot: { data } }: StepContext): void {
    this.add({ type: "step_start", step, maxSteps, url });
    if (data.length > 0) this.add({ type: "screenshot", step, imageBase64: data.toString("base64") });
  }

  stepCompleted(step: number, { thinking, actions }: StepResponse): void {
    if (thinking) this.add({ type: "thinking", step, text: thinking });
    for (const action of actions) this.add({ type: "action", step, action });
  }

  actionExecuted(step: number, action: Action, { ok, error }: ActionOutcome): void {
    this.add({ type: "action_result", step, action, ok, ...(error !== undefined && { error }) });
    if (ok && action.type === "writeState") this.add({ type: "state_written", step, data: action.data });
  }

  actionBlocked(step: number, action: Action, reason: string): void {
    this.add({ type: "action_blocked", step, action, reason });
  }

  terminationRejected(step: number, reason: string): void {
    this.add({ type: "termination_rejected", step, reason });
  }

  compactionTriggered(step: number, tokensBefore: number, tokensAfter: number): void {
    this.add({ type: "compaction", step, tokensBefore, tokensAfter });
  }

  terminated(result: RunResult): void {
    this.add({ type: "done", step: Math.max(0, result.steps - 1), result });
  }

  error(error: Error): void {
    this.add(error);
  }

  private add(event: StreamEvent | Error): void {
    this.queue.push(event);
    this.changes.notify();
  }
}
