import { randomBytes } from "node:crypto";
import type { Protocol } from "devtools-protocol";
import { messageOf } from "../../base/errors.js";
import { BEACON_REFUSAL, JUST_REFUSED, RELOAD_REFUSAL } from "../../loop/journal/journal.js";
import {
  isSignInAddress,
  labelOf,
  UNSEEN_ACTION,
  type Admission,
  type Application,
  type Proposed,
  type Write,
  type WriteCause,
} from "../../loop/journal/writes.js";
import { BrowserError, PageError } from "../cdp/errors.js";
import type { Passage } from "./in-flight-write.js";
import { Passages } from "./in-flight-writes.js";
import { endpointOf, redactUrl, type RequestIdentity, type WriteIdentity } from "./request-identity.js";
import type { RequestMatcher } from "./request-patterns.js";

/** A page on a timer could pile up requests for approval without end. */
const MAX_PROPOSED = 10;

type PausedRequest = Protocol.Fetch.RequestPausedEvent;

/** The task that a gate works for. */
export interface GateKeeper {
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
  admit(application: Application): Promise<Admission>;
}

/** Told of each write as it leaves, and returns a function to call when it has ended. */
export type WriteWatcher = (url: URL) => () => void;

/** Where a write comes from. A shared or service worker has no tab. */
export interface Origin {
  tab?: object;
  reload: boolean;
  /** Fails the request without waiting for the verdict. */
  abort(): void;
  /** Resolves once all that the page had reported before it made the request has been heard. */
  catchUp(): Promise<unknown>;
}

interface Admitting {
  origin?: Origin;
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
export class Gate extends Passages {
  /** With no keeper, nothing may be written. */
  keeper: GateKeeper | undefined;
  /** The browser outlives us, and would send whatever we had left paused. So it can send what we never hear of. */
  blind = false;
  /** The last input only entered text. */
  private typing = false;
  private waitedMs = 0;
  /** It outlasts its keeper, so that a page cannot send unasked what it was kept from once the task has let go. */
  private needsApproval: GateKeeper["needsApproval"] = () => false;
  /** Where a person has refused a request since the last action. The journal knows too, but each word with it is an event. */
  private readonly refused = new Set<string>();
  constructor(private readonly watch: WriteWatcher = () => () => undefined) {
    super();
  }

  /** As `performance.now()`, but it stands still while a person is being waited for. */
  now(): number {
    return performance.now() - this.waitedMs;
  }

  beginAction(typing: boolean): void {
    this.typing = typing;
    this.refused.clear();
  }

  /** Whether `pass` must be asked about this request. */
  concerns(request: RequestIdentity): boolean {
    return request.isWrite || this.needsApproval(request, false);
  }

  /** Lets nothing more through. */
  close(): void {
    this.keeper = undefined;
    for (const passage of this.open) {
      if (!passage.stopWatching) this.end(passage, "blocked", "its browser was closed first");
    }
    this.changes.notify();
  }

  /** Starts afresh for another task. */
  reset(keeper: GateKeeper): void {
    this.forgetAll();
    this.refused.clear();
    this.keeper = keeper;
    this.needsApproval = keeper.needsApproval;
  }

  /** Decides about a paused write. After `send`, its response must be shown to `onResponse`. */
  async pass(identity: RequestIdentity, event: PausedRequest, origin: Origin): Promise<"send" | "abort" | "ignore"> {
    const { keeper } = this;
    // A 307 or 308 carries the same write on to another address.
    const redirected = this.requests.get(event.redirectedRequestId ?? "");
    const signIn =
      identity.isWrite && isSignInAddress(identity.url.href) && (redirected?.signIn ?? keeper?.takeSignIn());
    const asks = this.needsApproval(identity, signIn === true) && redirected?.proposed === undefined;
    const known = asks ? undefined : redirected;
    const harmless = !identity.isWrite || identity.beacon === "foreign" || keeper?.safeToRepeat(identity);
    if (!asks && !redirected && harmless) return "ignore";
    // Where it is carried on to needs an approval, and so is a write of its own.
    if (asks && redirected) this.end(redirected, "answered");
    const propose = asks && keeper ? () => keeper.propose(identity) : undefined;
    const admitting = { origin, networkId: event.networkId, propose, signIn, beacon: identity.beacon !== undefined };
    const passage = known ?? (await this.admit(identity, admitting));
    if (passage.ending) return "abort";
    this.requests.set(event.requestId, passage);
    passage.stopWatching?.();
    passage.stopWatching = this.watch(identity.url);
    return "send";
  }

  onResponse({ requestId, responseStatusCode: status, responseErrorReason }: PausedRequest): void {
    const passage = this.requests.get(requestId);
    if (!passage) return;
    if (status === undefined) {
      return this.end(passage, "in_doubt", `the connection ended without an answer (${responseErrorReason})`);
    }
    passage.status ??= status;
    // A 501 says that the server does not do this at all. After any other 5xx it may have done it.
    if (status >= 500 && status !== 501) this.end(passage, "in_doubt", `the site answered ${status}`);
    else if (status !== 307 && status !== 308) this.end(passage, "answered");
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
    const passage = await this.admit(identity, { propose: proposal && (async () => proposal), unseen });
    if (passage.ending) return passage.ending.why ?? "it was not allowed";
    passage.stopWatching = () => undefined;
    // It is not a request, so nothing should wait for it.
    this.open.delete(passage);
    try {
      await action();
    } catch (error) {
      // Only the loss of the browser leaves it unknown what the action did.
      if (!(error instanceof BrowserError)) this.end(passage, error instanceof Withdrawn ? "blocked" : "answered");
      throw error;
    }
    this.end(passage, "answered");
    return undefined;
  }

