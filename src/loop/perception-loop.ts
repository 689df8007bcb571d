import { isBrowserAction, type BrowserAction, type LoopAction, type ToolAction } from "./actions.js";
import { approvalOf } from "./approvals.js";
import { TaskFailure } from "./errors.js";
import { Journal } from "./journal.js";
import { messages } from "./messages.js";
import { consult, type ModelLimits } from "./model-calls.js";
import { briefingOf, initialState, StateStore, type LoopState } from "./state.js";
import type { Acted, Briefing, Call, CallResult, Compacted, Sight, Steps, ToolTicket } from "./steps.js";
import type { Ending } from "./task.js";
import { clip, count } from "./text.js";
import { callTool } from "./tool-calls.js";
import { labelOf, type Repeat } from "./writes.js";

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
  private readonly maxSteps: number;
  private readonly limits: ModelLimits;

  constructor({ steps, maxSteps, state = initialState(), ...limits }: PerceptionLoopOptions) {
    this.steps = steps;
    this.maxSteps = maxSteps;
    this.limits = limits;
    this.state = state;
    this.journal = new Journal(state.journal);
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
      await this.look();
      return await this.carryOut(await this.decide());
    } catch (error) {
      if (!(error instanceof TaskFailure)) throw error;
      return error.ending();
    }
  }

  private async look(): Promise<Sight> {
    const { state } = this;
    for (;;) {
      // A page can send a write at any time, not only when it is acted on.
      const repeat = this.journal.nextRepeat();
      if (repeat) await this.absorb(await this.settle(repeat));
      else if (state.sight && !state.stale) return state.sight;
      else await this.observe();
    }
  }

  private async observe(): Promise<void> {
    const { step, sight: before } = this.state;
    const { checkpoint = null, downloads } = before ?? {};
    const observed = await this.steps.observe({ step, checkpoint, downloads });
    this.journal.end(observed.endings);
    if (observed.sight) this.see(observed.sight);
  }

  private see(sight: Sight): void {
    const { state } = this;
    if (state.sight && state.sight.epoch !== sight.epoch) state.recoveries++;
    state.sight = { ...sight, checkpoint: sight.checkpoint ?? state.sight?.checkpoint ?? null };
    state.stale = false;
    state.inSight = this.journal.answeredIn(sight.epoch);
  }

  private async decide(): Promise<Call[]> {
    const { state } = this;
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
      else if ("error" in call) results.push({ ok: false, text: call.error });
      else ending = await this.begin(call, calls.slice(results.length + 1));
    }
    return ending;
  }

  /** Runs a call, and with it those that follow it to the browser in one trip. */
  private async begin(
    { action, ticket, check }: Exclude<Call, { error: string }>,
    later: Call[],
  ): Promise<Ending | undefined> {
    const { results } = this.state;
    const own = results.length;
    const approval = check && (await approvalOf(check, this.state, this.steps));
    let ending: Ending | undefined;
    if (approval?.approved === false) results.push({ ok: false, text: messages.declined(approval.reason) });
    else if (isBrowserAction(action)) results.push(...(await this.act([action, ...browserRun(later)])));
    else if (action.type === "tool") results.push(await this.callTool(action, ticket));
    else ending = await this.apply(action);
    const result = approval?.approved && results[own];
    if (result) result.approved = true;
    if (result && result.text === messages.dropped) this.state.grant = check?.proposal;
    return ending;
  }

  private async act(actions: BrowserAction[]): Promise<CallResult[]> {
    const epoch = this.state.sight?.epoch ?? 0;
    const acted = await this.absorb(await this.steps.act({ step: this.state.step, epoch, actions }));
    if (acted.kind === "done") return acted.results;
    return actions.map(() => ({ ok: false, text: acted.dispatched ? messages.interrupted : messages.dropped }));
  }

  private async callTool(action: ToolAction, ticket: ToolTicket | undefined): Promise<CallResult> {
    if (!ticket) throw new TypeError(`decide gave a call of ${action.name} with no ticket.`);
    const { state, journal, steps } = this;
    state.stale = true;
    const allowed = async (repeat: Repeat) => (await this.ask(repeat)).send;
    return callTool(action, ticket, { step: state.step, journal, steps, allowed });
  }

  /** Takes in what an `act` reported, asking a person for as long as it is stopped by a held write. */
  private async absorb(acted: Acted): Promise<Exclude<Acted, { kind: "held" }>> {
    this.state.stale = true;
    if (acted.kind === "lost") return acted;
    this.journal.end(acted.endings);
    if (acted.kind === "done") {
      if (acted.sight) this.see(acted.sight);
      return acted;
    }
    const repeat = this.journal.nextRepeat();
    return repeat ? this.absorb(await this.settle(repeat)) : { kind: "lost", dispatched: true };
  }

  /** `paused`: the held write is still waiting in its browser. */
  private async ask(repeat: Repeat): Promise<{ send: boolean; paused: boolean }> {
    const settlement = await this.steps.ask(repeat);
    const paused = this.journal.settle(repeat, settlement);
    if (settlement !== "stop") return { send: settlement === "resend", paused };
    const doubt = `${labelOf(repeat.earlier)} from step ${repeat.earlier.step}`;
    throw new TaskFailure("in_doubt", `Stopped rather than risk repeating ${doubt}. Check on the site if it arrived.`);
  }

  private async settle(repeat: Repeat): Promise<Acted> {
    const { write } = repeat;
    const { send, paused } = await this.ask(repeat);
    if (!paused && send) this.state.notes.push(messages.granted);
    if (!paused) return { kind: "lost", dispatched: true };
    const release = { write: write.id, send };
    const acted = await this.steps.act({ step: this.state.step, epoch: write.epoch, actions: [], release });
    return acted.kind === "lost" ? { kind: "lost", dispatched: true } : acted;
  }

  private async apply(action: LoopAction): Promise<Ending | undefined> {
    const { results } = this.state;
    if (action.type === "writeState") {
      new StateStore(this.state).write(action.data);
      results.push({ ok: true, text: messages.stateSaved });
    } else if (action.type === "fold") {
      results.push({ ok: true, text: messages.folded });
    } else {
      return this.terminate(action);
    }
    return undefined;
  }

  private async terminate(action: Extract<LoopAction, { type: "terminate" }>): Promise<Ending | undefined> {
    const { status, result, output } = action;
    if (status === "success") {
      const verdict = await this.steps.verify({ observation: (await this.look()).observation });
      if (!verdict.pass) {
        this.state.results.push({ ok: false, text: messages.rejected(verdict.reason) });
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

/** The browser actions at the head of `calls` that nobody need approve. */
function browserRun(calls: Call[]): BrowserAction[] {
  const actions: BrowserAction[] = [];
  for (const call of calls) {
    if ("error" in call || call.check || !isBrowserAction(call.action)) break;
    actions.push(call.action);
  }
  return actions;
}
