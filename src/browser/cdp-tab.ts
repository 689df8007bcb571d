import type { Protocol } from "devtools-protocol";
import type { Direction, Modifier, MouseButton } from "../loop/actions.js";
import { clip } from "../loop/text.js";
import type { CdpSession } from "./cdp-connection.js";
import { Changes } from "./changes.js";
import { BrowserError, CdpError, DialogOpenError, inWords, PageError, unlessGone } from "./errors.js";
import type { PageApi } from "./in-page/api.js";
import { chordEvents, modifierBits, typingEvents, type Keystroke } from "./keys.js";
import { PageActivity } from "./page-activity.js";
import { pageScript } from "./page-scripts.js";

export const VIEWPORT = { width: 1280, height: 720 };

/** How long the requests that an action caused are waited for. */
const SETTLE_TIMEOUT_MS = 5000;
const KEYSTROKES_AT_ONCE = 100;

export interface Screenshot {
  data: Buffer;
  mimeType: "image/jpeg";
  width: number;
  height: number;
}

export interface Dialog {
  type: Protocol.Page.DialogType;
  message: string;
}

export interface ClickOptions {
  /** @default "left" */
  button?: MouseButton;
  /** @default 1 */
  clicks?: number;
  modifiers?: Modifier[];
}

/** What a tab shares with the other tabs of its task. */
export interface TabOwner {
  /** The number of the next element ref. No two elements of a task ever get the same one. */
  nextRef: number;
  changes: Changes;
  /** Whether the page is waiting on a write, which is a good reason for it to be silent. */
  excused(): boolean;
  note(text: string): void;
  requestFailed(requestId: string, reason: string): void;
  pageGone(tab: CDPTab): void;
}

/** One page of a browser. */
export class CDPTab {
  /** @internal */
  owner: TabOwner = {
    nextRef: 1,
    changes: new Changes(),
    excused: () => false,
    note: () => undefined,
    requestFailed: () => undefined,
    pageGone: () => undefined,
  };
  /** @internal */
  readonly activity: PageActivity;
  /** The open `confirm`, `prompt` or `beforeunload` dialog. The page is frozen until it is answered. */
  dialog: Dialog | undefined;
  /** The address failed to load, and the browser shows its own error page. */
  unreachable = false;
  /** Why the last page that failed to load did. */
  loadError = "";
  private address = "about:blank";
  private setUp: Promise<void> | undefined;
  private world: Promise<number> | undefined;

  constructor(readonly session: CdpSession) {
    const owner = () => this.owner;
    this.activity = new PageActivity({
      get changes() {
        return owner().changes;
      },
      excused: () => owner().excused(),
      note: (text) => owner().note(text),
    });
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
    const { errorText, isDownload } = await this.send("Page.navigate", { url });
    if (errorText && !isDownload) throw new PageError(`${url} could not be opened: ${inWords(errorText)}.`);
  }

  async screenshot(): Promise<Screenshot> {
    const { data } = await this.send("Page.captureScreenshot", { format: "jpeg", quality: 70, optimizeForSpeed: true });
    return { data: Buffer.from(data, "base64"), mimeType: "image/jpeg", ...VIEWPORT };
  }

  async click(x: number, y: number, { button = "left", clicks = 1, modifiers }: ClickOptions = {}): Promise<void> {
    const at = { x, y, modifiers: modifierBits(modifiers) };
    const buttons = { left: 1, right: 2, middle: 4 }[button];
    const events: Protocol.Input.DispatchMouseEventRequest[] = [{ ...at, type: "mouseMoved" }];
    for (let clickCount = 1; clickCount <= clicks; clickCount++) {
      events.push({ ...at, type: "mousePressed", button, buttons, clickCount });
      events.push({ ...at, type: "mouseReleased", button, buttons: 0, clickCount });
    }
    await Promise.all(events.map((event) => this.send("Input.dispatchMouseEvent", event)));
  }

