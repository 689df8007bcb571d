import { isBrowserAction, type BrowserAction, type LoopAction, type ToolAction } from "./actions.js";
import { Driver } from "./driver.js";
import { TaskFailure } from "./errors.js";
import { Holds } from "./holds.js";
import { Journal } from "./journal.js";
import { messages } from "./messages.js";
import { consult, type ModelLimits } from "./model-calls.js";
import { briefingOf, hasSteppedIn, initialState, StateStore, type LoopState } from "./state.js";
import type { Briefing, Call, CallResult, Check, Compacted, Steps, ToolTicket } from "./steps.js";
import type { Ending } from "./task.js";
import { clip, count } from "./text.js";
import { callTool, type ToolCaller } from "./tool-calls.js";
import type { Repeat } from "./writes.js";

export interface PerceptionLoopOptions extends ModelLimits {
  steps: Steps;
  maxSteps: number;
  /** The state of a loop to carry on from. It is edited in place. @default a new task */
  state?: LoopState;
}

/** Look, decide, act. It does no I/O of its own, so the same code runs inside a workflow and outside one. */
export class PerceptionLoop {
  readonly state: LoopState;
  readonly journal: Journal;
  private readonly steps: Steps;
  private readonly holds: Holds;
  private readonly driver: Driver;
  private readonly maxSteps: number;
  private readonly limits: ModelLimits;

  constructor({ steps, maxSteps, state = initialState(), ...limits }: PerceptionLoopOptions) {
    this.steps = steps;
    this.maxSteps = maxSteps;
    this.limits = limits;
    this.state = state;
    this.journal = new Journal(state.journal);
    this.holds = new Holds(state, this.journal, steps);
    this.driver = new Driver(state, this.journal, steps, this.holds);
  }

  async run(): Promise<Ending> {
    for (;;) {
      const ending = await this.step();
      if (ending) return ending;
    }
  }

  /** One reply of the model and its consequences. Between two calls, `state` is all there is to keep. */
  async step(): Promise<Ending | undefined> {
    if (this.state.step >= this.maxSteps) {
      return { status: "maxSteps", result: `The task was not done after ${count(this.maxSteps, "step")}.` };
    }
    try {
      await this.driver.look();
      return await this.carryOut(await this.decide());
    } catch (error) {
      if (!(error instanceof TaskFailure)) throw error;
      return error.ending();
    }
  }

  private async decide(): Promise<Call[]> {
    const { state } = this;
    state.notes.push(...state.directions.notes.splice(0));
    delete state.directions.sentByHand;
    if (state.crowded) await this.compact();
    let briefing = briefingOf(state);
    const ask = () => consult((model) => this.steps.decide(briefing, model), state, this.limits, this.steps);
    let decision = await ask();
    if (decision === "overflow") {
      await this.compact();
      briefing = briefingOf(state);
      decision = await ask();
    }
    if (decision === "overflow") throw tooLong();
    this.delivered(briefing, decision, state.inSight);
    state.step++;
    state.crowded = decision.crowded === true;
    state.repliesWithoutCall = decision.calls.length > 0 ? 0 : state.repliesWithoutCall + 1;
    if (state.repliesWithoutCall > 1) {
      throw new TaskFailure("gave_up", `The model stopped calling tools. It said: ${clip(decision.text ?? "", 2000)}`);
    }
    if (state.repliesWithoutCall > 0) state.notes.push(messages.noCall);
    return decision.calls;
  }

  private async compact(): Promise<void> {
    const { state, steps } = this;
    const input = { ...briefingOf(state), agentState: state.agentState };
    const compacted = await consult((model) => steps.compact(input, model), state, this.limits, steps);
    if (compacted === "overflow") throw tooLong();
    this.delivered(input, compacted, []);
    state.crowded = false;
  }

  private delivered(briefing: Briefing, reply: Compacted, seen: string[]): void {
    Object.assign(this.state, { transcript: reply.transcript, results: [], notes: [] });
    this.state.directions.steering.splice(0, briefing.steering.length);
    // What was approved before a person changed their mind is not approved any more.
    if (briefing.steering.length > 0) this.journal.revokeGrants();
    this.journal.acknowledge(briefing.writes, seen);
  }

  /** Runs the calls in order until one fails or ends the task, and gives every call a result. */
  private async carryOut(calls: Call[]): Promise<Ending | undefined> {
    const { results } = this.state;
    this.state.declined.push(...calls.flatMap((call) => ("error" in call && call.blockedOn) || []));
    let ending: Ending | undefined;
    for (let call = calls[0]; call; call = calls[results.length]) {
      if (ending) results.push({ ok: false, text: messages.afterFinish });
      else if (results.at(-1)?.ok === false) results.push({ ok: false, text: messages.skipped });
      else if (hasSteppedIn(this.state.directions)) results.push({ ok: false, text: messages.steppedIn });
      else if (isQuestion(calls[results.length - 1])) results.push({ ok: false, text: messages.beforeAnswer });
      else if ("error" in call) results.push({ ok: false, text: call.error });
      else ending = await this.begin(call, calls.slice(results.length + 1));
    }
    return ending;
  }

