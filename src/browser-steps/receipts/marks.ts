// The values by which a page may show a submission's record.
import { clip, foldName, idsIn } from "../../base/text.js";
import type { PageRecord } from "../../browser/in-page/page-records.js";
import type { Action } from "../submissions/action.js";
import { figuresIn } from "./figures.js";

export const MARKS_FORMAT = 1;
const MAX_MARKS = 100;
const MAX_ROWS = 200;
const MAX_CONTEXT = 6000;
const MAX_NAMES = 8;
/** A longer text is a memo. */
const MAX_NAME = 40;

export interface Mark {
  /** The field's `name`, and the label that a person reads beside it. */
  name?: string;
  label?: string;
  value: string;
  /** A `reference` is a word with a digit, such as INV-7. A `choice` is the text of an option. */
  kind: "reference" | "number" | "date" | "text" | "choice";
}

/** What a receipts page listed just before the submission was sent. */
export interface Count {
  /** The address as it was given, and as it was opened. */
  page: string;
  url: string;
  /** The records that resemble the submission, each with the number of its page. */
  records: (PageRecord & { page: number })[];
  /** How many pages were read, and whether they were all. */
  pages: number;
  isWhole: boolean;
  controls: string[];
  surroundings: string;
  /** Digests of the requests that the page still had out. Each was a long poll, or else a list that was slow. */
  unanswered?: string[];
}

export interface Marks {
  format: typeof MARKS_FORMAT;
  site: string;
  control: string;
  /** The page on which it was made, and when. */
  address: string;
  at: string;
  values: Mark[];
  /** It has no values of its own. These are the references of the record that the task had opened. */
  isBare?: true;
  /** A digest of the fields that its page asked for. */
  form?: string;
  /** The rows whose boxes were ticked. A request for one of them has one of its `keys` as its `record`. */
  rows: { keys: string[]; values: Mark[] }[];
  /** The text of the form or row, which may have a total or a date that the site worked out. */
  context: string;
  /** The lines of that page, and of those before it, that resembled the submission already. */
  lines: string[];
  counts: Count[];
}

export function markOf(value: string, at: string, isChoice = false): Mark {
  const { numbers, dates } = figuresIn(value, { today: at.slice(0, 10) });
  const letters = value.match(/\p{L}/gu)?.length ?? 0;
  const isCode = /^\S+$/.test(value) ? /\p{N}/u.test(value) : /^([A-Z\d]{2,4} ){2,}[A-Z\d]{1,4}$/.test(value);
  if (dates.length === 1 && numbers.length === 0 && letters < 14) return { value, kind: "date" };
  const isAmount =
    numbers.length === 1 && dates.length === 0 && (letters === 0 || (numbers[0]?.isMoney && letters <= 3));
  if (isAmount && !/^0\d/.test(value) && value.replace(/\D/g, "").length <= 15) return { value, kind: "number" };
  return { value, kind: isChoice ? "choice" : isCode ? "reference" : "text" };
}

