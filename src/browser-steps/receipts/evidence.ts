// Decides whether a receipts page has gained the record of a submission. Nothing here does I/O.
import { clip, count, idsIn } from "../../base/text.js";
import type { PageRecord } from "../../browser/in-page/page-records.js";
import { wantedFor, type Count, type Mark, type Marks } from "./marks.js";
import { Matcher, squeezed, textOf } from "./matching.js";

const MAX_RECEIPT = 300;
/** With more records like it than this, a submission is not counted. */
export const MAX_COUNTED = 500;
const HALF_DRAWN =
  "It was still loading when it was read before the write was sent, so nothing tells a new record from an old one.";

/** A submission, or one row of it. */
export interface Claimant {
  marks: Marks;
  record?: string;
  isLastStep?: true;
}

/** The records of all the pages of a list. */
export interface List {
  url: string;
  records: (PageRecord & { page: number })[];
  language?: string;
  pages: number;
  isWhole: boolean;
  controls: string[];
  surroundings: string;
  /** Digests of the requests that its pages still had out when they were read, and of those that had ended. */
  unanswered?: string[];
  answered?: string[];
}

export type Evidence =
  /** `isLine`: the record is a sentence, which may be a message that is shown only once. */
  | { shown: string; isLine: boolean }
  /** `unchanged`: nothing that resembles the submission has come or changed, in a list that was read to its end both times. */
  | { lacking: string; unchanged?: true; contested?: true };

export const receiptText = (records: PageRecord[]) => clip(records.map(textOf).join("; "), MAX_RECEIPT);

/** The part of a list that must be kept to tell later what is new. */
export function countOf(page: string, list: List, marks: Marks): Count {
  const matchers = wantedFor(marks, undefined).map((values) => new Matcher(marks, values, list.records, list.language));
  const resembles = (record: PageRecord) => matchers.some((matcher) => matcher.resembles(record));
  const all = list.records.filter((record) => resembles(record) || matchers.some((each) => each.hasAmount(record)));
  const isKept = all.length <= MAX_COUNTED;
  const { url, pages, isWhole, controls, surroundings, unanswered = [] } = list;
  return {
    page,
    url,
    records: isKept ? all : all.filter(resembles),
    pages,
    isWhole: isWhole && isKept,
    controls,
    surroundings,
    ...(unanswered.length > 0 && { unanswered }),
  };
}

export function hadTwins({ marks, record }: Claimant): boolean {
  const matchers = wantedFor(marks, record).map((values) => new Matcher(marks, values));
  return marks.counts.some(({ records }) =>
    records.some((each) => each.listed && matchers.some((matcher) => matcher.score(each) > 0)),
  );
}

/** Compares a receipts page with what it listed before the submission. */
export function evidenceIn(list: List, before: Count, own: Claimant, rivals: Claimant[]): Evidence {
  if (before.unanswered?.some((request) => list.answered?.includes(request))) return { lacking: HALF_DRAWN };
  const each = wantedFor(own.marks, own.record).map((values) => evidenceOf(values, list, before, own, rivals));
  const found = each.filter((evidence) => "shown" in evidence);
  if (found.length === each.length)
    return {
      shown: clip(found.map(({ shown }) => shown).join("; "), MAX_RECEIPT),
      isLine: found.some(({ isLine }) => isLine),
    };
  if (found.length > 0)
    return { lacking: `Only ${found.length} of its ${each.length} records are there.`, contested: true };
  const lacking = each.filter((evidence) => "lacking" in evidence);
  return lacking.find(({ unchanged }) => !unchanged) ?? lacking[0] ?? { lacking: "" };
}

function evidenceOf(values: Mark[], list: List, before: Count, own: Claimant, rivals: Claimant[]): Evidence {
  const matcher = new Matcher(own.marks, values, list.records, list.language);
  const compared = list.records.filter(({ page }) => before.isWhole || page <= before.pages);
  const contest = new Contest(matcher, rivals, list);
  const isOurs = (record: PageRecord) =>
    contest.mayBeOurs(record) && !matcher.isOlder(record, "every") && !isEcho(record, list.url, values);
  const added: PageRecord[] = newIn(compared, before.records);
  for (const listed of [true, undefined]) {
    const matching = (records: PageRecord[]) => records.filter((record) => record.listed === listed && isOurs(record));
    const now = matching(compared).filter(({ alarm }) => !alarm);
    const fresh = now
      .filter((record) => added.includes(record))
      .sort((a, b) => matcher.score(a) - matcher.score(b))
      .at(-1);
    // A list's only entry cannot be told from a sentence, so a sentence that has gone may be an entry now.
    const had = (records: PageRecord[]) => {
      const lines = records.filter((record) => !record.listed);
      const entries = records.filter((record) => record.listed);
      const gone = newIn(
        lines,
        compared.filter((record) => !record.listed),
      );
      return (listed ? [...entries, ...gone] : lines).filter(isOurs).length;
    };
    if (!fresh || now.length <= had(before.records)) continue;
    const contesting = contest.rivalsFor(fresh);
    const theirCounts = contesting.flatMap(({ marks }) => marks.counts.filter(({ url }) => url === before.url));
    const least = Math.min(...[before, ...theirCounts].map(({ records }) => had(records)));
    if (now.length > least + contesting.length) return { shown: receiptText([fresh]), isLine: !listed };
    return {
      lacking: `A new record has these values, but it may be that of another submission with the same: ${receiptText([fresh])}`,
      contested: true,
    };
  }
  const isAlike = (record: PageRecord) => matcher.resembles(record) || (before.isWhole && matcher.hasAmount(record));
  const alike = added.filter(
    (record) => isAlike(record) && !contest.isAnothers(record) && !isEcho(record, list.url, values),
  );
  if (alike.length > 0)
    return {
      lacking: `A record that is like it has come or changed, but is no proof: ${receiptText(alike.slice(0, 2))}`,
    };
  const twins = list.records.filter((record) => matcher.score(record) > 0 && !isEcho(record, list.url, values)).length;
  const seen = `${count(list.records.filter(({ listed }) => listed).length, "record")} on ${count(list.pages, "page")}`;
  const older = twins > 0 ? ` ${count(twins, "record")} with these values had been there before it was sent.` : "";
  // A control that was not there before may lead to a further page.
  const isWhole = before.isWhole && list.isWhole && list.controls.every((name) => before.controls.includes(name));
  const isStill = list.surroundings === before.surroundings;
  const rest = !list.isWhole
    ? " The list goes on beyond those."
    : isStill
      ? ""
      : " Other text on the page has changed.";
  return {
    lacking: `No new record has its values, among ${seen}.${older}${rest}`,
    ...(isWhole && isStill && twins === countIn(before, matcher, values) && { unchanged: true }),
  };
}

