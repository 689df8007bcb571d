import type { Protocol } from "devtools-protocol";
import { LRUCache } from "lru-cache";
import type { CdpConnection } from "../cdp/cdp-connection.js";
import { BrowserError, PageError, unlessGone } from "../cdp/errors.js";
import { charsetOf } from "../cdp/response-headers.js";
import { readAnswer, type AnswerBody } from "../gate/answers/answer-body.js";
import { learnPasswords } from "../gate/request-fields.js";
import { identify } from "../gate/request-identity.js";
import { catchesReads } from "../gate/request-patterns.js";
import { isFile } from "./downloads/responses.js";
import type { TabGroup } from "./tab-group.js";

type Paused = Protocol.Fetch.RequestPausedEvent;

/** Only these requests can carry a write. Pausing images and scripts too would slow every page. */
const WRITE_PATTERNS: Protocol.Fetch.RequestPattern[] = [
  ...(["Document", "XHR", "Fetch", "Other", "Ping"] as const).map((resourceType) => ({ resourceType })),
  ...["*://169.254.*", "*://[fe8*"].map((urlPattern) => ({ urlPattern })),
];

interface InterceptorOptions {
  /** All the browser's traffic passes our proxy, which also enforces the network policy. */
  proxied: boolean;
  /** The whole browser is ours, so a write with no known owner must not leave. */
  exclusive: boolean;
  /** Whether a worker, or a pop-up that is not attached yet, is this group's. */
  owns(group: TabGroup, target: Protocol.Target.TargetInfo): boolean;
  /** Resolves once the tab is attached. Only for a browser whose tabs run before they are attached. */
  joined?(frameId: string): Promise<void> | undefined;
  /** Called with each document response. Returns whether it has handled the response. */
  divert(response: Paused, group: TabGroup): Promise<boolean>;
}

