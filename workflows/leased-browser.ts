import {
  ActivityCancellationType,
  ActivityFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  isCancellation,
  proxyActivities,
  setHandler,
  sleep,
  workflowInfo,
  type ActivityOptions,
} from "@temporalio/workflow";
import type { AgentActivities } from "../activities/agent.js";
import type { BrowserActivities, LeaseActivities } from "../activities/browser.js";
import { ignoreErrors, succeeds } from "../src/base/ignore-errors.js";
import { captions } from "../src/loop/captions.js";
import type { Journal } from "../src/loop/journal/journal.js";
import type { LeaseEnd, ReleaseReason, TaskSettings } from "../src/loop/leases.js";
import { sealOf } from "../src/loop/origin.js";
import type { Acted, ActInput, Observed, ObserveInput } from "../src/loop/steps.js";
import { TaskFailure } from "../src/loop/task-failure.js";
import { adoptionQueue, leaseGrantedSignal, slotsQueue } from "./definitions.js";
import { failedLease, taskFailureIn, unwrapped } from "./failures.js";
import { office, WATCH_MS } from "./office.js";
import type { StatusPublisher } from "./status-publisher.js";

/** The task fails when its browser fails this often with no action between. A worker that dies does not count. */
const MAX_FAULTS_IN_A_ROW = 5;
/** A task keeps its browser this long though another wants the slot, since many answers come at once. */
const SURE_HOLD_MS = 5000;
const LOOK_RETRIES = { initialInterval: "200ms", maximumInterval: "5s" } as const;
const NEVER_RETRIED = { maximumAttempts: 1 };

/** What the next run of the workflow needs to know of this one's browser. */
export interface CarriedLease {
  epoch: number;
  /** Set if the browser waits there to be adopted. */
  queue?: string;
}

type OnTokens = (tokens: string[]) => void;

interface Lease extends CarriedLease {
  scope: CancellationScope;
  end?: LeaseEnd;
}

type BrowserCall<T> = (browser: BrowserActivities) => Promise<T>;

/** The workflow's side of a browser: it gets one when it needs one, and notices when it is gone. */
export class LeasedBrowser {
  private lease: Lease | undefined;
  private epoch: number;
  private faults = 0;
  private releasedEpoch = 0;
  /** A remote browser could not be released. */
  private leftOpen = false;
  private givingUp = false;
  private idlers = 0;
  private inquiries = 0;
  /** Its place in the line for a browser, under a limit. */
  private waitsSince: number | undefined;
  /** A person has taken the browser over. */
  private lent = false;

  constructor(
    private readonly settings: TaskSettings,
    private readonly journal: Journal,
    private readonly publisher: StatusPublisher,
    carried: CarriedLease = { epoch: 0 },
  ) {
    this.epoch = carried.epoch;
    if (carried.queue) this.request(carried.queue);
    setHandler(leaseGrantedSignal, (grant) => {
      if (sealOf(grant) && this.lease && this.lease.epoch === grant.epoch && grant.queue)
        this.lease.queue = grant.queue;
    });
  }

  async observe(input: ObserveInput): Promise<Observed> {
    for (;;) {
      const lease = await this.acquire();
      const { epoch } = lease;
      const options = { retry: LOOK_RETRIES, summary: captions.look(input.step) };
      const observed = await this.callOrRelease(lease, options, ({ observe }) => observe({ ...input, epoch }));
      if (observed) return observed;
    }
  }

  /** @param steppedIn once this holds, no further action may begin */
  async act(input: ActInput, steppedIn: () => boolean): Promise<Acted> {
    const { lease } = this;
    if (CancellationScope.current().consideredCancelled) throw new CancelledFailure("The task is ending.");
    if (lease?.epoch !== input.epoch || lease.end) return { kind: "lost", dispatched: false };
    const serial = workflowInfo().historyLength;
    // Cancelling the task waits for the action: cutting it short would only put its writes in doubt.
    const task = CancellationScope.current();
    const acted = await CancellationScope.nonCancellable(async () => {
      let over = false;
      const halt = steppedIn();
      const once = { retry: NEVER_RETRIED };
      const options = { ...once, summary: captions.act(input.step, input.actions) };
      const act: BrowserCall<Acted> = (browser) => browser.act({ ...input, serial, halt });
      const acting = this.callOrRelease(lease, options, act).finally(() => (over = true));
      const halting = condition(() => over || task.consideredCancelled || steppedIn()).then(
        () => over || halt || this.call(lease, once, ({ halt }) => halt({ epoch: lease.epoch, step: input.step })),
      );
      return (await Promise.all([acting, halting]))[0];
    });
    if (acted) this.faults = 0;
    return acted ?? { kind: "lost", dispatched: (this.lease?.end?.lastAct ?? serial) === serial };
  }

