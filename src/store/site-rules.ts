import { LRUCache } from "lru-cache";
import { z } from "zod";
import { UsageError } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { covers, parsePattern, type MatchedRequest, type Pattern } from "../base/pattern-matching.js";
import { patternFor, type PatternSource } from "../base/pattern-writing.js";
import { coverageOf, whyNoRule } from "../loop/journal/endpoints.js";
import { isDamage } from "./backend.js";
import { EndpointMarks, type EndpointMark } from "./endpoint-marks.js";
import { inBatches, type Store } from "./store.js";

/** How long a worker may go on using a rule that was forgotten, or not using a new one. */
const CACHE_MS = 3000;
const CACHED = 1000;
const ID_LENGTH = 10;

const signature = { by: z.string(), at: z.string(), task: z.string() };
/** A further kind of rule is a further member. A release leaves alone the kinds that it does not know. */
const ruleRecord = z.discriminatedUnion("kind", [
  z.object({
    format: z.literal(1),
    kind: z.literal("saves_nothing"),
    pattern: z.string(),
    covers: z.string(),
    ...signature,
  }),
]);
type RuleRecord = z.infer<typeof ruleRecord>;

/** Something that a person has said about a site, and that holds for every task of the store. */
export interface StoredSiteRule {
  id: string;
  /** Null for a mark of release 0.1 whose address cannot be recovered. */
  origin: string | null;
  /** `unreadable` is a rule that is damaged or that a newer release made. It has no effect. */
  kind: "saves_nothing" | "unreadable";
  /** In the form that `safeToRepeat` takes. Null if it is not known. */
  pattern: string | null;
  /** The requests that it applies to, in words. */
  covers: string;
  /** Who made it, when, and in answer to which task. Release 0.1 did not record these. */
  by: string | null;
  at: string | null;
  task: string | null;
}

const UNSIGNED = { by: null, at: null, task: null };

/**
 * The site rules of a store. Each is a record of its own in its origin's folder, under the digest of what it says, so
 * additions at the same time cannot overwrite each other. `sites/` has the origins, since a folder cannot be listed.
 */
export class SiteRules {
  private readonly marks: EndpointMarks;
  private readonly listings: LRUCache<string, Promise<string[]>>;
  /** A key always holds the same pattern. */
  private readonly patterns = new LRUCache<string, Promise<Pattern[]>>({ max: 10 * CACHED });
  private hasNoMarks = false;

  constructor(
    private readonly store: Store,
    { cacheMs = CACHE_MS } = {},
  ) {
    this.marks = new EndpointMarks(store);
    this.listings = new LRUCache({ max: CACHED, ttl: cacheMs });
  }

  /**
   * Whether a rule says that this request saves nothing. It is false if the store fails.
   * @param fresh ask the store, whatever it said in the last few seconds
   */
  async savesNothing(request: MatchedRequest, { fresh = false } = {}): Promise<boolean> {
    const found = await Promise.all([this.hasRule(request, fresh), this.hasMark(request, fresh)].map(ignoreErrors));
    return found.includes(true);
  }

  /**
   * Adds the rule that this write saves nothing. If the site has that rule already, it is returned as it is.
   * @throws UsageError if no rule can name the write
   */
  async addSavesNothing(
    write: PatternSource | undefined,
    { by, task }: { by: string; task: string },
  ): Promise<{ rule: StoredSiteRule; isNew: boolean }> {
    const obstacle = whyNoRule(write);
    if (!write || obstacle) throw new UsageError(`No site rule can be made, because ${obstacle}.`);
    const { origin } = new URL(write.url);
    const said = { kind: "saves_nothing", pattern: patternFor(write) } as const;
    const record: RuleRecord = {
      format: 1,
      ...said,
      covers: coverageOf(write),
      by,
      at: new Date().toISOString(),
      task,
    };
    const key = `${this.folderOf(origin)}/${this.store.cipher.digest(`${said.kind} ${said.pattern}`)}`;
    await this.store.writeOnce(`sites/${this.store.cipher.digest(origin)}`, { format: 1, origin });
    const stored = await this.store.writeOnce(key, record);
    this.listings.clear();
    return { rule: shownRule(key, origin, stored), isNew: stored === record };
  }

