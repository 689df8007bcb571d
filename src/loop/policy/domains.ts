import { UsageError } from "../../base/errors.js";
import { clip } from "../../base/text.js";

const PATTERN = /^(\*\.)?(\[[\da-f:.]+\]|[\p{L}\p{N}\p{M}_-]+(?:\.[\p{L}\p{N}\p{M}_-]+)*\.?)(?::(\d{1,5}))?$/iu;

/** Where a connection goes. An IPv6 address has no brackets. */
export interface HostAndPort {
  host: string;
  port: number;
}

export function hostAndPortOf({ hostname, port, protocol }: URL): HostAndPort {
  return { host: plainHost(hostname), port: Number(port) || (/^(https|wss):/.test(protocol) ? 443 : 80) };
}

export interface DomainRule {
  host: string;
  port: number | undefined;
  /** The rule covers the host's subdomains too. */
  wide: boolean;
}

/** Host patterns: `example.com`, `localhost:3000`, or `*.example.com` for that domain and its subdomains. */
export class Domains {
  readonly rules: DomainRule[];

  /** @throws UsageError for a pattern that could match nothing */
  constructor(readonly patterns: readonly string[]) {
    this.rules = patterns.map((pattern) => {
      const [, star, name = "", port] = PATTERN.exec(pattern) ?? [];
      const host = name && URL.canParse(`http://${name}`) ? plainHost(new URL(`http://${name}`).hostname) : "";
      const isAddress = /^[\d.]+$|:/.test(host);
      // A URL would take "10.0" for 10.0.0.0, and "8080" for an address too.
      const mistaken = isAddress && (star !== undefined || (!name.startsWith("[") && name !== host));
      if (!host || mistaken || Number(port) === 0 || Number(port) > 65_535) throw malformed(pattern);
      return { host, port: port === undefined ? undefined : Number(port), wide: star !== undefined };
    });
  }

  has(place: HostAndPort): boolean {
    const name = plainHost(place.host);
    return this.rules.some(
      ({ host, port = place.port, wide }) =>
        port === place.port && (name === host || (wide && name.endsWith(`.${host}`))),
    );
  }
}

/** One spelling for each host: no brackets, no final dot, and no IPv4 address in IPv6 form. */
export function plainHost(host: string): string {
  const plain = host.toLowerCase().replace(/^\[|\]$|\.+$/g, "");
  const [, high, low] = /^::ffff:([\da-f]{1,4}):([\da-f]{1,4})$/.exec(plain) ?? [];
  if (!high || !low) return plain;
  return [high, low].flatMap((half) => [parseInt(half, 16) >> 8, parseInt(half, 16) & 255]).join(".");
}

function malformed(pattern: string): UsageError {
  return new UsageError(
    `${JSON.stringify(clip(pattern, 100))} is not a domain pattern. Give one host, with no scheme and no path: ` +
      "example.com, localhost:3000, or *.example.com for that domain and all under it.",
  );
}
