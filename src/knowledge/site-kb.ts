import { existsSync } from "node:fs";
import { z } from "zod";
import { checked } from "../system/checked.js";
import { DEFAULT_SITE_RULES, type SiteRule } from "./default-site-kb.js";
import { KnowledgeFile } from "./knowledge-file.js";

/** Characters of tips for one page. They are sent with every step. */
const MAX_TIPS_LENGTH = 4000;
const LUMEN_DEFAULT = /(^|[\\/])default-site-kb\.json$/;

const rulesSchema = z
  .array(
    z.strictObject({
      domain: z.string().trim().regex(/^\S+$/, "must be a host or a path, with no space"),
      selector: z.string().min(1).max(1000).optional(),
      rules: z.array(z.string().trim().min(1).max(2000)),
    }),
  )
  .max(10_000);

const fileAt = (path: string) => new KnowledgeFile(path, rulesSchema, "knowledge base");
const checkRules = (siteKB: unknown) =>
  checked(z.object({ siteKB: rulesSchema }), { siteKB }, "The knowledge base").siteKB;

/** Tips on sites and widgets, shown to the model on the pages that they match. */
export class SiteKB {
  private rules: SiteRule[];
  /** The rules read from a file. `save` skips them, so a rule deleted from that file stays deleted. */
  private loaded: { path: string; rules: SiteRule[] } | undefined;

  constructor(rules: readonly SiteRule[] = []) {
    this.rules = checkRules(rules);
  }

  /** A missing file gives no rules, and `"default"` gives Perdure's own. @throws UsageError for a malformed file */
  static fromFile(path: string): SiteKB {
    if (SiteKB.isDefault(path)) return new SiteKB(DEFAULT_SITE_RULES);
    const file = fileAt(path);
    const base = new SiteKB(file.read());
    base.loaded = { path: file.path, rules: base.rules };
    return base;
  }

  /** @internal */
  static isDefault(path: string): boolean {
    return path === "default" || (LUMEN_DEFAULT.test(path) && !existsSync(path));
  }

  addRule(domain: string, rule: string, { selector }: Pick<SiteRule, "selector"> = {}): void {
    this.rules = merged(this.rules, checkRules([{ domain, ...(selector && { selector }), rules: [rule] }]));
  }

  /** Merges the rules into the file, keeping what other processes have saved there. */
  save(path: string): void {
    const file = fileAt(path);
    const old = this.loaded?.path === file.path ? this.loaded.rules : [];
    const added = this.rules.map((entry) => ({
      ...entry,
      rules: entry.rules.filter((rule) => !old.some((each) => isSameScope(each, entry) && each.rules.includes(rule))),
    }));
    file.updateSync((now) => (now ? merged(now, added) : this.rules));
  }

  /** The tips for a page. @param selectors the rules' selectors that match on the page */
  match(url: string, selectors: readonly string[] = []): string[] {
    const page = URL.parse(url);
    if (!page?.hostname) return [];
    const fitting = this.rules.filter(
      ({ domain, selector }) => (!selector || selectors.includes(selector)) && covers(domain, page),
    );
    let room = MAX_TIPS_LENGTH;
    return [...new Set(fitting.flatMap(({ rules }) => rules))].filter((tip) => (room -= tip.length) >= 0);
  }

  /** @internal */
  selectors(): string[] {
    return [...new Set(this.rules.flatMap(({ selector }) => selector ?? []))];
  }
}

const isSameScope = (one: SiteRule, other: SiteRule) => one.domain === other.domain && one.selector === other.selector;

function merged(into: readonly SiteRule[], more: readonly SiteRule[]): SiteRule[] {
  const all = structuredClone(into) as SiteRule[];
  for (const entry of more.filter(({ rules }) => rules.length > 0)) {
    const known = all.find((each) => isSameScope(each, entry));
    if (known) known.rules = [...new Set([...known.rules, ...entry.rules])];
    else all.push(entry);
  }
  return all;
}

/** Hosts match by whole labels: booking.com covers neither notbooking.com nor booking.com.example. */
function covers(pattern: string, { hostname, port, pathname }: URL): boolean {
  const [, name = "", wantedPort, path = ""] =
    /^(?:https?:\/\/)?(?:\*\.)?(.*?)(?::(\d+))?(\/.*)?$/i.exec(pattern) ?? [];
  const [own, wanted] = [pathname.toLowerCase(), path.toLowerCase().replace(/\*$/, "")];
  if (name === "" || name === "*") return own.includes(wanted);
  const host = URL.parse(`http://${name}`)?.hostname ?? name;
  const isHost = host.includes(".") ? `.${hostname}`.endsWith(`.${host}`) : hostname.split(".").includes(host);
  return isHost && (wantedPort === undefined || wantedPort === port) && own.startsWith(wanted);
}
