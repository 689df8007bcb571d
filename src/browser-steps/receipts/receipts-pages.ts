// Which pages list a submission's record, and which address the model's find teaches.
import { fillAddress, placeholdersOf } from "../../base/receipts-address.js";
import { idsIn } from "../../base/text.js";
import { isToken } from "../../browser/gate/request-fields.js";
import type { PageRecord } from "../../browser/in-page/page-records.js";
import type { ReceiptsPage } from "../../store/site-rule-records.js";
import type { Marks } from "./marks.js";
import { squeezed, textOf } from "./matching.js";

export interface PageToRead {
  /** The address as it was given, which may have placeholders. */
  page: string;
  url: string;
}

/** A site rule applies if it is for the submission's control, and the submission has a value for each placeholder. */
export function pagesFor(marks: Marks, given: readonly string[], rules: readonly ReceiptsPage[]): PageToRead[] {
  const valueOf = (name: string) => marks.values.find((mark) => mark.name === name || mark.label === name)?.value;
  const ruled = rules
    .filter(({ url, control = marks.control }) => control === marks.control && placeholdersOf(url).every(valueOf))
    .map(({ url }) => ({ page: url, url: fillAddress(url, (name) => valueOf(name) ?? "") }));
  // An input in an address differs from task to task, and the page is the same.
  const own = given.map((url) => ({ page: url.replace(/=[^&#]*/g, "="), url }));
  return [...own, ...ruled].filter(({ url }, index, all) => all.findIndex((other) => other.url === url) === index);
}

/**
 * The address with a placeholder wherever it has one of the submission's values. Undefined if the page is this one
 * record's own, and so would not show the next, or if the address has a token.
 */
export function addressToLearn(address: string, record: PageRecord, marks: Marks): string | undefined {
  const fields = marks.values.filter(({ name, label, value }) => (name || label) && squeezed(value).length >= 2);
  const { origin, pathname, searchParams } = new URL(address);
  if (pathname.includes(";") || [...searchParams].some(([name, value]) => isToken({ name, value }))) return undefined;
  const parts = address.slice(origin.length).split(/([/?&=#;])/);
  const own = new Set(idsIn(textOf(record)));
  const inForm = new Set(idsIn(marks.address));
  let isRecords = false;
  const general = parts.map((part, index) => {
    const text = new URLSearchParams(`_=${part}`).get("_") ?? part;
    const field =
      parts[index + 1] === "=" ? undefined : fields.find(({ value }) => value.toLowerCase() === text.toLowerCase());
    if (field) return `{{${field.name || field.label}}}`;
    const isInPath = !parts.slice(0, index).includes("?");
    const isOwnId = (id: string) =>
      !inForm.has(id) && (isInPath ? /^\d+$/.test(id) || own.has(id) : own.has(id) && id.length > 1);
    isRecords ||= idsIn(text).some(isOwnId);
    return part;
  });
  return isRecords ? undefined : origin + general.join("");
}
