import { clip, count, oneLine, printable } from "../../base/text.js";
import type { Action } from "../../loop/actions.js";
import type { RunResult } from "../../transcript/trace.js";
import type { ActionOutcome, LoopMonitor, StepContext, StepResponse } from "./loop-monitor.js";

export interface LogLine {
  level: "debug" | "info" | "warn" | "error";
  message: string;
  data?: Record<string, unknown>;
  /** As `Date.now()`. */
  timestamp: number;
}

export type Logger = (line: LogLine) => void;

/** Puts each event into one line. */
export class LoggingMonitor implements LoopMonitor {
  constructor(private readonly logger: Logger) {}

  stepStarted(step: number, { url, maxSteps }: StepContext): void {
    return this.log("info", `Step ${step + 1} of ${maxSteps}, at ${url}`, { step, url });
  }

  stepCompleted(step: number, { actions, thinking, usage }: StepResponse): void {
    const tokens = `${usage.inputTokens} tokens in, ${usage.outputTokens} out`;
    return this.log("debug", `${count(actions.length, "action")}, ${tokens}. ${thinking ?? ""}`, {
      step,
      usage,
      actions,
    });
  }

  actionExecuted(step: number, action: Action, { ok, text }: ActionOutcome): void {
    const said = text.replace(/<\/?page_content>/g, "");
    return this.log(ok ? "info" : "warn", `${action.type}${ok ? "" : " failed"}: ${said}`, { step, action, ok });
  }

  actionBlocked(step: number, action: Action, reason: string): void {
    return this.log("warn", `${action.type} was blocked. ${reason}`, { step, action });
  }

  terminationRejected(step: number, reason: string): void {
    return this.log("warn", `Not accepted as done: ${reason}`, { step });
  }

  compactionTriggered(step: number, tokensBefore: number, tokensAfter: number): void {
    const message = `Older steps were summarised, from about ${tokensBefore} tokens to ${tokensAfter}.`;
    return this.log("info", message, { step, tokensBefore, tokensAfter });
  }

  noted(step: number, text: string): void {
    return this.log("info", text, { step });
  }

  terminated({ id, status, reason, result, steps, tokenUsage, costUsd }: RunResult): void {
    const message = `Ended with ${status}${reason ? ` (${reason})` : ""} after ${count(steps, "step")}: ${result}`;
    return this.log(status === "success" ? "info" : "warn", message, {
      id,
      status,
      reason,
      steps,
      tokenUsage,
      costUsd,
    });
  }

  error({ message }: Error): void {
    return this.log("error", message);
  }

  /** Returns what the logger returns, so that an async logger's rejection is caught. */
  private log(level: LogLine["level"], message: string, data?: LogLine["data"]): void {
    return this.logger({
      level,
      message: printable(clip(oneLine(message), 600)),
      ...(data && { data }),
      timestamp: Date.now(),
    });
  }
}

/** Prints each step to stdout. With `verbose` 2, it adds the model's words and its token counts. */
export class ConsoleMonitor extends LoggingMonitor {
  constructor(verbose: 1 | 2 = 1) {
    super(({ level, message }) => {
      if (level !== "debug" || verbose > 1) console.log(`[perdure] ${message}`);
    });
  }
}
