import type { ServedAgent } from "../activities/agent.js";
import type { WorkflowLink } from "../activities/browser.js";
import { messageOf } from "../src/base/errors.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { BrowserSteps } from "../src/browser-steps/browser-steps.js";
import { BrowserError } from "../src/browser/cdp/errors.js";
import type { OwnService } from "../src/browser/gate/off-limits.js";
import { fenceClock } from "../src/browser/proxy/fence-clock.js";
import { receiptSettingsOf } from "../src/config/resolved-agent.js";
import type { Seats } from "../src/limits/seats.js";
import { SignInTurns } from "../src/limits/sign-in-turns.js";
import { SEAT_MS, seatsFor } from "../src/limits/turns.js";
import type { LeaseEnd, LeaseRequest } from "../src/loop/leases.js";
import type { Acted, Observed } from "../src/loop/steps.js";
import type { Task } from "../src/loop/task.js";
import { narrowed } from "../src/rules/rules.js";
import { AuditLog } from "../src/store/audit-log.js";
import { StoreError } from "../src/store/backend.js";
import { Profiles } from "../src/store/profiles.js";
import type { Store } from "../src/store/store.js";
import { Claims } from "../src/store/submissions/claims.js";
import { noteNeverLeft } from "../src/store/submissions/never-left.js";
import { SubmissionMemory } from "../src/store/submissions/submission-memory.js";
import { ChangeNotifier } from "../src/system/change-notifier.js";
import type { Slot } from "./browser-pool.js";

const RENEWALS_A_TIMEOUT = 5;
/** How long a browser that is about to be closed waits for the answers to its writes, by the reason for closing. */
const PATIENCE_MS: Partial<Record<LeaseEnd["why"], number>> = {
  done: 60_000,
  aside: 60_000,
  barred: 60_000,
  moved: 10_000,
};

export interface LeaseOptions {
  id: string;
  request: LeaseRequest;
  agent: ServedAgent;
  store: Store;
  ownServices: () => Promise<OwnService[]>;
  /** Undefined if `signal` aborts first. */
  takeSlot: (signal: AbortSignal) => Promise<Slot | undefined>;
  /** Ends a remote browser whose workflow was terminated, and so cannot do that itself. */
  releaseBrowser?: () => Promise<void>;
  /** The queue on which this worker takes browser steps. */
  queue: string;
}

/** The worker's side of a lease: one task's browser, for as long as the server confirms that this worker holds it. */
export class Lease {
  lastAct = 0;
  /** Resolves when the browser has been closed. */
  readonly closed: Promise<LeaseEnd>;
  private readonly changes = new ChangeNotifier();
  private readonly ending = new AbortController();
  private readonly memory: SubmissionMemory;
  private readonly claims: Claims;
  private verdict: Pick<LeaseEnd, "why" | "detail" | "login"> | undefined;
  private seats: Seats | undefined;
  private seatRenewal: NodeJS.Timeout | undefined;
  private slot: Slot | undefined;
  private opened: Promise<void> | undefined;
  private browserSteps: BrowserSteps | undefined;
  /** The activity that stands for this lease now. There is none between two runs of the workflow. */
  private link: WorkflowLink | undefined;
  private validUntil = 0;
  private watchdog: NodeJS.Timeout | undefined;

  constructor(private readonly options: LeaseOptions) {
    this.memory = new SubmissionMemory(options.store);
    this.claims = new Claims(this.memory, options.id);
    this.expireAt(fenceClock() + options.request.timeoutMs);
    this.closed = this.changes.until(() => this.verdict !== undefined).then(() => this.close());
  }

  /** The whole life of one `lease` activity. */
  async hold(link: WorkflowLink): Promise<LeaseEnd> {
    this.link = link;
    void this.keepRenewing(link);
    await (this.opened ??= this.open(link));
    await this.changes.until(() => this.verdict !== undefined || this.link !== link);
    return this.verdict ? this.closed : { why: "onward", endings: [] };
  }

  /** Runs a step in the browser. Any fault but the store's ends the lease, since the page's state is then unknown. */
  async use<T>(step: (steps: BrowserSteps) => Promise<T>): Promise<T> {
    if (fenceClock() >= this.validUntil) this.end("expired");
    if (this.verdict || !this.browserSteps) throw new BrowserError("The lease on this browser has ended.");
    try {
      return await step(this.browserSteps);
    } catch (error) {
      if (error instanceof StoreError) throw error;
      const fault = new BrowserError(this.browserSteps.redact(messageOf(error)));
      this.end("fault", fault.message);
      throw fault;
    }
  }

  /** As `use`, for a step that reports how writes have ended. */
  async report<T extends Observed | Acted>(step: (steps: BrowserSteps) => Promise<T>): Promise<T> {
    const result = await this.use(step);
    if ("endings" in result) await this.claims.end(result.endings);
    return result;
  }

  get isSeated(): boolean {
    return this.slot !== undefined;
  }

  halt(step: number): boolean {
    this.browserSteps?.halt(step);
    return true;
  }

  /** Ends the activity and keeps the browser. Unless it is adopted, it expires like any lease that is not renewed. */
  handOn(): void {
    this.link = undefined;
    this.changes.notify();
  }

  /** Whether another task waits for this one's place under a limit. */
  async isSeatWanted(): Promise<boolean> {
    return (await this.seats?.isWanted()) === true;
  }

