import { randomBytes } from "node:crypto";
import type { Protocol } from "devtools-protocol";
import { messageOf } from "../../base/errors.js";
import { BEACON_REFUSAL, JUST_REFUSED, RELOAD_REFUSAL } from "../../loop/journal/journal.js";
import {
  isSignInAddress,
  UNSEEN_ACTION,
  type WriteVerdict,
  type RecordWriteInput,
  type Proposed,
  type Write,
  type WriteCause,
} from "../../loop/journal/writes.js";
import { BrowserError, PageError } from "../cdp/errors.js";
import type { InFlightWrite } from "./in-flight-write.js";
import { InFlightWrites } from "./in-flight-writes.js";
import { endpointOf, redactUrl, type RequestIdentity, type WriteIdentity } from "./request-identity.js";
import type { RequestMatcher } from "./request-patterns.js";

/** A page on a timer could pile up requests for approval without end. */
const MAX_PROPOSED = 10;

type PausedRequest = Protocol.Fetch.RequestPausedEvent;

/** The task that a gate works for. */
export interface GateHooks {
  epoch: number;
  safeToRepeat: RequestMatcher;
  needsApproval: (request: RequestIdentity, isSignIn: boolean) => boolean;
  /** True once for each action in a login form. */
  takeSignIn(): boolean;
  /** Stores what a person would be shown of the request. */
  propose(request: RequestIdentity): Promise<Proposed>;
  redact(text: string): string;
  digest(content: string): string;
  step(): number;
  /** The last action. It resolves once its subject is stored. */
  cause(): Promise<WriteCause | undefined>;
  /** Records the write durably. If this throws, the write is not sent. */
  admit(application: RecordWriteInput): Promise<WriteVerdict>;
}

/** Told of each write as it leaves, and returns a function to call when it has ended. */
export type WriteWatcher = (url: URL) => () => void;

/** Where a write comes from. A shared or service worker has no tab. */
export interface RequestSource {
  tab?: object;
  reload: boolean;
  /** Fails the request without waiting for the verdict. */
  abort(): void;
  /** Resolves once all that the page had reported before it made the request has been heard. */
  catchUp(): Promise<unknown>;
}

interface Admitting {
  origin?: RequestSource;
  networkId?: string;
  /** Given if a person must approve it. */
  propose?: () => Promise<Proposed>;
  unseen?: boolean;
  signIn?: boolean;
  beacon?: boolean;
}

/** Thrown by a guarded action that has found, before it did anything, that it must not run. */
export class Withdrawn extends PageError {}

/** Pauses every write of one browser context, and lets it go only when the journal has recorded it. */
export class Gate extends InFlightWrites {
  /** With no hooks, nothing may be written. */
  hooks: GateHooks | undefined;
  /** The browser outlives us, and would send whatever we had left paused. So it can send what we never hear of. */
  blind = false;
  /** The last input only entered text. */
  private typing = false;
  private waitedMs = 0;
  /** This rule outlasts the hooks, so that a page cannot send unasked what it was kept from once the task has let go. */
  private needsApproval: GateHooks["needsApproval"] = () => false;
  /** Where a person has refused a request since the last action. The journal knows too, but each word with it is an event. */
  private readonly refused = new Set<string>();
  constructor(private readonly watch: WriteWatcher = () => () => undefined) {
    super();
  }

  /** As `performance.now()`, but it stands still while a person is being waited for. */
  now(): number {
    return performance.now() - this.waitedMs;
  }

  /** Runs `input`, which sends keys or clicks to the page. `typing`: it only enters text. */
  async duringInput({ typing }: { typing: boolean }, input: () => Promise<void>): Promise<void> {
    this.typing = this.keysUnderWay = typing;
    this.refused.clear();
    await input().finally(() => (this.keysUnderWay = false));
  }

  /** Whether `pass` must be asked about this request. */
  concerns(request: RequestIdentity): boolean {
    return request.isWrite || this.needsApproval(request, false);
  }

  /** Lets nothing more through. */
  close(): void {
    this.hooks = undefined;
    for (const inFlight of this.open) {
      if (!inFlight.stopWatching) this.end(inFlight, "blocked", "its browser was closed first");
    }
    this.changes.notify();
  }

