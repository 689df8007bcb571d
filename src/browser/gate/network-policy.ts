import { clip } from "../../base/text.js";
import { hostAndPortOf, type HostAndPort } from "../../loop/policy/domains.js";
import { SessionPolicy } from "../../loop/policy/policy.js";
import { SocketGuard } from "../page/socket-guard.js";
import type { Keyring } from "../secrets/keyring.js";
import { searchedHeaders, sendsSecret } from "../secrets/leaks.js";
import { offLimits, type OwnService } from "./off-limits.js";
import type { RequestIdentity } from "./request-identity.js";

/** Where one task's browser may not go. The proxy asks it of each connection, and the interceptor of each request. */
export class NetworkPolicy {
  policy = new SessionPolicy();
  own: readonly OwnService[] = [];
  /** The last page that was kept from loading in a tab. */
  private lastPage: { at: number; text: string } | undefined;

  readonly sockets: SocketGuard;

  /** @param catchUp resolves once the events of all pages have arrived */
  constructor(
    private readonly keyring: Keyring,
    private readonly note: (text: string) => void,
    catchUp: () => Promise<unknown>,
  ) {
    this.sockets = new SocketGuard(keyring, (place, reason) => this.noteRefusal(place, reason), catchUp);
  }

  refusalOf(place: HostAndPort): string | undefined {
    return offLimits(place, this.own) ?? this.policy.refusalOf(place);
  }

  /**
   * Tells the model if it refuses.
   * @param address what the host's name has turned out to stand for
   */
  refuseConnection(place: HostAndPort, address?: string): string | undefined {
    const reason =
      address === undefined
        ? (this.refusalOf(place) ?? this.strayTo(place))
        : offLimits({ ...place, host: address }, this.own);
    if (reason) this.noteRefusal(place, reason);
    return reason;
  }

  /** Tells the model if it refuses. */
  refusesRequest(request: RequestIdentity, isPage: boolean): boolean {
    const { url } = request;
    if (!/^(http|ws)s?:$/.test(url.protocol)) return false;
    const reason = this.leakIn(request) ?? this.refusalOf(hostAndPortOf(url));
    if (reason === undefined) return false;
    const text = `kept from reaching ${clip(hostAndPortOf(url).host, 100)}: ${reason}`;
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
    return sendsSecret(this.keyring.strayIn(url, url.href, searchedHeaders(headers), body));
  }

  /** A secret can be a part of the host's own name, which a look-up alone would give away. */
  private strayTo(place: HostAndPort): string | undefined {
    const url = this.keyring.guardsAgainstPlace(place) ? URL.parse(`https://${place.host}:${place.port}`) : null;
    return sendsSecret(url ? this.keyring.strayIn(url, place.host) : undefined);
  }

  private noteRefusal({ host }: HostAndPort, reason: string): void {
    this.note(`The page was kept from reaching ${clip(host, 100)}: ${reason}.`);
  }
}
