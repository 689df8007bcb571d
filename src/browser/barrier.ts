import { placeOf, plainHost, type Place } from "../loop/domains.js";
import { SessionPolicy } from "../loop/policy.js";
import { clip } from "../loop/text.js";
import { offLimits, type OwnService } from "./off-limits.js";
import type { RequestIdentity } from "./request-identity.js";
import type { Keyring } from "./secrets/keyring.js";

/** The browser writes these itself, and a secret that is also a word of the site's name would be found in them. */
const BROWSERS_HEADERS = /^(accept.*|content-length|host|origin|sec-.*|user-agent)$/;

/** Where one task's browser may not go. The proxy asks it of each connection, and the interceptor of each request. */
export class Barrier {
  policy = new SessionPolicy();
  own: readonly OwnService[] = [];
  /** The last page that was kept from loading in a tab. */
  private lastPage: { at: number; text: string } | undefined;

  /** The open WebSockets. Interception never sees them, so the proxy holds their bytes until their events are in. */
  private readonly sockets = new Map<string, { url: URL; tab: object; stray?: string }>();

  constructor(
    private readonly keyring: Keyring,
    private readonly note: (text: string) => void,
    /** Resolves once the pages' events have arrived. Unless `patient`, it leaves out the pages that cannot answer now. */
    private readonly catchUp: (patient: boolean) => Promise<unknown>,
  ) {}

  refusalOf(place: Place): string | undefined {
    return offLimits(place, this.own) ?? this.policy.refusalOf(place);
  }

  /**
   * Tells the model if it refuses.
   * @param address what the host's name has turned out to stand for
   */
  refuseConnection(place: Place, address?: string): string | undefined {
    const reason =
      address === undefined
        ? (this.refusalOf(place) ?? this.strayTo(place))
        : offLimits({ ...place, host: address }, this.own);
    if (reason) this.note(`The page was kept from reaching ${clip(place.host, 100)}: ${reason}.`);
    return reason;
  }

  /**
   * For bytes that are about to leave: whether they may, or undefined if they need not wait to be told.
   * @param opening they are the first of their connection, which may be a WebSocket that has not been heard of yet
   */
  clearance(place: Place, opening: boolean): Promise<boolean> | undefined {
    const hasSocket = this.socketsTo(place).some(({ url }) => this.keyring.guardsAgainst(url));
    if (!hasSocket && !(opening && this.keyring.guardsAgainstPlace(place))) return undefined;
    return this.catchUp(hasSocket).then(() => this.refuseConnection(place) === undefined);
  }

  socketOpened(id: string, url: URL, tab: object): void {
    this.sockets.set(id, { url, tab, stray: this.keyring.strayIn(url, url.href) });
  }

  socketSent(id: string, message: () => Buffer): void {
    const socket = this.sockets.get(id);
    if (socket && this.keyring.guardsAgainst(socket.url)) socket.stray ??= this.keyring.strayIn(socket.url, message());
  }

  /** A socket that is closed by its page may still have bytes on their way, so one with a secret in it is kept in mind. */
  socketClosed(id: string): void {
    if (!this.sockets.get(id)?.stray) this.sockets.delete(id);
  }

  pageGone(tab: object): void {
    for (const [id, socket] of this.sockets) if (socket.tab === tab) this.socketClosed(id);
  }

  /** Tells the model if it refuses. */
  refusesRequest(request: RequestIdentity, isPage: boolean): boolean {
    const { url } = request;
    if (!/^(http|ws)s?:$/.test(url.protocol)) return false;
    const reason = this.leakIn(request) ?? this.refusalOf(placeOf(url));
    if (reason === undefined) return false;
    const text = `kept from reaching ${clip(placeOf(url).host, 100)}: ${reason}`;
    if (isPage) this.lastPage = { at: performance.now(), text: `the browser was ${text}` };
    this.note(`The page was ${text}.`);
    return true;
  }

  pageRefusedSince(time: number): string | undefined {
    return this.lastPage && this.lastPage.at >= time ? this.lastPage.text : undefined;
  }

  /** Why the request may not go, if that is because of a secret. */
  leakIn({ url, headers, bytes }: RequestIdentity): string | undefined {
    if (!this.keyring.guardsAgainst(url)) return undefined;
    const body = bytes();
    if (!body) return "it would have been sent a stream, which cannot be searched for secrets";
    const chosen = Object.entries(headers).flatMap(([name, value]) =>
      BROWSERS_HEADERS.test(name) ? [] : name === "referer" ? value.replace(/^\w+:\/\/[^/]*/, "") : `${name}: ${value}`,
    );
    return sendsSecret(this.keyring.strayIn(url, url.href, chosen.join("\n"), body));
  }

  /** A secret can be a part of the host's own name, which a look-up alone would give away. */
  private strayTo(place: Place): string | undefined {
    const url = this.keyring.guardsAgainstPlace(place) ? URL.parse(`https://${place.host}:${place.port}`) : null;
    const inSocket = this.socketsTo(place).find(({ stray }) => stray)?.stray;
    return sendsSecret(inSocket ?? (url ? this.keyring.strayIn(url, place.host) : undefined));
  }

  private socketsTo({ host, port }: Place): { url: URL; stray?: string }[] {
    return [...this.sockets.values()].filter(
      ({ url }) => placeOf(url).host === plainHost(host) && placeOf(url).port === port,
    );
  }
}

const sendsSecret = (name: string | undefined) => name && `it would have been sent the secret ${name}`;