  /** Starts afresh for another task. */
  reset(hooks: GateHooks): void {
    this.forgetAll();
    this.refused.clear();
    this.hooks = hooks;
    this.needsApproval = hooks.needsApproval;
  }

  /** Decides about a paused write. After `send`, its response must be shown to `onResponse`. */
  async pass(
    identity: RequestIdentity,
    event: PausedRequest,
    origin: RequestSource,
  ): Promise<"send" | "abort" | "ignore"> {
    const { hooks } = this;
    // A 307 or 308 carries the same write on to another address.
    const redirected = this.requests.get(event.redirectedRequestId ?? "");
    const signIn =
      identity.isWrite && isSignInAddress(identity.url.href) && (redirected?.signIn ?? hooks?.takeSignIn());
    const asks = this.needsApproval(identity, signIn === true) && redirected?.proposed === undefined;
    const known = asks ? undefined : redirected;
    const harmless = !identity.isWrite || identity.beacon === "foreign" || hooks?.safeToRepeat(identity);
    if (!asks && !redirected && harmless) return "ignore";
    // Where it is carried on to needs an approval, and so is a write of its own.
    if (asks && redirected) this.end(redirected, "answered");
    const propose = asks && hooks ? () => hooks.propose(identity) : undefined;
    const admitting = { origin, networkId: event.networkId, propose, signIn, beacon: identity.beacon !== undefined };
    const inFlight = known ?? (await this.admit(identity, admitting));
    if (inFlight.ending) return "abort";
    this.requests.set(event.requestId, inFlight);
    inFlight.stopWatching?.();
    inFlight.stopWatching = this.watch(identity.url);
    return "send";
  }

  onResponse({ requestId, responseStatusCode: status, responseErrorReason }: PausedRequest): void {
    const inFlight = this.requests.get(requestId);
    if (!inFlight) return;
    if (status === undefined) {
      return this.end(inFlight, "in_doubt", `the connection ended without an answer (${responseErrorReason})`);
    }
    inFlight.status ??= status;
    // A 501 says that the server does not do this at all. After any other 5xx it may have done it.
    if (status >= 500 && status !== 501) this.end(inFlight, "in_doubt", `the site answered ${status}`);
    else if (status !== 307 && status !== 308) this.end(inFlight, "answered");
  }

  /**
   * For an action that needs approval, or whose effects may leave by a way that the gate cannot see: it is journaled
   * itself, and counts as answered once `action` has returned. Returns why it was not allowed to run, if it was not.
   */
  async guardAction(
    page: URL,
    control: string,
    action: () => Promise<void>,
    { proposal, unseen }: { proposal?: Proposed; unseen?: boolean } = {},
  ): Promise<string | undefined> {
    const identity = { method: UNSEEN_ACTION, url: page, operation: control, body: "" };
    const inFlight = await this.admit(identity, { propose: proposal && (async () => proposal), unseen });
    if (inFlight.ending) return inFlight.ending.why ?? "it was not allowed";
    inFlight.stopWatching = () => undefined;
    // It is not a request, so nothing should wait for it.
    this.open.delete(inFlight);
    try {
      await action();
    } catch (error) {
      // Only the loss of the browser leaves it unknown what the action did.
      if (!(error instanceof BrowserError)) this.end(inFlight, error instanceof Withdrawn ? "blocked" : "answered");
      throw error;
    }
    this.end(inFlight, "answered");
    return undefined;
  }

