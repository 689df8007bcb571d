import { isBrowserAction, type BrowserAction, type LoopAction, type ToolAction } from "./actions.js";
import type { BrowserDriver } from "./browser-driver.js";
import type { ChildLoop } from "./child-loop.js";
import { bringForward, hasSteppedIn } from "./directions.js";
import type { HeldWrites } from "./held-writes.js";
import type { Journal } from "./journal/journal.js";
import { messages, notRun } from "./messages.js";
import { FinishRule } from "./receipts/finish-rule.js";
import { withNote } from "./requests.js";
import { addSpend, StateStore, type LoopState } from "./state.js";
import type { CallResult } from "./call-result.js";
import type { Call, ApprovalCheck, Steps, ToolTicket } from "./steps.js";
import type { Ending } from "./task.js";
import { callTool, mayRepeat, type ToolCaller } from "./tool-calls.js";

export class CallRunner {
  constructor(
    private readonly state: LoopState,
    private readonly journal: Journal,
    private readonly steps: Steps,
    private readonly heldWrites: HeldWrites,
    private readonly driver: BrowserDriver,
    private readonly child: ChildLoop,
  ) {}

  /** Runs the calls in order until one fails or ends the task, and gives every call a result. */
  async carryOut(calls: Call[]): Promise<Ending | undefined> {
    const { results } = this.state;
    this.state.declined.push(...calls.flatMap((call) => ("error" in call && call.blockedOn) || []));
    let ending: Ending | undefined;
    for (let call = calls[0]; call; call = calls[results.length]) {
      if (ending) results.push(notRun(messages.afterFinish));
      else if (results.at(-1)?.ok === false) results.push(notRun(messages.skipped));
      else if (hasSteppedIn(this.state.directions)) results.push(notRun(messages.steppedIn));
      else if (isQuestion(calls[results.length - 1])) results.push(notRun(messages.beforeAnswer));
      else if ("error" in call) results.push({ ok: false, text: call.error, ...(call.blocked && { blocked: true }) });
      else ending = await this.begin(call, calls.slice(results.length + 1));
    }
    return ending;
  }

  /** Runs a call. The browser actions that follow it go to the browser in the same `act`. */
  private async begin(call: Exclude<Call, { error: string }>, later: Call[]): Promise<Ending | undefined> {
    const { state, heldWrites } = this;
    const { action, ticket } = call;
    const check = this.stillNeeded(call.check);
    const [own, rejections] = [state.results.length, heldWrites.rejections];
    let ending: Ending | undefined;
    if (isBrowserAction(action)) {
      const actions = [action, ...(check ? [] : browserRun(later))];
      state.results.push(...(await this.driver.act({ epoch: state.sight?.epoch ?? 0, actions, ask: check?.reason })));
    } else {
      const warns = check && action.type === "tool" && mayRepeat(action, ticket, state.step, this.journal);
      const warning = warns ? messages.toolMayRepeat : undefined;
      const approval =
        check &&
        (await heldWrites.approve(
          withNote({ id: check.id, summary: check.summary, tool: check.tool }, warning),
          check.summary,
        ));
      const refusal = approval?.approved === false ? messages.notApproved(approval.reason) : undefined;
      const granted = check && approval?.approved ? { request: check.id, at: approval.at } : undefined;
      if (refusal) state.results.push({ ok: false, text: `Not run: ${refusal}.`, blocked: true });
      else if (hasSteppedIn(state.directions)) state.results.push(notRun(messages.steppedIn));
      else if (action.type === "tool") state.results.push(await this.callTool(action, ticket, granted));
      else if (action.type === "delegate") this.child.begin(action, later.length);
      else ending = await this.apply(action);
      if (approval?.approved) Object.assign(state.results[own] ?? {}, { approved: true });
    }
    const page = check?.page;
    if (page && state.results[own]?.approved) state.declined = state.declined.filter((each) => each !== page);
    else if (page && heldWrites.rejections > rejections) state.declined.push(page);
    return ending;
  }

  /** An approval earlier in the same reply may have lifted the reason for a check. */
  private stillNeeded(check: ApprovalCheck | undefined): ApprovalCheck | undefined {
    return check?.followUp && !this.state.declined.includes(check.page ?? "") ? undefined : check;
  }

