// Lists what an approval binds.
import type { Part } from "../../approvals/binding.js";
import { formFields } from "../../browser/gate/request-body.js";
import type { PageLine } from "../../browser/in-page/overview.js";
import type { NamedValue, Proposal } from "../../loop/requests.js";
import type { Scene } from "./scene.js";

const CURRENCY = `\\p{Sc}|(kr|${Intl.supportedValuesOf("currency").join("|")})\\b`;
/** Text that may be a clock or a countdown. "50:00 kr" is an amount. */
export const CLOCK = new RegExp(
  `(?<!\\d[ .,]?(?=\\d{3}))\\b\\d{1,3}:\\d\\d(:\\d\\d)?\\b(?!\\s?(${CURRENCY}))|\\b\\d+ ?(s|secs?|seconds?)\\b`,
  "gu",
);
/** An age such as "Saved 2 minutes ago" would differ before anybody could answer. */
export const AGE =
  /\b(just now|(\d+|an?|a few) ?(s|m|h|d|sec|min|hr|second|minute|hour|day|week|month|year)s? ago)\b/gi;
/** A shorter value may equal a hidden one by chance. */
const TOKEN_LENGTH = 6;

export const headerSource = (name: string): string => `header ${name}`;

const timeless = (text: string) => text.replace(AGE, "…").replace(CLOCK, "…");

const inPlace = (place: Part["place"], values: NamedValue[]): Part[] =>
  values.map(({ name, value }) => ({ place, name, value }));

export function lineParts(lines: PageLine[]): Part[] {
  return lines.map(({ text, passing }) => ({
    ...{ place: "text", name: "", value: timeless(text) },
    ...(passing && { passing }),
  }));
}

/** @param wording all the text of the control's form, without what is known to change by itself */
export function pageParts({ details, page }: Scene, wording: string): Part[] {
  const files = details.attachments.map(({ name, sha256 }) => ({ name: "Attached", value: `${name} (${sha256})` }));
  const rows = page.tables
    .flatMap(({ columns, rows }) => [columns, ...rows])
    .map((row) => ({ name: "", value: timeless(row.join(" | ")) }));
  return [
    ...inPlace(
      "record",
      page.record.map(({ name, value }) => ({ name, value: timeless(value) })),
    ),
    ...inPlace("field", page.fields),
    ...inPlace("table", rows),
    ...lineParts(page.lines),
    ...inPlace("file", files),
    ...inPlace("value", details.values),
    { place: "wording", name: "", value: wording },
  ];
}

export function actionParts(action: string, { details: { url, leadsTo = "" } }: Scene): Part[] {
  return inPlace("action", [
    { name: "Action", value: action },
    { name: "Page", value: url },
    { name: "Leads to", value: leadsTo },
  ]);
}

export interface ShownRequest extends NonNullable<Proposal["request"]> {
  headers: (NamedValue & { sealed?: string; raw: string })[];
  /** The digest of what the request has and a person is not shown. */
  sealed?: string;
}

export function requestParts(
  { method, url, fields, headers, sealed }: ShownRequest,
  { unshown, details }: Scene,
): Part[] {
  const [path = "", query = ""] = url.split(/\?(.*)/);
  const sourcesOf = ({ name, value }: NamedValue) => {
    const holds = (each: NamedValue) => each.value === value && (each.name === name || value.length >= TOKEN_LENGTH);
    return unshown.filter(holds).map((each) => each.name);
  };
  const hidden = (from: string[]) => from.length > 0 && { from };
  return [
    { place: "action", name: "Control", value: timeless(details.control ?? "") },
    { place: "request", name: "Request", value: `${method} ${path}` },
    ...[...formFields(query), ...fields].map((field): Part => ({
      place: "request",
      ...field,
      name: `Field ${field.name}`,
      ...hidden(sourcesOf(field)),
    })),
    ...(sealed ? [{ place: "request", name: "What cannot be shown", value: "••••••", sealed } as const] : []),
    ...headers.map(({ raw, name, ...header }): Part => {
      const from = [headerSource(name), ...sourcesOf({ name, value: raw })];
      return { place: "header", name: `Header ${name}`, ...header, from };
    }),
  ];
}
