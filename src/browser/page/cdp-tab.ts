import type { Protocol } from "devtools-protocol";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { clip } from "../../base/text.js";
import type { ScrollDirection, Region } from "../../loop/actions.js";
import { ChangeNotifier, within } from "../../system/change-notifier.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { BrowserError, DialogOpenError, explainNetworkError, PageError, unlessGone } from "../cdp/errors.js";
import { USUAL_DISPLAY, type Display, type Viewport } from "../images/viewport.js";
import { Keyboard } from "../input/keyboard.js";
import { Mouse, type ClickOptions } from "../input/mouse.js";
import { Keyring } from "../secrets/keyring.js";
import { EarlyPicture } from "./early-picture.js";
import { Frames } from "./frames.js";
import { PageActivity } from "./page-activity.js";
import { pageScript } from "./page-scripts.js";
import { SafeAddresses } from "./safe-addresses.js";
import { screenshotOf, type Screenshot } from "./screenshots.js";
import { settle } from "./settling.js";
import type { SocketGuard } from "./socket-guard.js";
import { applySocketRules, type SocketRules } from "./socket-rules.js";

const CATCH_UP_MS = 2000;

export interface Dialog {
  type: Protocol.Page.DialogType;
  message: string;
  /** The initial text of a prompt's field. */
  suggestion?: string;
  /** The URL of the frame that opened the dialog. */
  url: string;
}

interface Chooser extends Protocol.Page.FileChooserOpenedEvent {
  session: CdpSession;
}

/** What a tab shares with the other tabs of its task. */
export interface TabOwner {
  /** The number of the next element ref. No two elements of a task ever get the same one. */
  nextRef: number;
  changes: ChangeNotifier;
  display: Display;
  keyring: Keyring;
  askBefore: string[];
  socketRules: SocketRules;
  /** Whether the page is waiting on a write, which is a good reason for it to be silent. */
  excused(): boolean;
  /** Whether something is held at the gate for a person's answer. */
  awaitsPerson(): boolean;
  note(text: string): void;
  requestFailed(requestId: string, reason: string): void;
  sockets?: SocketGuard;
  socketOpened(id: string, url: string, tab: CDPTab, session: CdpSession): void;
  pageGone(tab: CDPTab): void;
  expectDownload(withinMs: number, askedAt?: number): void;
}

/** One tab of a browser, driven over CDP. It navigates, sends mouse and keyboard input, and takes screenshots. */
export class CDPTab {
  /** @internal */
  owner: TabOwner = {
    nextRef: 1,
    changes: new ChangeNotifier(),
    display: USUAL_DISPLAY,
    keyring: new Keyring(),
    askBefore: [],
    socketRules: [],
    excused: () => false,
    awaitsPerson: () => false,
    note: () => undefined,
    requestFailed: () => undefined,
    socketOpened: () => undefined,
    pageGone: () => undefined,
    expectDownload: () => undefined,
  };
  /** @internal */
  readonly activity: PageActivity;
  /** @internal */
  readonly safeAddresses = new SafeAddresses();
  /** @internal */
  readonly frames: Frames;
  /** @internal As `session.send`, but it gives up when a dialog opens and waits out a navigation. */
  readonly send: CdpSession["send"];
  /** @internal */
  readonly mouse: Mouse;
  /** @internal */
  readonly keyboard: Keyboard;
  /** @internal */
  readonly picture = new EarlyPicture(() => this.screenshot());
  /** @internal The open file chooser. It shows nothing on the screen, and the next input dismisses it. */
  chooser: Chooser | undefined;
  /** @internal The names of the files that were attached since the page was loaded. */
  attached: string[] = [];
  /** @internal How many documents the tab has shown. */
  documents = 0;
  /** The open `confirm`, `prompt` or `beforeunload` dialog. The page is frozen until it is answered. */
  dialog: Dialog | undefined;
  /** The address failed to load, and the browser shows its own error page. */
  unreachable = false;
  /** The reason for the latest failed page load. */
  loadError = "";
  private address = "about:blank";
  /** @internal The sessions of the tab, its workers and its out-of-process frames. */
  readonly sessions = new Set<CdpSession>();
  private setUp: Promise<void> | undefined;

  constructor(readonly session: CdpSession) {
    const owner = () => this.owner;
    this.activity = new PageActivity({
      get changes() {
        return owner().changes;
      },
      excused: () => owner().excused(),
      note: (text) => owner().note(text),
    });
    const sender = (each: CdpSession) => this.sender(each);
    this.frames = new Frames({
      session,
      sender,
      refs: owner,
      rules: () => ({ askBefore: owner().askBefore, hasSecrets: owner().keyring.hidesAnything }),
      foundPassword: (value) => owner().keyring.learn(value),
      mainFrameId: () => this.activity.mainFrame ?? "",
    });
    this.send = sender(session);
    this.keyboard = new Keyboard(this.send, () => owner().keyring.hidesAnything);
    this.mouse = new Mouse(this.send, () => this.keyboard.held);
  }