  end(why: LeaseEnd["why"], detail?: string, login?: string): void {
    this.verdict ??= { why, ...(detail && { detail }), ...(login && { login }) };
    // Once the task may be on another worker, nothing may be sent or waited for.
    if (why === "expired") void this.claims.close([]);
    if (why === "expired" && this.slot) {
      this.slot.fence.openUntil = -Infinity;
      this.slot.fence.close?.();
      this.slot.context.tabs.fail(new BrowserError("The lease on this browser expired."));
    }
    this.ending.abort();
    this.changes.notify();
  }

  private async open(link: WorkflowLink): Promise<void> {
    const { id, request, agent, store, takeSlot, queue } = this.options;
    const { profile } = agent;
    const artifacts = store.artifacts(id);
    try {
      const [secrets, ownServices] = await Promise.all([
        agent.secretSources.read(),
        this.options.ownServices(),
        this.takeSeats(),
      ]);
      if (this.verdict) return;
      const task = () => artifacts.getJson<Task>(request.task);
      this.slot = await takeSlot(this.ending.signal);
      if (!this.slot) return;
      const { context } = this.slot;
      this.slot.fence.openUntil = this.validUntil;
      const { epoch } = request;
      const receipts = receiptSettingsOf(agent, store, id);
      const admit: WorkflowLink["admit"] = (application) =>
        this.claims.admit(application, (input) => link.admit(input));
      this.browserSteps = new BrowserSteps({
        context,
        task,
        artifacts,
        epoch,
        safeToRepeat: agent.safeToRepeat,
        receipts,
        siteRule: (request) => receipts.siteRules.savesNothing(request),
        display: agent.display,
        ...agent.aids,
        rules: narrowed(agent.rules, request.policy),
        secrets,
        profile: profile === undefined ? undefined : () => new Profiles(store).read(profile),
        ownServices,
        audit: new AuditLog(store, id),
        signIns: new SignInTurns(store, { id, epoch }, secrets, (login, why) => this.end("barred", why, login)),
        admit,
      });
      const { tabs } = context;
      void tabs.changes
        .until(() => tabs.fault !== undefined || this.verdict !== undefined)
        .then(() => tabs.fault && this.end("fault", tabs.fault.message));
    } catch (error) {
      return this.end("fault", messageOf(error));
    }
    await this.changes.until(() => this.validUntil > 0 || this.verdict !== undefined);
    if (!this.verdict) await link.grant(queue).catch((error: unknown) => this.end("expired", messageOf(error)));
  }

  /** Ends the lease if a limit has no room for the task, or cannot be read. */
  private async takeSeats(): Promise<void> {
    const { store, agent, id, request } = this.options;
    try {
      const { seats, words } = (await seatsFor(store, agent, { id, epoch: request.epoch })) ?? {};
      if (!seats) return;
      if ((await seats.take()) > 0) return this.end("barred", words);
      this.seats = seats;
      this.seatRenewal = setInterval(() => void ignoreErrors(seats.renew()), SEAT_MS.renewal);
    } catch (error) {
      if (!(error instanceof StoreError && error.transient)) throw error;
      this.end("barred", error.message);
    }
  }

  private async keepRenewing(link: WorkflowLink): Promise<void> {
    const { timeoutMs } = this.options.request;
    while (this.link === link) {
      // The server's timeout starts no earlier than this, so the fence closes before the task can move to another worker.
      const asked = fenceClock();
      const renewed = await ignoreErrors(link.renew());
      if (this.link !== link) return;
      if (renewed === false) return this.end("expired");
      if (renewed) this.extend(asked + timeoutMs);
      await this.changes.until(() => this.link !== link, timeoutMs / RENEWALS_A_TIMEOUT);
    }
  }

  private extend(until: number): void {
    this.validUntil = until;
    if (this.slot && this.verdict?.why !== "expired") this.slot.fence.openUntil = until;
    this.expireAt(until);
    this.changes.notify();
  }

  private expireAt(time: number): void {
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => this.end("expired"), time - fenceClock());
  }

  private async close(): Promise<LeaseEnd> {
    await this.opened;
    const verdict = this.verdict ?? { why: "expired" };
    const endings = (await this.browserSteps?.part(PATIENCE_MS[verdict.why] ?? 0)) ?? [];
    const { slot } = this;
    this.slot = undefined;
    const left = slot?.leave(verdict.why === "done");
    await this.claims.close(endings);
    // A remote browser has no proxy, and sends what was paused once it loses its connection to us.
    if (verdict.why === "expired" && slot?.context.proxy)
      await ignoreErrors(noteNeverLeft(this.memory, this.options.id, endings));
    // Leaving shuts the proxy at once. A browser that has failed may take long over the rest.
    if (verdict.why !== "fault") await left;
    const { link, options } = this;
    if (verdict.why === "expired" && link && options.releaseBrowser) {
      await ignoreErrors(
        link.wasTerminated().then((terminated) => (terminated ? options.releaseBrowser?.() : undefined)),
      );
    }
    clearInterval(this.seatRenewal);
    await ignoreErrors(this.seats?.leave());
    this.link = undefined;
    clearTimeout(this.watchdog);
    this.changes.notify();
    return { ...verdict, endings, lastAct: this.lastAct };
  }
}