  private async callTool(
    action: ToolAction,
    ticket: ToolTicket | undefined,
    approval?: ToolCaller["approval"],
  ): Promise<CallResult> {
    if (!ticket) throw new TypeError(`decide gave a call of ${action.name} with no ticket.`);
    const { state, journal, steps, heldWrites } = this;
    state.stale = true;
    return callTool(action, ticket, { step: state.step, approval, journal, steps, heldWrites });
  }

  private async apply(action: Exclude<LoopAction, { type: "delegate" }>): Promise<Ending | undefined> {
    const { results } = this.state;
    if (action.type === "writeState") {
      new StateStore(this.state).write(action.data);
      results.push({ ok: true, text: messages.stateSaved });
    } else if (action.type === "fold") {
      results.push({ ok: true, text: messages.folded });
    } else if (action.type === "sendAgain") {
      results.push(await this.sendAgain(action.reason));
    } else if (action.type === "confirmWrite") {
      await this.driver.look();
      results.push(await this.heldWrites.inquiry.confirm(action.quote));
    } else if (action.type === "askHuman") {
      const answer = await this.steps.question({ id: `q${this.state.step}`, summary: action.question });
      await this.heldWrites.waitWhilePaused();
      this.state.stale = true;
      results.push(
        answer === undefined ? { ok: false, text: messages.unanswered } : { ok: true, text: messages.answered(answer) },
      );
    } else {
      return this.terminate(action);
    }
    return undefined;
  }

  private async sendAgain(reason: string): Promise<CallResult> {
    const { step } = this.state;
    const control = this.journal.allowAgain(step);
    if (control === undefined) return { ok: false, text: messages.nothingToRepeat };
    await this.steps.audit({ type: "sent_again", step, reason, ...(control && { control }) });
    return { ok: true, text: control ? messages.mayRepeat(control) : messages.mayRepeatCopies };
  }

  private async terminate(action: Extract<LoopAction, { type: "terminate" }>): Promise<Ending | undefined> {
    const { status, result, output, outcome } = action;
    const { state, journal, steps, driver, heldWrites } = this;
    const rule = new FinishRule(state, journal, steps, driver, heldWrites.inquiry);
    const objection = status === "success" ? await rule.check(result, outcome) : undefined;
    if (objection && "status" in objection) {
      state.results.push({ ok: false, text: objection.result });
      return objection;
    }
    const more =
      objection ?? (status === "success" && !this.child.isRunning ? await this.whyNotYet(action) : undefined);
    state.results.push(more ?? { ok: true, text: messages.finished });
    if (more) return undefined;
    return {
      status,
      ...(status === "failure" && { reason: "gave_up" }),
      result,
      ...(output !== undefined && { output }),
      ...(outcome !== undefined && { outcome }),
    };
  }

  /** Why a `finish` with success does not end the task, as that call's result. Undefined if it does. */
  private async whyNotYet({ result, output, outcome }: Omit<Ending, "status">): Promise<CallResult | undefined> {
    const { state } = this;
    const { observation } = await this.driver.look();
    // A verifier judges whether the work was done, and a named outcome says that it was not.
    if (outcome === undefined) {
      const { usage, costUsd, ...verdict } = await this.steps.verify({
        observation,
        result,
        output,
        costUsd: state.costUsd,
      });
      if (usage) addSpend(state, { usage, costUsd });
      if (!verdict.pass) return { ok: false, text: messages.rejected(verdict.reason), rejected: verdict.reason };
    }
    if (state.directions.steering.length > 0 || bringForward(state.directions, { followUps: false }))
      return notRun(messages.steppedIn);
    return bringForward(state.directions, { followUps: true }) ? { ok: true, text: messages.followedUp } : undefined;
  }
}

function isQuestion(call: Call | undefined): boolean {
  return call !== undefined && "action" in call && call.action.type === "askHuman";
}

/** The leading browser actions of `calls` that need no approval. */
function browserRun(calls: Call[]): BrowserAction[] {
  const actions: BrowserAction[] = [];
  for (const call of calls) {
    if ("error" in call || call.check || !isBrowserAction(call.action)) break;
    actions.push(call.action);
  }
  return actions;
}
