import { bringForward } from "./directions.js";
import type { Journal } from "./journal/journal.js";
import { messages } from "./messages.js";
import { consult } from "./model-calls.js";
import type { LoopSettings } from "./settings.js";
import { briefingOf, type LoopState, noteIncident } from "./state.js";
import type { Briefing, Compacted, ModelDecision, ModelFailure, ObservationRef, Spend, Steps } from "./steps.js";
import { TaskFailure } from "./task-failure.js";

/** Sends the model its briefing, summarising older steps if the context is full, and gets its next calls. */
export class Decider {
  constructor(
    private readonly state: LoopState,
    private readonly journal: Journal,
    private readonly steps: Steps,
    private readonly settings: LoopSettings,
  ) {}

  async decide(sight: ObservationRef): Promise<ModelDecision> {
    const { state } = this;
    const { directions } = state;
    if (this.settings.plans && state.transcript === null) await this.plan(sight);
    if (directions.steering.length === 0 && state.parents.length === 0) bringForward(directions, { followUps: false });
    if (directions.notes.length > 0) noteIncident(state, "takeover");
    state.notes.push(...directions.notes.splice(0));
    delete directions.sentByHand;
    if (state.crowded || (directions.compact && state.step > 0)) await this.compact();
    let briefing = briefingOf(state);
    const ask = () => this.consult((model) => this.steps.decide(briefing, model));
    let decision = await ask();
    if (decision === "overflow") {
      await this.compact();
      briefing = briefingOf(state);
      decision = await ask();
    }
    if (decision === "overflow") throw tooLong();
    this.delivered(briefing, decision);
    state.step++;
    state.crowded = decision.crowded === true;
    return decision;
  }

  private async plan({ observation }: ObservationRef): Promise<void> {
    const planned = await this.consult(() => this.steps.plan({ observation }));
    if (planned === "overflow") return;
    if (planned.plan) this.state.turning.plan = planned.plan;
    if (planned.problem) this.state.notes.push(messages.unplanned(planned.problem));
  }

  private async compact(): Promise<void> {
    const { state, steps } = this;
    const input = { ...briefingOf(state), agentState: state.agentState, ...state.directions.compact };
    delete state.directions.compact;
    const compacted = await this.consult((model) => steps.compact(input, model));
    if (compacted === "overflow") throw tooLong();
    this.delivered(input, compacted);
    state.crowded = false;
  }

  private consult<Answer extends Spend>(ask: (model: number) => Promise<Answer | ModelFailure>) {
    return consult(ask, this.state, this.settings, this.steps);
  }

  private delivered(briefing: Briefing, reply: Compacted): void {
    Object.assign(this.state, { transcript: reply.transcript, results: [], notes: [], turning: {} });
    this.state.directions.steering.splice(0, briefing.steering.length);
    // What was approved before a person changed their mind is not approved any more.
    if (briefing.steering.length > 0) this.journal.grants.revokeAll();
    if (!this.journal.acknowledge(briefing.writes)) throw new TaskFailure("in_doubt", messages.tooManyDoubts);
  }
}

function tooLong(): TaskFailure {
  return new TaskFailure("model_error", "Even one page with a summary of the task is too long for this model.");
}