  /**
   * Runs a step that looks for a receipt. Undefined if the browser was lost. A browser that a waiting task takes for
   * this alone is given back at once.
   * @param opens the step may begin in a new browser
   */
  async inquire<T>(opens: boolean, step: (browser: BrowserActivities, epoch: number) => Promise<T>) {
    const isBorrowed = this.isIdle && this.epoch === this.releasedEpoch;
    this.inquiries++;
    try {
      const lease = opens ? await this.acquire() : this.lease;
      const options = { retry: LOOK_RETRIES, summary: captions.receipts };
      return lease && (await this.callOrRelease(lease, options, (browser) => step(browser, lease.epoch)));
    } finally {
      this.inquiries--;
      if (isBorrowed && this.isIdle && !this.lent) await CancellationScope.nonCancellable(() => this.giveUp("aside"));
    }
  }

  /** Whether the task is waiting for a person. */
  get isIdle(): boolean {
    return this.idlers > 0;
  }

  /**
   * Waits for a person, and gives the browser back if nobody uses it for long, or if its slot is wanted. False if `deadline` came first.
   * @param leastHoldMs if given, the browser is kept so long, whoever wants it
   * @param onTokens is given the waiting page's tokens, if the browser is given back
   */
  async idleUntil(done: () => boolean, deadline = Infinity, leastHoldMs = 0, onTokens?: OnTokens): Promise<boolean> {
    const unused = () => !this.lent && this.epoch !== this.releasedEpoch && !this.givingUp;
    this.idlers++;
    try {
      while (!done() && Date.now() < deadline) {
        const was = unused();
        const changed = () => done() || unused() !== was;
        const ms = Math.min(deadline - Date.now(), was ? Math.max(this.settings.holdBrowserMs, leastHoldMs) : Infinity);
        const mayYield = was && !leastHoldMs && !this.settings.remoteBrowser && ms > SURE_HOLD_MS;
        const woken = await (mayYield
          ? this.holdUntil(changed, ms)
          : ms === Infinity
            ? condition(changed).then(() => true)
            : condition(changed, ms));
        if (!woken) await condition(() => this.inquiries === 0 || done());
        if (!woken && !done() && unused() && Date.now() < deadline) await this.giveUp("aside", onTokens);
      }
      return done();
    } finally {
      this.idlers--;
    }
  }

  /** False if the time is up first, or another task needs the slot. */
  private async holdUntil(changed: () => boolean, ms: number): Promise<boolean> {
    if (await condition(changed, SURE_HOLD_MS)) return true;
    const { lease, epoch } = this;
    const watching = new CancellationScope();
    const options = { retry: NEVER_RETRIED, startToCloseTimeout: "365 days", summary: captions.demand } as const;
    let isWanted: boolean | undefined;
    const watch = async () =>
      (isWanted = lease && (await this.call(lease, options, ({ awaitDemand }) => awaitDemand({ epoch }))));
    void ignoreErrors(watching.run(watch));
    await condition(() => changed() || isWanted === true, ms - SURE_HOLD_MS).finally(() => watching.cancel());
    return changed();
  }

  /** For a takeover: stops `idleUntil` from giving the browser back, until `takeBack`. */
  async lend(): Promise<void> {
    this.lent = true;
    await condition(() => !this.givingUp);
  }

  takeBack(): void {
    this.lent = false;
  }

  /** Has the browser's holder publish what it shows, until this is cancelled or the browser is gone. */
  async showLive(): Promise<void> {
    const { lease } = this;
    const options = { retry: NEVER_RETRIED, startToCloseTimeout: "7 days" } as const;
    if (lease) await this.callOrRelease(lease, options, ({ showLive }) => showLive({ epoch: lease.epoch }));
  }

  /** For when no browser will be needed for a long time, or ever. False if a remote one could not be released. */
  async giveUp(why: "aside" | "done", onTokens?: OnTokens): Promise<boolean> {
    this.givingUp = true;
    try {
      const { lease, epoch } = this;
      const options = { retry: NEVER_RETRIED, summary: captions.tokens };
      if (lease && onTokens)
        onTokens((await this.call(lease, options, ({ findTokens }) => findTokens({ epoch }))) ?? []);
      await this.release(why);
      if (this.settings.remoteBrowser && (this.epoch !== this.releasedEpoch || this.leftOpen))
        this.leftOpen = !(await this.releaseRemote(why));
      this.releasedEpoch = this.epoch;
      return !this.leftOpen;
    } finally {
      this.givingUp = false;
    }
  }

  private async releaseRemote(why: "aside" | "done"): Promise<boolean> {
    const { releaseBrowser } = proxyActivities<AgentActivities>({
      startToCloseTimeout: "5 minutes",
      heartbeatTimeout: this.settings.leaseTimeoutMs,
      retry: { maximumAttempts: 6, initialInterval: "500ms" },
    });
    return succeeds(CancellationScope.nonCancellable(() => releaseBrowser(why)));
  }