/** Values that a secret is part of are left out. */
export function marksOf(action: Action, redact: (text: string) => string, digest: (text: string) => string): Marks {
  const { subject, entered, site, control } = action;
  const { setting, details } = subject;
  const at = new Date().toISOString();
  const clean = (marks: Mark[]) =>
    marks.filter(({ value }) => value !== "" && redact(value) === value).slice(0, MAX_MARKS);
  const rowMarks = (name: string) =>
    clean(name.split(" | ").map((text, index) => (index === 0 && /^\d+$/.test(text) ? asId(text) : markOf(text, at))));
  const labelOf = (value: string) => details?.values.find((each) => each.value === value)?.name;
  const fields = entered.filter(({ value }) => !value.startsWith("✓"));
  const typed = fields.map(({ name, value, sent }) => ({
    ...markOf(value.trim(), at, sent !== undefined),
    name,
    label: labelOf(value),
  }));
  // A form that came filled in is known by what it shows.
  const given =
    entered.length > 0 || setting?.row ? [] : (setting?.shownValues ?? []).map((value) => markOf(value, at));
  const named = setting?.row
    ? rowMarks(setting.row.name)
    : idsIn(setting?.heading ?? "")
        .filter((id) => isRecordId(action, id))
        .map(asId);
  // A dialog's title often names the record that it acts on. A bare number there may as well count its steps.
  const titled = idsIn(setting?.row ? "" : (setting?.dialog ?? ""))
    .filter((id) => isRecordId(action, id) && !named.some(({ value }) => value === id))
    .map((id) => markOf(id, at))
    .filter(({ kind }) => kind === "reference");
  const rows = entered
    .filter(({ value }) => /^✓./.test(value))
    .slice(0, MAX_ROWS)
    .map(({ value, sent = "" }) => ({ keys: idsIn(`${sent} ${value}`).map(digest), values: rowMarks(value.slice(1)) }));
  const values = clean([...named, ...titled, ...typed, ...given]);
  return {
    ...{
      format: MARKS_FORMAT,
      site: redact(site),
      control: clip(redact(control), 80),
      at,
      rows,
      lines: [],
      counts: [],
    },
    address: clip(redact(setting?.address ?? ""), 2000),
    form: digest((setting?.asksFor ?? []).join()),
    ...(values.length + rows.length > 0 ? { values } : { values: clean(chosenReferences(action, at)), isBare: true }),
    context: clip(redact(subject.text), MAX_CONTEXT),
  };
}

/** An action with no values of its own, such as the OK of "Are you sure?", is for the record that the task has opened. */
function chosenReferences({ subject: { setting }, chosen }: Action, at: string): Mark[] {
  const shown = new Set([...(setting?.heldIds ?? []), ...(setting?.shownIds ?? [])]);
  return [...shown]
    .filter((id) => /\p{L}/u.test(id) && chosen.has(id))
    .map((id) => markOf(id, at))
    .filter(({ kind }) => kind === "reference")
    .slice(0, MAX_NAMES);
}

const asId = (value: string): Mark => ({ value, kind: "reference" });

/** While values are being entered, an id that the task did not choose may be a draft's. */
const isRecordId = ({ entered, chosen, ids }: Action, id: string) => (entered.length > 0 ? chosen : ids).has(id);

/** The sets of values that must each be on a page for a write to have its receipt. Most writes have one. */
export function wantedFor({ values, rows }: Marks, record: string | undefined): Mark[][] {
  const own = rows.filter(({ keys }) => record !== undefined && keys.includes(record));
  const sets = rows.length === 0 ? [values] : (own.length === 1 ? own : rows).map((row) => row.values);
  return sets.every((set) => set.some(({ kind }) => kind !== "date")) ? sets : [];
}

/**
 * What says which record a submission is for: its references, or else the names that an amount goes with. An amount, a
 * date or a long memo may be corrected after a refusal, and it is still for the same record. A form with no amount
 * and no reference is known by its first name.
 */
export function namesOf({ values, rows }: Marks): string[] {
  const all = [...rows.flatMap((row) => row.values), ...values];
  const numbers = all.filter(({ kind }) => kind === "number");
  const serials = numbers.slice(0, -1).filter(({ value }) => /^\d{4,}$/.test(value));
  const references = all.filter(({ kind }) => kind === "reference");
  const texts = all.filter(({ kind }) => kind === "text" || kind === "choice");
  const short = texts.filter(({ value }, index) => index === 0 || (numbers.length > 0 && value.length <= MAX_NAME));
  const names = references.length > 0 ? references : [...serials.slice(0, 1), ...short];
  return names.slice(0, MAX_NAMES).map(({ value }) => plainName(value));
}

/** The short texts that were typed. */
export function wordsOf({ values }: Marks): string[] {
  const short = values.filter(({ kind, name, value }) => kind === "text" && name && value.length <= MAX_NAME);
  return short.slice(0, MAX_NAMES).map(({ value }) => plainName(value));
}

/** With no punctuation and no leading zeros. */
export const plainName = (text: string): string => foldName(text).replace(/(?<!\d)0+(?=\d)|[^\p{L}\p{N}]/gu, "");