  /** Runs a call, and with it those that follow it to the browser in one trip. */
  private async begin(call: Exclude<Call, { error: string }>, later: Call[]): Promise<Ending | undefined> {
    const { state, holds } = this;
    const { action, ticket } = call;
    const check = this.standing(call.check);
    const [own, rejections] = [state.results.length, holds.rejections];
    let ending: Ending | undefined;
    if (isBrowserAction(action)) {
      const actions = [action, ...(check ? [] : browserRun(later))];
      state.results.push(...(await this.driver.act({ epoch: state.sight?.epoch ?? 0, actions, ask: check?.reason })));
    } else {
      const approval = check && (await holds.approve({ id: check.id, summary: check.summary }));
      const refusal = approval?.approved === false ? messages.notApproved(approval.reason) : undefined;
      const granted = check && approval?.approved ? { request: check.id, at: approval.at } : undefined;
      if (refusal) state.results.push({ ok: false, text: `Not run: ${refusal}.` });
      else if (hasSteppedIn(state.directions)) state.results.push({ ok: false, text: messages.steppedIn });
      else if (action.type === "tool") state.results.push(await this.callTool(action, ticket, granted));
      else ending = await this.apply(action);
      if (approval?.approved) Object.assign(state.results[own] ?? {}, { approved: true });
    }
    const page = check?.page;
    if (page && state.results[own]?.approved) state.declined = state.declined.filter((each) => each !== page);
    else if (page && holds.rejections > rejections) state.declined.push(page);
    return ending;
  }

  /** An approval earlier in the same reply may have lifted the reason for a check. */
  private standing(check: Check | undefined): Check | undefined {
    return check?.followUp && !this.state.declined.includes(check.page ?? "") ? undefined : check;
  }

  private async callTool(
    action: ToolAction,
    ticket: ToolTicket | undefined,
    approval?: ToolCaller["approval"],
  ): Promise<CallResult> {
    if (!ticket) throw new TypeError(`decide gave a call of ${action.name} with no ticket.`);
    const { state, journal, steps } = this;
    state.stale = true;
    const allowed = async (repeat: Repeat) => (await this.holds.ask(repeat)).send;
    return callTool(action, ticket, { step: state.step, approval, journal, steps, allowed });
  }

  private async apply(action: LoopAction): Promise<Ending | undefined> {
    const { results } = this.state;
    if (action.type === "writeState") {
      new StateStore(this.state).write(action.data);
      results.push({ ok: true, text: messages.stateSaved });
    } else if (action.type === "fold") {
      results.push({ ok: true, text: messages.folded });
    } else if (action.type === "askHuman") {
      const answer = await this.steps.question({ id: `q${this.state.step}`, summary: action.question });
      await this.holds.heedPause();
      this.state.stale = true;
      results.push(
        answer === undefined ? { ok: false, text: messages.unanswered } : { ok: true, text: messages.answered(answer) },
      );
    } else {
      return this.terminate(action);
    }
    return undefined;
  }

  private async terminate(action: Extract<LoopAction, { type: "terminate" }>): Promise<Ending | undefined> {
    const { status, result, output } = action;
    if (status === "success") {
      const verdict = await this.steps.verify({ observation: (await this.driver.look()).observation });
      if (!verdict.pass || this.state.directions.steering.length > 0) {
        this.state.results.push({
          ok: false,
          text: verdict.pass ? messages.steppedIn : messages.rejected(verdict.reason),
        });
        return undefined;
      }
    }
    this.state.results.push({ ok: true, text: messages.finished });
    return {
      status,
      ...(status === "failure" && { reason: "gave_up" }),
      result,
      ...(output !== undefined && { output }),
    };
  }
}

function tooLong(): TaskFailure {
  return new TaskFailure("model_error", "Even one page with a summary of the task is too long for this model.");
}

function isQuestion(call: Call | undefined): boolean {
  return call !== undefined && "action" in call && call.action.type === "askHuman";
}

/** The browser actions at the head of `calls` that nobody need approve. */
function browserRun(calls: Call[]): BrowserAction[] {
  const actions: BrowserAction[] = [];
  for (const call of calls) {
    if ("error" in call || call.check || !isBrowserAction(call.action)) break;
    actions.push(call.action);
  }
  return actions;
}