  /** `amount` is in notches of the wheel, of 120 pixels each. */
  async scroll(x: number, y: number, direction: Direction, amount: number): Promise<void> {
    const distance = amount * 120 * (direction === "up" || direction === "left" ? -1 : 1);
    const [deltaX, deltaY] = direction === "up" || direction === "down" ? [0, distance] : [distance, 0];
    await this.send("Input.dispatchMouseEvent", { type: "mouseWheel", x, y, deltaX, deltaY });
  }

  /** Types where the focus is. A newline presses Enter and a tab presses Tab, unless `literal`. */
  type(text: string, { literal = false } = {}): Promise<void> {
    return this.strike(typingEvents(text, !literal));
  }

  /** Presses the keys together, as in `["Control", "a"]`. */
  keyPress(keys: string[]): Promise<void> {
    return this.strike(chordEvents(keys));
  }

  async answerDialog(accept: boolean, promptText?: string): Promise<void> {
    this.dialog = undefined;
    await this.session.send("Page.handleJavaScriptDialog", { accept, promptText });
  }

  /** Waits for what began since `since`: a navigation, requests, short timers, and then for the page to hold still. */
  async settle(since = performance.now()): Promise<void> {
    const { activity } = this;
    const frozen = () => this.dialog !== undefined || this.session.closedBy !== undefined;
    let deadline = performance.now() + SETTLE_TIMEOUT_MS;
    for (let navigations = 0; !frozen();) {
      if (activity.navigating) {
        await this.owner.changes.until(() => frozen() || !activity.navigating);
        if (++navigations <= 10) deadline = performance.now() + SETTLE_TIMEOUT_MS;
      }
      await this.owner.changes.until(() => frozen() || activity.pendingRequests === 0, deadline - performance.now());
      const started = activity.started;
      const still = await this.holdsStill(performance.now() - since);
      if (still && started === activity.started && !activity.navigating && activity.pendingRequests === 0) return;
      if (performance.now() > deadline) return this.owner.note("The page is still loading something.");
    }
  }

  /** @internal Runs one of our functions in the page, in a world that the page's scripts cannot reach. */
  async inPage<K extends keyof PageApi>(name: K, ...args: Parameters<PageApi[K]>): Promise<ReturnType<PageApi[K]>> {
    await this.ready();
    const world = (this.world ??= this.createWorld());
    try {
      const { result, exceptionDetails } = await this.send("Runtime.callFunctionOn", {
        functionDeclaration: "(...args) => perdure.run(...args)",
        executionContextId: await world,
        arguments: [{ value: name }, { value: args }, { value: this.owner.nextRef }],
        returnByValue: true,
      });
      if (exceptionDetails) throw new CdpError(exceptionDetails.exception?.description ?? exceptionDetails.text);
      const answer = result.value as { value: ReturnType<PageApi[K]>; refusal?: string; nextRef: number };
      this.owner.nextRef = Math.max(this.owner.nextRef, answer.nextRef);
      if (answer.refusal !== undefined) throw new PageError(answer.refusal);
      return answer.value;
    } catch (error) {
      if (this.world === world && (error instanceof CdpError || error instanceof DialogOpenError))
        this.world = undefined;
      throw error;
    }
  }

  /** @internal As `session.send`, but it gives up when a dialog opens and waits out a navigation. */
  readonly send: CdpSession["send"] = async (method, params) => {
    await this.ready();
    const excused = () => this.activity.navigating || this.owner.excused();
    const frozen = () => this.dialog !== undefined;
    const answer = frozen()
      ? undefined
      : await this.owner.changes.unless(frozen, this.session.send(method, params, { excused }));
    if (answer) return answer.value;
    throw new DialogOpenError("A dialog is open. Answer it with browser_dialog first.");
  };

  private async strike(keystrokes: Keystroke[]): Promise<void> {
    for (let start = 0; start < keystrokes.length; start += KEYSTROKES_AT_ONCE) {
      const inFlight: Promise<void>[] = [];
      for (const stroke of keystrokes.slice(start, start + KEYSTROKES_AT_ONCE)) {
        if ("insert" in stroke) {
          // An insertion takes another route than key events, and could overtake them.
          await Promise.all(inFlight);
          await this.send("Input.insertText", { text: stroke.insert });
        } else {
          inFlight.push(this.send("Input.dispatchKeyEvent", stroke));
        }
      }
      await Promise.all(inFlight);
    }
  }

