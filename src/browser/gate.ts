import { randomBytes } from "node:crypto";
import type { Protocol } from "devtools-protocol";
import { messageOf } from "../loop/errors.js";
import { RELOAD_REFUSAL } from "../loop/journal.js";
import {
  labelOf,
  UNSEEN_ACTION,
  type Admission,
  type Application,
  type Write,
  type WriteCause,
  type WriteEnding,
} from "../loop/writes.js";
import { Changes } from "./changes.js";
import { BrowserError } from "./errors.js";
import { markSuperseded, type Passage } from "./passage.js";
import { endpointOf, redactUrl, type WriteIdentity } from "./request-identity.js";
import type { RequestMatcher } from "./safe-to-repeat.js";

/** How long a page may be kept waiting by one write before its silence counts against it. */
const PATIENCE_MS = 5 * 60_000;
const ORPHAN_WAIT_MS = 10_000;

/** Only these can carry a write that is journaled. Pausing images and scripts as well would slow every page. */
export const GATED_REQUESTS: Protocol.Fetch.RequestPattern[] = (["Document", "XHR", "Fetch", "Other"] as const).map(
  (resourceType) => ({ resourceType, requestStage: "Request" }),
);

type PausedRequest = Protocol.Fetch.RequestPausedEvent;

/** The task that a gate works for. */
export interface GateKeeper {
  epoch: number;
  safeToRepeat: RequestMatcher;
  digest(content: string): string;
  /** Where the task stands at this moment. `cause` resolves once its subject is stored. */
  situation(): { step: number; cause: Promise<WriteCause | undefined> };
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

/** Pauses every write of one browser context, and lets it go only when the journal has recorded it. */
export class Gate {
  readonly changes = new Changes();
  /** With no keeper, nothing may be written. */
  keeper: GateKeeper | undefined;
  /** The browser outlives us, and would send whatever we had left paused. So it can send what we never hear of. */
  blind = false;
  /** The last input only entered text. */
  typing = false;
  private readonly open = new Set<Passage>();
  /** By the id of the request, or of the redirect, that is under way. */
  private readonly requests = new Map<string, Passage>();
  private ended: { passage: Passage; ending: WriteEnding; reportedIn?: number; recorded?: true }[] = [];

  constructor(private readonly watch: WriteWatcher = () => () => undefined) {}

  get holding(): boolean {
    return [...this.open].some((passage) => passage.held && passage.allowed === undefined);
  }

  get busy(): boolean {
    return this.holding || [...this.open].some((passage) => performance.now() - passage.since < PATIENCE_MS);
  }

  /** The writes that began at or after `time` and have not ended. */
  openSince(time: number): Passage[] {
    return [...this.open].filter((passage) => passage.since >= time);
  }

  endedSince(time: number): Passage[] {
    return this.ended.map(({ passage }) => passage).filter((passage) => passage.since >= time);
  }

  /** An ending is repeated until a later step asks, since only that proves that the report got through. */
  endings(step: number): WriteEnding[] {
    this.ended = this.ended.filter(({ reportedIn }) => reportedIn === undefined || reportedIn >= step);
    for (const record of this.ended) record.reportedIn ??= step;
    return this.ended.map(({ ending }) => ending);
  }

  /** Gives a held write its answer, which may come even before the gate has heard that it is held. */
  release(id: string, send: boolean): void {
    for (const passage of this.open) {
      if (passage.id === id) Object.assign(passage, { allowed: send, since: performance.now() });
    }
    this.changes.notify();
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
    for (const passage of this.open) this.end(passage, "in_doubt");
    this.ended = [];
    this.keeper = keeper;
  }

