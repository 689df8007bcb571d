import { condition, setHandler } from "@temporalio/workflow";
import type { Terms } from "../src/loop/leases.js";
import type { Repeat, Settlement } from "../src/loop/writes.js";
import { decisionSignal } from "./definitions.js";
import type { LeasedBrowser } from "./leased-browser.js";
import type { StandingBoard } from "./standing.js";

const SETTLEMENTS: readonly unknown[] = ["resend", "arrived", "stop"] satisfies Settlement[];

/** Puts a question to a person, and waits for the signal that answers it. */
export class Requests {
  private open: { id: string; answer?: Settlement } | undefined;

  constructor(
    private readonly terms: Terms,
    private readonly browser: LeasedBrowser,
    private readonly board: StandingBoard,
  ) {
    setHandler(decisionSignal, (signal) => {
      // Anyone with a Temporal client can send this, in any shape.
      const { request, decision } = signal ?? {};
      if (this.open && this.open.id === request && SETTLEMENTS.includes(decision)) this.open.answer ??= decision;
    });
  }

  async settle({ write }: Repeat, summary: string): Promise<Settlement> {
    const { holdBrowserMs, answerTimeoutMs } = this.terms;
    const request: typeof this.open = (this.open = { id: write.id });
    const answered = () => request.answer !== undefined;
    this.board.show("waiting", [{ id: write.id, kind: "repeat", summary, endpoint: write.endpoint }]);
    if (!(await condition(answered, Math.min(holdBrowserMs, answerTimeoutMs))) && answerTimeoutMs > holdBrowserMs) {
      await this.browser.release("aside");
      await condition(answered, answerTimeoutMs - holdBrowserMs);
    }
    this.open = undefined;
    this.board.show("running");
    return request.answer ?? "stop";
  }
}
