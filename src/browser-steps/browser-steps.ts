import { messageOf } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { withoutLogins } from "../base/text.js";
import { PageError } from "../browser/cdp/errors.js";
import { Checkpointer, type Checkpoint } from "../browser/context/checkpoint.js";
import type { BrowserContext } from "../browser/context/owned-browser.js";
import type { TabGroup } from "../browser/context/tab-group.js";
import type { GateHooks } from "../browser/gate/gate-hooks.js";
import type { Gate } from "../browser/gate/gate.js";
import type { OwnService } from "../browser/gate/off-limits.js";
import type { RequestIdentity } from "../browser/gate/request-identity.js";
import { catchesEveryWrite, catchRequests, type RequestMatcher } from "../browser/gate/request-patterns.js";
import { Entry } from "../browser/context/entry.js";
import { USUAL_DISPLAY, type Display } from "../browser/images/viewport.js";
import type { Secret, SecretUse } from "../browser/secrets/keyring.js";
import type { SiteKB } from "../knowledge/site-kb.js";
import type { BrowserAction } from "../loop/actions.js";
import type { Ref } from "../loop/journal/identity.js";
import type { WriteEnding } from "../loop/journal/writes.js";
import { SessionPolicy } from "../loop/policy/policy.js";
import type { RoutineStep } from "../loop/routine.js";
import type { CallResult } from "../loop/call-result.js";
import type { Acted, ActInput, ObservationRef, Observed, ObserveInput } from "../loop/steps.js";
import type { Task } from "../loop/task.js";
import { Player } from "../routines/player.js";
import { Provenance } from "../routines/provenance.js";
import { Recorder } from "../routines/recorder.js";
import type { Rules } from "../rules/rules.js";
import type { AuditLog } from "../store/audit-log.js";
import type { Profile } from "../store/profiles.js";
import type { Artifacts } from "../store/store.js";
import { TaskFiles } from "../store/task-files.js";
import { within } from "../system/change-notifier.js";
import { ActionRouter } from "../tools/action-router.js";
import type { ActionCheck, Handler } from "../tools/handler.js";
import { offloadResult, unlessStoreFails } from "../transcript/offload-result.js";
import type { EarlierRuns } from "../transcript/past-runs.js";
import { applyRules, refusePasting, stopIfHalted } from "./action-checks.js";
import { verifyAction } from "./action-verifier.js";
import { InputDispatcher } from "./input-dispatcher.js";
import { keepDownload } from "./keep-download.js";
import { showLive, type LiveViewOptions } from "./live-view.js";
import { loginsFor, openBrowser } from "./open-browser.js";
import { PageObserver } from "./page-observer.js";
import { ProposalBuilder } from "./proposals/proposal-builder.js";
import { findTokens } from "./proposals/tokens.js";
import { ReceiptCounter } from "./receipts/receipt-counter.js";
import { ReceiptFinder } from "./receipts/receipt-finder.js";
import { ReceiptSources, type ReceiptSettings } from "./receipts/receipt-sources.js";
import { SecondTabs } from "./receipts/second-tabs.js";
import { SignInGuard, type SignIns } from "./sign-in-guard.js";
import { Glimpses } from "./submissions/glimpses.js";
import { SubmissionTracker } from "./submissions/submission-tracker.js";

/** How long a browser that is being given back waits for the answers to its writes. */
const PARTING_WAIT_MS = 60_000;
/** The wait above counts from a write's start, so that a long poll does not hold up the end. Each write gets at least this. */
const TOKEN_SEARCH_MS = 60_000;
const LEAST_PARTING_WAIT_MS = 2000;
const NO_PLAYER = "Not run: this browser's worker does not replay routines.";

/** An HTTP challenge must be answered one way or the other, also while its browser is being given back. */
const asPageError = (error: unknown) => Promise.reject(new PageError(messageOf(error)));

/** What an agent has switched on in its browsers. */
export interface BrowserAids {
  actionVerifier?: boolean;
  cursorOverlay?: boolean;
  siteKB?: SiteKB;
  /** Every task is recorded, and not only one that names a routine. */
  recordsAll?: boolean;
}

export interface BrowserStepsOptions extends BrowserAids, Pick<GateHooks, "epoch" | "admit"> {
  safeToRepeat: RequestMatcher;
  /** Whether a rule in the store says that the request saves nothing. */
  siteRule?: GateHooks["savesNothing"];
  context: BrowserContext;
  task: () => Promise<Task>;
  artifacts: Artifacts;
  display?: Display;
  rules?: Rules;
  secrets?: Secret[];
  profile?: () => Promise<Profile>;
  ownServices?: OwnService[];
  audit?: AuditLog;
  receipts: ReceiptSettings;
  /** Absent where there is no store that tasks share, as in a `Session`. */
  signIns?: SignIns;
}

