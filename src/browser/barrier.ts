import { placeOf, type Place } from "../loop/domains.js";
import { SessionPolicy } from "../loop/policy.js";
import { clip } from "../loop/text.js";
import { offLimits, type OwnService } from "./off-limits.js";
import type { RequestIdentity } from "./request-identity.js";
import type { Keyring } from "./secrets/keyring.js";

/** Where one task's browser may not go. The proxy asks it of each connection, and the interceptor of each request. */
export class Barrier {
  policy = new SessionPolicy();
  own: readonly OwnService[] = [];
  /** The last page that was kept from loading in a tab. */
  private lastPage: { at: number; text: string } | undefined;

  constructor(
    private readonly keyring: Keyring,
    private readonly note: (text: string) => void,
  ) {}

  refusalOf(place: Place): string | undefined {
    return offLimits(place, this.own) ?? this.policy.refusalOf(place);
  }

  /**
   * Tells the model if it refuses.
   * @param address what the host's name has turned out to stand for
   */
  refuseConnection(place: Place, address?: string): string | undefined {
    const reason = address === undefined ? this.refusalOf(place) : offLimits({ ...place, host: address }, this.own);
    if (reason) this.note(`The page was kept from reaching ${clip(place.host, 100)}: ${reason}.`);
    return reason;
  }

  /** Tells the model if it refuses. */
  refusesRequest({ url, body }: RequestIdentity, isPage: boolean): boolean {
    if (!/^(http|ws)s?:$/.test(url.protocol)) return false;
    const stray = this.keyring.strayIn(url, body);
    const reason = stray ? `it would have been sent the secret ${stray}` : this.refusalOf(placeOf(url));
    if (reason === undefined) return false;
    const text = `kept from reaching ${clip(placeOf(url).host, 100)}: ${reason}`;
    if (isPage) this.lastPage = { at: performance.now(), text: `the browser was ${text}` };
    this.note(`The page was ${text}.`);
    return true;
  }

  pageRefusedSince(time: number): string | undefined {
    return this.lastPage && this.lastPage.at >= time ? this.lastPage.text : undefined;
  }
}
