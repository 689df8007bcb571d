import { EventEmitter } from "node:events";
import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { UsageError } from "../../base/errors.js";
import { BrowserError, CdpError } from "./errors.js";
import { socketTransport, type Transport } from "./transport.js";

const DEFAULT_TIMEOUT_MS = 20_000;

/** For `Target.setAutoAttach`: attach to each new page, and pause it until we let it run. */
export const ATTACH_TO_PAGES = {
  autoAttach: true,
  waitForDebuggerOnStart: true,
  flatten: true,
  filter: [{ type: "page" }],
};

type Commands = ProtocolMapping.Commands;
type Events = ProtocolMapping.Events;

export interface CdpConnectionOptions {
  /** The deadline of each call. @default 20000 */
  timeoutMs?: number;
}

interface CallOptions {
  timeoutMs?: number;
  /** Called at the deadline. If it returns true, the silence has a known cause and the deadline restarts. */
  excused?: () => boolean;
}

interface Message {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: { sessionId?: string };
  result?: unknown;
  error?: { message: string };
}

interface PendingCall {
  session: CdpSession;
  method: string;
  timer: NodeJS.Timeout;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** One target's commands and events. */
export class CdpSession {
  /** Why this session can no longer be used. */
  closedBy: Error | undefined;
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(
    readonly connection: CdpConnection,
    readonly id?: string,
  ) {}

  send<M extends keyof Commands>(
    method: M,
    params?: Commands[M]["paramsType"][0],
    options: CallOptions = {},
  ): Promise<Commands[M]["returnType"]> {
    return this.connection.call(this, method, params, options) as Promise<Commands[M]["returnType"]>;
  }

  /** Returns a function that stops listening. */
  on<E extends keyof Events>(event: E, listener: (params: Events[E][0]) => void): () => void {
    this.events.on(event, listener);
    return () => this.events.off(event, listener);
  }

  /** @internal */
  onAny(listener: (event: string, params: unknown) => void): void {
    this.events.on("any", listener);
  }

  onClose(listener: (reason: Error) => void): () => void {
    this.events.once("close", listener);
    return () => this.events.off("close", listener);
  }

  /** @internal */
  emit(event: string, params: unknown): void {
    if (event !== "close") this.events.emit("any", event, params);
    this.events.emit(event, params);
  }
}

/** A connection to a browser over the Chrome DevTools Protocol. Every call on it has a deadline. */
export class CdpConnection {
  /** The session of the endpoint: the browser, or the page if the URL named a page. */
  readonly root: CdpSession = new CdpSession(this);
  private main = this.root;
  private readonly sessions = new Map<string | undefined, CdpSession>([[undefined, this.root]]);
  private readonly pending = new Map<number, PendingCall>();
  private readonly timeoutMs: number;
  private lastId = 0;

  constructor(
    private readonly transport: Transport,
    { timeoutMs = DEFAULT_TIMEOUT_MS }: CdpConnectionOptions = {},
  ) {
    this.timeoutMs = timeoutMs;
    transport.listen(
      (text) => this.receive(JSON.parse(text) as Message),
      (reason) => this.close(reason),
    );
  }

  /** Connects to the `ws:` or `wss:` URL of a browser or of one of its pages. */
  static async connect(url: string, options: CdpConnectionOptions = {}): Promise<CdpConnection> {
    if (!/^wss?:\/\//.test(url) || !URL.canParse(url)) {
      throw new UsageError(`A CDP address starts with ws:// or wss://, but this one is "${url.slice(0, 40)}".`);
    }
    const connection = new CdpConnection(await socketTransport(url, options.timeoutMs ?? DEFAULT_TIMEOUT_MS), options);
    try {
      if (!url.includes("/devtools/page/")) connection.main = await connection.attachToFirstPage();
    } catch (error) {
      connection.close();
      throw error;
    }
    return connection;
  }

  /** The session of the page that `connect` found or opened. */
  mainSession(): CdpSession {
    return this.main;
  }

  session(id: string): CdpSession {
    const session = this.sessions.get(id) ?? new CdpSession(this, id);
    this.sessions.set(id, session);
    return session;
  }

  async attach(targetId: string): Promise<CdpSession> {
    const { sessionId } = await this.root.send("Target.attachToTarget", { targetId, flatten: true });
    return this.session(sessionId);
  }

  close(reason = "the connection was closed"): void {
    if (this.root.closedBy) return;
    const error = new BrowserError(`The browser is gone: ${reason}.`);
    for (const session of [...this.sessions.values()]) this.end(session, error);
    this.transport.close();
  }

  /** @internal Fails the session's calls, present and future, with `reason`. */
  end(session: CdpSession, reason: Error): void {
    if (session.closedBy) return;
    session.closedBy = reason;
    this.sessions.delete(session.id);
    for (const [id, call] of this.pending) if (call.session === session) this.take(id)?.reject(reason);
    session.emit("close", reason);
  }

  /** @internal */
  call(session: CdpSession, method: string, params: unknown, options: CallOptions): Promise<unknown> {
    const closedBy = session.closedBy ?? this.root.closedBy;
    if (closedBy) return Promise.reject(closedBy);
    const { timeoutMs = this.timeoutMs, excused } = options;
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        if (excused?.()) timer.refresh();
        else this.take(id)?.reject(new BrowserError(`The browser did not answer ${method} in ${timeoutMs} ms.`));
      }, timeoutMs);
      this.pending.set(id, { session, method, timer, resolve, reject });
      this.transport.send(JSON.stringify({ id, sessionId: session.id, method, params }));
    });
  }

  private receive({ id, sessionId, method, params, result, error }: Message): void {
    if (id !== undefined) {
      const call = this.take(id);
      if (error) call?.reject(new CdpError(`${call.method}: ${error.message}`));
      else call?.resolve(result);
    } else if (method) {
      this.sessions.get(sessionId)?.emit(method, params);
      const detached =
        method === "Target.detachedFromTarget" && params?.sessionId && this.sessions.get(params.sessionId);
      if (detached) this.end(detached, new CdpError("The tab or frame was closed."));
    }
  }

  private take(id: number): PendingCall | undefined {
    const call = this.pending.get(id);
    clearTimeout(call?.timer);
    this.pending.delete(id);
    return call;
  }

  private async attachToFirstPage(): Promise<CdpSession> {
    const { targetInfos } = await this.root.send("Target.getTargets");
    const page = targetInfos.find((target) => target.type === "page");
    return this.attach((page ?? (await this.root.send("Target.createTarget", { url: "about:blank" }))).targetId);
  }
}
