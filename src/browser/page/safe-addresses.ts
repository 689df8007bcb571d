import { LRUCache } from "lru-cache";
import type { CdpSession } from "../cdp/cdp-connection.js";

const REMEMBERED = 200;

const withoutFragment = (url: string) => url.replace(/#.*/s, "");
const withoutQuery = (url: string) => url.replace(/[?#].*/s, "");

/**
 * Knows which of a tab's addresses may be loaded a second time. A link can change something by GET, as
 * `/release?id=7` does, and nothing tells such a link from any other. So an address is safe only if Perdure itself was
 * asked to open it, if a write or a sign-in led to it, or if the page put it in the address bar and never requested it.
 */
export class SafeAddresses {
  /** Something has been pressed since the present page came. */
  touched = false;
  /** A press has loaded an address with a query or a number, which is how a link names the record that it changes. */
  hasFollowedLink = false;
  private readonly safe = new LRUCache<string, "loaded" | "named">({ max: REMEMBERED });
  /** What scripts and presses have requested. A page may add to the query or tidy it, so only the path is kept. */
  private readonly requestedPaths = new LRUCache<string, true>({ max: REMEMBERED });
  /** The pages that presses have asked for. The site `redirected` some of them, and a sign-in may lead back to those. */
  private readonly pressed = new LRUCache<string, "loaded" | "redirected">({ max: REMEMBERED });
  /** The ids of the writes that scripts have sent. */
  private readonly scriptWrites = new LRUCache<string, true>({ max: REMEMBERED });
  /** The pages that the tab has shown, oldest first. */
  private shown: string[] = [];
  /** The navigation under way: whether its redirect targets are safe, and its first URL. */
  private chain: { trusted: boolean; first: string } | undefined;
  /** What was done last: Perdure opened an address, a sign-in form was used, or something else was pressed. */
  private last: "open" | "signIn" | "press" | undefined;

  get lastSafe(): string | undefined {
    return this.shown.findLast((url) => this.isSafe(url));
  }

  watch(session: CdpSession, mainFrame: () => string | undefined): void {
    session.on(
      "Network.requestWillBeSent",
      ({ requestId, type, frameId, request: { method, url }, redirectResponse }) => {
        const earlier = this.last === "open" ? undefined : this.pressed.get(url);
        const resumesPress = earlier === "redirected" || (earlier !== undefined && this.last === "signIn");
        if (type === "XHR" || type === "Fetch") {
          if (method !== "GET") this.scriptWrites.set(requestId, true);
          else if (this.scriptWrites.has(requestId) && !resumesPress) this.safe.set(url, "loaded");
          this.requestedPaths.set(withoutQuery(url), true);
        }
        if (type !== "Document" || frameId !== mainFrame()) return;
        if (!redirectResponse)
          this.chain = { trusted: method !== "GET" || this.last === "open" || this.last === "signIn", first: url };
        else if (this.chain && !this.chain.trusted) this.pressed.set(this.chain.first, "redirected");
        if (method === "GET" && this.chain?.trusted && !resumesPress) return void this.safe.set(url, "loaded");
        this.pressed.set(url, earlier ?? "loaded");
        this.hasFollowedLink ||= method === "GET" && this.last === "press" && /\/\/[^/]*\/.*[?\d]/.test(url);
        this.requestedPaths.set(withoutQuery(url), true);
      },
    );
  }

  /** The tab is about to be sent to an address, and not by a press. */
  open(): void {
    this.last = "open";
  }

  press(inSignInForm = false): void {
    this.last = inSignInForm ? "signIn" : "press";
    this.touched = true;
  }

  /** @param inPlace the page changed its address by script, and no document was loaded */
  arrived(url: string, inPlace = false): void {
    const address = withoutFragment(url);
    this.touched &&= inPlace;
    if (inPlace && !this.safe.has(address)) this.safe.set(address, "named");
    if (/^https?:/.test(url) && this.isSafe(url)) this.shown = [...this.shown.slice(1 - REMEMBERED), url];
  }

  isSafe(url: string): boolean {
    const how = this.safe.get(withoutFragment(url));
    return (
      !/^https?:/.test(url) || how === "loaded" || (how === "named" && !this.requestedPaths.has(withoutQuery(url)))
    );
  }

  /** Marks as safe a page that was open before anything was pressed. */
  trust(url: string): void {
    this.safe.set(withoutFragment(url), "loaded");
    this.arrived(url);
  }

  /** Marks as unsafe a page that an earlier browser had reached by a press. */
  distrust(url: string, lastSafe: string | undefined): void {
    this.shown = [];
    if (lastSafe) this.trust(lastSafe);
    this.safe.delete(withoutFragment(url));
    this.requestedPaths.set(withoutQuery(url), true);
    this.press();
  }
}
