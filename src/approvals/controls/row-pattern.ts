// What the first row of a sheet has shown of where each column goes, and whether a later row's proposal does the same.
import { clip, foldName } from "../../base/text.js";
import type { Proposal } from "../../loop/requests.js";
import { readingsOf } from "./amount.js";

/** A shorter value is in a request, or in a longer text, by chance. */
const TELLING = 3;
const ORDERS = ["012", "021", "102", "120", "201", "210"];

export type RowValues = Record<string, string>;

/** A field, a cell or the like. `key` is the same for each row. */
interface Place {
  key: string;
  name: string;
  value: string;
  /** The task has put it there. */
  entered?: boolean;
  /** A person sees it only in the folded request. */
  hidden?: boolean;
}

type Holding =
  /** `orders` is for a date: the ways in which the place may have arranged its three numbers. */
  | { column: string; orders?: string[] }
  /** A text with columns in it. Every second part is a column's name. */
  | { parts: string[] };

export interface RowPattern {
  /** By a place's key. A place that holds no column has the first row's value. */
  places: Record<string, { name: string; value: string; entered?: boolean; holds: Holding[] }>;
  /** For columns that only the page's text shows: a line that has them. */
  lines: string[][];
  /** The columns that were found anywhere. */
  found: string[];
}

function placesOf({ overview, request, attachments }: Proposal): Place[] {
  const { record = [], entered = [], filled = [], tables = [], readRequest } = overview ?? {};
  const seen = new Map<string, number>();
  const place = (part: string, name: string, value: string, more?: Partial<Place>): Place => {
    const key = `${part} ${name}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return { key: `${key} ${seen.get(key)}`, name, value, ...more };
  };
  const cells = tables.flatMap(({ columns, rows, entered = [] }, table) =>
    rows.flatMap((row, line) =>
      row.flatMap((value, at) => {
        const isEntered = entered.some(([y, x]) => y === line && x === at);
        return value ? place(`table ${table} ${line}`, columns[at] ?? "", value, { entered: isEntered }) : [];
      }),
    ),
  );
  return [
    ...record.map(({ name, value }) => place("record", name, value)),
    ...entered.map(({ name, value }) => place("field", name, value, { entered: true })),
    ...entered.flatMap(({ name, sentAs }) =>
      sentAs === undefined ? [] : place("sent", name, sentAs, { entered: true }),
    ),
    ...filled.map(({ name, value }) => place("field", name, value)),
    ...cells,
    ...attachments.map(({ name, sha256 }) => place("file", "Attached", `${name} (${sha256})`, { entered: true })),
    ...(request?.fields ?? []).map(({ name, value }) => place("request", name, value, { hidden: true })),
    ...(readRequest ? [place("late", "The request", "may not be what the page shows", { entered: true })] : []),
  ];
}

/** Two amounts are equal only if neither can be read in another way. */
function isEqual(one: string, other: string): boolean {
  const [[first, ...more], [second, ...others]] = [readingsOf(one), readingsOf(other)];
  const unitOf = (text: string) => text.replace(/[^\p{L}\p{Sc}]/gu, "");
  const hasOtherUnit = unitOf(one) !== "" && unitOf(other) !== "" && unitOf(one) !== unitOf(other);
  const isSameNumber = first !== undefined && first === second && more.length + others.length === 0 && !hasOtherUnit;
  // A code with a zero in front is no number.
  return foldName(one) === foldName(other) || (isSameNumber && ![one, other].some((text) => /^0\d/.test(text.trim())));
}

function ordersOf(shown: string, given: string): string[] {
  const [one, other] = [shown, given].map((text) => /^(\d+)[-/.](\d+)[-/.](\d+)$/.exec(text.trim())?.slice(1));
  return one && other
    ? ORDERS.filter((order) => one.every((part, at) => +part === Number(other[Number(order[at])])))
    : [];
}

/** A text, cut at each whole word or number that is a column's value. */
function partsOf(text: string, values: RowValues): string[] {
  const telling = Object.entries(values).filter(([, value]) => value.length >= TELLING);
  let parts = [text];
  for (const [column, value] of telling.sort(([, a], [, b]) => b.length - a.length)) {
    const whole = new RegExp(
      `(?<![\\p{L}\\p{N}])${value.replace(/[^\p{L}\p{N}]/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`)}(?![\\p{L}\\p{N}])`,
      "u",
    );
    parts = parts.flatMap((part, at) =>
      at % 2
        ? part
        : part
            .split(whole)
            .flatMap((piece) => [column, piece])
            .slice(1),
    );
  }
  return parts;
}

const filledIn = (parts: string[], values: RowValues) =>
  parts.map((part, at) => (at % 2 ? values[part] : part)).join("");
const columnsIn = (parts: string[]) => parts.filter((_, at) => at % 2);

function holdingsOf({ value, hidden, entered }: Place, values: RowValues): Holding[] {
  const whole = Object.entries(values).flatMap(([column, given]): Holding[] => {
    if (!given || (!entered && given.length < TELLING && hidden)) return [];
    const orders = ordersOf(value, given);
    return isEqual(value, given) ? [{ column }] : orders.length > 0 ? [{ column, orders }] : [];
  });
  const parts = whole.length > 0 || hidden || readingsOf(value).length > 0 ? [] : partsOf(value, values);
  return parts.length > 1 ? [{ parts }] : whole;
}

export function patternOf(proposal: Proposal, values: RowValues): RowPattern {
  const places = placesOf(proposal).map((place) => ({ ...place, holds: holdingsOf(place, values) }));
  const held = places.flatMap(({ holds }) =>
    holds.flatMap((each) => ("parts" in each ? columnsIn(each.parts) : each.column)),
  );
  const rest = Object.fromEntries(Object.entries(values).filter(([column]) => !held.includes(column)));
  const inText = (proposal.overview?.lines ?? []).map((line) => partsOf(line, rest));
  const lines = Object.keys(rest).flatMap((column) =>
    inText.filter((parts) => columnsIn(parts).includes(column)).slice(0, 1),
  );
  const kept = places.filter(({ hidden, holds }) => !hidden || holds.length > 0);
  return {
    places: Object.fromEntries(
      kept.map(({ key, name, value, entered, holds }) => [key, { name, value, entered, holds }]),
    ),
    lines,
    found: [...new Set([...held, ...lines.flatMap(columnsIn)])],
  };
}

/** The names of the fields that the site works out, which are not compared. */
export function computedIn({ places }: RowPattern): string[] {
  const computed = Object.values(places).filter(({ entered, holds }) => !entered && holds.length === 0);
  return [...new Set(computed.map(({ name, value }) => clip(name || value, 60)))];
}

/** Says in a sentence where a later row departs from the pattern. Undefined if it does not. */
export function departureOf(pattern: RowPattern, proposal: Proposal, values: RowValues): string | undefined {
  if (pattern.found.length === 0) return "The first row's page showed none of the sheet's values.";
  const places = new Map(placesOf(proposal).map((place) => [place.key, place]));
  const quoted = (text: string | undefined) => (text ? JSON.stringify(clip(text, 100)) : "nothing");
  for (const [key, { name, value: first, entered, holds }] of Object.entries(pattern.places)) {
    const { value = "", entered: isEntered } = places.get(key) ?? {};
    for (const holding of holds) {
      const wanted = "parts" in holding ? filledIn(holding.parts, values) : (values[holding.column] ?? "");
      const orders = "orders" in holding ? holding.orders : undefined;
      const isHeld = orders ? orders.every((order) => ordersOf(value, wanted).includes(order)) : isEqual(value, wanted);
      if (!isHeld) return `${quoted(name)} has ${quoted(value)}, and the sheet has ${quoted(wanted)}.`;
    }
    if (holds.length === 0 && (entered || isEntered) && !isEqual(value, first))
      return `${quoted(name)} has ${quoted(value)}, and had ${quoted(first)} in the first row.`;
  }
  const extra = [...places.values()].find(({ key, entered }) => entered && !Object.hasOwn(pattern.places, key));
  if (extra) return `${quoted(extra.name)} has ${quoted(extra.value)}, and had nothing in the first row.`;
  const lines = (proposal.overview?.lines ?? []).map(foldName);
  const lacking = pattern.lines.map((parts) => filledIn(parts, values)).find((line) => !lines.includes(foldName(line)));
  return lacking && `The page does not say ${quoted(lacking)}.`;
}