  /** Every rule, by origin and then oldest first. */
  async list(): Promise<StoredSiteRule[]> {
    const { backend } = this.store;
    const bySite = await inBatches(await backend.list("sites"), async (site) => {
      const { origin } = (await this.store.read<{ origin: string }>(site)) ?? {};
      if (!origin) return [];
      const keys = await backend.list(this.folderOf(origin));
      return inBatches(keys, async (key) => shownRule(key, origin, await this.read(key)));
    });
    const order = ({ origin, at, id }: StoredSiteRule) => `${origin ?? "~"} ${at ?? ""} ${id}`;
    const rules = [...bySite.flat(), ...(await this.marks.list()).map(shownMark)];
    return rules.sort((a, b) => (order(a) < order(b) ? -1 : 1));
  }

  async forget({ id, origin }: Pick<StoredSiteRule, "id" | "origin">): Promise<void> {
    const { backend } = this.store;
    const keys = [...(origin ? await backend.list(this.folderOf(origin)) : []), ...(await this.marks.keys())];
    for (const key of keys) if (idOf(key) === id) await backend.delete(key);
    this.listings.clear();
  }

  private async hasRule(request: MatchedRequest, fresh: boolean): Promise<boolean> {
    const folder = this.folderOf(request.url.origin);
    const keys = await this.listing(folder, fresh, () => this.store.backend.list(folder));
    return covers((await inBatches(keys, (key) => this.patternsAt(key))).flat(), request);
  }

  private async hasMark(request: MatchedRequest, fresh: boolean): Promise<boolean> {
    const key = this.marks.keyFor(request);
    if (!key || (this.hasNoMarks && !fresh)) return false;
    const keys = await this.listing("marks", fresh, () => this.marks.keys());
    this.hasNoMarks = keys.length === 0;
    return keys.includes(key);
  }

  /** A failure is cached too, so that a burst of writes does not wait for a failing store once each. */
  private listing(name: string, fresh: boolean, list: () => Promise<string[]>): Promise<string[]> {
    const cached = fresh ? undefined : this.listings.get(name);
    if (cached) return cached;
    const listing = list();
    this.listings.set(name, listing);
    return listing;
  }

  private async patternsAt(key: string): Promise<Pattern[]> {
    const reading = this.patterns.get(key) ?? this.read(key).then((rule) => (rule ? [parsePattern(rule.pattern)] : []));
    this.patterns.set(key, reading);
    const patterns = (await ignoreErrors(reading)) ?? [];
    if (patterns.length === 0) this.patterns.delete(key);
    return patterns;
  }

  private async read(key: string): Promise<RuleRecord | undefined> {
    try {
      return ruleRecord.safeParse(await this.store.read(key)).data;
    } catch (error) {
      if (!isDamage(error)) throw error;
      return undefined;
    }
  }

  private folderOf(origin: string): string {
    return `site-rules/${this.store.cipher.digest(origin)}`;
  }
}

const idOf = (key: string) => key.replace(/^.*\//, "").slice(0, ID_LENGTH);

function shownRule(key: string, origin: string, record: RuleRecord | undefined): StoredSiteRule {
  const id = idOf(key);
  if (!record) {
    const covers = "Nothing. The rule is damaged, or a newer release of Perdure made it.";
    return { id, origin, kind: "unreadable", pattern: null, covers, ...UNSIGNED };
  }
  const { kind, pattern, covers, by, at, task } = record;
  return { id, origin, kind, pattern, covers, by, at, task };
}

function shownMark({ key, write }: EndpointMark): StoredSiteRule {
  return {
    id: idOf(key),
    origin: write ? new URL(write.url).origin : null,
    kind: "saves_nothing",
    pattern: write ? patternFor(write) : null,
    covers: write
      ? coverageOf(write)
      : "One endpoint that was marked safe in release 0.1. No stored result says which. Forget it if in doubt.",
    ...UNSIGNED,
  };
}