  get display(): Display {
    return this.owner.display;
  }

  async resize(viewport: Viewport): Promise<void> {
    this.owner.display = { ...this.display, ...viewport };
    await this.ready();
    await this.emulate();
  }

  url(): string {
    return this.address;
  }

  /** Starts listening to the page. Every other method does this first. */
  ready(): Promise<void> {
    return (this.setUp ??= this.start());
  }

  /** Resolves when the new page has begun to arrive; `settle` waits for the rest. */
  async goto(url: string): Promise<void> {
    this.safeAddresses.open();
    const { errorText, isDownload } = await this.send("Page.navigate", { url });
    if (errorText && !isDownload) throw new PageError(`${url} could not be opened: ${explainNetworkError(errorText)}.`);
  }

  /** Takes a screenshot with every secret blacked out. A `region` is magnified to fit the viewport. */
  screenshot(region?: Region): Promise<Screenshot> {
    return screenshotOf(this, region);
  }

  click(x: number, y: number, options?: ClickOptions): Promise<void> {
    return this.mouse.click({ x, y }, options);
  }

  /** `amount` is in notches of the wheel, of 120 pixels each. */
  scroll(x: number, y: number, direction: ScrollDirection, amount: number): Promise<void> {
    return this.mouse.wheel({ x, y }, direction, amount);
  }

  /** Types where the focus is. A newline presses Enter and a tab presses Tab. */
  type(text: string): Promise<void> {
    return this.keyboard.type(text);
  }

  /** Presses the keys together, as in `["Control", "a"]`. */
  keyPress(keys: string[]): Promise<void> {
    return this.keyboard.press(keys);
  }

  async answerDialog(accept: boolean, promptText = this.dialog?.suggestion): Promise<void> {
    this.dialog = undefined;
    await this.session.send("Page.handleJavaScriptDialog", { accept, promptText });
  }

  /** Waits for navigation, requests and short timers begun after `since` (a `performance.now()`), then for a still page. */
  async settle(since = performance.now()): Promise<void> {
    this.picture.keep(await settle(this, since));
  }

  /**
   * @internal Like `settle`, but starts the next screenshot early, unless there are frames (whose motion the wait
   * cannot fully see) or secrets (which must be located first).
   */
  async settleForLook(since: number): Promise<void> {
    const isPlain = this.activity.frames.size === 0 && !this.owner.keyring.hidesAnything;
    this.picture.keep(await settle(this, since, isPlain ? this.picture.begin : undefined));
  }

  /** @internal Resolves once every event that the page has raised so far has arrived, unless it is frozen. */
  catchUp(): Promise<unknown> {
    const echoes = [...this.sessions].map((each) => each.send("Runtime.evaluate", { expression: "0" }));
    return within(CATCH_UP_MS, Promise.all(echoes.map(ignoreErrors)));
  }

  /** @internal The page answers no call until a dialog or a navigation is over. */
  get isBusy(): boolean {
    return this.dialog !== undefined || this.activity.navigating;
  }

  /** @internal */
  get allSessions(): CdpSession[] {
    return [...this.sessions];
  }

  /** @internal Stops a script that keeps the page from answering. */
  async interrupt(): Promise<void> {
    const answered = await within(
      500,
      ignoreErrors(this.session.send("Runtime.evaluate", { expression: "0" })).then(() => true),
    );
    if (!answered && !this.dialog) await unlessGone(this.session.send("Runtime.terminateExecution"));
  }

  /** @internal */
  async interceptChoosers(enabled: boolean): Promise<void> {
    await this.session.send("Page.setInterceptFileChooserDialog", { enabled });
  }

