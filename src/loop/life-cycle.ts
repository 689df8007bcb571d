// How a task ends, for the task workflow and `Session` alike: `runToEnding`, and then `finishTask`.
import { ignoreErrors } from "../base/ignore-errors.js";
import { Journal } from "./journal/journal.js";
import type { WriteEnding } from "./journal/writes.js";
import type { TaskSettings } from "./leases.js";
import { borneOut } from "./receipts/finish-rule.js";
import { briefingOf, finishedLoopOf, type FinishedLoop, type LoopState } from "./state.js";
import type { Briefing } from "./steps.js";
import { TaskFailure } from "./task-failure.js";
import type { Ending } from "./task.js";

const INTERRUPTIONS = { cancelled: "The task was cancelled.", timeout: "The task ran out of time." };
const LEFT_OPEN = " (Its remote browser could not be released, and may still be open.)";

export const interrupted = (reason: keyof typeof INTERRUPTIONS) => new TaskFailure(reason, INTERRUPTIONS[reason]);

/**
 * Runs a task's steps. If the task fails or is interrupted, this returns its ending. Any other error is thrown.
 * @param failureOf the failure that one of the caller's own errors stands for, such as a cancellation
 */
export async function runToEnding<T>(
  runSteps: () => Promise<T>,
  failureOf: (error: unknown) => TaskFailure | undefined,
): Promise<T | Ending> {
  try {
    return await runSteps();
  } catch (error) {
    const failure = error instanceof TaskFailure ? error : failureOf(error);
    if (!failure) throw error;
    return failure.ending();
  }
}

export interface FinishSteps<Result> extends Pick<TaskSettings, "learns" | "asks"> {
  /** `endings` are those that the journal has not heard of yet. `leftOpen`: a remote browser could not be released. */
  releaseBrowser(): Promise<{ endings?: WriteEnding[]; leftOpen?: boolean }>;
  /** Returns notes for people on what was learnt. */
  learn(briefing: Briefing): Promise<string[]>;
  conclude(finished: FinishedLoop): Promise<Result>;
}

/** Gives the browser back, puts each write that is still unanswered in doubt, learns from a success, and concludes. */
export async function finishTask<Result>(state: LoopState, given: Ending, steps: FinishSteps<Result>): Promise<Result> {
  const { endings, leftOpen } = await steps.releaseBrowser();
  const journal = new Journal(state.journal);
  journal.closeEpoch(endings);
  const ending = borneOut(given, journal);
  const learns = steps.learns && ending.status === "success" && ending.outcome === undefined;
  // The work is done, so a failure to learn from it must not cost the task its result.
  const learnt = (learns ? await ignoreErrors(steps.learn(briefingOf(state))) : undefined) ?? [];
  state.notes.push(...learnt);
  const result = ending.result + (leftOpen ? LEFT_OPEN : "");
  const finished = finishedLoopOf(state, { ...ending, result });
  const carrying = ending.status === "success" ? journal.unsettled().submissions : journal.carrying();
  return steps.conclude({ ...finished, learnt, asks: steps.asks, carrying, verified: journal.isVerified() });
}
