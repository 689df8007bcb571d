import { DialogOpenError, PageError, unlessChanged } from "../browser/cdp/errors.js";
import type { BrowserContext } from "../browser/context/owned-browser.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { InFlightWrite } from "../browser/gate/in-flight-write.js";
import type { Subject } from "../browser/in-page/subject.js";
import type { Aimed } from "../browser/page/aiming.js";
import type { CDPTab } from "../browser/page/cdp-tab.js";
import type { Frame } from "../browser/page/frame.js";
import { within } from "../system/change-notifier.js";
import type { ActionContext, ActionOptions, InputKind } from "../tools/handler.js";
import type { ProposalBuilder } from "./proposals/proposal-builder.js";
import type { Action } from "./submissions/action.js";
import type { SubmissionTracker } from "./submissions/submission-tracker.js";
import { witness } from "./submissions/witness.js";

/** How long an action waits for a write that it made by script, before the model is told that it is still out. */
const WRITE_WAIT_MS = 15_000;
/** Each write that ends and each tab that opens can set off more, and a page could keep that up for ever. */
const SETTLE_ROUNDS = 5;
/** A frame of another site that hangs must not hold up the page around it. */
const FRAME_WAIT_MS = 2000;

/** Sends all input to pages: gets any approval, notes the action for the journal, and waits for its effects. */
export class InputDispatcher {
  /** An answer may come while the journal is asked about a press, and the press may then wipe out what the page says of it. */
  afterAsking: (() => Promise<void>) | undefined;
  beforeWitness: (() => Promise<void>) | undefined;
  private readonly tabs: TabGroup;
  /** The endpoints that have outlasted a whole wait. A long poll does so every time, and is waited for only once. */
  private readonly lingering = new Set<string>();
  /** The action that has just been approved, until its first input. That input is the same submission. */
  private approved: Action | undefined;

  constructor(
    private readonly context: BrowserContext,
    private readonly tracker: SubmissionTracker,
    private readonly proposals: ProposalBuilder,
  ) {
    this.tabs = context.tabs;
  }

  readonly performWith =
    (options: ActionOptions): ActionContext["perform"] =>
    (subject, input, kind = {}) =>
      this.perform(subject, input, { ...kind, ...options });

  private async perform<S extends Subject>(
    subject: Aimed<S> | undefined,
    input: (at: Aimed<S>) => Promise<unknown>,
    options: InputKind & ActionOptions,
  ): Promise<void> {
    const { tabs } = this;
    const { approval, words = "Press" } = options;
    const guarded = subject?.guarded;
    if (subject && guarded !== undefined && guarded !== approval?.control) {
      const reason = "A rule asks for approval before this control is used.";
      return this.withApproval(subject, { ...options, words, reason }, (at, given) =>
        this.perform(at, input, { ...options, approval: given }),
      );
    }
    if (approval && guarded !== undefined) approval.control = undefined;
    const { tab } = await tabs.active();
    const tracked = subject
      ? this.track(subject, tab, options)
      : options.completes
        ? this.tracker.complete(options.enters)
        : undefined;
    if (subject && tracked && !approval) await this.refuseRepeat(tracked, tab);
    if (subject?.submits) await refusedFields(tab);
    if (subject && tabs.networkPolicy.policy.askBeforeRequest.length > 0)
      await this.proposals.remember(subject, tracked?.id);
    const dispatch = () => this.dispatch(tab, tracked, () => input(subject as Aimed<S>), options);
    const action = () => this.guarding(tab, subject, dispatch);
    // The gate cannot see a WebSocket, or a remote browser after a crash. So there the action itself is journaled.
    if (approval || !tracked || !(options.unseen || tabs.gate.blind || tab.activity.hasWebSocket)) await action();
    else {
      const [page, messages] = [new URL(tab.url()), tab.activity.socketMessages];
      const sentUnseen = () => options.enters === undefined && tab.activity.socketMessages > messages;
      const guarded = { page, control: tracked.control, cause: this.tracker.causeOfAction(tracked, page), sentUnseen };
      const refusal = await tabs.gate.guardAction({ ...guarded, unseen: true }, action);
      if (refusal !== undefined) throw new PageError(`Nothing was done with ${tracked.control}: ${refusal}.`);
    }
    // The browser reports invalid fields only in a bubble, which fades in too slowly for the screenshot.
    const refused = subject?.submits ? await refusedFields(tab) : [];
    if (refused.length > 0) throw new PageError(`The browser would not send the form. ${refused.join(" ")}`);
  }

