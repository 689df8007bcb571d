// Interception never sees a WebSocket, and the proxy cannot read its messages, but a page reports each message that it
// sends. So the proxy holds a socket's bytes until the reports arrive, and cuts the socket if they contain a secret.
import type { Protocol } from "devtools-protocol";
import { hostAndPortOf, plainHost, type HostAndPort } from "../../loop/policy/domains.js";
import { ChangeNotifier } from "../../system/change-notifier.js";
import type { CdpSession } from "../cdp/cdp-connection.js";
import { unlessGone } from "../cdp/errors.js";
import type { Keyring } from "../secrets/keyring.js";
import { searchedHeaders, sendsSecret } from "../secrets/leaks.js";

const TEXT_FRAME = 1;
/** The report of a socket's headers can come after their bytes. It never comes if TLS needs one more round first. */
const HEADERS_WAIT_MS = 1000;

interface ReportedSocket {
  url: URL;
  tab: object;
  session: CdpSession;
  headersReported?: boolean;
  /** Why no more of its bytes may leave. */
  refusal?: string;
  /** Its page has left, and reports no more. */
  gone?: boolean;
}

interface Connection {
  place: HostAndPort;
  /** Absent if no page has reported it, as for a shared or service worker. */
  socket?: ReportedSocket;
}

const isTo = ({ host, port }: HostAndPort, other: HostAndPort) =>
  plainHost(other.host) === plainHost(host) && other.port === port;

export class SocketGuard {
  private readonly sockets = new Map<string, ReportedSocket>();
  private readonly connections = new Set<Connection>();
  private readonly reports = new ChangeNotifier();

  constructor(
    private readonly keyring: Keyring,
    private readonly onRefusal: (place: HostAndPort, reason: string) => void,
    /** Resolves once the events of all pages have arrived. */
    private readonly catchUp: () => Promise<unknown>,
  ) {}

  opened(id: string, url: URL, tab: object, session: CdpSession): void {
    this.sockets.set(id, { url, tab, session, refusal: sendsSecret(this.keyring.strayIn(url, url.href)) });
  }

  sentHeaders(id: string, headers: Record<string, string>): void {
    const socket = this.sockets.get(id);
    if (!socket) return;
    socket.refusal ??= sendsSecret(this.keyring.strayIn(socket.url, searchedHeaders(headers)));
    socket.headersReported = true;
    this.reports.notify();
  }

  sent(id: string, { opcode, payloadData }: Protocol.Network.WebSocketFrame): void {
    const socket = this.sockets.get(id);
    if (!socket || !this.keyring.guardsAgainst(socket.url)) return;
    const payload = Buffer.from(payloadData, opcode === TEXT_FRAME ? "utf8" : "base64");
    // Chromium reports a Blob as a binary message with nothing in it.
    socket.refusal ??=
      opcode !== TEXT_FRAME && payloadData === ""
        ? "it would have been sent a Blob or an empty binary message, which cannot be searched for secrets"
        : sendsSecret(this.keyring.strayIn(socket.url, payload));
  }

  closed(id: string): void {
    const socket = this.sockets.get(id);
    if (socket) socket.gone = true;
    this.sockets.delete(id);
  }

  pageGone(tab: object): void {
    for (const [id, socket] of this.sockets) if (socket.tab === tab) this.closed(id);
  }

  /** `mayLeave` is called before each chunk of the connection, and returns undefined if the chunk need not wait. */
  connect(place: HostAndPort): { mayLeave: (greeting: boolean) => Promise<boolean> | undefined; close(): void } {
    const connection: Connection = { place };
    this.connections.add(connection);
    return {
      mayLeave: (greeting) => {
        this.pair(place);
        const url = connection.socket?.url;
        const guarded = url ? this.keyring.guardsAgainst(url) : this.keyring.guardsAgainstPlace(place);
        return guarded ? this.clear(connection, greeting) : undefined;
      },
      close: () => void this.connections.delete(connection),
    };
  }

  /** The proxy cannot tell apart sockets to the same host and port, so they are cleared or refused together. */
  private async clear(connection: Connection, greeting: boolean): Promise<boolean> {
    const { place } = connection;
    if (this.pair(place).some(({ socket }) => !socket)) await this.catchUp();
    const sockets = this.pair(place).map(({ socket }) => socket);
    if (!greeting)
      await this.reports.until(() => sockets.every((each) => !each || each.headersReported), HEADERS_WAIT_MS);
    await Promise.all(
      sockets.map(async (socket) => {
        const echo = socket && (await unlessGone(socket.session.send("Runtime.evaluate", { expression: "0" })));
        if (socket && !echo) socket.gone = true;
      }),
    );
    const refusal = sockets.includes(undefined)
      ? "a WebSocket that no open page reports, such as a shared worker's, cannot be searched for secrets"
      : [connection.socket, ...sockets].find((socket) => socket?.refusal)?.refusal;
    if (refusal) this.onRefusal(place, refusal);
    return refusal === undefined && connection.socket !== undefined && !connection.socket.gone;
  }

  /** Pairs each new connection to `place` with the oldest unpaired socket. Returns the connections to `place`. */
  private pair(place: HostAndPort): Connection[] {
    const connections = [...this.connections].filter((each) => isTo(place, each.place));
    for (const connection of connections)
      connection.socket ??= [...this.sockets.values()].find(
        (socket) => isTo(place, hostAndPortOf(socket.url)) && !connections.some((other) => other.socket === socket),
      );
    return connections;
  }
}
