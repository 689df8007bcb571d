import { LRUCache } from "lru-cache";
import { z } from "zod";
import { UsageError } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import { covers, parsePattern, type MatchedRequest, type Pattern } from "../base/pattern-matching.js";
import { patternFor, type PatternSource } from "../base/pattern-writing.js";
import { wholeAddress } from "../base/receipts-address.js";
import { coverageOf, whyNoRule } from "../loop/journal/endpoints.js";
import { isDamage } from "./backend.js";
import { EndpointMarks } from "./endpoint-marks.js";
import {
  idOf,
  ruleRecord,
  shownMark,
  shownRule,
  type ReceiptsPage,
  type ReceiptsRecord,
  type RuleRecord,
  type StoredSiteRule,
} from "./site-rule-records.js";
import { inBatches, type Store } from "./store.js";

/** How long a worker may go on using a rule that was forgotten, or not using a new one. */
const CACHE_MS = 3000;
const CACHED = 1000;
/** For one origin and control. Each page may be opened for each submission. */
const MAX_RECEIPTS_PAGES = 3;
/** Signs a receipts page that was learned from the model's find. */
const MODEL = "model";

const shownRecord = z.object({ format: z.literal(1), shown: z.boolean() });

/** What a record says, in the form in which it is used. */
interface ActiveRule {
  patterns: Pattern[];
  receipts?: ReceiptsRecord;
  varies?: string;
}

/**
 * The site rules of a store. Each is a record of its own in its origin's folder, under the digest of what it says, so
 * additions at the same time cannot overwrite each other. `sites/` has the origins, since a folder cannot be listed.
 */
