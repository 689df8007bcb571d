import { CancellationScope, getExternalWorkflowHandle, sleep, workflowInfo } from "@temporalio/workflow";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { clip } from "../src/base/text.js";
import { approvalOf, Signatures } from "../src/loop/approval.js";
import { decisionEntry, writeEntry } from "../src/loop/audit.js";
import { Journal } from "../src/loop/journal/journal.js";
import { requestIdOf, TOOL_CALL, type Receipt, type Repeat, type Settlement } from "../src/loop/journal/writes.js";
import type { TaskSettings } from "../src/loop/leases.js";
import { ORIGIN, sealOf } from "../src/loop/origin.js";
import type { Inquired, RepeatAnswer, Settled } from "../src/loop/receipts/receipt-steps.js";
import {
  answers,
  MAX_MESSAGE,
  withNote,
  type Decided,
  type OpenRequest,
  type HumanRequest,
} from "../src/loop/requests.js";
import type { LoopState } from "../src/loop/state.js";
import type { Approval, ApprovalContext } from "../src/loop/steps.js";
import { audit, bookkeeping, signatureOf } from "./bookkeeping.js";
import { decisionSignal, requestSignal } from "./definitions.js";
import { unwrapped } from "./failures.js";
import type { LeasedBrowser } from "./leased-browser.js";
import type { Senders } from "./senders.js";
import type { StatusPublisher } from "./status-publisher.js";
import { announce, remindOf } from "./webhooks.js";

/** How long a waiting task keeps its browser, once giving it back has made an approval needed twice. */
const LONG_HOLD_MS = 3_600_000;

type Answer = Decided & { at: string };

interface Waiting {
  request: OpenRequest;
  number: number;
  signatures?: Signatures<Answer>;
  answer?: Answer;
}

/** Puts a request to a person, and waits for the signal that answers it. */
export class Requests {
  /** Two requests are open when a person who has taken the browser over does something that needs an answer. */
  private readonly open = new Set<Waiting>();
  /** How many requests have been made in this run. */
  count = 0;