/** `observe` and `act` on one browser, for as long as one task holds it. */
export class BrowserSteps {
  private readonly tabs: TabGroup;
  private readonly gate: Gate;
  private readonly checkpointer: Checkpointer;
  private readonly dispatcher: InputDispatcher;
  private readonly observer: PageObserver;
  private readonly glimpses: Glimpses;
  readonly router: ActionRouter;
  readonly receipts: ReceiptFinder;
  private readonly secondTabs: SecondTabs;
  private readonly files: TaskFiles;
  private readonly entry = new Entry((text) => this.options.artifacts.digest(text));
  private readonly proposals: ProposalBuilder;
  private readonly signInGuard: SignInGuard | undefined;
  private step = 0;
  private haltedStep = -1;
  private opened = false;
  /** Work that waits at the gate for a person. It goes on when the held write is released. */
  private interrupted: Promise<CallResult[]> | undefined;
  private results: CallResult[] = [];
  private recorder: Recorder | undefined;
  private player: Player | undefined;
  private wentBackTo: Ref | undefined;

  constructor(private readonly options: BrowserStepsOptions) {
    const { context, artifacts, epoch, safeToRepeat, admit } = options;
    const { rules = { policy: new SessionPolicy(), hasCredentials: false }, secrets = [], ownServices = [] } = options;
    const tabs = (this.tabs = context.tabs);
    const { keyring } = tabs;
    this.gate = tabs.gate;
    const checkpointer: Checkpointer = (this.checkpointer = new Checkpointer(tabs, this.entry, () => tracker));
    const files = (this.files = new TaskFiles(artifacts));
    const redact = (text: string) => this.redact(text);
    this.observer = new PageObserver({ tabs, checkpointer, files, artifacts, epoch, siteKB: options.siteKB, redact });
    const sources = new ReceiptSources({ ...options.receipts, task: options.task, artifacts, redact: keyring.redact });
    const isOpened = () => this.opened;
    const secondTabs = (this.secondTabs = new SecondTabs({ context, artifacts, epoch, rules, checkpointer, isOpened }));
    const counter = new ReceiptCounter(sources, secondTabs);
    const tracker: SubmissionTracker = new SubmissionTracker({
      counter,
      entry: this.entry,
      artifacts,
      epoch,
      redact: keyring.redact,
      observer: this.observer,
      step: () => this.step,
    });
    this.receipts = new ReceiptFinder({ sources, secondTabs, tabs, tracker, epoch });
    const proposals = (this.proposals = new ProposalBuilder({
      tabs,
      files,
      artifacts,
      checkpointer,
      entry: this.entry,
    }));
    this.dispatcher = new InputDispatcher(context, tracker, proposals);
    this.glimpses = new Glimpses(tabs, tracker, async () => (await this.dispatcher.witness()) && this.gate.flush());
    this.dispatcher.afterAsking = () => this.glimpses.beforeAction();
    this.dispatcher.beforeWitness = () => this.glimpses.beforeWitness();
    this.gate.answerListener = (write) => this.glimpses.noteAnswer(write);
    const { performWith, settle, connectionFailure } = this.dispatcher;
    const replay: Handler<"replay"> = async ({ step }, { execute }) =>
      this.player?.play(step, execute) ?? { ok: false, text: NO_PLAYER };
    this.signInGuard = options.signIns && new SignInGuard(options.signIns, tracker);
    const checks = this.checksOf(rules);
    this.router = new ActionRouter(tabs, {
      checks,
      files,
      performWith,
      settle,
      connectionFailure,
      replay,
      isHalted: this.isHalted,
    });
    Object.assign(tabs.networkPolicy, { policy: rules.policy, own: ownServices });
    keyring.open(secrets, (use) => this.recordUse(use));
    keyring.onLoginRefused = (name, host) => ignoreErrors(options.signIns?.refused(name, host));
    tabs.downloads.reset((download) => keepDownload(download, files, keyring));
    tabs.takeNotes();
    const { askBeforeRequest } = rules.policy;
    const [isNamed, asksAlways] = [catchRequests(askBeforeRequest), catchesEveryWrite(askBeforeRequest)];
    const isChange = (request: RequestIdentity) => request.isWrite && !safeToRepeat(request);
    this.gate.reset({
      epoch,
      admit: async (input) => {
        const verdicts = await admit(input);
        if (verdicts.some((verdict) => verdict.do === "send" && !verdict.background)) {
          counter.noteSent();
          keyring.noteSent();
        }
        return verdicts;
      },
      inContext: (request) => tracker.inContext(request),
      savesNothing: async (request) => safeToRepeat(request) || (await options.siteRule?.(request)) === true,
      needsApproval: (request, isSignIn) => isNamed(request) || (asksAlways && isChange(request) && !isSignIn),
      takeSignIn: (request) => tracker.takeSignIn(request),
      causeOf: (request, source) => tracker.causeOf(request, source),
      propose: (request, cause, source) => proposals.forRequest(request, cause, source),
      whyOutdated: (proposed) => proposals.whyOutdated(proposed),
      redact: keyring.redact,
      step: () => this.step,
    });
  }