export class SiteRules {
  private readonly marks: EndpointMarks;
  private readonly listings: LRUCache<string, Promise<string[]>>;
  /** A key always holds the same pattern or page. */
  private readonly active = new LRUCache<string, Promise<ActiveRule | undefined>>({ max: 10 * CACHED });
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
    await this.noteOrigin(origin);
    const stored = await this.store.writeOnce(key, record);
    this.listings.clear();
    return { rule: shownRule(key, origin, stored), isNew: stored === record };
  }

  /**
   * Adds a receipts page for the submissions to `origin`. If the site has that rule already, it is returned as it is,
   * except that a person's rule replaces a learned one. The oldest learned page makes room for a fourth, and a learned
   * page is not kept if people have given three.
   * @throws UsageError for a malformed address, or for a fourth page from a person
   */
  async addReceiptsPage(
    { origin, url: given, control }: ReceiptsPage & { origin: string },
    { by, task = null }: { by: string; task?: string | null },
  ): Promise<{ rule: StoredSiteRule; isNew: boolean }> {
    const url = wholeAddress(given);
    const key = `${this.folderOf(origin)}/${this.store.cipher.digest(JSON.stringify(["receipts", url, control]))}`;
    const peers = await this.receiptsRules(origin, control);
    // The order of the pages must not rest on how fine the clock is.
    const at = new Date(Math.max(Date.now(), ...peers.map((peer) => Date.parse(peer.record.at) + 1))).toISOString();
    const record: ReceiptsRecord = { format: 1, kind: "receipts", url, ...(control && { control }), by, at, task };
    const same = peers.find((peer) => peer.key === key)?.record;
    if (same && (isLearned(record) || !isLearned(same))) return { rule: shownRule(key, origin, same), isNew: false };
    if (peers.filter((peer) => !isLearned(peer.record)).length >= MAX_RECEIPTS_PAGES) {
      if (isLearned(record)) return { rule: shownRule(key, origin, record), isNew: false };
      throw new UsageError(
        `${origin} has ${MAX_RECEIPTS_PAGES} receipts pages${control ? ` for ${control}` : ""} already, which is the most. Forget one first.`,
      );
    }
    await this.noteOrigin(origin);
    await this.store.write(key, record);
    const excess = (await this.receiptsRules(origin, control)).slice(MAX_RECEIPTS_PAGES);
    for (const each of excess) if (isLearned(each.record)) await this.store.backend.delete(each.key);
    this.listings.clear();
    this.active.delete(key);
    return { rule: shownRule(key, origin, record), isNew: !same };
  }

  /** Those that people gave come first, and then the newest. It is empty if the store fails. */
  async receiptsPages(origin: string): Promise<ReceiptsPage[]> {
    const rules = (await ignoreErrors(this.activeRules(origin, false))) ?? [];
    return rules
      .flatMap(({ receipts }) => receipts ?? [])
      .sort(byPrecedence)
      .map(({ url, control }) => ({ url, ...(control && { control }) }));
  }

  /** Adds the rule that a part of the site's pages changes by itself, so that it does not void a late approval. */
  async addVarying(origin: string, part: string, signed: { by: string; task: string }): Promise<void> {
    const record: RuleRecord = { format: 1, kind: "varies", part, ...signed, at: new Date().toISOString() };
    await this.noteOrigin(origin);
    await this.store.writeOnce(`${this.folderOf(origin)}/${this.store.cipher.digest(`varies ${part}`)}`, record);
  }

  async varyingParts(origin: string): Promise<string[]> {
    return (await this.activeRules(origin, true)).flatMap(({ varies }) => varies ?? []);
  }

  /** Records whether a receipts page showed the submission of that kind that was just sought there. */
  noteShown(page: string, kind: string, shown: boolean): Promise<void> {
    return this.store.write(this.shownKey(page, kind), { format: 1, shown });
  }

  /** Whether the page showed the last submission of that kind that was sought there. It is false if the store fails. */
  async hasShown(page: string, kind: string): Promise<boolean> {
    const stored = await ignoreErrors(this.store.read(this.shownKey(page, kind)));
    return shownRecord.safeParse(stored).data?.shown === true;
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
    const rules = await this.activeRules(request.url.origin, fresh);
    return covers(
      rules.flatMap(({ patterns }) => patterns),
      request,
    );
  }

  private async activeRules(origin: string, fresh: boolean): Promise<ActiveRule[]> {
    const folder = this.folderOf(origin);
    const keys = await this.listing(folder, fresh, () => this.store.backend.list(folder));
    return (await inBatches(keys, (key) => this.activeAt(key))).filter((rule) => rule !== undefined);
  }

  /** The receipts pages of one origin and control as they are stored now, in their order of precedence. */
  private async receiptsRules(origin: string, control?: string): Promise<{ key: string; record: ReceiptsRecord }[]> {
    const rules = await inBatches(await this.store.backend.list(this.folderOf(origin)), async (key) => {
      const record = await this.read(key);
      return record?.kind === "receipts" && record.control === control ? [{ key, record }] : [];
    });
    return rules.flat().sort((a, b) => byPrecedence(a.record, b.record));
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

  private async activeAt(key: string): Promise<ActiveRule | undefined> {
    const reading = this.active.get(key) ?? this.read(key).then((record) => record && activeRuleOf(record));
    this.active.set(key, reading);
    const rule = await ignoreErrors(reading);
    if (!rule) this.active.delete(key);
    return rule;
  }

  private async noteOrigin(origin: string): Promise<void> {
    await this.store.writeOnce(`sites/${this.store.cipher.digest(origin)}`, { format: 1, origin });
  }

  private shownKey(page: string, kind: string): string {
    return `receipts-shown/${this.store.cipher.digest(JSON.stringify([page, kind]))}`;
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

const isLearned = ({ by, task }: ReceiptsRecord) => by === MODEL && task !== null;
const byPrecedence = (a: ReceiptsRecord, b: ReceiptsRecord) =>
  Number(isLearned(a)) - Number(isLearned(b)) || b.at.localeCompare(a.at);

function activeRuleOf(record: RuleRecord): ActiveRule {
  if (record.kind === "varies") return { patterns: [], varies: record.part };
  return record.kind === "receipts" ? { patterns: [], receipts: record } : { patterns: [parsePattern(record.pattern)] };
}
