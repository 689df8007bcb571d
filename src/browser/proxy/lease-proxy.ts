import { once } from "node:events";
import { createServer, type AddressInfo, type Server, type Socket } from "node:net";
import { LRUCache } from "lru-cache";
import { hasCode, messageOf } from "../../base/errors.js";
import type { HostAndPort } from "../../loop/policy/domains.js";
import type { WriteWatch } from "../gate/in-flight-write.js";
import type { NetworkPolicy } from "../gate/network-policy.js";
import { dial } from "./dial.js";
import { fenceClock } from "./fence-clock.js";
import { OriginGuard } from "./origin-guard.js";
import { readDestination, socksReply } from "./socks.js";

/** A browser context's only route to the network. It runs in the lease holder's process, and stops with it. */
export class LeaseProxy {
  /** The fence: after this moment of `fenceClock()`, nothing more is forwarded. */
  openUntil = Infinity;
  networkPolicy: NetworkPolicy | undefined;
  private readonly origins = new Map<string, OriginGuard>();
  private readonly sockets = new Map<Socket, HostAndPort | undefined>();
  /** The origins that the browser has asked for. Silence proves nothing about any other, which may go by another way. */
  private readonly asked = new LRUCache<string, true>({ max: 1000 });
  private readonly failures = new Map<string, string>();

  /** WebSockets come in by a port of their own, so the proxy knows them even when they are encrypted. */
  private constructor(private readonly servers: { requests: Server; webSockets: Server }) {
    for (const server of Object.values(servers)) {
      server.on("connection", (browser) => void this.accept(browser, server === servers.webSockets));
      // For example, the process is out of file handles. Only that connection fails.
      server.on("error", (error) => console.error(`The browser's proxy could not take a connection: ${error.message}`));
    }
  }

  static async start(): Promise<LeaseProxy> {
    const listen = () => createServer({ noDelay: true }).listen(0, "127.0.0.1");
    const [requests, webSockets] = [listen(), listen()];
    await Promise.all([once(requests, "listening"), once(webSockets, "listening")]);
    return new LeaseProxy({ requests, webSockets });
  }

  /** In the form of Chromium's `--proxy-server`, which takes the `socks` entry for WebSockets. */
  get rules(): string {
    const urlOf = (server: Server) => `socks5://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const { requests, webSockets } = this.servers;
    return `http=${urlOf(requests)};https=${urlOf(requests)};socks=${urlOf(webSockets)}`;
  }

  watchWrite(url: URL): WriteWatch {
    const key = keyOf(url);
    const { stop, isUnsent } = this.guardOf(key).watchWrite();
    const why = () => this.failures.get(key) ?? "no connection to the site could be set up";
    return { stop, proveUnsent: () => (this.asked.has(key) && isUnsent() ? { why: why() } : undefined) };
  }

  /** Why the last connection to this URL's host failed. Chromium learns only that the proxy refused. */
  failureOf(url: string): string | undefined {
    return URL.canParse(url) ? this.failures.get(keyOf(new URL(url))) : undefined;
  }

  close(): void {
    this.openUntil = -Infinity;
    for (const server of Object.values(this.servers)) server.close();
    for (const guard of this.origins.values()) guard.close();
    for (const socket of this.sockets.keys()) socket.destroy();
  }

  /** Cuts the connections that the network policy no longer allows. */
  review(): void {
    for (const [socket, destination] of this.sockets)
      if (destination && this.networkPolicy?.refusalOf(destination)) socket.destroy();
  }

  private readonly mayForward = (): boolean => fenceClock() < this.openUntil;

  private async accept(browser: Socket, isWebSocket: boolean): Promise<void> {
    this.sockets.set(browser, undefined);
    browser.on("error", () => browser.destroy()).on("close", () => this.sockets.delete(browser));
    let key = "";
    try {
      const destination = await readDestination(browser);
      key = `${destination.host}:${destination.port}`;
      if (!isWebSocket) this.asked.set(key, true);
      const refusalOf = (address?: string) => this.networkPolicy?.refuseConnection(destination, address);
      const refusal = refusalOf();
      if (refusal) throw new Error(refusal);
      if (!browser.destroyed) this.sockets.set(browser, destination);
      const refused = () => !this.mayForward() || browser.destroyed || this.origins.get(key)?.refusing;
      const site = refused() ? undefined : await dial(destination, refusalOf);
      if (!site || refused()) {
        site?.destroy();
        throw new Error("the site closed the connection");
      }
      this.failures.delete(key);
      browser.write(socksReply(true));
      const watched = isWebSocket ? this.networkPolicy?.sockets.connect(destination) : undefined;
      browser.on("close", () => watched?.close());
      this.guardOf(key).connect(browser, site, watched?.mayLeave);
    } catch (error) {
      if (this.failures.size > 100) this.failures.clear();
      this.failures.set(key, explain(error));
      browser.end(socksReply(false));
    }
  }

  private guardOf(key: string): OriginGuard {
    for (const [other, guard] of this.origins) if (guard.idle) this.origins.delete(other);
    const guard = this.origins.get(key) ?? new OriginGuard(this.mayForward);
    this.origins.set(key, guard);
    return guard;
  }
}

function keyOf({ hostname, port, protocol }: URL): string {
  return `${hostname.replace(/^\[|\]$/g, "")}:${port || (protocol === "https:" ? 443 : 80)}`;
}

function explain(error: unknown): string {
  if (hasCode(error, "ECONNREFUSED")) return "the connection was refused";
  if (hasCode(error, "ENOTFOUND", "EAI_AGAIN")) return "the host name was not found";
  return hasCode(error, "ABORT_ERR", "ETIMEDOUT") ? "the connection timed out" : messageOf(error);
}