  async observe(input: ObserveInput): Promise<Observed> {
    const { step } = input;
    this.step = step;
    await this.secondTabs.endLook();
    const done = await this.unlessHeld(this.interrupted ?? this.prepare(input).then(() => []));
    const sight = done && (await this.unlessHeld(this.look(step), false));
    return { sight: sight ?? null, endings: this.gate.endings(step) };
  }

  async act({ step, actions, ask, byPerson, halt, release }: ActInput): Promise<Acted> {
    this.step = step;
    if (halt) this.halt(step);
    await this.secondTabs.endLook();
    if (release) this.gate.release(release.writes, release.refusal);
    const results = await this.unlessHeld(this.interrupted ?? this.run(actions, { ask, byPerson }));
    if (!results) {
      const trace = await this.traceOf(this.recorder?.soFar ?? []);
      return { kind: "held", results: [...this.results], trace, endings: this.gate.endings(step) };
    }
    // The actions are done and cannot be done again, so a failing store must not lose their results.
    const sight = await this.unlessHeld(unlessStoreFails(this.look(step)), false);
    return { kind: "done", results, sight: sight ?? null, endings: this.gate.endings(step) };
  }

  /** The tokens of the page whose request waits for approval. The browser must be given back after this. */
  async findTokens(): Promise<string[]> {
    const { tokenSearch } = this.proposals;
    if (!tokenSearch) return [];
    const finding = this.secondTabs.beginLook(null).then((second) => findTokens(tokenSearch, second));
    return (await within(TOKEN_SEARCH_MS, ignoreErrors(finding))) ?? [];
  }

  /** Lets the running action end, and starts no other action of that step. */
  halt(step: number): void {
    this.haltedStep = step;
  }

  private readonly isHalted = (): boolean => this.haltedStep === this.step;

  showLive(publish: LiveViewOptions["publish"], signal: AbortSignal): Promise<void> {
    const { tabs } = this;
    return showLive({ tabs, epoch: this.options.epoch, letterbox: tabs.keyring.sealingKey.address, publish, signal });
  }

  /** Takes secrets out of a result or an error message, which may quote the page. */
  redact(text: string): string {
    return withoutLogins(this.tabs.keyring.redact(text));
  }

  /** Lets no new write out, gives those under way time to be answered, and says how they ended. */
  async part(patienceMs = PARTING_WAIT_MS): Promise<WriteEnding[]> {
    // A page that is told of a write's failure may go on to the next. In a caller's own tab, only this wait stops that.
    const wasHolding = this.gate.openSince(0).some(({ stopWatching }) => !stopWatching);
    this.gate.close();
    if (!this.tabs.fault) await this.secondTabs.close();
    const out = this.gate.openSince(0).filter(({ by }) => by !== undefined);
    const left = Math.max(...out.map(({ since }) => since)) + PARTING_WAIT_MS - performance.now();
    const answered = () => this.tabs.fault !== undefined || out.every(({ ending }) => ending);
    await this.gate.changes.until(answered, Math.min(patienceMs, Math.max(left, LEAST_PARTING_WAIT_MS)));
    if (patienceMs > 0 && (wasHolding || this.gate.unseen().length > 0)) {
      const seeing = this.dispatcher.settle(performance.now() - 1000).then(() => this.dispatcher.witness());
      await within(LEAST_PARTING_WAIT_MS, ignoreErrors(seeing));
    }
    if (patienceMs > 0) await within(LEAST_PARTING_WAIT_MS, ignoreErrors(this.glimpses.beforeParting()));
    if (this.tabs.fault) {
      this.options.context.proxy?.close();
      this.gate.endUnsent();
    }
    return this.gate.endings(this.step);
  }

  private async look(step: number): Promise<ObservationRef> {
    await this.dispatcher.witness();
    return this.glimpses.during(() => this.observer.observe(step));
  }

  /** What every action passes on the way to its handler, in order, whichever tool, batch or provider it came from. */
  private checksOf(rules: Rules): ActionCheck[] {
    const { actionVerifier, cursorOverlay } = this.options;
    return [
      stopIfHalted(this.isHalted),
      refusePasting,
      applyRules(rules, this.dispatcher),
      ...(this.signInGuard ? [this.signInGuard.guard] : []),
      ...(cursorOverlay ? [this.observer.rememberClick] : []),
      (action, context, next) => this.recorder?.record(action, context, next) ?? next(),
      ...(actionVerifier ? [verifyAction] : []),
    ];
  }

