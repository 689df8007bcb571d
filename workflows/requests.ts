import { condition, setHandler } from "@temporalio/workflow";
import type { Terms } from "../src/loop/leases.js";
import type { Approval, Check } from "../src/loop/steps.js";
import { DECISIONS, type Decided } from "../src/loop/task.js";
import { clip } from "../src/loop/text.js";
import type { Repeat, Settlement } from "../src/loop/writes.js";
import { decisionSignal, type Standing } from "./definitions.js";
import type { LeasedBrowser } from "./leased-browser.js";
import type { StandingBoard } from "./standing.js";

type Request = Standing["pending"][number];

/** Puts a question to a person, and waits for the signal that answers it. */
export class Requests {
  private open: { request: Request; answer?: Decided } | undefined;

  constructor(
    private readonly terms: Terms,
    private readonly browser: LeasedBrowser,
    private readonly board: StandingBoard,
  ) {
    setHandler(decisionSignal, (signal) => {
      // Anyone with a Temporal client can send this, in any shape.
      const { request, decision, text } = signal ?? {};
      const { open } = this;
      if (!open || open.request.id !== request || !DECISIONS[open.request.kind].includes(decision)) return;
      open.answer ??= { decision, ...(typeof text === "string" && { text: clip(text, 2000) }) };
    });
  }

  async settle({ write }: Repeat, summary: string): Promise<Settlement> {
    const answer = await this.ask({ id: write.id, kind: "repeat", summary, endpoint: write.endpoint });
    return (answer?.decision as Settlement | undefined) ?? "stop";
  }

  async approve({ id, summary }: Check): Promise<Approval> {
    const answer = await this.ask({ id, kind: "approval", summary });
    if (!answer) return { approved: false, reason: "Nobody answered in time." };
    return answer.decision === "approve" ? { approved: true } : { approved: false, reason: answer.text };
  }

  private async ask(request: Request): Promise<Decided | undefined> {
    const { holdBrowserMs, answerTimeoutMs } = this.terms;
    const open: typeof this.open = (this.open = { request });
    const answered = () => open.answer !== undefined;
    this.board.show("waiting", [request]);
    if (!(await condition(answered, Math.min(holdBrowserMs, answerTimeoutMs))) && answerTimeoutMs > holdBrowserMs) {
      await this.browser.giveUp("aside");
      await condition(answered, answerTimeoutMs - holdBrowserMs);
    }
    this.open = undefined;
    this.board.show("running");
    return open.answer;
  }
}
