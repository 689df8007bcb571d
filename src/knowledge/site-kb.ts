import { existsSync } from "node:fs";
import { z } from "zod";
import { checked } from "../system/checked.js";
import { DEFAULT_SITE_RULES, type SiteRule } from "./default-site-kb.js";
import { KnowledgeFile } from "./knowledge-file.js";

/** Of the tips for one page, which are sent with every step there. */
const MAX_SHOWN = 4000;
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

/** Tips on particular sites and widgets, which the model is shown while it is on a page that they fit. */
export class SiteKB {
  private rules: SiteRule[];
  /** Those that came from a file, whose being there is that file's to decide from now on. */
  private loaded: { path: string; rules: SiteRule[] } | undefined;

  constructor(rules: readonly SiteRule[] = []) {
    this.rules = checkRules(rules);
  }

  /** A file that is not there gives an empty base, and `"default"` Perdure's own. @throws UsageError for a malformed one */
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

  /** Adds its rules to the file's, so that what another process has saved there meanwhile stays. */
  save(path: string): void {
    const file = fileAt(path);
    const old = this.loaded?.path === file.path ? this.loaded.rules : [];
    const added = this.rules.map((entry) => ({
      ...entry,
      rules: entry.rules.filter((rule) => !old.some((each) => isSamePlace(each, entry) && each.rules.includes(rule))),
    }));
    file.updateSync((now) => (now ? merged(now, added) : this.rules));
  }

  /** The tips for a page. @param selectors those of the rules' selectors that the page has */
  match(url: string, selectors: readonly string[] = []): string[] {
    const page = URL.parse(url);
    if (!page?.hostname) return [];
    const fitting = this.rules.filter(
      ({ domain, selector }) => (!selector || selectors.includes(selector)) && covers(domain, page),
    );
    let room = MAX_SHOWN;
    return [...new Set(fitting.flatMap(({ rules }) => rules))].filter((tip) => (room -= tip.length) >= 0);
  }

  /** @internal */
  selectors(): string[] {
    return [...new Set(this.rules.flatMap(({ selector }) => selector ?? []))];
  }
}

const isSamePlace = (one: SiteRule, other: SiteRule) => one.domain === other.domain && one.selector === other.selector;

function merged(into: readonly SiteRule[], more: readonly SiteRule[]): SiteRule[] {
  const all = structuredClone(into) as SiteRule[];
  for (const entry of more.filter(({ rules }) => rules.length > 0)) {
    const known = all.find((each) => isSamePlace(each, entry));
    if (known) known.rules = [...new Set([...known.rules, ...entry.rules])];
    else all.push(entry);
  }
  return all;
}

/** A host is matched by whole labels and at its end, so that neither notbooking.com nor booking.com.example is booking.com. */
function covers(pattern: string, { hostname, port, pathname }: URL): boolean {
  const [, name = "", wantedPort, path = ""] =
    /^(?:https?:\/\/)?(?:\*\.)?(.*?)(?::(\d+))?(\/.*)?$/i.exec(pattern) ?? [];
  const [own, wanted] = [pathname.toLowerCase(), path.toLowerCase().replace(/\*$/, "")];
  if (name === "" || name === "*") return own.includes(wanted);
  const host = URL.parse(`http://${name}`)?.hostname ?? name;
  const isHost = host.includes(".") ? `.${hostname}`.endsWith(`.${host}`) : hostname.split(".").includes(host);
  return isHost && (wantedPort === undefined || wantedPort === port) && own.startsWith(wanted);
}
