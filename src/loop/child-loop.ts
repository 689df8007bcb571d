import { clip } from "../base/text.js";
import type { LoopAction } from "./actions.js";
import { messages, notRun } from "./messages.js";
import type { LoopSettings } from "./settings.js";
import type { LoopState } from "./state.js";
import type { Ending } from "./task.js";

const USUAL_STEPS = 20;
const USUAL_DEPTH = 2;
const MAX_REPORT = 8000;

/**
 * Lets a helper, a model with a fresh context, do a part of the task. The helper runs in the same loop, so it shares
 * its parent's browser, policy, journal, step limit and budget.
 * @experimental
 */
export class ChildLoop {
  constructor(
    private readonly state: LoopState,
    private readonly settings: Pick<LoopSettings, "maxSteps" | "maxDelegationDepth">,
  ) {}

  get isRunning(): boolean {
    return this.state.parents.length > 0;
  }

  /** Starts a helper. @param later how many calls follow in the same reply. None of them is run */
  begin({ instruction, maxSteps = USUAL_STEPS }: Extract<LoopAction, { type: "delegate" }>, later: number): void {
    const { state } = this;
    const { parents, results, transcript, agentState, crowded } = state;
    // The parent needs one step to read the helper's report.
    const limit = (parents.at(-1)?.part.lastStep ?? this.settings.maxSteps + (state.spared ?? 0)) - 1;
    const tooDeep = parents.length >= (this.settings.maxDelegationDepth ?? USUAL_DEPTH);
    if (tooDeep || state.step >= limit) {
      return void results.push({ ok: false, text: tooDeep ? messages.tooDeep : messages.noStepsToDelegate });
    }
    const call = results.push({ ok: true, text: messages.delegated }) - 1;
    results.push(...Array.from({ length: later }, () => notRun(messages.afterDelegate)));
    const part = { instruction, lastStep: Math.min(state.step + maxSteps, limit) };
    parents.push({ transcript, results: [...results], call, firstStep: state.step + 1, part, agentState, crowded });
    Object.assign(state, { agentState: null, crowded: false, turning: { opens: true } });
  }

  /** Ends a helper that has used up its steps. A steering message ends all helpers, since it is for the task's own model. */
  endIfDue(): void {
    const { parents, step, directions } = this.state;
    for (let parent; (parent = parents.at(-1));) {
      if (directions.steering.length > 0) this.end({ status: "failure", result: messages.helperInterrupted });
      else if (step >= parent.part.lastStep) this.end({ status: "failure", result: messages.helperOutOfSteps });
      else return;
    }
  }

  /** Makes the helper's ending the result of the call that began it. */
  end({ status, result }: Ending): void {
    const { state } = this;
    const parent = state.parents.pop();
    if (!parent) return;
    const { transcript: from, results, call, agentState, crowded } = parent;
    const saved = state.agentState ? `\nIts saved state: ${JSON.stringify(state.agentState)}` : "";
    const ok = status === "success";
    const text = clip(`The helper ${ok ? "has done it" : "did not succeed"}: ${result}${saved}`, MAX_REPORT);
    const turning = { resumes: { from, results: results.with(call, { ...results[call], ok, text }) } };
    Object.assign(state, { agentState, crowded, turning, repliesWithoutCall: 0 });
  }
}