function countIn({ records, url }: Count, matcher: Matcher, values: Mark[]): number {
  return records.filter((record) => matcher.score(record) > 0 && !isEcho(record, url, values)).length;
}

/**
 * Leaves out the steps that led up to a submission, as a wizard's pages do, since they have no record of their own.
 * They came just before it, each on another form, and it still carries what was entered in them.
 * @param others the task's own submissions, oldest first
 */
export function withoutSteps({ marks }: Claimant, others: Claimant[]): Claimant[] {
  const isCarried = ({ name, value }: Mark) => marks.values.some((each) => each.name === name && each.value === value);
  const [forms, steps] = [new Set([marks.form, undefined]), new Set<Claimant>()];
  for (const other of others.filter((each) => each.marks.at < marks.at).reverse()) {
    const { form, values, rows } = other.marks;
    if (
      other.isLastStep ||
      forms.has(form) ||
      rows.length > 0 ||
      !values.some(({ name }) => name) ||
      !values.every(isCarried)
    )
      break;
    forms.add(form);
    steps.add(other);
  }
  return others.filter((other) => !steps.has(other));
}

/** Tells a submission's record from those of others that were sent about the same time. */
export class Contest {
  private readonly rivals: { rival: Claimant; matchers: Matcher[] }[];

  constructor(
    private readonly own: Matcher,
    rivals: Claimant[],
    { records, language }: Pick<List, "language"> & { records: PageRecord[] },
  ) {
    this.rivals = rivals.map((rival) => {
      const matchers = wantedFor(rival.marks, rival.record).map(
        (values) => new Matcher(rival.marks, values, records, language),
      );
      return { rival, matchers };
    });
  }

  mayBeOurs(record: PageRecord): boolean {
    return this.own.score(record) > 0 && !this.isAnothers(record);
  }

  isAnothers(record: PageRecord): boolean {
    const own = this.own.score(record);
    return this.rivals.some(({ matchers }) => matchers.some((matcher) => matcher.score(record) > own));
  }

  rivalsFor(record: PageRecord): Claimant[] {
    return this.rivals
      .filter(({ matchers }) => matchers.some((matcher) => matcher.score(record) > 0))
      .map(({ rival }) => rival);
  }
}

/** The records of `now` that `before` lacks. Of two that read the same, the second is new if there was only one. */
function newIn<Shown extends PageRecord>(now: readonly Shown[], before: readonly PageRecord[]): Shown[] {
  const had = new Map<string, number>();
  const keyOf = (record: PageRecord) => squeezed(textOf(record));
  for (const record of before) had.set(keyOf(record), (had.get(keyOf(record)) ?? 0) + 1);
  return now.filter((record) => {
    const left = had.get(keyOf(record)) ?? 0;
    had.set(keyOf(record), left - 1);
    return left <= 0;
  });
}

/** A sentence that has no more of the values than its own address has, as "No results for R-2" does. */
export function isEcho(record: PageRecord, url: string, values: Mark[]): boolean {
  if (record.listed) return false;
  const { search = "", hash = "" } = URL.parse(url) ?? {};
  const asked = squeezed([...new URLSearchParams(`${search}&${hash.replace(/^[^?]*\??/, "")}`).values()].join(" "));
  const text = squeezed(textOf(record));
  const shown = values.map(({ value }) => squeezed(value)).filter((value) => text.includes(value));
  const hasMore = idsIn(textOf(record)).some(
    (id) => !asked.includes(squeezed(id)) && values.some(({ kind }) => kind === "number"),
  );
  return (
    shown.length > 0 && shown.every((value) => asked.includes(value)) && !(hasMore && shown.length < values.length)
  );
}
