// Finds a receipt on the page that follows a submission's answer. Nothing here does I/O.
import type { PageRecord, PageRecords } from "../../browser/in-page/page-records.js";
import { mayBeDraft, whyWaiting } from "./drafts.js";
import { isEcho, receiptText, type Claimant } from "./evidence.js";
import { wantedFor, type Marks } from "./marks.js";
import { Matcher, squeezed, textOf } from "./matching.js";

/** So many lines may make up one record, as on a page that shows one payment. */
export const MAX_SPAN = 12;
const MAX_LINES = 200;

/** Whether a page on the way to the submission showed this record already. */
export function wasOnItsPage(record: PageRecord, { lines }: Marks): boolean {
  const known = new Set(lines.map(squeezed));
  const isKnown = (text: string) => text === "" || known.has(squeezed(text));
  return (
    isKnown(textOf(record)) || record.cells.every(({ text, column = "" }) => isKnown(text) || isKnown(column + text))
  );
}

/** The lines of a page that have one of a submission's values. */
export function linesLike(lines: readonly string[], marks: Marks): string[] {
  const values = [marks, ...marks.rows].flatMap((each) => each.values.map(({ value }) => squeezed(value)));
  const hasValue = (text: string) => values.some((value) => value !== "" && text.includes(value));
  return lines.filter((line) => hasValue(squeezed(line))).slice(0, MAX_LINES);
}

export interface Page extends Pick<PageRecords, "records" | "fields"> {
  url: string;
  language?: string;
}

/** How the page came: the site `led on` to it, it is the `answer` itself, or a script has changed the `same page`. */
export type Arrival = "led on" | "answer" | "same page";

/** The receipt on the page that followed a submission's answer, if that shows one. */
export function receiptOnNextPage(
  page: Page & Pick<PageRecords, "hasForm" | "awaitsConfirmation">,
  own: Claimant,
  arrival: Arrival,
): string | undefined {
  const lines = page.records.filter(({ listed }) => !listed);
  if (page.awaitsConfirmation || lines.some(({ alarm }) => alarm)) return undefined;
  const found = wantedFor(own.marks, own.record).map((values) => {
    const matcher = new Matcher(own.marks, values, page.records, page.language);
    const isOurs = (record: PageRecord) => matcher.score(record) > 0;
    const isEditable = isOurs({ cells: page.fields.map((text) => ({ text })), listed: true });
    // A form that has come back with its values has not been accepted.
    if (isEditable && arrival !== "same page") return undefined;
    // A sentence may as well say that it failed. It counts only where the form is done with, and no list can say more.
    const mayBeLine = arrival === "led on" && !page.hasForm && own.marks.counts.length === 0;
    // A row that was listed on the way here has only changed its state, and that may be to "failed".
    const wasListed = own.marks.lines.some((text) => isOurs({ cells: [{ text }], listed: true }));
    const listed = page.records.filter((record) => record.listed && !wasListed && isOurs(record));
    const asOne = lines.length <= MAX_SPAN ? [{ cells: lines.flatMap(({ cells }) => cells) }] : [];
    const line = mayBeLine
      ? [...lines, ...asOne].find((record) => isOurs(record) && !isEcho(record, page.url, values))
      : undefined;
    const candidates: PageRecord[] = listed.length > 0 ? listed : [line ?? []].flat();
    const [only, ...others] = candidates.filter((record) => !matcher.isOlder(record, "some"));
    if (!only || others.length > 0 || only.alarm || wasOnItsPage(only, own.marks)) return undefined;
    // A review has the values too, and so has a list of open bills that the task had not seen.
    const mayBeOther = only.listed || arrival === "same page";
    if (mayBeOther && mayBeDraft(only, page, own.marks, values)) return undefined;
    return only.listed && whyWaiting(only, matcher, own.marks) ? undefined : only;
  });
  const records = found.filter((record) => record !== undefined);
  return records.length > 0 && records.length === found.length ? receiptText(records) : undefined;
}
