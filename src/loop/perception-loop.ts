import { clip, count } from "../base/text.js";
import { BrowserDriver } from "./browser-driver.js";
import { CallRunner } from "./call-runner.js";
import { CheckpointManager } from "./checkpoint-manager.js";
import { ChildLoop } from "./child-loop.js";
import { Decider } from "./decider.js";
import { HeldWrites } from "./held-writes.js";
import { Journal } from "./journal/journal.js";
import { messages } from "./messages.js";
import { initialProgress, RepeatDetector } from "./repeat-detector.js";
import type { LoopSettings } from "./settings.js";
import { initialState, type LoopState, noteIncident, spareSteps } from "./state.js";
import type { ModelDecision, ObservationRef, Steps } from "./steps.js";
import { TaskFailure } from "./task-failure.js";
import type { Ending } from "./task.js";

export interface PerceptionLoopOptions extends LoopSettings {
  steps: Steps;
  /** The state of a loop to carry on from. It is edited in place. @default a new task */
  state?: LoopState;
}

/** The agent's loop: observe, decide, act. It does no I/O, so it runs both inside and outside a workflow. @experimental */
export class PerceptionLoop {
  readonly state: LoopState;
  readonly journal: Journal;
  private readonly settings: LoopSettings;
  private readonly driver: BrowserDriver;
  private readonly decider: Decider;
  private readonly runner: CallRunner;
  private readonly child: ChildLoop;
  private readonly repeats: RepeatDetector;
  private readonly checkpoints: CheckpointManager | undefined;

  constructor({ steps, state = initialState(), ...settings }: PerceptionLoopOptions) {
    this.state = state;
    this.settings = settings;
    const journal = (this.journal = new Journal(state.journal));
    const heldWrites = new HeldWrites(state, journal, steps, settings);
    this.driver = new BrowserDriver(state, journal, steps, heldWrites);
    this.decider = new Decider(state, journal, steps, settings);
    this.child = new ChildLoop(state, settings);
    this.runner = new CallRunner(state, journal, steps, heldWrites, this.driver, this.child);
    this.repeats = new RepeatDetector(state.repeats);
    const { checkpointInterval: interval } = settings;
    this.checkpoints = interval ? new CheckpointManager(interval, state.marks) : undefined;
  }

  async run(): Promise<Ending> {
    for (;;) {
      const ending = await this.step();
      if (ending) return ending;
    }
  }

  /** Gets one reply of the model and carries it out. Between two steps, `state` holds all there is to keep. */
  async step(): Promise<Ending | undefined> {
    const { maxSteps } = this.settings;
    const spare = spareSteps(this.state);
    if (spare > 0) this.state.turning.spare = spare;
    if (this.state.step >= maxSteps + spare) {
      return { status: "maxSteps", result: `The task was not done after ${count(maxSteps, "step")}.` };
    }
    try {
      const ending = await this.turn();
      if (!ending || !this.child.isRunning) return ending;
      this.child.end(ending);
      return undefined;
    } catch (error) {
      if (!(error instanceof TaskFailure)) throw error;
      return error.ending();
    }
  }

  /** A returned ending may be a helper's. A thrown `TaskFailure` always ends the whole task. */
  private async turn(): Promise<Ending | undefined> {
    const sight = await this.watchProgress(await this.driver.look());
    if (this.repeats.isStuck) {
      Object.assign(this.state.repeats, initialProgress());
      return { status: "failure", reason: "stuck", result: messages.stuck };
    }
    this.child.endIfDue();
    const decision = await this.decider.decide(sight);
    this.repeats.record(decision.calls.flatMap((call) => ("action" in call ? call.action : [])));
    return this.checkSilence(decision) ?? this.runner.carryOut(decision.calls);
  }

  /** Warns a model that is getting nowhere, and at the second warning takes it back to an earlier page. */
  private async watchProgress(sight: ObservationRef): Promise<ObservationRef> {
    const { state, checkpoints } = this;
    checkpoints?.note(state.step, sight, state.journal.entries);
    const level = this.settings.repeatDetector === false ? 0 : this.repeats.observe(sight.page);
    if (level === 0) return sight;
    state.notes.push(messages.nudges[level]);
    state.turning.nudged = true;
    noteIncident(state, "no_progress");
    const mark = level === 8 ? checkpoints?.takeBack(sight.page) : undefined;
    return mark ? this.driver.goBack(mark.checkpoint) : sight;
  }

  /** A reply with no call gets one reminder, and is never taken for success. */
  private checkSilence({ calls, text = "" }: ModelDecision): Ending | undefined {
    const { state } = this;
    state.repliesWithoutCall = calls.length > 0 ? 0 : state.repliesWithoutCall + 1;
    if (state.repliesWithoutCall === 1) state.notes.push(messages.noCall);
    if (state.repliesWithoutCall < 2) return undefined;
    const result = `The model stopped calling tools. It said: ${clip(text, 2000)}`;
    return { status: "failure", reason: "gave_up", result };
  }
}
