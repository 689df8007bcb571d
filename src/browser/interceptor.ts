import type { Protocol } from "devtools-protocol";
import type { CdpConnection } from "./cdp-connection.js";
import { BrowserError, unlessGone } from "./errors.js";
import { GATED_REQUESTS, isResponse } from "./gate.js";
import { identifyWrite } from "./request-identity.js";
import type { TabGroup } from "./tab-group.js";

type Paused = Protocol.Fetch.RequestPausedEvent;

export interface InterceptorOptions {
  /** The whole browser is ours, so a write with no known owner must not leave. */
  exclusive: boolean;
  /** Whether a worker, or a pop-up that is not attached yet, is this group's. */
  owns(group: TabGroup, target: Protocol.Target.TargetInfo): boolean;
  /** Given each response to a page's request. Returns whether it has dealt with it. */
  divert(response: Paused, group: TabGroup): Promise<boolean>;
}

/** One interception on the browser itself sees every frame, pop-up and worker. It takes each request to its task's gate. */
export class Interceptor {
  readonly groups = new Set<TabGroup>();
  /** The writes that wait for a verdict. */
  private readonly undecided = new Set<string>();
  private listeners: (() => void)[] = [];

  constructor(
    private readonly connection: CdpConnection,
    private readonly options: InterceptorOptions,
  ) {}

  async start(): Promise<void> {
    const { root } = this.connection;
    this.listeners = [
      root.on(
        "Fetch.requestPaused",
        (event) => void unlessGone(isResponse(event) ? this.onResponse(event) : this.onRequest(event)),
      ),
      root.onClose((reason) => this.groups.forEach((group) => group.fail(new BrowserError(reason.message)))),
    ];
    await root.send("Fetch.enable", { patterns: GATED_REQUESTS });
  }

  /** A browser lets every paused request go when its interception ends, so those that are writes are aborted first. */
  async stop(): Promise<void> {
    await Promise.all([...this.undecided].map((requestId) => unlessGone(this.abort(requestId))));
    await unlessGone(this.connection.root.send("Fetch.disable"));
    for (const stop of this.listeners) stop();
  }

  async ownerOf(frameId: string): Promise<TabGroup | undefined> {
    const known = () => [...this.groups].find((group) => group.tabOf(frameId));
    if (known()) return known();
    const target = await unlessGone(this.connection.root.send("Target.getTargetInfo", { targetId: frameId }));
    if (target) return [...this.groups].find((group) => this.options.owns(group, target.targetInfo));
    // A new frame's first request can overtake the event that announces the frame.
    const tabs = [...this.groups].flatMap((group) => group.list());
    await Promise.all(
      tabs.map(({ tab }) => unlessGone(tab.session.send("Page.getFrameTree", undefined, { timeoutMs: 1000 }))),
    );
    return known();
  }

  private async onRequest(event: Paused): Promise<void> {
    const { root } = this.connection;
    const { requestId, frameId } = event;
    const isPage = event.resourceType === "Document";
    const write = identifyWrite(event.request);
    if (!write) return root.send("Fetch.continueRequest", { requestId, interceptResponse: isPage });
    const group = await this.ownerOf(frameId);
    if (group) this.undecided.add(requestId);
    const tab = group?.tabOf(frameId);
    const origin = {
      tab,
      reload: isPage && tab?.activity.revisiting === true,
      abort: () => void unlessGone(this.abort(requestId)),
      catchUp: async () => isPage || tab?.catchUp(),
    };
    const verdict = group ? await group.gate.pass(write, event, origin) : this.options.exclusive ? "abort" : "ignore";
    if (verdict === "abort") return this.abort(requestId);
    this.undecided.delete(requestId);
    return root.send("Fetch.continueRequest", { requestId, interceptResponse: isPage || verdict === "send" });
  }

  private async onResponse(event: Paused): Promise<void> {
    for (const group of this.groups) group.gate.onResponse(event);
    const group = event.resourceType === "Document" ? await this.ownerOf(event.frameId) : undefined;
    if (group && (await this.options.divert(event, group))) return;
    await this.connection.root.send("Fetch.continueRequest", { requestId: event.requestId });
  }

  /** "Aborted" leaves the form on the screen; the other reasons replace it with an error page. */
  private async abort(requestId: string): Promise<void> {
    await this.connection.root
      .send("Fetch.failRequest", { requestId, errorReason: "Aborted" })
      .finally(() => this.undecided.delete(requestId));
  }
}
