import type { Protocol } from "devtools-protocol";
import { UNSEEN_ACTION, type Proposed } from "../../loop/journal/writes.js";
import { BrowserError, PageError } from "../cdp/errors.js";
import { rpcOf } from "./answers/site-answer.js";
import type { GateHooks, RequestSource } from "./gate-hooks.js";
import type { InFlightWrite, WriteWatch } from "./in-flight-write.js";
import type { RequestIdentity } from "./request-identity.js";
import { isSignInAddress } from "./sign-in-address.js";
import { WriteAdmission, type Admitting } from "./write-admission.js";

type PausedRequest = Protocol.Fetch.RequestPausedEvent;

/** Told of each write as it leaves. */
export type WriteWatcher = (url: URL) => WriteWatch;

export interface GuardedAction extends Pick<Admitting, "cause" | "unseen"> {
  page: URL;
  control: string;
  proposal?: Proposed;
  /** Whether the action has sent anything that the gate did not see. It is asked once the action is over. */
  sentUnseen?: () => boolean;
}

/** Thrown by a guarded action that has found, before it did anything, that it must not run. */
export class Withdrawn extends PageError {}

/** Pauses every write of one browser context, and lets it go only when the journal has recorded it. */
export class Gate extends WriteAdmission {
  /** It outlasts the hooks, since an answer may come after the task has let go. */
  protected redact: GateHooks["redact"] = () => "";
  /** This rule outlasts the hooks, so that a page cannot send unasked what it was kept from once the task has let go. */
  private needsApproval: GateHooks["needsApproval"] = () => false;

  constructor(private readonly watch: WriteWatcher = () => ({ stop: () => undefined })) {
    super();
  }

  /** Call this before each input to the page. */
  beginAction(): void {
    this.actionBegan = performance.now();
    this.known.clear();
  }

  /** Whether `pass` must be asked about this request. */
  concerns(request: RequestIdentity, { redirectedRequestId = "" }: PausedRequest): boolean {
    return request.isWrite || this.requests.has(redirectedRequestId) || this.needsApproval(request, false);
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
    this.known.clear();
    this.hooks = hooks;
    this.needsApproval = hooks.needsApproval;
    this.redact = (text) => hooks.redact(text);
  }

  /** Decides about a paused request. After `send`, its response must be shown to `onResponse`. */
  async pass(
    given: RequestIdentity,
    event: PausedRequest,
    source: RequestSource,
  ): Promise<"send" | "abort" | "ignore"> {
    const { hooks } = this;
    const request = hooks?.inContext(given) ?? given;
    // A 307 or 308 carries the same write on to another address. Any other redirect leads to the page that follows it.
    const earlier = this.requests.get(event.redirectedRequestId ?? "");
    const signIn =
      request.isWrite && (earlier ? earlier.signIn && isSignInAddress(request) : hooks?.takeSignIn(request));
    const asks =
      this.needsApproval(request, signIn === true) && (earlier?.proposed === undefined || earlier.redirected);
    if (earlier && !asks) return this.follow(earlier, request, event);
    // Where it is carried on to needs an approval, and so is a write of its own.
    if (earlier) this.end(earlier, "answered");
    if (!asks && (!request.isWrite || request.beacon === "foreign")) return "ignore";
    // A page can act on the id in an answer before we have heard that answer.
    if (this.noting.size > 0) await Promise.race([Promise.all(this.noting), source.catchUp()]);
    // The cause is taken before anything slow is awaited, since the next action may begin meanwhile.
    const cause = hooks && { ...hooks.causeOf(request, source), ...(signIn && { signIn, submission: undefined }) };
    if (!asks && (await hooks?.savesNothing(request))) return "ignore";
    const propose = asks && hooks ? () => hooks.propose(request, cause, source) : undefined;
    const inFlight = await this.admit(request, { cause, source, networkId: event.networkId, propose });
    return inFlight.ending ? "abort" : this.follow(inFlight, request, event);
  }

  /**
   * For an action that needs approval, or whose effects may leave by a way that the gate cannot see: it is journaled
   * itself, and is in doubt until `action` has returned. Returns why it was not allowed to run, if it was not.
   */
  async guardAction(guarded: GuardedAction, action: () => Promise<void>): Promise<string | undefined> {
    const { page, control, proposal, cause, unseen, sentUnseen } = guarded;
    const identity = { method: UNSEEN_ACTION, url: page, operation: control, body: "" };
    const inFlight = await this.admit(identity, { cause, unseen, propose: proposal && (async () => proposal) });
    if (inFlight.ending) return refusalOf(inFlight);
    inFlight.stopWatching = () => undefined;
    // It is not a request, so nothing should wait for it.
    this.open.delete(inFlight);
    // One that was journaled only as a precaution, and sent nothing unseen, has no outcome of its own.
    const end = () =>
      this.end(inFlight, proposal || sentUnseen?.() ? "answered" : "blocked", undefined, { seen: true });
    try {
      await action();
    } catch (error) {
      // Only the loss of the browser leaves it unknown what the action did.
      if (error instanceof Withdrawn) this.end(inFlight, "blocked");
      else if (!(error instanceof BrowserError)) end();
      throw error;
    }
    end();
    return undefined;
  }

  /** Asks the journal about an action before it is made. Returns why it must not be, if it would only repeat an earlier one. */
  async foresee({ page, control, cause }: GuardedAction): Promise<string | undefined> {
    const identity = { method: UNSEEN_ACTION, url: page, operation: control, body: "" };
    const inFlight = await this.admit(identity, { cause, intended: true });
    if (inFlight.dropped?.advice) return refusalOf(inFlight);
    this.end(Object.assign(inFlight, { unrecorded: true }), "blocked");
    return undefined;
  }

  private follow(inFlight: InFlightWrite, request: RequestIdentity, { requestId }: PausedRequest): "send" {
    this.requests.set(requestId, inFlight);
    if (!inFlight.redirected) {
      inFlight.stopWatching?.();
      const { stop, proveUnsent } = this.watch(request.url);
      Object.assign(inFlight, {
        stopWatching: stop,
        proveUnsent,
        rpc: request.unreadable ? undefined : rpcOf(request),
      });
    } else if (inFlight.holds && isSignInAddress(request)) this.end(inFlight, "in_doubt", WANTED_SIGN_IN);
    return "send";
  }
}

export const WANTED_SIGN_IN = "the site then wanted a sign-in, so its outcome was not seen";

function refusalOf({ ending, dropped }: InFlightWrite): string {
  return [ending?.why ?? "it was not allowed", dropped?.advice].filter(Boolean).join(". ").replace(/\.$/, "");
}