  /** Resolves when the lease has ended, one way or another. */
  async release(why: ReleaseReason): Promise<CarriedLease> {
    const { lease, epoch } = this;
    if (!lease) return { epoch };
    await CancellationScope.nonCancellable(async () => {
      // Cancellation only reaches the holder with its next heartbeat, so it is the slower second choice.
      const options = { retry: NEVER_RETRIED, scheduleToStartTimeout: this.settings.leaseTimeoutMs };
      const asked = lease.queue && (await this.call(lease, options, ({ release }) => release({ epoch, why })));
      if (!asked && !lease.end) lease.scope.cancel();
      await condition(() => lease.end !== undefined);
    });
    return lease.end?.why === "onward" ? { epoch, queue: lease.queue } : { epoch };
  }

  private async acquire(): Promise<Lease> {
    for (;;) {
      await condition(() => !this.givingUp);
      const end = this.lease?.end;
      if (end?.why === "fault") await this.countFault(end.detail);
      if (end?.why === "barred") await this.awaitTurn(end);
      const lease = this.lease && !this.lease.end ? this.lease : this.request();
      if (!lease.queue) this.publisher.show({ queued: true });
      await condition(() => lease.queue !== undefined || lease.end !== undefined);
      if (lease.end) continue;
      this.waitsSince = undefined;
      this.publisher.show({ queued: false });
      return lease;
    }
  }

  private async awaitTurn({ detail: problem, login }: LeaseEnd): Promise<void> {
    const wait = { epoch: this.epoch + 1, since: (this.waitsSince ??= Date.now()), login, waitMs: WATCH_MS };
    this.publisher.show({ queued: true, problem });
    if (login !== undefined) await CancellationScope.nonCancellable(() => this.giveUp("aside"));
    while (!(await unwrapped(office().awaitTurn(wait))));
    this.publisher.show({ problem: undefined });
  }

  private async countFault(detail: string | undefined): Promise<void> {
    if (++this.faults >= MAX_FAULTS_IN_A_ROW) {
      throw new TaskFailure("browser_error", `The browser failed ${this.faults} times in a row. ${detail}`);
    }
    if (this.faults > 1) await sleep(100 * 2 ** this.faults);
  }

  /** @param heldAt the queue of the worker that already holds the browser, to adopt it there */
  private request(heldAt?: string): Lease {
    const { task, policy, leaseTimeoutMs: timeoutMs } = this.settings;
    const epoch = heldAt ? this.epoch : ++this.epoch;
    const activities = proxyActivities<LeaseActivities>({
      taskQueue: heldAt ? adoptionQueue(heldAt) : slotsQueue(workflowInfo().taskQueue),
      ...(heldAt && { scheduleToStartTimeout: timeoutMs }),
      summary: captions.browser(epoch),
      startToCloseTimeout: "365 days",
      heartbeatTimeout: timeoutMs,
      retry: NEVER_RETRIED,
      // No new browser may start until the old one has said it is closed, or its fence is known to be.
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    });
    const scope = new CancellationScope({ cancellable: true, parent: new CancellationScope({ cancellable: false }) });
    const lease: Lease = { epoch, scope, queue: heldAt };
    this.journal.openEpoch(epoch);
    void scope
      .run(() => activities.lease({ task, policy, epoch, timeoutMs, ...(heldAt && { adopt: true }) }))
      .catch(failedLease)
      .then((end) => {
        if (end.why !== "onward") this.journal.closeEpoch(end.endings);
        lease.end = end;
      });
    return (this.lease = lease);
  }

  /** As `call`, but when it returns undefined, the lease has ended. */
  private async callOrRelease<T>(lease: Lease, options: ActivityOptions, activity: BrowserCall<T>) {
    const result = await this.call(lease, options, activity);
    if (result === undefined) await this.release("aside");
    return result;
  }

  /** Runs an activity on the worker that holds the browser. Undefined if it failed or the lease ended first. */
  private async call<T>(lease: Lease, options: ActivityOptions, activity: BrowserCall<T>): Promise<T | undefined> {
    if (lease.end) return undefined;
    const browser = proxyActivities<BrowserActivities>({
      taskQueue: lease.queue,
      startToCloseTimeout: "1 hour",
      heartbeatTimeout: this.settings.leaseTimeoutMs,
      cancellationType: ActivityCancellationType.TRY_CANCEL,
      ...options,
    });
    const scope = new CancellationScope();
    const isOver = () => lease.end !== undefined || scope.consideredCancelled;
    void CancellationScope.nonCancellable(() => condition(isOver)).then(() => scope.cancel());
    try {
      return await scope.run(() => activity(browser));
    } catch (error) {
      const failure = taskFailureIn(error);
      if (failure) throw failure;
      if (CancellationScope.current().consideredCancelled) throw new CancelledFailure("The task is ending.");
      if (!(error instanceof ActivityFailure || isCancellation(error))) throw error;
      return undefined;
    } finally {
      scope.cancel();
    }
  }
}
