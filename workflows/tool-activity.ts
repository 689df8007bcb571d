import {
  ActivityFailure,
  CancellationScope,
  isCancellation,
  proxyActivities,
  TimeoutFailure,
} from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import type { TaskSettings } from "../src/loop/leases.js";
import type { ToolInput, ToolOutcome } from "../src/loop/steps.js";

/** A tool that kills its worker must not do so for ever. */
const SAFE_ATTEMPTS = 5;

/** What a tool throws is part of its outcome, so the activity fails only when its worker is lost. */
export async function runToolActivity(input: ToolInput, settings: TaskSettings): Promise<ToolOutcome> {
  if (CancellationScope.current().consideredCancelled) return notRun("the task is ending");
  const { runTool } = proxyActivities<AgentActivities>({
    scheduleToStartTimeout: "10 minutes",
    startToCloseTimeout: "1 hour",
    heartbeatTimeout: settings.leaseTimeoutMs,
    retry: { maximumAttempts: input.safeToRepeat ? SAFE_ATTEMPTS : 1, initialInterval: "250ms" },
  });
  try {
    // Cancelling the task waits for a call that changes something, as it does for an action.
    return await (input.safeToRepeat ? runTool(input) : CancellationScope.nonCancellable(() => runTool(input)));
  } catch (error) {
    if (!(error instanceof ActivityFailure) || isCancellation(error)) throw error;
    if (error.cause instanceof TimeoutFailure && error.cause.timeoutType === "SCHEDULE_TO_START")
      return notRun("no worker took it");
    const doubt = "its worker was lost before it answered";
    return { result: { ok: false, text: `${input.name} has no result: ${doubt}.` }, doubt };
  }
}

const notRun = (why: string): ToolOutcome => ({ result: { ok: false, text: `Not run: ${why}.` }, idle: true });