  /** False if the document went away meanwhile. */
  private async holdsStill(actionAgeMs: number): Promise<boolean> {
    const expression = `window[Symbol.for("perdure.still")]?.(${Math.ceil(actionAgeMs)})`;
    try {
      await this.send("Runtime.evaluate", { expression, awaitPromise: true });
      return true;
    } catch (error) {
      if (error instanceof CdpError || error instanceof DialogOpenError) return false;
      throw error;
    }
  }

  private async createWorld(): Promise<number> {
    const frameId = this.activity.mainFrame ?? "";
    const { executionContextId } = await this.send("Page.createIsolatedWorld", { frameId, worldName: "perdure" });
    await this.send("Runtime.evaluate", { expression: pageScript("index"), contextId: executionContextId });
    return executionContextId;
  }

  private async start(): Promise<void> {
    const { session } = this;
    this.activity.watchPage(session);
    session.on("Page.frameNavigated", ({ frame }) => {
      if (frame.parentId) return;
      this.owner.pageGone(this);
      this.arrive(frame);
    });
    session.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      if (frameId === this.activity.mainFrame) this.address = url;
    });
    session.on("Network.loadingFailed", ({ type, errorText }) => {
      if (type === "Document") this.loadError = inWords(errorText);
    });
    session.on("Page.javascriptDialogOpening", (event) => this.openDialog(event));
    session.on("Page.javascriptDialogClosed", () => (this.dialog = undefined));
    session.on("Inspector.targetCrashed", () => session.connection.end(session, new BrowserError("The page crashed.")));
    await Promise.all([
      session.send("Page.getFrameTree").then(({ frameTree }) => this.arrive(frameTree.frame)),
      session.send("Emulation.setDeviceMetricsOverride", { ...VIEWPORT, deviceScaleFactor: 1, mobile: false }),
      session.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      session.send("Page.addScriptToEvaluateOnNewDocument", { source: pageScript("watch"), runImmediately: true }),
      this.follow(session, true),
    ]);
  }

  /** Listens to a target's network and to its children's, then lets it run if it was waiting for us. */
  private async follow(session: CdpSession, hasFrames: boolean): Promise<void> {
    this.activity.watchNetwork(session);
    session.on("Network.loadingFailed", ({ requestId, errorText }) => this.owner.requestFailed(requestId, errorText));
    session.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      this.activity.frames.add(targetInfo.targetId);
      void unlessGone(this.follow(session.connection.session(sessionId), targetInfo.type === "iframe"));
    });
    const filter = [{ type: "iframe" }, { type: "worker" }];
    await Promise.all([
      hasFrames && session.send("Page.enable"),
      // We never read a body, so Chromium need not keep any.
      session.send("Network.enable", { maxTotalBufferSize: 0, maxResourceBufferSize: 0, maxPostDataSize: 0 }),
      session.send("Target.setAutoAttach", { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter }),
      session.send("Runtime.runIfWaitingForDebugger"),
    ]);
  }

  private arrive(frame: Protocol.Page.Frame): void {
    this.activity.mainFrame = frame.id;
    this.address = frame.unreachableUrl ?? (frame.url + (frame.urlFragment ?? "") || "about:blank");
    this.unreachable = frame.unreachableUrl !== undefined;
    this.world = undefined;
  }

  private openDialog({ type, message }: Protocol.Page.JavascriptDialogOpeningEvent): void {
    if (type === "alert") {
      // An alert offers no choice, so there is nothing to ask the model.
      this.owner.note(`The page showed an alert: ${JSON.stringify(clip(message, 1000))}`);
      void unlessGone(this.answerDialog(true));
    } else {
      this.dialog = { type, message: clip(message, 1000) };
      this.owner.changes.notify();
    }
  }
}