  /** Calls `run` once a person has approved, and only if the page is then still as they were shown it. */
  async withApproval<S extends Subject, T>(
    aimed: Aimed<S>,
    { words, reason, ...kind }: InputKind & ActionOptions & { words: string; reason: string },
    run: (at: Aimed<S>, approval: ActionOptions["approval"]) => Promise<T>,
  ): Promise<T> {
    const { tab } = await this.tabs.active();
    const { proposed, confirm } = await this.proposals.forAction(aimed, words, reason);
    const tracked = this.tracker.begin(aimed, tab, kind);
    let ran: { value: T } | undefined;
    const action = async () => {
      const at = await confirm();
      this.approved = tracked;
      const input = () => run(at, { control: at.guarded }).finally(() => (this.approved = undefined));
      ran = { value: await this.proposals.keepingValues(at, input) };
    };
    const control = aimed.guarded ?? (aimed.control || words);
    const { gate } = this.tabs;
    const page = new URL(tab.url());
    const guarded = { page, control, proposal: proposed, cause: this.tracker.causeOfAction(tracked, page) };
    const unseen = gate.blind || tab.activity.hasWebSocket || undefined;
    const refusal = await gate.guardAction({ ...guarded, unseen }, action);
    if (ran) return ran.value;
    this.tracker.forget(tracked);
    throw new PageError(`Not done: ${refusal}.`);
  }

  /** Notes what followed the answers to the latest writes. Returns whether there were any. */
  async witness(): Promise<boolean> {
    await this.beforeWitness?.();
    return witness(this.tabs, this.tracker);
  }

  readonly connectionFailure = (url: string): string | undefined => this.context.proxy?.failureOf(url);

  /** Waits for the page, for any tab that it opened, and for the writes that began since `since`. */
  readonly settle = async (since: number, forLook = false): Promise<void> => {
    const { tabs } = this;
    const { gate } = tabs;
    for (let round = 0; round < SETTLE_ROUNDS; round++) {
      const { tab } = await tabs.active();
      await (forLook && round === 0 ? tab.settleForLook(since) : tab.settle(since));
      await tabs.downloads.settle(() => tabs.fault !== undefined);
      const isFresh = ({ since, endpoint, holds, waiting }: InFlightWrite) =>
        waiting || (performance.now() - since < WRITE_WAIT_MS && (holds === "values" || !this.lingering.has(endpoint)));
      const writes = gate.openSince(since).filter(isFresh);
      const hasWaited = writes.length === 0 && (await gate.awaitVerdicts(since));
      const ended = () => tabs.fault !== undefined || writes.every((write) => write.ending);
      const isHeldUp = () => gate.holding || writes.some(({ waiting }) => waiting);
      while (!(await gate.changes.until(ended, WRITE_WAIT_MS)) && isHeldUp()) {
        await gate.changes.until(() => !isHeldUp());
      }
      for (const { ending, endpoint } of writes) if (!ending) this.lingering.add(endpoint);
      if (writes.length === 0 && !hasWaited && (await tabs.active()).tab === tab) return;
    }
  };

