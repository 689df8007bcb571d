import { CancellationScope, getExternalWorkflowHandle, sleep, workflowInfo } from "@temporalio/workflow";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { clip } from "../src/base/text.js";
import { approvalOf } from "../src/loop/approval.js";
import { decisionEntry } from "../src/loop/audit.js";
import { BrowserDriver } from "../src/loop/browser-driver.js";
import { CallRunner } from "../src/loop/call-runner.js";
import { ChildLoop } from "../src/loop/child-loop.js";
import { HeldWrites } from "../src/loop/held-writes.js";
import { Journal } from "../src/loop/journal/journal.js";
import { requestIdOf } from "../src/loop/journal/writes.js";
import type { TaskSettings } from "../src/loop/leases.js";
import { messages, notRun } from "../src/loop/messages.js";
import { ORIGIN } from "../src/loop/origin.js";
import { answers, MAX_MESSAGE, type OpenRequest } from "../src/loop/requests.js";
import type { Steps } from "../src/loop/steps.js";
import type { Ending } from "../src/loop/task.js";
import { audit, bookkeeping, signatureOf } from "./bookkeeping.js";
import { decisionSignal, requestSignal } from "./definitions.js";
import { unwrapped } from "./failures.js";
import type { Inheritance, InheritedRequest } from "./inheritance.js";
import type { LeasedBrowser } from "./leased-browser.js";
import type { Senders } from "./senders.js";
import { StatusPublisher } from "./status-publisher.js";

/** Shows the inherited requests beside those that this run makes. */
class HeirsPublisher extends StatusPublisher {
  private own: OpenRequest[] = [];

  constructor(private readonly inherited: InheritedRequest[]) {
    super();
  }

  override show(news: Parameters<StatusPublisher["show"]>[0]): void {
    this.own = news.pending ?? this.own;
    const open = this.inherited.filter(isOpen).map(({ request }) => request);
    super.show({ ...news, pending: [...open, ...this.own] });
  }
}

const isOpen = ({ answer, lapse }: InheritedRequest) => !answer && !lapse;

/** Finishes the step in which an older loop's run was stopped, so that its requests keep their ids and their answers. */
export class Heir {
  readonly publisher: StatusPublisher;
  /** The requests whose outcome is in the audit trail. */
  private readonly closed = new Set<InheritedRequest>();

  constructor(
    private readonly inheritance: Inheritance,
    senders: Senders,
  ) {
    this.publisher = new HeirsPublisher(inheritance.requests);
    senders.listen(decisionSignal, (signal) => {
      const open = inheritance.requests.find((each) => isOpen(each) && answers(signal, each.request));
      const { decision, text } = signal;
      const signature = open && signatureOf(signal, Date.parse(open.request.askedAt));
      if (!signature || signature.at > open.request.expiresAt) return;
      open.answer = { decision, ...signature, ...(typeof text === "string" && { text: clip(text, MAX_MESSAGE) }) };
    });
  }

  async finishStep(settings: TaskSettings, steps: Steps, browser: LeasedBrowser): Promise<Ending | undefined> {
    const { state, calls, requests, isLeased, ending } = this.inheritance;
    if (ending) return ending;
    this.publisher.show({});
    await this.tellParent(settings);
    await steps.memory?.align();
    // The old run's lease can no longer be renewed, so its browser sends nothing after one more timeout.
    if (isLeased) await sleep(settings.leaseTimeoutMs);
    const journal = new Journal(state.journal);
    const answered = this.withInheritedAnswers(steps, browser);
    const heldWrites = new HeldWrites(state, journal, answered, settings);
    while (await heldWrites.resolveNext());
    // The loop passes a call over once a person has stepped in, but a request that is open by then stays open.
    for (const open of requests) {
      const { text } = (await this.answerTo(open, browser)) ?? {};
      await heldWrites.waitWhilePaused();
      if (open.request.kind !== "question") continue;
      state.results.push({ ok: text !== undefined, text: text ? messages.answered(text) : messages.unanswered });
      state.results.push(...calls.slice(state.results.length).map(() => notRun(messages.beforeAnswer)));
    }
    const driver = new BrowserDriver(state, journal, answered, heldWrites);
    const child = new ChildLoop(state, settings);
    const next = calls[state.results.length];
    // The runner begins with the first call, and then goes on by the number of results.
    const ended =
      next && (await new CallRunner(state, journal, answered, heldWrites, driver, child).carryOut(calls.with(0, next)));
    if (!ended || !child.isRunning) return ended;
    child.end(ended);
    return undefined;
  }

  private withInheritedAnswers(steps: Steps, browser: LeasedBrowser): Steps {
    const find = (id: string) => this.inheritance.requests.find(({ request }) => request.id === id);
    return {
      ...steps,
      approve: async (request, context) => {
        const open = find(request.id);
        return open
          ? approvalOf(await this.answerTo(open, browser), "Nobody answered in time.")
          : steps.approve(request, context);
      },
      // A question that is open already stays with the person who was asked.
      receipts: this.inheritance.requests.some(({ request }) => request.kind === "repeat") ? undefined : steps.receipts,
      ask: async (repeat, inquired) => {
        const open = find(requestIdOf(repeat));
        if (!open) return steps.ask(repeat, inquired);
        const { decision: settlement, by = null } = (await this.answerTo(open, browser)) ?? {};
        if (settlement !== "arrived" && settlement !== "resend")
          return open.lapse === "withdrawn" ? "withdrawn" : "stop";
        const answered = { earlier: repeat.earlier, settlement, by };
        await CancellationScope.nonCancellable(() => unwrapped(bookkeeping.settleDoubt(answered)));
        return settlement;
      },
    };
  }

  private async answerTo(open: InheritedRequest, browser: LeasedBrowser): Promise<InheritedRequest["answer"]> {
    if (this.closed.has(open)) return open.answer;
    const { request } = open;
    const isWithdrawn = () => request.proposal !== undefined && this.inheritance.state.directions.sentByHand === true;
    await browser.idleUntil(() => !isOpen(open) || isWithdrawn(), Date.parse(request.expiresAt));
    if (isOpen(open)) open.lapse = isWithdrawn() ? "withdrawn" : "expired";
    this.closed.add(open);
    this.publisher.show({});
    const { answer, lapse: type = "expired" } = open;
    const at = type === "expired" ? request.expiresAt : new Date().toISOString();
    await audit([
      answer ? decisionEntry(request, answer) : { type, at, request: request.id, summary: request.summary },
    ]);
    return answer;
  }

  private async tellParent({ parent }: TaskSettings): Promise<void> {
    for (const { request } of this.inheritance.requests.filter((each) => isOpen(each) && !each.told)) {
      const news = { task: workflowInfo().workflowId, request, [ORIGIN]: "task" };
      if (parent) await ignoreErrors(getExternalWorkflowHandle(parent).signal(requestSignal, news));
    }
  }
}