  private async unlessHeld<T>(work: Promise<T>, resumable = true): Promise<T | undefined> {
    const outcome = await this.gate.changes.unless(() => this.gate.holding, work);
    if (resumable) this.interrupted = outcome ? undefined : (work as Promise<CallResult[]>);
    return outcome?.value;
  }

  private async prepare(input: ObserveInput): Promise<void> {
    await this.openOnce(input);
    if (!input.backTo || input.backTo === this.wentBackTo) return;
    const checkpoint = await this.options.artifacts.getJson<Checkpoint>(input.backTo);
    this.wentBackTo = input.backTo;
    this.observer.note(await this.checkpointer.goBack(checkpoint, this.dispatcher.settle), this.step);
  }

  private async openOnce({ checkpoint: saved, downloads }: ObserveInput): Promise<void> {
    if (this.opened) return;
    const { tabs, checkpointer, dispatcher } = this;
    const { context, artifacts, display = USUAL_DISPLAY, audit, secrets = [] } = this.options;
    const task = await this.options.task();
    const { startUrl, files } = task;
    if (task.routine !== undefined || this.options.recordsAll) {
      const provenance = new Provenance(task);
      this.recorder = new Recorder(tabs, provenance);
      this.player = new Player(tabs, provenance.inputs);
    }
    const [earlier, checkpoint, profile, trail = []] = await Promise.all([
      task.earlier && !saved ? artifacts.getJson<EarlierRuns>(task.earlier) : undefined,
      saved ? artifacts.getJson<Checkpoint>(saved) : undefined,
      this.options.profile?.(),
      secrets.length > 0 ? audit?.read() : [],
      this.files.open(files, downloads),
      tabs.show(display),
      context.enforce(),
    ]);
    for (const entry of trail) if (entry.type === "secret") tabs.keyring.recall(entry);
    const logins = await loginsFor(artifacts, profile, checkpoint);
    // Every read of the store is done, so a retry of `observe` will not open the pages twice.
    this.opened = true;
    if (startUrl && !checkpoint) this.entry.open(startUrl);
    const opening = { context, checkpointer, dispatcher, startUrl, checkpoint, logins, left: earlier?.browser };
    this.observer.note(await openBrowser(opening), this.step);
    if (this.options.receipts.pagesOf(task).length > 0) this.secondTabs.prepare();
  }

  private async recordUse(use: SecretUse): Promise<void> {
    if (use.use === "typed" && this.signInGuard) this.signInGuard.isArmed = true;
    if (use.use === "basic") await this.options.signIns?.check(use.name).catch(asPageError);
    const recording = Promise.resolve(this.options.audit?.add({ type: "secret", ...use, step: this.step }));
    if (await unlessStoreFails(recording.then(() => true))) return;
    throw new PageError(`${use.name} was not used, since that could not be recorded. Try again.`);
  }

  private async run(
    actions: BrowserAction[],
    { ask, byPerson }: Pick<ActInput, "ask" | "byPerson">,
  ): Promise<CallResult[]> {
    const results: CallResult[] = (this.results = []);
    // With no actions, wait for the write that was just released.
    if (actions.length === 0) await this.dispatcher.settle(performance.now() - 1000);
    this.observer.forgetClick();
    const { artifacts } = this.options;
    for (const [index, action] of actions.entries()) {
      const lookFollows =
        index === actions.length - 1 && /^(click|type|keyPress)$/.test(action.type) && !this.observer.sawDrawing;
      const options = { byPerson, lookFollows, ask: index === 0 ? ask : undefined };
      // An answer may have come since the last look, and this action may wipe out what the page says of it.
      if (await this.dispatcher.witness()) void this.gate.flush();
      await this.glimpses.beforeAction();
      const { text, control, ...outcome } = await this.router.executeWith(action, options);
      const trace = await this.traceOf(this.recorder?.take() ?? []);
      const redacted = { ...outcome, text: this.redact(text), control: control && this.redact(control) };
      results.push({ ...(await offloadResult(redacted, artifacts)), trace });
      if (!outcome.ok) break;
    }
    return results;
  }

  /** Stores recorded steps. Gives "" if the store fails, so that the call is not taken for one that did nothing. */
  private async traceOf(steps: readonly RoutineStep[]): Promise<Ref | undefined> {
    return steps.length > 0 ? ((await unlessStoreFails(this.options.artifacts.putJson(steps))) ?? "") : undefined;
  }
}
