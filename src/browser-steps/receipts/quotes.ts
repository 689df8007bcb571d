// Checks the model's quote against the page. Nothing here does I/O.
import { clip } from "../../base/text.js";
import type { PageRecord, PageRecords } from "../../browser/in-page/page-records.js";
import { whyWaiting } from "./drafts.js";
import { Contest, isEcho, receiptText, type Claimant } from "./evidence.js";
import { wantedFor, type Marks } from "./marks.js";
import { Matcher, squeezed, textOf } from "./matching.js";
import { MAX_SPAN, wasOnItsPage, type Page as AnyPage } from "./next-page.js";

const ISO_DATE = /\d{4}-\d\d-\d\d/g;

type Page = AnyPage & Partial<Pick<PageRecords, "awaitsConfirmation">>;

/** `isOfAnother`: the record is not this write's at all. */
export type QuoteEvidence = { record: PageRecord; text: string } | { refusal: string; isOfAnother?: true };

export function checkQuote(quote: string, page: Page, own: Claimant, rivals: Claimant[]): QuoteEvidence {
  const sought = squeezed(quote);
  const exact = holdersOf(sought, page.records, (text) => text);
  // A record has the date of a time such as "now", which the page shows only in its markup.
  const holders = exact.length > 0 ? exact : holdersOf(sought, page.records, (text) => text.replace(ISO_DATE, ""));
  if (holders.length === 0) {
    const isInFields = sought !== "" && wordsInFields(quote, page);
    return {
      refusal: isInFields
        ? "it stands in an editable field, which shows only what was typed"
        : "it is not on this page. Quote one record exactly as the page shows it",
    };
  }
  const verdicts = holders.map((record) => judgeQuoted(quote, record, page, own, rivals));
  return verdicts.find((verdict) => "record" in verdict) ?? (verdicts[0] as QuoteEvidence);
}

function wordsInFields(quote: string, { fields, records }: Page): boolean {
  const held = fields.map(squeezed).filter((value) => value.length > 0);
  const rest = held
    .sort((a, b) => b.length - a.length)
    .reduce((text, value) => text.replaceAll(value, " "), squeezed(quote));
  const labels = squeezed(records.map(textOf).join(" "));
  return (
    held.some((value) => value.includes(squeezed(quote))) ||
    (rest.includes(" ") && rest.split(" ").every((part) => labels.includes(part)))
  );
}

/** The records that have the quote. One that runs over several lines makes one record of them. */
function holdersOf(sought: string, records: PageRecord[], shown: (text: string) => string): PageRecord[] {
  if (sought === "") return [];
  const textsOf = ({ cells }: PageRecord) =>
    [cells.map(({ text }) => text), cells.map(({ text, column = "" }) => column + text)].map((parts) =>
      squeezed(parts.map(shown).join("")),
    );
  const single = records.filter((record) => textsOf(record).some((text) => text.includes(sought)));
  if (single.length > 0) return single;
  for (let start = 0; start < records.length; start++) {
    const span = records.slice(start, start + MAX_SPAN);
    const joined = (length: number) =>
      span
        .slice(0, length)
        .map((record) => textsOf(record)[0])
        .join("");
    const at = joined(MAX_SPAN).indexOf(sought);
    if (at < 0 || at >= joined(1).length) continue;
    const parts = span.filter((_, index) => joined(index).length < at + sought.length);
    if (parts.filter(({ listed, cells }) => listed && cells.length > 2).length > 1) continue;
    const alarm = parts.find((part) => part.alarm)?.alarm;
    return [{ cells: parts.flatMap(({ cells }) => cells), ...(alarm && { alarm }) }];
  }
  return [];
}

function judgeQuoted(quote: string, record: PageRecord, page: Page, own: Claimant, rivals: Claimant[]): QuoteEvidence {
  const wanted = wantedFor(own.marks, own.record);
  const matchers = wanted.map((values) => new Matcher(own.marks, values, page.records, page.language));
  const at = matchers.findIndex((each) => each.score(record) > 0);
  const [matcher, values] = [matchers[at], wanted[at]];
  const described = wanted
    .flat()
    .map(({ value }) => JSON.stringify(clip(value, 60)))
    .slice(0, 8)
    .join(", ");
  const contest = matcher && new Contest(matcher, rivals, page);
  if (!matcher || !values || !contest?.mayBeOurs(record))
    return {
      refusal: `it lacks the values of that write (${described}), or has others in their place`,
      isOfAnother: true,
    };
  if (matcher.score({ cells: [{ text: quote }], listed: true }) < Math.min(2, matcher.score(record)))
    return { refusal: `it lacks the values of that write (${described}). Quote the whole record` };
  if (record.alarm)
    return {
      refusal: "it stands in an error message, or in a record that the page marks as an error, and proves nothing",
    };
  if (isEcho(record, page.url, values)) return { refusal: "it only repeats what was searched for" };
  const isNewFor = (each: Matcher, other: PageRecord) =>
    each.score(other) > 0 &&
    !whyNotNew(other, page, each, own.marks, new Contest(each, rivals, page).rivalsFor(other).length);
  const lacking = matchers.filter((each) => each !== matcher && !page.records.some((other) => isNewFor(each, other)));
  if (matchers.length > 1 && lacking.length > 0)
    return { refusal: `the write was for ${matchers.length} records, and this page lacks ${lacking.length} of them` };
  const refusal = whyNotNew(record, page, matcher, own.marks, contest.rivalsFor(record).length);
  return refusal ? { refusal } : { record, text: receiptText([record]) };
}

function whyNotNew(record: PageRecord, page: Page, matcher: Matcher, marks: Marks, rivals: number): string | undefined {
  const matching = (records: PageRecord[]) =>
    records.filter((each) => Boolean(each.listed) === Boolean(record.listed) && matcher.score(each) > 0);
  const current = matching(page.records).filter((each) => !matcher.isOlder(each, "some"));
  const counted = marks.counts.flatMap(({ records }) => records);
  const alike = (records: PageRecord[]) =>
    records.filter((each) => squeezed(textOf(each)) === squeezed(textOf(record))).length;
  const before = marks.counts.find(({ url }) => url === page.url);
  const hasGrown = before && matching(page.records).length > matching(before.records).length + rivals;
  if (hasGrown && alike(page.records) > alike(before.records) && !matcher.isOlder(record, "every")) return undefined;
  if (wasOnItsPage(record, marks) || alike(counted) > 0) return "that record was there before the write was sent";
  if (matcher.isOlder(record, "some"))
    return "that record bears an earlier date, so it may be an older one with the same values";
  // A list of records may have a button too, such as Export, but a review has nothing older beside the record.
  if (page.awaitsConfirmation && !before && !page.records.some((each) => each.listed && matcher.isOlder(each, "every")))
    return "this page still waits for a confirmation, so it shows only what is about to be sent. Open the site's list";
  const waiting = before ? undefined : whyWaiting(record, matcher, marks);
  if (waiting) return `${waiting}, so it may be what was waiting for that write, and not what the write has made`;
  // A count that found none shows that all of them are new, as the lines of one booking are.
  const hadNone =
    marks.counts.length > 0 &&
    marks.counts.every(({ records, isWhole }) => isWhole && records.every((each) => matcher.score(each) === 0));
  if (rivals > 0 && (!hadNone || current.length <= rivals))
    return "another submission had the same values, and that record may be its own";
  if (current.length > rivals + 1 && record.listed && !hadNone)
    return `${current.length} records have these values, and nothing tells which is new`;
  return undefined;
}
