import { clip, oneLine } from "../base/text.js";
import { hasSteppedIn, isHeldUp } from "./directions.js";
import type { Journal } from "./journal/journal.js";
import { carries, labelOf, stepOf, TOOL_CALL, type Grant, type JournalEntry, type Proposed } from "./journal/writes.js";
import { messages } from "./messages.js";
import { Inquiry } from "./receipts/inquiry.js";
import { nameOf } from "./receipts/messages.js";
import { withNote } from "./requests.js";
import type { LoopSettings } from "./settings.js";
import { allowRebuilding, type LoopState, noteIncident } from "./state.js";
import type { Acted, Approval, ApprovalContext, Steps } from "./steps.js";
import { TaskFailure } from "./task-failure.js";

const LOST: Acted = { kind: "lost", dispatched: true };
const REMEMBERED_ANSWERS = 20;

/** Gets an answer about each held write, and takes the answer to the browser if that is still open. */
export class HeldWrites {
  /** How many proposals have been rejected, or have expired. */
  rejections = 0;

  readonly inquiry: Inquiry;

  constructor(
    private readonly state: LoopState,
    private readonly journal: Journal,
    private readonly steps: Steps,
    /** `forPerson`: the writes are a person's own, in a takeover, so the takeover's pause does not hold them up. */
    private readonly options: Partial<LoopSettings> & { forPerson?: boolean } = {},
  ) {
    this.inquiry = new Inquiry(state, journal, steps, options);
  }

  /** Undefined if nothing is held. */
  async resolveNext(): Promise<Acted | undefined> {
    const { state } = this;
    const held = this.journal.nextHeld();
    // The browser may be given back during the wait, so keep the checkpoint that has what this step entered.
    if (held?.proposal?.saved && state.sight) state.sight = { ...state.sight, ...held.proposal.saved };
    if (held?.repeats !== undefined) return this.settle(held);
    return held?.proposal && this.decide(held, held.proposal);
  }

  /**
   * Asks about the doubt that a write is held for.
   * @returns the ids of the writes that are still paused in their browser, and why they must not apply again
   */
  async ask(held: JournalEntry): Promise<{ paused: string[]; refusal?: string }> {
    const { journal } = this;
    const repeat = journal.repeatOf(held);
    if (!repeat) return { paused: journal.release(held) };
    const settled = await this.inquiry.settle(repeat);
    if (settled === "stale") return { paused: journal.release(held) };
    const { settlement, receipt } = settled === "withdrawn" ? { settlement: settled, receipt: undefined } : settled;
    const doubt = nameOf(repeat.earlier);
    if (settlement === "stop") {
      journal.end([{ id: held.id, outcome: "blocked", status: null, why: "it may repeat an earlier write" }]);
      throw new TaskFailure(
        "in_doubt",
        `Stopped rather than risk repeating ${doubt}. Check on the site if it arrived.`,
      );
    }
    await this.waitWhilePaused();
    const isPaused = held.state === "held";
    if (settlement === "withdrawn" || (settlement === "resend" && this.isOvertaken && held.method !== TOOL_CALL)) {
      journal.end([{ id: held.id, outcome: "blocked", status: null, why: messages.droppedForTakeover }]);
      return { paused: isPaused ? [held.id] : [], refusal: messages.droppedForTakeover };
    }
    journal.settle(repeat, settlement, receipt);
    const arrived = messages.arrivedLate(doubt, labelOf(held), stepOf(repeat.write ?? { entry: held }));
    if (!isPaused) this.tell(settlement === "resend" ? messages.granted : arrived);
    // Another task's write is not among this task's reports, and nor is the refusal of a count of clicks.
    else if (settlement === "arrived" && repeat.earlier.task && repeat.write && !carries(repeat.write))
      this.tell(arrived);
    return { paused: journal.release(held) };
  }

