import { LRUCache } from "lru-cache";
import type { CdpSession } from "./cdp-connection.js";

const REMEMBERED = 200;

const withoutFragment = (url: string) => url.replace(/#.*/s, "");

/**
 * Knows which of a tab's addresses may be loaded a second time. A link can change something by GET, as
 * `/release?id=7` does, and nothing tells such a link from any other. So an address is safe only if Perdure itself was
 * asked to open it, if the site redirected a write to it, or if the page put it in the address bar and never requested it.
 */
export class Arrivals {
  /** The latest page of the tab that is safe. */
  lastSafe: string | undefined;
  private readonly safe = new LRUCache<string, true>({ max: REMEMBERED });
  private readonly requested = new LRUCache<string, true>({ max: REMEMBERED });
  /** The navigation under way: whether what it is redirected to is safe, and where it began. */
  private chain: { trusted: boolean; first: string } | undefined;
  /** What a press had asked for, when the site sent the browser elsewhere. A sign-in leads back to that. */
  private deferred: string | undefined;
  /** Perdure has opened an address, and nothing has been pressed since. */
  private opening = false;
  /** Something has been pressed since the present page came. */
  touched = false;

  watch(session: CdpSession, mainFrame: () => string | undefined): void {
    session.on("Network.requestWillBeSent", ({ type, frameId, request: { method, url }, redirectResponse }) => {
      if (type === "XHR" || type === "Fetch") this.requested.set(url, true);
      if (type !== "Document" || frameId !== mainFrame()) return;
      if (!redirectResponse) this.chain = { trusted: method !== "GET" || this.opening, first: url };
      else if (!this.chain?.trusted) this.deferred = this.chain?.first;
      if (method === "GET" && this.chain?.trusted && url !== this.deferred) this.safe.set(url, true);
    });
  }

  /** The tab is about to be sent to an address, and not by a press. */
  open(): void {
    this.opening = true;
    this.deferred = undefined;
  }

  press(): void {
    this.opening = false;
    this.touched = true;
  }

  /** @param inPlace the page changed its address by script, and no document was loaded */
  arrived(url: string, inPlace = false): void {
    const address = withoutFragment(url);
    this.touched &&= inPlace;
    if (!inPlace) this.requested.set(address, true);
    else if (!this.requested.has(address)) this.safe.set(address, true);
    if (/^https?:/.test(url) && this.isSafe(url)) this.lastSafe = url;
  }

  isSafe(url: string): boolean {
    return !/^https?:/.test(url) || this.safe.get(withoutFragment(url)) === true;
  }

  /** For a page that was open before anything was pressed. */
  trust(url: string): void {
    this.safe.set(withoutFragment(url), true);
    this.arrived(url);
  }

  /** For a page that an earlier browser had reached by a press. */
  distrust(url: string, lastSafe: string | undefined): void {
    this.safe.delete(withoutFragment(url));
    this.lastSafe = lastSafe;
    this.press();
  }
}
