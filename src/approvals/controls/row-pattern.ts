// What the first row of a sheet has shown of where each column goes, and whether a later row's proposal does the same.
import { clip, foldName } from "../../base/text.js";
import type { NamedValue, Proposal } from "../../loop/requests.js";
import { holdingsOf, holds, isSameText, settingsOf, type Holding, type RowValues } from "./holdings.js";

const TICKED = "✓";

/** A field or the like. `key` is the same for each row. */
interface Place extends NamedValue {
  key: string;
  /** `task`: the task has put it there. `site`: the page has. `request`: only the HTTP request has it. */
  from: "task" | "site" | "request";
}

export interface RowPattern {
  /** By their keys, with the first row's values. */
  places: Record<string, Omit<Place, "key"> & { holdings: Holding[] }>;
  /** By column, the settings in which the page's text, tables and addresses showed its value. */
  settings: Record<string, string[]>;
  /** The first row's values of the columns that were found nowhere. */
  unfound: RowValues;
}

function placesOf({ overview, request, attachments, typed = [] }: Proposal): Place[] {
  const { record = [], entered = [], filled = [], readRequest } = overview ?? {};
  const seen = new Map<string, number>();
  const inPart = (part: string, from: Place["from"], values: NamedValue[]) =>
    values.map(({ name, value }): Place => {
      const key = `${part} ${name}`;
      seen.set(key, (seen.get(key) ?? 0) + 1);
      return { key: `${key} ${seen.get(key)}`, name, value, from };
    });
  // Which box is ticked is what varies, so its label is its value.
  const asChoice = (field: NamedValue) => (field.value === TICKED ? { name: "Ticked", value: field.name } : field);
  const isTick = ({ value }: NamedValue) => value.startsWith(TICKED);
  const showsTicks = entered.filter(isTick).length >= typed.filter(isTick).length;
  return [
    ...inPart("record", "site", record),
    ...inPart("field", "task", entered.map(asChoice)),
    ...inPart(
      "sent",
      "task",
      entered.flatMap(({ name, sentAs }) => (sentAs === undefined ? [] : { name, value: sentAs })),
    ),
    ...inPart("field", "site", filled.map(asChoice)),
    ...inPart("typed", "task", showsTicks ? typed.filter((each) => !isTick(each)) : typed),
    ...inPart(
      "file",
      "task",
      attachments.map(({ name, sha256 }) => ({ name: "Attached", value: `${name} (${sha256})` })),
    ),
    ...inPart("request", "request", request?.fields ?? []),
    ...inPart("late", "task", readRequest ? [{ name: "The request", value: "may not be what the page shows" }] : []),
  ];
}

function textsOf({ overview, url, request }: Proposal): string[] {
  const { lines = [], tables = [] } = overview ?? {};
  const cells = tables.flatMap(({ columns, rows }) =>
    rows.flatMap((row) => row.map((cell, at) => `${columns[at]}: ${cell}`)),
  );
  const paths = [url, request?.url ?? ""].flatMap((each) => {
    const { pathname = "", searchParams = [] } = URL.parse(each) ?? {};
    return [pathname.replaceAll("/", " "), ...[...searchParams].map((pair) => pair.join(": "))];
  });
  return [...lines, ...cells, ...paths];
}

export function patternOf(proposal: Proposal, values: RowValues): RowPattern {
  const places = placesOf(proposal)
    .map((place) => ({ ...place, holdings: holdingsOf(place.value, values, place.from === "task") }))
    .filter(({ from, holdings }) => from !== "request" || holdings.length > 0);
  const texts = textsOf(proposal);
  const settings = Object.fromEntries(
    Object.entries(values).map(([column, value]) => [column, settingsOf(value, texts)]),
  );
  const held = new Set(places.flatMap(({ holdings }) => holdings.flatMap(({ columns }) => columns)));
  return {
    places: Object.fromEntries(places.map(({ key, ...place }) => [key, place])),
    settings,
    unfound: Object.fromEntries(
      Object.entries(values).filter(([column]) => !held.has(column) && !settings[column]?.length),
    ),
  };
}

/** The names of the fields that the site works out, whose values are not compared. */
export function computedIn({ places }: RowPattern): string[] {
  const computed = Object.values(places).filter(({ from, holdings }) => from === "site" && holdings.length === 0);
  return [...new Set(computed.map(({ name, value }) => clip(name || value, 60)))];
}

const quoted = (text: string | undefined) => (text ? JSON.stringify(clip(text, 100)) : "nothing");

/** Says in a sentence where a later row departs from the pattern. Undefined if it does not. */
export function departureOf(pattern: RowPattern, proposal: Proposal, values: RowValues): string | undefined {
  const places = new Map(placesOf(proposal).map((place) => [place.key, place]));
  for (const [key, first] of Object.entries(pattern.places)) {
    const { value = "", from } = places.get(key) ?? {};
    const has = `${quoted(first.name)} has ${quoted(value)}`;
    const lacking = first.holdings.find((holding) => !holds(holding, value, values));
    if (lacking)
      return `${has}, and the sheet has ${lacking.columns.map((column) => quoted(values[column])).join(" and ")}.`;
    // The site may work a value out anew, but only the task empties a field or takes a tick out.
    const isFree = first.holdings.length > 0 || (first.from === "site" && from === "site");
    if (!isFree && !isSameText(value, first.value)) return `${has}, and had ${quoted(first.value)} in the first row.`;
  }
  const extra = [...places.values()].find(({ key, from }) => from !== "request" && !Object.hasOwn(pattern.places, key));
  if (extra) return `${quoted(extra.name)} has ${quoted(extra.value)}, and had nothing in the first row.`;
  const texts = textsOf(proposal);
  for (const [column, wanted] of Object.entries(pattern.settings)) {
    const [value = "", first] = [values[column], pattern.unfound[column]];
    if (first !== undefined && foldName(first) !== foldName(value))
      return `The first row's page did not show where ${quoted(value)} goes, so that cannot be compared.`;
    const found = settingsOf(value, texts, 1);
    if (value && !wanted.every((setting) => found.includes(setting)))
      return `The page does not show ${quoted(value)} wherever it showed the first row's value.`;
  }
  return undefined;
}
