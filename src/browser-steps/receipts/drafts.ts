// Tells a record that the site has saved from a row that a page has drawn of what is being edited. Nothing here does I/O.
import { idsIn } from "../../base/text.js";
import type { PageRecord, PageRecords } from "../../browser/in-page/page-records.js";
import { figuresIn } from "./figures.js";
import { markOf, type Mark, type Marks } from "./marks.js";
import { squeezed, textOf } from "./matching.js";

const TIME = /\b\d\d?:\d\d\b/g;
/** Any other number may be an amount that the page has worked out, or the number of a line. */
const SERIAL = /^\d{3,}(?= \|)|(?<=#)\d+/g;

/**
 * Whether a row that a script has drawn may be a line of an unsaved form. It is none if the site has added a reference,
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