  /** @internal Sets the viewport and focus. Use `again` after another CDP client detaches, which undoes both. */
  async emulate(again = false): Promise<void> {
    const { session } = this;
    const { width, height } = this.display;
    await Promise.all([
      again && session.send("Emulation.clearDeviceMetricsOverride"),
      again && session.send("Emulation.setFocusEmulationEnabled", { enabled: false }),
      session.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false }),
      session.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
    ]);
  }

  private sender(session: CdpSession): CdpSession["send"] {
    const excused = () => this.activity.navigating || this.owner.excused();
    const frozen = () => this.dialog !== undefined;
    return async (method, params, options) => {
      await this.ready();
      const call = () => session.send(method, params, { excused, ...options });
      const answer = frozen() ? undefined : await this.owner.changes.unless(frozen, call());
      if (answer) return answer.value;
      throw new DialogOpenError("A dialog is open. Answer it with browser_dialog first.");
    };
  }

  private async start(): Promise<void> {
    const { session } = this;
    this.activity.watchPage(session);
    this.safeAddresses.watch(session, () => this.activity.mainFrame);
    session.on("Page.frameNavigated", ({ frame }) => {
      if (frame.parentId) return;
      this.owner.pageGone(this);
      this.documents++;
      this.arrive(frame);
      this.owner.changes.notify();
    });
    session.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      if (frameId === this.activity.mainFrame) this.safeAddresses.arrived((this.address = url), true);
    });
    session.on("Network.loadingFailed", ({ type, errorText }) => {
      if (type === "Document") this.loadError = explainNetworkError(errorText);
    });
    session.on("Page.javascriptDialogOpening", (event) => this.openDialog(event));
    session.on("Page.javascriptDialogClosed", () => (this.dialog = undefined));
    session.on("Inspector.targetCrashed", () => session.connection.end(session, new BrowserError("The page crashed.")));
    await Promise.all([
      session.send("Page.getFrameTree").then(({ frameTree }) => this.arrive(frameTree.frame)),
      this.emulate(),
      this.watchFrames(session),
      this.follow(session),
    ]);
  }

  /** Listens to a target's network and to its children's, then lets it run if it was waiting for us. */
  private async follow(session: CdpSession): Promise<void> {
    this.activity.watchNetwork(session);
    this.sessions.add(session);
    session.onClose(() => this.sessions.delete(session));
    session.on("Network.loadingFailed", ({ requestId, errorText }) => this.owner.requestFailed(requestId, errorText));
    session.on("Network.webSocketCreated", ({ requestId, url }) =>
      this.owner.socketOpened(requestId, url, this, session),
    );
    session.on("Network.webSocketWillSendHandshakeRequest", ({ requestId, request }) =>
      this.owner.sockets?.sentHeaders(requestId, request.headers),
    );
    session.on("Network.webSocketFrameSent", ({ requestId, response }) =>
      this.owner.sockets?.sent(requestId, response),
    );
    session.on("Network.webSocketClosed", ({ requestId }) => this.owner.sockets?.closed(requestId));
    session.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      this.activity.frames.add(targetInfo.targetId);
      const child = session.connection.session(sessionId);
      if (targetInfo.type === "iframe") void unlessGone(this.watchFrames(child, targetInfo.targetId));
      void unlessGone(this.follow(child));
    });
    const filter = [{ type: "iframe" }, { type: "worker" }];
    await Promise.all([
      // A body is only ever read as it comes in, so Chromium need not keep any.
      session.send("Network.enable", { maxTotalBufferSize: 0, maxResourceBufferSize: 0, maxPostDataSize: 0 }),
      this.owner.socketRules.length > 0 && applySocketRules(session, this.owner.socketRules),
      session.send("Target.setAutoAttach", { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter }),
      session.send("Runtime.runIfWaitingForDebugger"),
    ]);
  }

  /** Called for the tab's session, and for the session of each out-of-process frame. */
  private async watchFrames(session: CdpSession, frameId?: string): Promise<void> {
    this.frames.watch(session, frameId);
    session.on("Page.fileChooserOpened", (event) => {
      this.chooser = { ...event, session };
      this.owner.changes.notify();
    });
    session.on("Network.loadingFailed", ({ type, canceled }) => {
      if (type === "Document" && canceled) this.owner.expectDownload(250);
    });
    await Promise.all([
      session.send("Page.enable"),
      session.send("Page.setInterceptFileChooserDialog", { enabled: true }),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source: pageScript("watch"), runImmediately: true }),
    ]);
  }

  private arrive(frame: Protocol.Page.Frame): void {
    this.activity.mainFrame = frame.id;
    this.address = frame.unreachableUrl ?? (frame.url + (frame.urlFragment ?? "") || "about:blank");
    this.safeAddresses.arrived(this.address);
    this.unreachable = frame.unreachableUrl !== undefined;
    this.chooser = undefined;
    this.attached = [];
  }

  private openDialog({ type, message, defaultPrompt, url }: Protocol.Page.JavascriptDialogOpeningEvent): void {
    if (type === "alert") {
      // An alert offers no choice, so there is nothing to ask the model.
      this.owner.note(`The page showed an alert: ${JSON.stringify(clip(message, 1000))}`);
      void unlessGone(this.answerDialog(true));
    } else {
      this.dialog = { type, url, message: clip(message, 1000), ...(defaultPrompt && { suggestion: defaultPrompt }) };
      this.owner.changes.notify();
    }
  }
}
