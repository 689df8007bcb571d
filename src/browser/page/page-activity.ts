import type { Protocol } from "devtools-protocol";
import type { ChangeNotifier } from "../../system/change-notifier.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { unlessGone } from "../cdp/errors.js";

const NAVIGATION_TIMEOUT_MS = 30_000;
/** A request that has been made this many times in a row with no action between is the page polling. */
const POLLING_STREAK = 3;
/** A polled request that then pauses this long was only a burst. */
const POLLING_GAP_MS = 3000;
/** A form that has not begun to load in this time has been stopped, as by the page's security policy. */
const FORM_START_MS = 2000;
const MAX_ENDED = 1000;
const STREAMS = new Set(["EventSource", "WebSocket", "Media", "Ping", "Prefetch", "CSPViolationReport"]);

const siteOf = (url: string) => URL.parse(url)?.hostname.split(".").slice(-2).join(".");

interface Request {
  key: string;
  began: number;
  frameId?: string;
  loaderId: string;
  /** It goes to the site of its page, and not, say, to a counter of visits. */
  isOwn: boolean;
}

interface ActivityHost {
  changes: ChangeNotifier;
  /** Whether a navigation has a reason to be slow. */
  excused(): boolean;
  note(text: string): void;
}

/** Tracks what a tab is loading, so that a wait can end as soon as nothing is left to wait for. */
export class PageActivity {
  mainFrame: string | undefined;
  /** Counts the requests and navigations so far, to tell whether any started during a pause. */
  started = 0;
  /** The navigation under way is a reload, or a move back or forward. */
  revisiting = false;
  /** Counts the messages that the page has sent over WebSockets. */
  socketMessages = 0;
  /** Counts the waits for the page that ran out of time. */
  overruns = 0;
  /** The status of the latest page or data that failed to load since the last action. It is 0 if no answer came. */
  failure: number | undefined;
  /** The page may still have a timer that it set because of the last action. */
  timerLeft = false;
  /** The address of the last HTML that this page's script has read by GET, as when it loads a form into itself. */
  lastFragment: string | undefined;
  readonly frames = new Set<string>();
  private navigation: NodeJS.Timeout | undefined;
  /** The requests in flight that began since the last action. */
  private readonly requests = new Map<string, Request>();
  /** Those that the page still has out, and that a wait has given up on. */
  readonly overdue = new Map<string, Request>();
  /** The keys of the first requests of this page that have ended. */
  readonly ended = new Set<string>();
  /** The frames to which a form has been submitted that has not begun to load. A busy page puts that off. */
  private readonly forms = new Map<string, NodeJS.Timeout>();
  private readonly streaks = new Map<string, number>();
  /** When each request that is taken for polling was last made. */
  private readonly polled = new Map<string, number>();
  private readonly sockets = new Map<string, CdpSession>();

  constructor(private readonly host: ActivityHost) {}

  /** While this is true, Chromium holds back every call to the page. */
  get navigating(): boolean {
    return this.navigation !== undefined;
  }

  get pendingRequests(): number {
    return this.requests.size + this.forms.size;
  }

  /** Whether a request that began after that time is still out, also one that a wait has given up on. */
  isLoading(since: number): boolean {
    return [...this.requests.values(), ...this.overdue.values()].some(({ began }) => began >= since);
  }

  get hasWebSocket(): boolean {
    return [...this.sockets.values()].some((session) => !session.closedBy);
  }

  /** What was loading before an action is not that action's effect. */
  beginAction(): void {
    this.timerLeft = false;
    this.failure = undefined;
    this.requests.clear();
    this.streaks.clear();
  }

  /** A wait has run out of time. What is still out, such as a long poll, is not waited for again. */
  overrun(): void {
    for (const [id, request] of this.requests) this.overdue.set(id, request);
    this.requests.clear();
    this.streaks.clear();
    this.overruns++;
  }

  watchPage(session: CdpSession): void {
    session.on("Page.frameStartedNavigating", ({ frameId, navigationType, url }) => {
      if (frameId !== this.mainFrame || /sameDocument/i.test(navigationType)) return;
      this.revisiting = /^(reload|restore|history)/.test(navigationType);
      this.beginNavigation(session, url);
    });
    session.on("Page.frameNavigated", ({ frame }) => {
      if (frame.parentId) return;
      for (const [id, request] of this.requests) if (request.loaderId !== frame.loaderId) this.requests.delete(id);
      this.lastFragment = undefined;
      this.overdue.clear();
      this.ended.clear();
      this.polled.clear();
      this.streaks.clear();
      this.sockets.clear();
      this.endNavigation();
    });
    session.on("Page.frameStoppedLoading", ({ frameId }) => {
      if (frameId === this.mainFrame) this.endNavigation();
    });
    session.onClose(() => this.endNavigation());
  }

