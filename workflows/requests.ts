import { getExternalWorkflowHandle, workflowInfo } from "@temporalio/workflow";
import { decisionEntry, writeEntry } from "../src/loop/audit.js";
import { Journal } from "../src/loop/journal/journal.js";
import type { TaskSettings } from "../src/loop/leases.js";
import { ORIGIN } from "../src/loop/origin.js";
import {
  answers,
  MAX_MESSAGE,
  withNote,
  type Decided,
  type OpenRequest,
  type HumanRequest,
} from "../src/loop/requests.js";
import type { LoopState } from "../src/loop/state.js";
import type { Approval } from "../src/loop/steps.js";
import { clip } from "../src/base/text.js";
import { TOOL_CALL, type Repeat, type Settlement } from "../src/loop/journal/writes.js";
import { announce } from "./webhooks.js";
import { audit, signatureOf } from "./bookkeeping.js";
import { decisionSignal, requestSignal } from "./definitions.js";
import type { LeasedBrowser } from "./leased-browser.js";
import type { Senders } from "./senders.js";
import type { StatusPublisher } from "./status-publisher.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";

const LONG_HOLD_MS = 3_600_000;

interface Waiting {
  request: OpenRequest;
  number: number;
  answer?: Decided & { at: string };
}

/** Puts a request to a person, and waits for the signal that answers it. */
export class Requests {
  /** There are two when a person who has taken the browser over does something that needs an answer. */
  private readonly open = new Set<Waiting>();
  /** How many have been made in this run. */
  count = 0;

  constructor(
    private readonly terms: TaskSettings,
    private readonly state: LoopState,
    private readonly browser: LeasedBrowser,
    private readonly publisher: StatusPublisher,
    senders: Senders,
  ) {
    senders.listen(decisionSignal, (signal) => {
      const open = [...this.open].find(({ request }) => answers(signal, request));
      if (!open) return;
      const { decision, text } = signal;
      const signature = signatureOf(signal, Date.parse(open.request.askedAt));
      // With no worker up, a signal can come after the timer has fired and yet be heard before it.
      if (signature.at > open.request.expiresAt) return;
      open.answer ??= { decision, ...signature, ...(typeof text === "string" && { text: clip(text, MAX_MESSAGE) }) };
    });
  }

  /** Whether a request is open that was made after there had been `count`. */
  isOpenSince(count: number): boolean {
    return [...this.open].some(({ number, answer }) => number > count && !answer);
  }

  async settle(
    { earlier, write }: Repeat,
    shown: Pick<HumanRequest, "summary" | "proposal">,
  ): Promise<Settlement | "withdrawn"> {
    const moot = write.method === TOOL_CALL ? undefined : this.mootness();
    const answer = await this.ask({ id: write.id, kind: "repeat", ...shown, endpoint: earlier.endpoint }, moot);
    return (answer?.decision as Settlement | undefined) ?? (moot?.() ? "withdrawn" : "stop");
  }

  async approve(request: Omit<HumanRequest, "kind">): Promise<Approval> {
    const asked = withNote({ ...request, kind: "approval" as const }, this.terms.caution);
    const answer = await this.ask(asked, request.proposal ? this.mootness() : undefined);
    if (!answer) return { approved: false, reason: "Nobody answered in time." };
    const { decision, at, text: reason, by = "A person" } = answer;
    return decision === "approve" ? { approved: true, at } : { approved: false, reason, by };
  }

  /** Undefined if it expired, or became `moot`. */
  async ask(asked: HumanRequest, moot = () => false): Promise<Decided | undefined> {
    const { id, kind, summary, proposal } = asked;
    // The transcript lists a write only with the model's next turn, and whoever decides should see them all.
    const writes = new Journal(this.state.journal).news().map(writeEntry);
    await audit([...writes, { type: "asked", at: new Date().toISOString(), request: id, kind, summary }], proposal);
    const deadline = Date.now() + this.terms.answerTimeoutMs;
    const request = { ...asked, askedAt: new Date().toISOString(), expiresAt: new Date(deadline).toISOString() };
    const open: Waiting = { request, number: ++this.count };
    const show = () => this.publisher.show({ pending: [...this.open].map((each) => each.request) });
    this.open.add(open);
    show();
    try {
      await announce(this.terms.webhooks, {
        type: "task.waiting",
        request: { id, kind, summary, expiresAt: request.expiresAt },
      });
      const { parent } = this.terms;
      const news = { task: workflowInfo().workflowId, request, [ORIGIN]: "task" };
      // A parent that has ended leaves the request to a person.
      if (parent) await ignoreErrors(getExternalWorkflowHandle(parent).signal(requestSignal, news));
      await this.browser.idleUntil(
        () => open.answer !== undefined || moot(),
        deadline,
        this.state.keepsBrowser && LONG_HOLD_MS,
      );
    } finally {
      this.open.delete(open);
    }
    show();
    const { answer } = open;
    const lapse = moot()
      ? ({ type: "withdrawn", at: new Date().toISOString() } as const)
      : ({ type: "expired", at: request.expiresAt } as const);
    await audit([answer ? decisionEntry(request, answer) : { ...lapse, request: id, summary }]);
    return answer;
  }

  /** A person's own request ends with their takeover. The model's ends once they have sent something themselves. */
  private mootness(): () => boolean {
    const { directions } = this.state;
    return directions.takenOver ? () => directions.takenOver !== "held" : () => directions.sentByHand === true;
  }
}
