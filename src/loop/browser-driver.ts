import type { HeldWrites } from "./held-writes.js";
import type { Journal } from "./journal/journal.js";
import type { Ref } from "./journal/identity.js";
import { messages, notRun } from "./messages.js";
import type { LoopState } from "./state.js";
import type { CallResult } from "./call-result.js";
import type { Acted, ActInput, ObservationRef, Steps } from "./steps.js";

/** Observes and acts in the browser, for the model or for a person, and gets an answer for each held write. */
export class BrowserDriver {
  constructor(
    private readonly state: LoopState,
    private readonly journal: Journal,
    private readonly steps: Steps,
    private readonly heldWrites: HeldWrites,
  ) {}

  async look(): Promise<ObservationRef> {
    const { state } = this;
    for (;;) {
      await this.heldWrites.waitWhilePaused();
      // A page can send a write at any time, not only when it is acted on.
      const resolved = await this.heldWrites.resolveNext();
      if (resolved) await this.absorb(resolved);
      else if (state.sight && !state.stale) return state.sight;
      else await this.observe();
    }
  }

  async act(input: Omit<ActInput, "step">): Promise<CallResult[]> {
    const { actions } = input;
    const done: CallResult[] = [];
    const acted = await this.absorb(await this.steps.act({ ...input, step: this.state.step }), done);
    if (acted.kind === "done") return acted.results;
    if (acted.atApproval) {
      this.state.rested = true;
      return done.slice(0, actions.length);
    }
    if (!acted.dispatched) return actions.map(() => notRun(messages.dropped));
    return actions.map(({ type }) => ({
      ok: false,
      text: type === "extract" ? messages.copyInterrupted : messages.interrupted,
    }));
  }

  /** Refuses every held write, so that the page can go on. A request to a person about such a write stays open. */
  async dropHeld(refusal: string): Promise<void> {
    for (let held; (held = this.journal.nextHeld());) {
      const { id, epoch } = held;
      this.journal.end([{ id, outcome: "blocked", status: null, why: refusal }]);
      const acted = await this.steps.act({
        step: this.state.step,
        epoch,
        actions: [],
        release: { writes: [id], refusal },
      });
      if (acted.kind !== "lost") this.journal.end(acted.endings);
    }
  }

  /** Puts an earlier page back, and looks at it. */
  async goBack(checkpoint: Ref): Promise<ObservationRef> {
    this.state.stale = true;
    await this.observe(checkpoint);
    return this.look();
  }

  private async observe(backTo?: Ref): Promise<void> {
    const { step, sight: before } = this.state;
    const { checkpoint = null, downloads } = before ?? {};
    const observed = await this.steps.observe({ step, checkpoint, downloads, backTo });
    this.journal.end(observed.endings);
    if (observed.sight) this.see(observed.sight);
  }

  private see(sight: ObservationRef): void {
    const { state } = this;
    if (state.sight && state.sight.epoch !== sight.epoch && !state.rested) state.recoveries++;
    delete state.rested;
    state.sight = { ...sight, checkpoint: sight.checkpoint ?? state.sight?.checkpoint ?? null };
    state.stale = false;
  }

  /**
   * Records what an `act` reported, and asks a person about each write that it left held.
   * @param done is kept filled with the results so far, ending with the held action's
   */
  private async absorb(acted: Acted, done: CallResult[] = []): Promise<Exclude<Acted, { kind: "held" }>> {
    this.state.stale = true;
    if (acted.kind === "lost") return acted;
    this.journal.end(acted.endings);
    if (acted.kind === "done") {
      if (acted.sight) this.see(acted.sight);
      return acted;
    }
    const held: CallResult = {
      ok: false,
      text: messages.stoppedAtApproval,
      stopped: "at_approval",
      trace: acted.trace,
    };
    done.splice(0, done.length, ...acted.results, held);
    return this.absorb((await this.heldWrites.resolveNext()) ?? { kind: "lost", dispatched: true }, done);
  }
}