  /** @param proposed a key that is the same whenever the same thing is proposed */
  async approve(
    request: Parameters<Steps["approve"]>[0],
    proposed: string,
    context?: ApprovalContext,
  ): Promise<Approval> {
    const { rejected = [] } = this.state;
    // The next approver may not know of an earlier rejection.
    const rejection = rejected.findLast(([what]) => what === proposed)?.[1];
    const given = await this.steps.approve(withNote(request, rejection), context);
    if (!given.approved && given.by !== undefined) {
      const words = messages.rejectedBefore(oneLine(given.by), clip(oneLine(given.reason ?? ""), 300));
      this.state.rejected = [...rejected.slice(1 - REMEMBERED_ANSWERS), [proposed, words]];
    }
    await this.waitWhilePaused();
    const approval: Approval =
      this.isOvertaken && request.proposal ? { approved: false, reason: messages.sentByHand } : given;
    if (!approval.approved) this.rejections++;
    if (!approval.approved) noteIncident(this.state, "refused_approval");
    return approval;
  }

  async waitWhilePaused(): Promise<void> {
    if (this.options.forPerson || !isHeldUp(this.state.directions)) return;
    await this.steps.awaitResume();
    this.state.stale = true;
  }

  private get isOvertaken(): boolean {
    return !this.options.forPerson && this.state.directions.sentByHand === true;
  }

  /** The model is not told to redo what a person was doing. */
  private tell(note: string): void {
    if (!this.options.forPerson) this.state.notes.push(note);
  }

  private async settle(held: JournalEntry): Promise<Acted> {
    const { paused, refusal } = await this.ask(held);
    const acted = paused.length > 0 ? await this.release(held.epoch, paused, refusal) : LOST;
    if (acted.kind !== "lost") return acted;
    this.journal.noteResultsLost();
    return LOST;
  }

  private async decide(entry: JournalEntry, proposal: Proposed): Promise<Acted> {
    const { state, journal } = this;
    const grant = this.options.forPerson ? undefined : journal.grants.at(entry);
    const compared = grant && (await this.compare(grant, proposal));
    const approval: Approval =
      compared === null ? { approved: true } : await this.askAbout(entry, { ...proposal, ...compared });
    const refusal = approval.approved ? undefined : messages.notApproved(approval.reason);
    const tokens = (approval.approved && approval.tokens) || grant?.tokens;
    const paused = journal.decide(entry, refusal, { tokens, ...(compared === null && { request: grant?.request }) });
    const overtaken =
      !this.options.forPerson && hasSteppedIn(state.directions) ? messages.approvedButSteered : undefined;
    const acted = paused ? await this.release(entry.epoch, [entry.id], refusal ?? overtaken) : LOST;
    if (acted.kind !== "lost") return acted;
    if (!refusal && !journal.grants.hasAny(entry)) return LOST;
    if (!refusal) allowRebuilding(state);
    this.tell(refusal ? `Not done: ${labelOf(entry)}, since ${refusal}.` : messages.approvedLate(labelOf(entry)));
    return { kind: "lost", dispatched: true, atApproval: true };
  }

  private async compare({ bound, tokens }: Grant, proposal: Proposed) {
    if (!bound || !proposal.bound) return undefined;
    const proposed = { stored: proposal.stored, bound: proposal.bound };
    return this.steps.compare?.({ approved: { bound, tokens }, proposed });
  }

  private async askAbout(entry: JournalEntry, proposal: Proposed): Promise<Approval> {
    const { state, journal } = this;
    const { summary, stored, digest, context, mayHaveTokens } = proposal;
    if (journal.grants.wasRefused(entry)) return { approved: false };
    const differs = journal.grants.hasAny(entry) ? messages.differsFromApproved : undefined;
    const note = this.options.forPerson ? messages.forOwnInput : differs;
    const again = journal.isResent(entry) ? messages.secondSending : undefined;
    const request = withNote(withNote({ id: entry.id, summary, proposal: stored }, note), again);
    const [proposed, approved] = [`${digest} ${context ?? ""}`, state.approved ?? []];
    // Whatever has made this request necessary may do so again in the next browser.
    if (differs || approved.some(([what, epoch]) => what === proposed && epoch < entry.epoch))
      state.keepsBrowser = true;
    const approval = await this.approve(request, proposed, {
      findsTokens: mayHaveTokens,
      operation: this.options.forPerson ? undefined : (entry.operation ?? ""),
      replaces: journal.grants.at(entry)?.request,
    });
    if (approval.approved) state.approved = [...approved.slice(1 - REMEMBERED_ANSWERS), [proposed, entry.epoch]];
    return approval;
  }

  private release(epoch: number, writes: string[], refusal: string | undefined): Promise<Acted> {
    return this.steps.act({ step: this.state.step, epoch, actions: [], release: { writes, refusal } });
  }
}