  private async admit(identity: WriteIdentity, admitting: Admitting): Promise<Passage> {
    const { origin, networkId, propose, unseen, signIn = false, beacon } = admitting;
    const { keeper } = this;
    const { method, url, operation, body } = identity;
    const redact = (text: string) => keeper?.redact(text) ?? "";
    const shown = {
      method,
      url: redactUrl(url, redact),
      ...(operation && { operation: redact(operation).slice(0, 100) }),
    };
    const passage: Passage = {
      id: newId(),
      label: labelOf(shown),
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
    this.begin(passage);
    try {
      if (!keeper) throw new Error("no task holds this browser");
      // A page's retry comes by another way than the news that it gave the first try up, and can overtake that.
      const follows = [...this.open].some((other) => other !== passage && other.endpoint === passage.endpoint);
      const [cause] = await Promise.all([keeper.cause(), follows && origin?.catchUp()]);
      passage.prompted = cause !== undefined;
      const proposal = await propose?.();
      const superfluous = proposal && this.whyNotAsk(passage.endpoint, proposal);
      passage.proposed = proposal?.digest;
      const write = {
        epoch: keeper.epoch,
        ...shown,
        endpoint: keeper.digest(passage.endpoint),
        request: keeper.digest(`${url.href} ${body}`).slice(0, 16),
        ...(cause && { cause: signIn ? { ...cause, signIn } : cause }),
        ...(beacon && { beacon }),
        ...(origin?.reload && { reload: true as const }),
        ...(unseen && { unseen: true as const }),
        ...(proposal && { proposal }),
      };
      if (superfluous) this.end(passage, "blocked", superfluous);
      else await this.apply(passage, write, keeper, origin);
    } catch (error) {
      this.end(passage, "blocked", `it could not be recorded first: ${messageOf(error)}`);
    }
    return passage;
  }

  /** Applies to the journal, and once more after an approval, to use the grant. */
  private async apply(
    passage: Passage,
    write: Omit<Write, "id" | "step" | "at">,
    keeper: GateKeeper,
    origin?: Origin,
  ): Promise<void> {
    while (!passage.ending) {
      const step = keeper.step();
      const news = this.ended
        .filter(
          ({ ending, recorded, reportedIn = step }) =>
            reportedIn >= step && (!recorded || recorded.superseded !== ending.superseded),
        )
        .map((record) => ({ record, ending: { ...record.ending } }));
      const dated = { ...write, id: passage.id, step, at: new Date().toISOString() };
      const admission = await keeper.admit({ write: dated, endings: news.map(({ ending }) => ending) });
      for (const { record, ending } of news) record.recorded = ending;
      if (admission === "refuse") this.end(passage, "blocked", refusalOf(write));
      if (admission === "declined") {
        this.refused.add(passage.endpoint);
        this.end(passage, "blocked", JUST_REFUSED);
      }
      if (admission === "hold" || admission === "ask") await this.hold(passage, origin);
      if (admission !== "ask" || passage.ending) return;
      Object.assign(passage, { id: newId(), held: undefined, answer: undefined });
    }
  }

  private whyNotAsk(endpoint: string, { digest }: Proposed): string | undefined {
    const waiting = [...this.open].filter(({ proposed, stopWatching }) => proposed && !stopWatching);
    if (this.refused.has(endpoint)) return JUST_REFUSED;
    if (waiting.some(({ proposed }) => proposed === digest)) return "the same is waiting for approval already";
    return waiting.length >= MAX_PROPOSED ? `${MAX_PROPOSED} others are waiting for approval` : undefined;
  }

  private async hold(passage: Passage, origin: Origin | undefined): Promise<void> {
    const dropped = this.blind && origin !== undefined;
    if (dropped) {
      // The question stays open, so the failure that the page is about to report must not end it.
      passage.networkId = undefined;
      origin.abort();
    }
    passage.held = true;
    this.changes.notify();
    const heldAt = this.now();
    await this.changes.until(() => passage.answer !== undefined || passage.ending !== undefined);
    this.waitedMs += this.now() - heldAt;
    const refusal = passage.answer?.refusal;
    if (refusal !== undefined && origin && passage.proposed) this.refused.add(passage.endpoint);
    if (refusal !== undefined) this.end(passage, "blocked", refusal);
    else if (dropped)
      this.end(passage, "blocked", "a person allowed it, but it could not be kept waiting. Do it again now");
  }
}

const newId = () => randomBytes(6).toString("hex");

function refusalOf({ reload, beacon }: Pick<Write, "reload" | "beacon">): string {
  if (reload) return RELOAD_REFUSAL;
  return beacon ? BEACON_REFUSAL : "this browser no longer belongs to the task";
}
