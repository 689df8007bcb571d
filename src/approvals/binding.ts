// What an approval binds, as a list of parts, and how a later proposal differs from it.
import { clip, comparable } from "../base/text.js";
import type { Ref } from "../loop/journal/identity.js";
import type { Proposed } from "../loop/journal/writes.js";
import type { Difference, NamedValue, Proposal } from "../loop/requests.js";
import type { CompareInput } from "../loop/steps.js";
import type { SiteRules } from "../store/site-rules.js";
import type { Artifacts } from "../store/store.js";
import { proposalText } from "./proposal-text.js";

const FORMAT = 1;
const MAX_VALUE = 1000;
/** Two pages that differ by more than this are not aligned line by line. */
const MAX_EDITS = 500;

/** The places that a person reads come first. Each of the last two says again what those do, and more. */
const PLACES = ["action", "record", "field", "table", "text", "file", "header", "request", "value", "wording"] as const;

export interface Part extends NamedValue {
  place: (typeof PLACES)[number];
  /** The digest of a value that is not shown, such as a password. */
  sealed?: string;
  /** The hidden fields and headers that hold this value. It is not bound if one of those is a token. */
  from?: string[];
  /** It is a notice, which may go away by itself. */
  passing?: true;
}

export const storeParts = (parts: Part[], artifacts: Artifacts): Promise<Ref> =>
  artifacts.putJson({ format: FORMAT, parts });

async function readParts(ref: Ref, artifacts: Artifacts): Promise<Part[]> {
  const { format, parts } = await artifacts.getJson<{ format: number; parts: Part[] }>(ref);
  if (format !== FORMAT) throw new Error(`An approval has the format ${format}, which needs a newer Perdure.`);
  return parts;
}

/** The proposal with its differences from the approval, or null if there are none. */
export async function compareProposals(
  { approved, proposed }: CompareInput,
  artifacts: Artifacts,
  siteRules?: SiteRules,
): Promise<Pick<Proposed, "stored" | "summary"> | null> {
  const [was, now, proposal] = await Promise.all([
    readParts(approved.bound, artifacts),
    readParts(proposed.bound, artifacts),
    artifacts.getJson<Proposal>(proposed.stored),
  ]);
  const varying = (await siteRules?.varyingParts(URL.parse(proposal.url)?.origin ?? "")) ?? [];
  const entered = (proposal.overview?.entered ?? []).map(({ value }) => comparable(value));
  // A site rule never hides a change of what the task has entered, or of the record that it acts on.
  const names = new Map([...partNames(was), ...partNames(now)]);
  const nameOf = (part: Part) => (entered.includes(comparable(part.value)) ? undefined : names.get(part));
  const differences = await differencesOf(was, now, { tokens: approved.tokens, varying, nameOf: siteRules && nameOf });
  if (differences.length === 0) return null;
  const whole = { ...proposal, differences };
  return { stored: await artifacts.putJson(whole), summary: proposalText(whole) };
}

const PART_WORDS: Partial<Record<Part["place"], string>> = {
  field: "the field",
  request: "the request's",
  header: "the request's",
};

/** How a site rule names each part that it can. A name that two parts of a page would have is given to neither. */
function partNames(parts: Part[]): [Part, string][] {
  const named = parts.flatMap((part, at): [Part, string][] => {
    const name = partName(part, parts[at - 1]);
    return name === undefined ? [] : [[part, name]];
  });
  const times = new Map<string, number>();
  for (const [, name] of named) times.set(name, (times.get(name) ?? 0) + 1);
  return named.filter(([, name]) => times.get(name) === 1);
}