  /** Decides about a paused write. After `send`, its response must be shown to `onResponse`. */
  async pass(identity: WriteIdentity, event: PausedRequest, origin: Origin): Promise<"send" | "abort" | "ignore"> {
    // A 307 or 308 carries the same write on to another address.
    const redirected = this.requests.get(event.redirectedRequestId ?? "");
    if (!redirected && this.keeper?.safeToRepeat(identity)) return "ignore";
    // A page's retry comes by another way than the news that it gave the first try up, and can overtake that.
    if (!redirected && this.awaits(endpointOf(identity))) await origin.catchUp();
    const passage = redirected ?? (await this.admit(identity, origin, event.networkId));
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

  /** The page gave a request up, by leaving or by aborting it. No response will be paused for it. */
  requestFailed(networkId: string, reason: string, livedMs = Infinity): void {
    for (const passage of this.open) {
      if (passage.networkId !== networkId) continue;
      if (reason === "net::ERR_ABORTED") passage.aborted = { at: performance.now(), livedMs };
      if (passage.stopWatching) this.end(passage, "in_doubt", `the request ended without an answer (${reason})`);
      else this.end(passage, "blocked", "the page gave it up before it was sent");
      markSuperseded([passage], [...this.open, ...this.endedSince(passage.since)]);
    }
  }

  /** The tab has closed or left its page. Its requests may end without any event, unless they were made to outlive it. */
  pageGone(tab: object): void {
    for (const passage of this.open) {
      if (passage.tab !== tab) continue;
      const giveUp = () =>
        passage.stopWatching && this.end(passage, "in_doubt", "its page was gone before the answer came");
      setTimeout(giveUp, ORPHAN_WAIT_MS).unref();
    }
  }

  /**
   * For an action whose effects may leave by a way that the gate cannot see: it is journaled itself, and counts as
   * answered once `action` has returned. Returns false if it was not allowed to run.
   */
  async guardAction(page: URL, control: string, action: () => Promise<void>): Promise<boolean> {
    const passage = await this.admit({ method: UNSEEN_ACTION, url: page, operation: control, body: "" });
    if (passage.ending) return false;
    passage.stopWatching = () => undefined;
    // It is not a request, so nothing should wait for it.
    this.open.delete(passage);
    try {
      await action();
    } catch (error) {
      // Only the loss of the browser leaves it unknown what the action did.
      if (!(error instanceof BrowserError)) this.end(passage, "answered");
      throw error;
    }
    this.end(passage, "answered");
    return true;
  }

  private awaits(endpoint: string): boolean {
    return [...this.open].some((passage) => passage.endpoint === endpoint);
  }

  private async admit(identity: WriteIdentity, origin?: Origin, networkId?: string): Promise<Passage> {
    const { tab, reload = false } = origin ?? {};
    const { method, url, operation, body } = identity;
    const id = randomBytes(6).toString("hex");
    const shown = { method, url: redactUrl(url), ...(operation && { operation: operation.slice(0, 100) }) };
    const endpoint = endpointOf(identity);
    const passage: Passage = {
      id,
      label: labelOf(shown),
      endpoint,
      since: performance.now(),
      prompted: false,
      ...(this.typing && { typedLength: url.href.length + body.length }),
      networkId,
      tab,
      status: null,
    };
    const { keeper } = this;
    this.open.add(passage);
    markSuperseded(this.endedSince(0), [passage]);
    try {
      if (!keeper) throw new Error("no task holds this browser");
      const { step, cause: stored } = keeper.situation();
      const cause = await stored;
      passage.prompted = cause !== undefined;
      const write: Write = {
        id,
        epoch: keeper.epoch,
        step,
        ...shown,
        endpoint: keeper.digest(endpoint),
        request: keeper.digest(`${url.href} ${body}`).slice(0, 16),
        ...(cause && { cause }),
        ...(reload && { reload }),
      };
      const news = this.ended.filter(({ recorded, reportedIn = step }) => !recorded && reportedIn >= step);
      const admission = await keeper.admit({ write, endings: news.map(({ ending }) => ending) });
      for (const record of news) record.recorded = true;
      if (admission === "refuse") {
        this.end(passage, "blocked", reload ? RELOAD_REFUSAL : "this browser no longer belongs to the task");
      }
      if (admission === "hold") await this.hold(passage, origin);
    } catch (error) {
      this.end(passage, "blocked", `it could not be recorded first: ${messageOf(error)}`);
    }
    return passage;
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
    await this.changes.until(() => passage.allowed !== undefined || passage.ending !== undefined);
    if (!passage.allowed) this.end(passage, "blocked", "it repeats an earlier write");
    else if (dropped)
      this.end(passage, "blocked", "a person allowed it, but it could not be kept waiting. Do it again now");
  }

  private end(passage: Passage, outcome: WriteEnding["outcome"], why?: string): void {
    if (passage.ending) return;
    passage.ending = {
      id: passage.id,
      outcome,
      status: passage.status,
      ...(why && { why }),
    };
    passage.stopWatching?.();
    this.open.delete(passage);
    for (const [id, other] of this.requests) if (other === passage) this.requests.delete(id);
    this.ended.push({ passage, ending: passage.ending });
    this.changes.notify();
  }
}

export function isResponse(event: PausedRequest): boolean {
  return event.responseStatusCode !== undefined || event.responseErrorReason !== undefined;
}
