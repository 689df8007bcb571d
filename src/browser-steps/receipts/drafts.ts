// Tells a record that the site has saved from a row that shows what is being edited, or is still to be paid. Nothing here does I/O.
import { idsIn } from "../../base/text.js";
import type { PageRecord, PageRecords } from "../../browser/in-page/page-records.js";
import { figuresIn } from "./figures.js";
import { markOf, type Mark, type Marks } from "./marks.js";
import { squeezed, textOf, type Matcher } from "./matching.js";

const TIME = /\b\d\d?:\d\d\b/g;
/** Any other number may be an amount that the page has worked out, or the number of a line. */
const SERIAL = /^\d{3,}(?= \|)|(?<=#)\d+/g;

/**
 * Whether a row may be a line of an unsaved form or of a review. It is none if the site has added a reference,
 * a date or a time of its own to it, and the form is not still open on a reference that the row lacks.
 */
export function mayBeDraft(
  record: PageRecord,
  { fields, language }: Pick<PageRecords, "fields"> & { language?: string },
  marks: Marks,
  values: readonly Mark[],
): boolean {
  const text = textOf(record);
  const held = new Set(fields.map(squeezed));
  const isOpenElsewhere = ({ kind, value }: Mark) =>
    kind === "reference" && held.has(squeezed(value)) && !squeezed(text).includes(squeezed(value));
  if (values.some(isOpenElsewhere)) return true;
  const form = [marks.context, ...values.map(({ value }) => value), ...fields].join("\n");
  const isReference = (id: string) => /\p{L}/u.test(id) && markOf(id, marks.at).kind === "reference";
  const known = new Set([...idsIn(form), ...(form.match(TIME) ?? [])]);
  const stamps = [...idsIn(text).filter(isReference), ...(text.match(SERIAL) ?? []), ...(text.match(TIME) ?? [])];
  const datesIn = (each: string) => figuresIn(each, { today: marks.at.slice(0, 10), language }).dates;
  const days = new Set(datesIn(form).flat());
  return stamps.every((each) => known.has(each)) && datesIn(text).every((each) => each.some((day) => days.has(day)));
}

/** An open bill has the values of its payment. One that the task saw before the write is known by having changed. */
export function whyWaiting(
  record: PageRecord,
  matcher: Matcher,
  { lines, control, values }: Marks,
): string | undefined {
  if (lines.some((text) => matcher.score({ cells: [{ text }], listed: true }) > 0)) return undefined;
  const offered = record.offers?.find((name) => control.endsWith(` ${JSON.stringify(name)}`));
  if (offered) return `that record still offers ${JSON.stringify(offered)}`;
  const isOfMoney = values.some(({ kind }) => kind === "number");
  return isOfMoney && matcher.isStillDue(record) ? "that record bears only a date that is still to come" : undefined;
}
