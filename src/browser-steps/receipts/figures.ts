// Reads the amounts and dates in a text, however a site writes them. What can be read in two ways has both readings.
import { LRUCache } from "lru-cache";
import { amountIn } from "../../base/amounts.js";

const DIGITS = /\d(?:[\d.,'’]|[ \u00a0\u202f](?=\d{3}(?!\d)))*/g;
/** The digits of a reference, such as R-2 or #7, which are no number. */
const IN_REFERENCE = /(?<![A-Za-z])([A-Za-z]+[-_/]?|#)\d[\w/-]*/g;
const TIME = /(?:T|\b)\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?Z?/g;
const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
/** A page's own language is tried as well. */
const LANGUAGES = "en de fr es it nl pt sv da nb fi pl cs tr ru".split(" ");

export interface Figure {
  readings: number[];
  /** It has cents or a currency, so it is no count or serial number. */
  isMoney: boolean;
}

/** The days that a date may mean, each as `2026-12-31`. A month alone gives its last day. */
export type DateReadings = string[];

export interface Figures {
  numbers: Figure[];
  dates: DateReadings[];
}

export interface Calendar {
  /** As `2026-12-31`. A date with no year is in the twelve months up to this day. */
  today: string;
  language?: string;
}

/** A list is read again and again while a record is waited for, and most of its texts stay the same. */
const figuresRead = new LRUCache<string, Figures>({
  maxSize: 1_000_000,
  sizeCalculation: (_, key) => key.length + 100,
});

/** The result is shared, so do not change it. */
export function figuresIn(text: string, calendar: Calendar): Figures {
  if (!/\p{N}/u.test(text)) return { numbers: [], dates: [] };
  const key = `${calendar.today} ${calendar.language}\n${text}`;
  const figures = figuresRead.get(key) ?? readFigures(text, calendar);
  figuresRead.set(key, figures);
  return figures;
}

function readFigures(text: string, calendar: Calendar): Figures {
  const dates: DateReadings[] = [];
  let rest = text.normalize("NFKC").replace(TIME, " ");
  for (const { pattern, read } of dateFormats(calendar))
    rest = rest.replace(pattern, (whole, ...groups: string[]) => {
      const readings = read(...groups).flatMap(dayOf);
      if (readings.length === 0) return whole;
      dates.push(readings);
      return " ";
    });
  return { numbers: numbersIn(rest), dates };
}

function numbersIn(given: string): Figure[] {
  const text = given.replace(IN_REFERENCE, (word, letters: string, at: number) => {
    // CHF-1'250.00 is an amount, and TOP-7 is not.
    const code = /^[.,'’]\d/.test(given.slice(at + word.length)) ? letters.replace(/-$/, "") : letters;
    return CURRENCIES.has(code) ? word : "x";
  });
  return [...text.matchAll(DIGITS)].flatMap(({ 0: found, index }) => {
    const digits = found.replace(/\D+$/, "");
    const [before, after] = [text.slice(Math.max(0, index - 5), index), text.slice(index + digits.length).slice(0, 5)];
    const [left = "", right = ""] = [/[A-Za-z]+(?= ?-?$)/.exec(before)?.[0], /^ ?([A-Za-z]+)/.exec(after)?.[1]];
    const hasCurrency =
      /\p{Sc} ?-?$/u.test(before) || /^ ?\p{Sc}/u.test(after) || [left, right].some((code) => CURRENCIES.has(code));
    const isInWord = /([A-Za-z\d][-_/]?|#)$/.test(before) || /^([A-Za-z]|[-_/][A-Za-z\d])/.test(after);
    if (isInWord && !hasCurrency) return [];
    // "7 100" may be one number or two.
    const parts = digits.includes(" ") ? [digits, ...digits.split(" ")] : [digits];
    const readings = parts
      .flatMap((part) => [amountIn(part, "."), amountIn(part, ",")])
      .filter((each) => each !== undefined);
    return readings.length > 0 ? { readings, isMoney: hasCurrency || /[.,]\d\d$/.test(digits) } : [];
  });
}

export const isSameAmount = (a: number, b: number): boolean => Math.abs(a - b) < 0.0005;

type Day = [year: number, month: number, day: number];

interface DateFormat {
  pattern: RegExp;
  read: (...groups: string[]) => Day[];
}

function dayOf([year, month, day]: Day): string[] {
  const date = new Date(Date.UTC(year < 100 ? 2000 + year : year, month - 1, day));
  const isReal = date.getUTCMonth() === month - 1 && Math.abs(date.getUTCFullYear() - 2050) <= 100;
  return isReal ? [date.toISOString().slice(0, 10)] : [];
}

const formats = new LRUCache<string, DateFormat[]>({ max: 20 });

function dateFormats({ today, language = "" }: Calendar): DateFormat[] {
  const known = formats.get(`${today} ${language}`);
  if (known) return known;
  const months = monthsByName(language);
  const month = `(${[...months.keys()].sort((a, b) => b.length - a.length).join("|")})\\.?`;
  const numberOf = (name = "") => months.get(name.toLowerCase()) ?? 0;
  const whole = (source: string) => new RegExp(`(?<![A-Za-z\\d][-_/.]?)${source}(?![A-Za-z\\d]|[-_/.,]\\d)`, "giu");
  const lastOf = (year: number, at: number): Day => [year, at, new Date(Date.UTC(year, at, 0)).getUTCDate()];
  const inYear = (year: string | undefined, at: number, day: number): Day[] => {
    if (year) return [[Number(year), at, day]];
    const present = Number(today.slice(0, 4));
    const isAhead = Date.UTC(present, at - 1, day - 1) > Date.parse(today);
    return [[isAhead ? present - 1 : present, at, day]];
  };
  const made: DateFormat[] = [
    { pattern: whole("(\\d{4}) ?[-/.年년] ?(\\d\\d?) ?[-/.月월] ?(\\d\\d?)"), read: (y, m, d) => [[+y, +m, +d]] },
    {
      pattern: whole("(\\d\\d?)([-/.])(\\d\\d?)\\2(\\d{4}|\\d\\d)"),
      read: (a, _, b, y) => [
        [+y, +b, +a],
        [+y, +a, +b],
      ],
    },
    { pattern: whole(`${month} (\\d\\d?)(?:st|nd|rd|th)?,? (\\d{4})`), read: (m, d, y) => inYear(y, numberOf(m), +d) },
    {
      pattern: whole(`(\\d\\d?)(?:\\.|st|nd|rd|th|er)?[ -](?:de )?${month}(?:,?[ -](?:de )?(\\d{4}))?`),
      read: (d, m, y) => inYear(y, numberOf(m), +d),
    },
    { pattern: whole(`${month} (\\d{4})`), read: (m, y) => [lastOf(+y, numberOf(m))] },
    { pattern: whole(`${month} (\\d\\d?)(?:st|nd|rd|th)?`), read: (m, d) => inYear(undefined, numberOf(m), +d) },
    { pattern: whole("(20\\d\\d)[-/](\\d\\d)"), read: (y, m) => [lastOf(+y, +m)] },
  ];
  formats.set(`${today} ${language}`, made);
  return made;
}

const monthNames = new LRUCache<string, Map<string, number>>({ max: 20 });

function monthsByName(language: string): Map<string, number> {
  const own = /^[a-z]{2,3}/i.exec(language)?.[0].toLowerCase() ?? "en";
  const names = monthNames.get(own) ?? new Map<string, number>();
  for (const locale of names.size > 0 ? [] : new Set([own, ...LANGUAGES]))
    for (const month of ["long", "short"] as const) {
      const format = new Intl.DateTimeFormat(locale, { month, day: "numeric", calendar: "gregory", timeZone: "UTC" });
      for (let at = 1; at <= 12; at++) {
        const part = format.formatToParts(Date.UTC(2026, at - 1, 15)).find(({ type }) => type === "month");
        const name = part?.value.toLowerCase().replace(/\.$/, "") ?? "";
        if (/^\p{L}{3,}$/u.test(name) && !names.has(name)) names.set(name, at);
      }
    }
  monthNames.set(own, names);
  return names;
}