  constructor(
    private readonly settings: TaskSettings,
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
      const words = typeof text === "string" && { text: clip(text, MAX_MESSAGE) };
      const answer: Answer = { decision, ...signature, ...words };
      if (signal.savesNothing === true) answer.savesNothing = true;
      if (Array.isArray(signal.struck)) answer.struck = signal.struck.filter(Number.isInteger);
      // Anybody can put a name in a plain signal.
      if (open.signatures)
        this.sign(open, open.signatures, { ...answer, ...(sealOf(signal) && { person: signal.person }) });
      else open.answer ??= answer;
    });
  }

  private sign(open: Waiting, signatures: Signatures<Answer>, answer: Answer): void {
    if (signatures.whyRefused(answer)) return;
    signatures.answers.push(answer);
    open.answer = signatures.verdict;
    open.request = { ...open.request, approvedBy: signatures.approvers.map(({ name }) => name) };
    if (!open.answer) this.show();
  }

  private show(): void {
    this.publisher.show({ pending: [...this.open].map(({ request }) => request) });
  }

  /** Whether any request after the first `count` still waits for an answer. */
  isOpenSince(count: number): boolean {
    return [...this.open].some(({ number, answer }) => number > count && !answer);
  }

  async settle(repeat: Repeat, { looked, meanwhile }: Inquired): Promise<RepeatAnswer> {
    const { earlier, write = earlier } = repeat;
    // The worker that held the write may have woken up during the search for its receipt.
    if (await unwrapped(bookkeeping.neverLeft(repeat))) return "resend";
    const shown = await unwrapped(bookkeeping.describeDoubt({ repeat, looked }));
    const { id, method, url, operation, settled, holds } = earlier.entry;
    const about = { method, url, operation, control: earlier.submission?.control };
    const task = earlier.task ?? workflowInfo().workflowId;
    const doubt = settled ? undefined : { task, write: id, ...(holds && { holds: true as const }) };
    const isOvertaken = write.entry.method === TOOL_CALL || !repeat.write ? undefined : this.withdrawalCheck();
    let found: Settled | undefined;
    const isWithdrawn = () => found !== undefined || isOvertaken?.() === true;
    const watching = new CancellationScope();
    if (meanwhile) void ignoreErrors(watching.run(async () => (found = await meanwhile(sleep))));
    const request = { id: requestIdOf(repeat), kind: "repeat", ...shown, write: about, doubt } as const;
    const answer = await this.ask(request, isWithdrawn, () => found?.receipt).finally(() => watching.cancel());
    const settlement = (answer?.decision as Settlement | undefined) ?? (isWithdrawn() ? "withdrawn" : "stop");
    if (settlement === "arrived" || settlement === "resend") {
      const answered = { earlier, settlement, by: answer?.by ?? null };
      await CancellationScope.nonCancellable(() => unwrapped(bookkeeping.settleDoubt(answered)));
    }
    return settlement === "resend" && answer?.savesNothing ? "savesNothing" : settlement;
  }

  async approve(given: Omit<HumanRequest, "kind">, context: ApprovalContext = {}): Promise<Approval> {
    const { findsTokens, operation, replaces } = context;
    const { controlled, caution } = this.settings;
    const now = () => new Date().toISOString();
    const plain: HumanRequest = withNote({ ...given, kind: "approval" }, caution);
    const assessing = { request: plain, operation, replaces, at: now() };
    const assessed = controlled ? await unwrapped(bookkeeping.assessApproval(assessing)) : { request: plain };
    if ("refusal" in assessed) return this.bar(plain, assessed.refusal);
    const { request, covered, money, offer } = assessed;
    let tokens: string[] | undefined;
    const onTokens = findsTokens ? (found: string[]) => void (tokens = found) : undefined;
    const answer = covered
      ? await this.takeAsAnswered(request, { decision: "approve", ...covered, at: now() })
      : await this.ask(request, request.proposal ? this.withdrawalCheck() : undefined, undefined, onTokens);
    const recording = answer && { request: request.id, answer, money, offer, replaces, at: now() };
    const refusal = controlled && recording && (await unwrapped(bookkeeping.recordApproval(recording)));
    if (refusal) return this.bar(request, refusal);
    const approval = approvalOf(answer, "Nobody answered in time.");
    return approval.approved ? { ...approval, tokens } : approval;
  }

  private async takeAsAnswered(request: HumanRequest, answer: Answer): Promise<Answer> {
    const { id, kind, summary, proposal } = request;
    await audit(
      [{ type: "asked", at: answer.at, request: id, kind, summary }, decisionEntry(request, answer)],
      proposal,
    );
    return answer;
  }

  private async bar({ id, summary }: HumanRequest, reason: string): Promise<Approval> {
    await audit([{ type: "barred", at: new Date().toISOString(), request: id, summary, text: reason }]);
    return { approved: false, reason };
  }

  /**
   * Returns undefined if the request expires, or if `isWithdrawn` comes to hold.
   * @param receiptOf the receipt that has made the request needless, if one has
   */
  async ask(
    asked: HumanRequest,
    isWithdrawn = () => false,
    receiptOf?: () => Receipt | undefined,
    onTokens?: (tokens: string[]) => void,
  ): Promise<Decided | undefined> {
    const { id, kind, summary, proposal } = asked;
    // The transcript lists a write only with the model's next turn, and whoever decides should see them all.
    const writes = new Journal(this.state.journal).news().map(writeEntry);
    await audit([...writes, { type: "asked", at: new Date().toISOString(), request: id, kind, summary }], proposal);
    const deadline = Date.now() + this.settings.answerTimeoutMs;
    const request: OpenRequest = {
      ...asked,
      askedAt: new Date().toISOString(),
      expiresAt: new Date(deadline).toISOString(),
      ...(this.state.directions.takenOver === "held" && { inTakeover: true }),
    };
    const open: Waiting = { request, number: ++this.count, signatures: asked.needs && new Signatures(asked.needs) };
    this.open.add(open);
    this.show();
    const stopReminder = remindOf(request, this.settings.reminder, () => !open.answer && !isWithdrawn());
    try {
      await announce(this.settings.webhooks, {
        type: "task.waiting",
        request: { id, kind, summary, expiresAt: request.expiresAt },
      });
      const { parent } = this.settings;
      const news = { task: workflowInfo().workflowId, request, [ORIGIN]: "task" };
      // A parent that has ended leaves the request to a person.
      if (parent) await ignoreErrors(getExternalWorkflowHandle(parent).signal(requestSignal, news));
      const leastHoldMs = this.state.keepsBrowser && LONG_HOLD_MS;
      await this.browser.idleUntil(() => open.answer !== undefined || isWithdrawn(), deadline, leastHoldMs, onTokens);
    } finally {
      stopReminder();
      this.open.delete(open);
    }
    this.show();
    const { answer } = open;
    const lapse = isWithdrawn()
      ? ({ type: "withdrawn", at: new Date().toISOString(), receipt: receiptOf?.() } as const)
      : ({ type: "expired", at: request.expiresAt } as const);
    await audit([answer ? decisionEntry(request, answer) : { ...lapse, request: id, summary }]);
    return answer;
  }

  /** A request made in a takeover is withdrawn when that ends. The model's is withdrawn if a person sends a write by hand. */
  private withdrawalCheck(): () => boolean {
    const { directions } = this.state;
    return directions.takenOver ? () => directions.takenOver !== "held" : () => directions.sentByHand === true;
  }
}