  /** Called for the page's session, and for the sessions of its cross-site frames and workers. */
  watchNetwork(session: CdpSession): void {
    session.on("Page.frameAttached", ({ frameId }) => this.frames.add(frameId));
    session.on("Page.frameDetached", ({ frameId, reason }) => {
      if (reason !== "remove") return;
      for (const [id, request] of this.requests) if (request.frameId === frameId) this.endRequest(id);
    });
    session.on("Page.frameRequestedNavigation", ({ frameId, reason, disposition }) => {
      if (reason.startsWith("formSubmission") && disposition === "currentTab") this.expectForm(frameId);
    });
    session.on("Page.navigatedWithinDocument", ({ frameId }) => this.endForm(frameId));
    session.on("Page.frameNavigated", ({ frame }) => this.endForm(frame.id));
    session.on("Network.requestWillBeSent", (event) => {
      this.beginRequest(event);
      if (event.type === "Document" && event.frameId) this.endForm(event.frameId);
    });
    session.on("Network.loadingFinished", ({ requestId }) => this.endRequest(requestId));
    session.on("Network.loadingFailed", ({ requestId, type, canceled }) => {
      if (!canceled) this.noteFailure(requestId, type, 0);
      this.endRequest(requestId);
    });
    session.on("Network.responseReceived", ({ requestId, type, response }) => {
      if (response.status >= 400) this.noteFailure(requestId, type, response.status);
      const isRead = this.requests.get(requestId)?.key.startsWith("GET ") && (type === "XHR" || type === "Fetch");
      if (isRead && response.mimeType === "text/html") this.lastFragment = response.url;
      // A body that no script reads is never reported as finished. `watch.ts` waits for the bodies that are read.
      const bodiless = response.status === 204 || response.status >= 400 || type === "Fetch";
      if (response.mimeType === "text/event-stream" || (bodiless && type !== "Document")) this.endRequest(requestId);
    });
    session.on("Network.webSocketCreated", ({ requestId }) => this.sockets.set(requestId, session));
    session.on("Network.webSocketFrameSent", () => this.socketMessages++);
    session.on("Network.webSocketClosed", ({ requestId }) => this.sockets.delete(requestId));
  }

  private noteFailure(requestId: string, type: string, status: number): void {
    const request = this.requests.get(requestId) ?? this.overdue.get(requestId);
    if (request?.isOwn && /^(Document|XHR|Fetch)$/.test(type)) this.failure = status;
  }

  private expectForm(frameId: string): void {
    clearTimeout(this.forms.get(frameId));
    this.forms.set(frameId, setTimeout(() => this.endForm(frameId), FORM_START_MS).unref());
    this.started++;
  }

  private endForm(frameId: string): void {
    clearTimeout(this.forms.get(frameId));
    if (this.forms.delete(frameId)) this.host.changes.notify();
  }

  private beginRequest(event: Protocol.Network.RequestWillBeSentEvent): void {
    const { requestId, request, type = "Other", frameId, loaderId, documentURL } = event;
    if (event.redirectResponse || STREAMS.has(type) || !request.url.startsWith("http")) return;
    // A worker's script is requested by the page and finished by the worker.
    if (type === "Other" || (type === "Script" && !loaderId)) return;
    const [path, query = ""] = request.url.split("?");
    // An app that reads by POST uses one URL for everything, so the key includes the body, less timestamps and ids.
    const asked = `${query} ${request.postData?.slice(0, 500) ?? ""}`.replace(/[\d.]{5,}|"id":\s*\d+/g, "");
    const key = `${request.method} ${path}?${asked}`;
    const overlaps = [...this.requests.values()].some((other) => other.key === key);
    const streak = (this.streaks.get(key) ?? 0) + (overlaps ? 0 : 1);
    this.streaks.set(key, streak);
    const now = performance.now();
    const stillPolled = now - (this.polled.get(key) ?? -Infinity) < POLLING_GAP_MS;
    if (stillPolled || (streak >= POLLING_STREAK && type !== "Document")) return void this.polled.set(key, now);
    this.polled.delete(key);
    this.requests.set(requestId, {
      key,
      began: now,
      frameId,
      loaderId,
      isOwn: siteOf(request.url) === siteOf(documentURL),
    });
    this.started++;
  }

  private endRequest(requestId: string): void {
    const request = this.requests.get(requestId) ?? this.overdue.get(requestId);
    if (!request) return;
    this.requests.delete(requestId);
    this.overdue.delete(requestId);
    if (this.ended.size < MAX_ENDED) this.ended.add(request.key);
    this.host.changes.notify();
  }

  private beginNavigation(session: CdpSession, url: string): void {
    clearTimeout(this.navigation);
    this.started++;
    this.navigation = setTimeout(() => {
      if (this.host.excused()) return void this.navigation?.refresh();
      this.host.note(`${url} did not answer in time, so loading it was stopped.`);
      void unlessGone(session.send("Page.stopLoading")).then(() => this.endNavigation());
    }, NAVIGATION_TIMEOUT_MS).unref();
  }

  private endNavigation(): void {
    clearTimeout(this.navigation);
    this.navigation = undefined;
    this.revisiting = false;
    this.host.changes.notify();
  }
}
