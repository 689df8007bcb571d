import ipaddr from "ipaddr.js";
import { Domains, hostAndPortOf } from "../../loop/policy/domains.js";

const SCHEME = /^https?:\/\//i;

/**
 * Where a secret may go. Each pattern is a domain pattern, and means HTTPS. Plain HTTP is allowed on loopback, where
 * nothing crosses a network, and for a pattern that begins with `http://`.
 */
export class SecretHosts {
  /** The hosts, whatever the scheme. */
  readonly domains: Domains;
  private readonly unencrypted: Domains;

  /** @throws UsageError for a pattern that could match nothing */
  constructor(readonly patterns: readonly string[]) {
    const bare = (pattern: string) => (SCHEME.test(pattern) ? pattern.replace(SCHEME, "").replace(/\/$/, "") : pattern);
    this.domains = new Domains(patterns.map(bare));
    this.unencrypted = new Domains(patterns.filter((pattern) => /^http:/i.test(pattern)).map(bare));
  }

  has(url: URL): boolean {
    const place = hostAndPortOf(url);
    if (!this.domains.has(place)) return false;
    return /^(https|wss):$/.test(url.protocol) || isLoopback(place.host) || this.unencrypted.has(place);
  }

  /** Whether the host is allowed, and only the lack of encryption keeps the secret from it. */
  lacksHttps(url: URL): boolean {
    return this.domains.has(hostAndPortOf(url)) && !this.has(url);
  }
}

function isLoopback(host: string): boolean {
  return ipaddr.isValid(host) ? ipaddr.process(host).range() === "loopback" : /(^|\.)localhost$/.test(host);
}