  private async admit(identity: WriteIdentity, admitting: Admitting): Promise<InFlightWrite> {
    const { origin, networkId, propose, unseen, signIn = false, beacon } = admitting;
    const { hooks } = this;
    const { method, url, operation, body } = identity;
    const redact = (text: string) => hooks?.redact(text) ?? "";
    const shown = {
      method,
      url: redactUrl(url, redact),
      ...(operation && { operation: redact(operation).slice(0, 100) }),
    };
    const inFlight: InFlightWrite = {
      id: newId(),
      shown,
      endpoint: endpointOf(identity),
      since: performance.now(),
      prompted: false,
      signIn,
      beacon,
      ...(this.typing && { typedLength: url.href.length + body.length }),
      networkId,
      tab: origin?.tab,
      status: null,
    };
    this.begin(inFlight);
    try {
      if (!hooks) throw new Error("no task holds this browser");
      // A page's retry comes by another way than the news that it gave the first try up, and can overtake that.
      const follows = [...this.open].some((other) => other !== inFlight && other.endpoint === inFlight.endpoint);
      const [cause] = await Promise.all([hooks.cause(), follows && origin?.catchUp()]);
      inFlight.prompted = cause !== undefined;
      const proposal = await propose?.();
      const superfluous = proposal && this.whyNotAsk(inFlight.endpoint, proposal);
      inFlight.proposed = proposal?.digest;
      const write = {
        epoch: hooks.epoch,
        ...shown,
        endpoint: hooks.digest(inFlight.endpoint),
        request: hooks.digest(`${url.href} ${body}`).slice(0, 16),
        ...(cause && { cause: signIn ? { ...cause, signIn } : cause }),
        ...(beacon && { beacon }),
        ...(origin?.reload && { reload: true as const }),
        ...(unseen && { unseen: true as const }),
        ...(proposal && { proposal }),
      };
      if (superfluous) this.end(inFlight, "blocked", superfluous);
      else await this.apply(inFlight, write, hooks, origin);
    } catch (error) {
      this.end(inFlight, "blocked", `it could not be recorded first: ${messageOf(error)}`);
    }
    return inFlight;
  }

  /** Applies to the journal, and once more after an approval, to use the grant. */
  private async apply(
    inFlight: InFlightWrite,
    write: Omit<Write, "id" | "step" | "at">,
    hooks: GateHooks,
    origin?: RequestSource,
  ): Promise<void> {
    while (!inFlight.ending) {
      const step = hooks.step();
      const news = this.ended
        .filter(
          ({ ending, recorded, reportedIn = step }) =>
            reportedIn >= step && (!recorded || recorded.superseded !== ending.superseded),
        )
        .map((record) => ({ record, ending: { ...record.ending } }));
      const dated = { ...write, id: inFlight.id, step, at: new Date().toISOString() };
      const admission = await hooks.admit({ write: dated, endings: news.map(({ ending }) => ending) });
      for (const { record, ending } of news) record.recorded = ending;
      if (admission === "refuse") this.end(inFlight, "blocked", refusalOf(write));
      if (admission === "declined") {
        this.refused.add(inFlight.endpoint);
        this.end(inFlight, "blocked", JUST_REFUSED);
      }
      if (admission === "hold" || admission === "ask") await this.hold(inFlight, origin);
      if (admission !== "ask" || inFlight.ending) return;
      Object.assign(inFlight, { id: newId(), held: undefined, answer: undefined });
    }
  }

  private whyNotAsk(endpoint: string, { digest }: Proposed): string | undefined {
    const waiting = [...this.open].filter(({ proposed, stopWatching }) => proposed && !stopWatching);
    if (this.refused.has(endpoint)) return JUST_REFUSED;
    if (waiting.some(({ proposed }) => proposed === digest)) return "the same is waiting for approval already";
    return waiting.length >= MAX_PROPOSED ? `${MAX_PROPOSED} others are waiting for approval` : undefined;
  }

  private async hold(inFlight: InFlightWrite, origin: RequestSource | undefined): Promise<void> {
    const dropped = this.blind && origin !== undefined;
    if (dropped) {
      // The question stays open, so the failure that the page is about to report must not end it.
      inFlight.networkId = undefined;
      origin.abort();
    }
    inFlight.held = true;
    this.changes.notify();
    const heldAt = this.now();
    await this.changes.until(() => inFlight.answer !== undefined || inFlight.ending !== undefined);
    this.waitedMs += this.now() - heldAt;
    const refusal = inFlight.answer?.refusal;
    if (refusal !== undefined && origin && inFlight.proposed) this.refused.add(inFlight.endpoint);
    if (refusal !== undefined) this.end(inFlight, "blocked", refusal);
    else if (dropped)
      this.end(inFlight, "blocked", "a person allowed it, but it could not be kept waiting. Do it again now");
  }
}

const newId = () => randomBytes(6).toString("hex");

function refusalOf({ reload, beacon }: Pick<Write, "reload" | "beacon">): string {
  if (reload) return RELOAD_REFUSAL;
  return beacon ? BEACON_REFUSAL : "this browser no longer belongs to the task";
}
