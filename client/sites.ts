import { NotFoundError, UsageError } from "../src/base/errors.js";
import { clip } from "../src/base/text.js";
import { UNKNOWN_SITE } from "../src/loop/journal/endpoints.js";
import type { SiteRules, StoredSiteRule } from "../src/store/site-rules.js";

/** The site rules of the store: what people have said about each site, for all its tasks. */
export class Sites {
  /** @internal */
  constructor(private readonly rules: SiteRules) {}

  /** Every rule, by origin and then oldest first. */
  list(): Promise<StoredSiteRule[]> {
    return this.rules.list();
  }

  /**
   * The rules of one site.
   * @param host a host's name, perhaps with a port, or an origin. "unknown" stands for the rules with no origin.
   * @throws NotFoundError if it has none
   */
  async show(host: string): Promise<StoredSiteRule[]> {
    const isMeant = originTest(host);
    const rules = (await this.list()).filter(({ origin }) =>
      origin ? isMeant(new URL(origin)) : host === UNKNOWN_SITE,
    );
    if (rules.length === 0) throw new NotFoundError(`There are no site rules for "${clip(host, 100)}".`, "site rule");
    return rules;
  }

  /**
   * Deletes one rule of a site, or all of them, and returns what it deleted. Workers notice within seconds.
   * @param rule the rule's id or its pattern
   * @throws NotFoundError if there is no such rule
   */
  async forget(host: string, rule?: string): Promise<StoredSiteRule[]> {
    const all = await this.show(host);
    const meant = all.filter(({ id, pattern }) => rule === undefined || rule === id || rule === pattern);
    if (meant.length === 0) {
      const ids = clip(all.map(({ id }) => id).join(", "), 300);
      throw new NotFoundError(
        `"${clip(host, 100)}" has no rule "${clip(rule ?? "", 100)}". Its rules are ${ids}.`,
        "site rule",
      );
    }
    for (const each of meant) await this.rules.forget(each);
    return meant;
  }
}

/** A host without a scheme fits both schemes, and without a port it fits every port. */
function originTest(host: string): (origin: URL) => boolean {
  const hasScheme = /^https?:\/\//i.test(host);
  const given = URL.parse(hasScheme ? host : `http://${host}`);
  if (!given || given.href !== `${given.origin}/`)
    throw new UsageError(
      `"${clip(host, 100)}" is not a site. Give a host or an origin, such as erp.example or https://erp.example:8443.`,
    );
  const [, port] = /:(\d+)\/?$/.exec(host) ?? [];
  return (url) => {
    if (hasScheme) return url.origin === given.origin;
    const ownPort = url.port || (url.protocol === "https:" ? "443" : "80");
    return url.hostname === given.hostname && (port ?? ownPort) === ownPort;
  };
}