/** A line is known by its words, so only its numbers may change. One that is only an amount is known by the line above it. */
function partName({ place, name, value, sealed }: Part, above: Part | undefined): string | undefined {
  if (place === "text") {
    const hasWords = (text: string) => /\p{L}{4}|\p{Lo}{2}/u.test(text);
    const words = hasWords(value)
      ? value
      : above?.place === "text" && hasWords(above.value) && `${above.value} ${value}`;
    return words && /\d/.test(value) ? `the numbers in ${JSON.stringify(unnumbered(words))}` : undefined;
  }
  const isNamed = place === "field" ? name !== "" : /^(Field|Header) /.test(name);
  return PART_WORDS[place] && isNamed && !sealed ? `${PART_WORDS[place]} ${JSON.stringify(name)}` : undefined;
}

const unnumbered = (text: string) => text.replace(/-?\d(?:[\d.,'’]*\d)?/g, "#");

interface Leeway {
  tokens?: string[];
  /** The names of the parts that change by themselves on this site. */
  varying?: string[];
  nameOf?: (part: Part) => string | undefined;
}

export async function differencesOf(was: Part[], now: Part[], leeway: Leeway = {}): Promise<Difference[]> {
  const { tokens = [], varying = [], nameOf = () => undefined } = leeway;
  const ignored: Difference[] = [];
  const paired = (gone: Part[], come: Part[]) =>
    pairs(gone, come, nameOf).filter((each) => !varying.includes(each.part ?? "") || !ignored.push(each));
  // The last two places hold the ignored values once more.
  const masked = (part: Part): Part => {
    if (part.place !== "value" && part.place !== "wording") return part;
    const texts = ignored.flatMap(({ was, now }) => [was, now]);
    return {
      ...part,
      value: texts.reduce((value: string, text) => (text ? value.replace(text, "") : value), part.value),
    };
  };
  const { diffArrays } = await import("diff");
  const keyOf = ({ name, value, sealed, from = [] }: Part) =>
    JSON.stringify([name, from.some((source) => tokens.includes(source)) ? null : (sealed ?? value)]);
  const found: Difference[] = [];
  for (const place of PLACES) {
    if (found.length > 0 && (place === "value" || place === "wording")) break;
    // Sorting is stable, so lines, which have no name, keep their order.
    const [before = [], after = []] = [was, now].map((parts) =>
      parts
        .filter((part) => part.place === place)
        .map(masked)
        .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name)),
    );
    const changes = diffArrays(before.map(keyOf), after.map(keyOf), { maxEditLength: MAX_EDITS });
    if (!changes) found.push(...paired(before, after));
    let gone: Part[] = [];
    for (const { added, removed, count } of changes ?? []) {
      const [left, right] = [before.splice(0, added ? 0 : count), after.splice(0, removed ? 0 : count)];
      if (!removed) found.push(...paired(gone, added ? right : []));
      gone = removed ? left : [];
    }
    found.push(...paired(gone, []));
  }
  return found;
}

/** Matches what has gone with what stands in its place. */
function pairs(gone: Part[], come: Part[], nameOf: NonNullable<Leeway["nameOf"]>): Difference[] {
  const rest = [...come];
  const changed = gone.flatMap((own): Difference | [] => {
    const { name, value, passing } = own;
    const at = rest.findIndex((part) => part.name === name);
    const [other] = at < 0 ? [] : rest.splice(at, 1);
    if (!other) return passing ? [] : { name, was: clip(value, MAX_VALUE) };
    const part = nameOf(own) === nameOf(other) ? nameOf(own) : undefined;
    return { name, ...whereTheyDiffer(value, other.value), ...(part && { part }) };
  });
  return [...changed, ...rest.map(({ name, value }) => ({ name, now: clip(value, MAX_VALUE) }))];
}

/** Long texts are shown from just before the first character that differs. */
function whereTheyDiffer(was: string, now: string): Pick<Difference, "was" | "now"> {
  let same = 0;
  while (same < was.length && was[same] === now[same]) same++;
  const from = same > MAX_VALUE / 5 ? same - 50 : 0;
  const shown = (text: string) => clip((from > 0 ? "…" : "") + text.slice(from).toWellFormed(), MAX_VALUE);
  return { was: shown(was), now: shown(now) };
}