  private async refuseRepeat(action: Action, tab: CDPTab): Promise<void> {
    const twin = this.tracker.waitingTwinOf(action);
    if (!twin && !this.tracker.hasSentBefore(action)) return;
    const [page, { control }] = [new URL(tab.url()), action];
    const queued = twin && { step: twin.step ?? 0, isListed: twin.listed !== undefined };
    const cause = { ...this.tracker.causeOfAction(action, page), queued };
    const refusal = await this.tabs.gate.foresee({ page, control, cause });
    // Once the first has been tried, `send_again` may mean that it failed, and not that two are wanted.
    if (twin && !twin.listed) {
      if (refusal !== undefined) twin.hasStoppedTwin = true;
      else if (twin.hasStoppedTwin) action.wanted = (twin.wanted ?? 1) + 1;
    }
    if (refusal === undefined) return this.afterAsking?.();
    this.tracker.forget(action);
    throw new PageError(`Nothing was done with ${control}, so its request was not sent: ${refusal}.`);
  }

  private track(subject: Subject, tab: CDPTab, options: InputKind & ActionOptions): Action {
    const { approved } = this;
    this.approved = undefined;
    const isApproved = approved?.control === subject.control && approved === this.tracker.last;
    return isApproved ? approved : this.tracker.begin(subject, tab, options);
  }

  /** Keeps the input from triggering a control that needs approval, other than the approved control. */
  private async guarding(tab: CDPTab, subject: Aimed | undefined, dispatch: () => Promise<void>): Promise<void> {
    if (this.tabs.askBefore.length === 0 || tab.dialog) return dispatch();
    const frames = tab.frames.known;
    const isApproved = (frame: Frame) => subject?.guarded !== undefined && frame === subject.frame;
    const inEach = <T>(call: (frame: Frame) => Promise<T>) =>
      Promise.all(
        frames.map((frame) =>
          frame.parent ? within(FRAME_WAIT_MS, unlessChanged(call(frame))) : unlessChanged(call(frame)),
        ),
      );
    await inEach((frame) => frame.call("guardControls", isApproved(frame)));
    await dispatch();
    const stopped = (await inEach((frame) => frame.call("liftGuard"))).find(Boolean);
    if (stopped)
      throw new PageError(
        `That would have worked ${stopped}, which needs a person's approval, so it was stopped. Click that control itself.`,
      );
  }

  private async dispatch(
    tab: CDPTab,
    action: Action | undefined,
    input: () => Promise<unknown>,
    { typing = false, lookFollows, completes }: InputKind & ActionOptions,
  ): Promise<void> {
    const since = performance.now();
    const { gate } = this.tabs;
    const subject = completes ? undefined : action?.subject;
    tab.chooser = undefined;
    for (const { tab: each } of this.tabs.list()) {
      each.activity.beginAction();
      each.safeAddresses.press(subject?.login === "password" || subject?.login === "code");
    }
    gate.beginAction();
    if (action) action.isOpen = true;
    const { started } = tab.activity;
    try {
      await input();
      if (typing && gate.openSince(since).length > 0) await tab.catchUp();
    } catch (error) {
      // Input that opens a dialog or closes its own tab has arrived, though the page never confirms it.
      const arrived = error instanceof DialogOpenError || (tab.session.closedBy && !this.tabs.fault);
      if (!arrived) throw error;
    } finally {
      // A form or a link is likely to load another page, and an early screenshot of this one would be wasted.
      const forLook = lookFollows && !subject?.submits && subject?.role !== "link";
      if (!this.tabs.fault) await this.settle(since, forLook);
      if (action) this.tracker.close(action, tab.activity.started !== started, tab.activity.timerLeft);
      // An outcome that is recorded now is no doubt if the worker dies before this step ends.
      const recording = (await this.witness()) && gate.flush();
      if (!lookFollows) await recording;
    }
  }
}

async function refusedFields(tab: CDPTab): Promise<string[]> {
  return (await unlessChanged((tab.frames.touched ?? tab.frames.main).call("takeRefusedFields"))) ?? [];
}