/** Takes each request to its task's gate. Intercepting on the browser sees every frame, pop-up and worker. */
export class Interceptor {
  readonly groups = new Set<TabGroup>();
  /** The ids of the writes that wait for a verdict. */
  private readonly undecided = new Set<string>();
  /** The requests that were given an HTTP login. A second challenge means that the login is wrong. */
  private readonly signedIn = new LRUCache<string, true>({ max: 1000 });
  private enabled = "";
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
      root.on("Fetch.authRequired", (event) => void unlessGone(this.onChallenge(event))),
      root.onClose((reason) => this.groups.forEach((group) => group.fail(new BrowserError(reason.message)))),
    ];
    await this.refresh();
  }

  /** Updates which requests are paused, to suit the rules of the current tasks. */
  async refresh(): Promise<void> {
    const groups = [...this.groups];
    const everything = groups.some(
      ({ networkPolicy: { policy }, keyring }) =>
        keyring.hasSecrets || catchesReads(policy.askBeforeRequest) || (policy.limitsDomains && !this.options.proxied),
    );
    const handleAuthRequests = groups.some(({ keyring }) => keyring.hasLogins);
    const wanted = { patterns: everything ? [{ urlPattern: "*" }] : WRITE_PATTERNS, handleAuthRequests };
    if (this.enabled === JSON.stringify(wanted)) return;
    this.enabled = JSON.stringify(wanted);
    await this.connection.root.send("Fetch.enable", wanted);
  }

  /** The browser releases all paused requests when interception ends, so undecided writes are aborted first. */
  async stop(): Promise<void> {
    await Promise.all([...this.undecided].map((requestId) => unlessGone(this.abort(requestId))));
    await unlessGone(this.connection.root.send("Fetch.disable"));
    for (const stop of this.listeners) stop();
  }

  /** Each task's own tabs, and those that it has opened beside them. */
  private get all(): TabGroup[] {
    return [...this.groups].flatMap((group) => (group.aside ? [group, group.aside] : group));
  }

  async ownerOf(frameId: string): Promise<TabGroup | undefined> {
    const known = () => this.all.find((group) => group.tabOf(frameId));
    if (known()) return known();
    const target = await unlessGone(this.connection.root.send("Target.getTargetInfo", { targetId: frameId }));
    if (target) {
      const { targetInfo } = target;
      const opener = this.all.find((group) => group.tabOf(targetInfo.openerId ?? ""));
      const group = opener ?? [...this.groups].find((each) => this.options.owns(each, targetInfo));
      return group?.aside?.takesStrays && targetInfo.type.endsWith("worker") ? group.aside : group;
    }
    // A new frame's first request can overtake the event that announces the frame.
    const tabs = this.all.flatMap((group) => group.list());
    await Promise.all(
      tabs.map(({ tab }) => unlessGone(tab.session.send("Page.getFrameTree", undefined, { timeoutMs: 1000 }))),
    );
    return known();
  }

  private async onRequest(event: Paused): Promise<void> {
    const { root } = this.connection;
    const { requestId, frameId } = event;
    const isPage = event.resourceType === "Document";
    const request = await identify(event);
    const gated = this.all.some(({ gate }) => gate.concerns(request, event));
    // Finding the owner of a worker's request takes a call to the browser, which a plain read is not worth.
    const guarded = [...this.groups].some(({ keyring }) => keyring.guardsAgainst(request.url));
    const plain = !gated && !guarded && this.options.proxied;
    const group = plain ? this.all.find((each) => each.tabOf(frameId)) : await this.ownerOf(frameId);
    const tab = group?.tabOf(frameId);
    if (group?.networkPolicy.refusesRequest(request, isPage && tab?.activity.mainFrame === frameId))
      return this.refuse(event, group);
    // A closing page can send one last request after its tab has been forgotten.
    if (guarded && !group && [...this.groups].some(({ networkPolicy }) => networkPolicy.leakIn(request)))
      return this.refuse(event, group);
    if (!gated) return root.send("Fetch.continueRequest", { requestId, interceptResponse: isPage });
    if (group) this.undecided.add(requestId);
    if (group) await learnPasswords(request, group.keyring);
    const origin = {
      tab,
      isPage,
      reload: request.isWrite && isPage && tab?.activity.revisiting === true,
      abort: () => void unlessGone(this.abort(requestId)),
      catchUp: async () => isPage || tab?.catchUp(),
    };
    const verdict = group ? await group.gate.pass(request, event, origin) : this.options.exclusive ? "abort" : "ignore";
    if (verdict === "abort") return this.refuse(event, group);
    this.undecided.delete(requestId);
    return root.send("Fetch.continueRequest", { requestId, interceptResponse: isPage || verdict === "send" });
  }

  private async onChallenge({
    requestId,
    frameId,
    authChallenge,
    resourceType,
  }: Protocol.Fetch.AuthRequiredEvent): Promise<void> {
    const group = authChallenge.source === "Server" ? await this.ownerOf(frameId) : undefined;
    const origin = new URL(authChallenge.origin);
    const refused = this.signedIn.has(requestId);
    if (refused) group?.note(`${origin.host} did not accept the task's HTTP login.`);
    // A part of a page may be closed to a login that is good.
    if (refused && resourceType === "Document") await group?.keyring.noteLoginRefused(origin);
    const login = refused
      ? undefined
      : await group?.keyring.loginFor(origin).catch((error: unknown) => {
          if (!(error instanceof PageError)) throw error;
          return void group.note(error.message);
        });
    if (login) this.signedIn.set(requestId, true);
    const response = login ? "ProvideCredentials" : group ? "CancelAuth" : "Default";
    await this.connection.root.send("Fetch.continueWithAuth", {
      requestId,
      authChallengeResponse: { response, ...login },
    });
  }

  private async onResponse(event: Paused): Promise<void> {
    await Promise.all(this.all.map((group) => group.gate.onResponse(event, () => this.read(event, group))));
    const group = event.resourceType === "Document" ? await this.ownerOf(event.frameId) : undefined;
    group?.downloads.charsets.set(event.request.url, charsetOf(event));
    if (group && (await this.options.divert(event, group))) return;
    await this.connection.root.send("Fetch.continueRequest", { requestId: event.requestId });
    if (event.responseStatusCode === 204) await group?.closeIfBlank(event.frameId);
  }

  private read(event: Paused, group: TabGroup): AnswerBody | undefined {
    // The body of a download can be taken only once.
    if (isFile(event)) return undefined;
    const tab = group.tabOf(event.frameId);
    const isMainFrame = tab?.activity.mainFrame === event.frameId;
    return readAnswer(event, { root: this.connection.root, sessions: [...(tab?.sessions ?? [])], isMainFrame });
  }

  /** Also closes a blank pop-up whose page was refused, since it draws nothing and cannot be observed. */
  private async refuse({ requestId, resourceType, frameId }: Paused, group: TabGroup | undefined): Promise<void> {
    await unlessGone(this.abort(requestId));
    if (resourceType !== "Document") return;
    await this.options.joined?.(frameId);
    await group?.closeIfBlank(frameId);
  }

  /** "Aborted" leaves the form on the screen; the other reasons replace it with an error page. */
  private async abort(requestId: string): Promise<void> {
    await this.connection.root
      .send("Fetch.failRequest", { requestId, errorReason: "Aborted" })
      .finally(() => this.undecided.delete(requestId));
  }
}

function isResponse(event: Paused): boolean {
  return event.responseStatusCode !== undefined || event.responseErrorReason !== undefined;
}
