import { z } from "zod";
import { NotFoundError, UsageError } from "../src/base/errors.js";
import { wholeAddress } from "../src/base/receipts-address.js";
import { clip } from "../src/base/text.js";
import { UNKNOWN_SITE } from "../src/loop/journal/endpoints.js";
import type { StoredSiteRule } from "../src/store/site-rule-records.js";
import type { SiteRules } from "../src/store/site-rules.js";
import { checked } from "../src/system/checked.js";
import { signer } from "./messages.js";

/** The options of `Sites.addReceiptsPage`. */
export interface ReceiptsPageOptions {
  /** Only this control's submissions are sought there, as `button "Pay"`. @default every control */
  control?: string;
  /** The origin that the submissions go to. @default the page's own origin */
  origin?: string;
  /** Who adds it. @default the user of this process */
  by?: string;
}

export const receiptsPageShape = {
  url: z.string(),
  control: z
    .string()
    .trim()
    .max(300)
    .regex(/^[a-z]+ ".+"$/s, 'must be a role and a name, as button "Pay"')
    .optional(),
  origin: z
    .string()
    .refine(
      (given) => /^https?:/.test(given) && URL.parse(given)?.href === `${URL.parse(given)?.origin}/`,
      "must be an origin, as https://erp.example:8443",
    )
    .optional(),
};

/** The site rules of the store: what is known about each site, for all its tasks. */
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
   * Names a page that lists what a site's submissions make, for every task of the store. A site may have three for each
   * control. Returns the rule, which may have been there already.
   * @param url a whole address. Each `{{field name}}` in it is filled from the submission's fields.
   * @throws UsageError
   */
  async addReceiptsPage(url: string, { by, ...options }: ReceiptsPageOptions = {}): Promise<StoredSiteRule> {
    const { control, origin } = checked(z.strictObject(receiptsPageShape), { ...options, url }, "The receipts page");
    const page = wholeAddress(url);
    const rule = { origin: new URL(origin ?? page).origin, url: page, control };
    return (await this.rules.addReceiptsPage(rule, { by: signer(by) })).rule;
  }

  /**
   * Deletes one rule of a site, or all of them, and returns what it deleted. Workers notice within seconds.
   * @param rule the rule's id, its pattern or its address
   * @throws NotFoundError if there is no such rule
   */
  async forget(host: string, rule?: string): Promise<StoredSiteRule[]> {
    const all = await this.show(host);
    const meant = all.filter(({ id, pattern, url }) => rule === undefined || [id, pattern, url].includes(rule));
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
