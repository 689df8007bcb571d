// Whether a record on a page is a submission's. A list shows only some of what was entered, and in its own way.
import { foldName, WORD } from "../../base/text.js";
import type { PageRecord } from "../../browser/in-page/page-records.js";
import { figuresIn, isSameAmount, type Calendar, type Figures } from "./figures.js";
import type { Mark, Marks } from "./marks.js";

/** A shorter word is in many records by chance. */
const TELLING_LENGTH = 3;
const CLIPPED_LENGTH = 15;
/** Scripts with no spaces between their words. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]/gu;
/** A site may date a record by a time zone that is this far behind. */
const ZONE_MS = 12 * 3_600_000;

export const textOf = ({ cells }: PageRecord): string => cells.flatMap(({ text }) => text || []).join(" | ");

/** The letters and digits of a text. */
export const squeezed = (text: string): string => foldName(text).replace(/[^\p{L}\p{N}]/gu, "");

const wordsOf = (text: string): string[] => (foldName(text).replace(UNSPACED, " $& ").match(WORD) ?? []).map(squeezed);

interface Read {
  /** By cell. */
  words: string[][];
  figures?: Figures;
}

const reads = new WeakMap<PageRecord, Read>();

/** Compares the records of one page with one set of a submission's values. */
export class Matcher {
  private readonly calendar: Calendar;
  private readonly names: Mark[];
  private readonly numbers: Map<Mark, number[]>;
  private readonly words: Map<Mark, string[]>;
  private readonly shownElsewhere = new Map<Mark, number>();
  /** The amounts and days that the form showed, whether they were entered or worked out. */
  private readonly totals: number[];
  private readonly days: Set<string>;

  /** @param all the page's records. They tell which of the values this list has a column for. */
  constructor(
    private readonly marks: Marks,
    private readonly values: readonly Mark[],
    private readonly all: readonly PageRecord[] = [],
    language?: string,
  ) {
    this.calendar = { today: marks.at.slice(0, 10), language };
    const figuresOf = (text: string) => figuresIn(text, this.calendar);
    const isName = ({ kind, value }: Mark) =>
      kind === "reference" ||
      ((kind === "text" || kind === "choice") &&
        (squeezed(value).length >= TELLING_LENGTH || wordsOf(value).length > 1));
    this.names = values.filter(isName);
    this.words = new Map(values.map((mark) => [mark, wordsOf(mark.value)]));
    const numbers = values.filter(({ kind }) => kind === "number");
    this.numbers = new Map(
      numbers.map((mark) => [mark, figuresOf(mark.value).numbers.flatMap(({ readings }) => readings)]),
    );
    const shown = figuresOf([marks.context, ...values.map(({ value }) => value)].join("\n"));
    const sum = [...this.numbers.values()].reduce((total, [first = 0]) => total + first, 0);
    this.totals = [sum, ...shown.numbers.flatMap(({ readings, isMoney }) => (isMoney ? readings : []))].filter(
      (each) => each > 0,
    );
    this.days = new Set(shown.dates.flat());
  }

  /** Whether the record has anything in common with the submission that others would not. */
  resembles(record: PageRecord): boolean {
    const telling = this.names.length > 0 ? this.names : [...this.numbers.keys()];
    return telling.some((mark) => this.shows(record, mark) && !this.isCommon(mark, record)) || this.score(record) > 0;
  }

  /** A site may write a reference in a way of its own, and then only the amount gives the record away. */
  hasAmount(record: PageRecord): boolean {
    return record.listed === true && [...this.numbers.keys()].some((mark) => this.shows(record, mark));
  }

  /** How many of the values the record shows. It is 0 if the record is not the submission's. */
  score(record: PageRecord): number {
    const names = this.names.filter((mark) => this.shows(record, mark));
    if (names.length === 0 && this.names.length > 0) return 0;
    const numbers = [...this.numbers.keys()].filter((mark) => this.shows(record, mark));
    const { numbers: figures } = this.figuresOf(record);
    const ours = figures.filter(({ readings }) => readings.some((reading) => this.isOurs(reading)));
    const hasReference = names.some(({ kind }) => kind === "reference");
    const hasAmount = ours.length > 0;
    const isByChance = (mark: Mark) => mayBeCount(mark, record);
    if (!hasAmount && names.length < this.names.length && names.every(isByChance)) return 0;
    const needsAmount = this.numbers.size > 0 && (!hasReference || !record.listed || figures.length > 0);
    if (needsAmount && !hasAmount) return 0;
    const money = figures.filter(({ isMoney }) => isMoney);
    if (money.length > 0 && this.numbers.size + this.totals.length > 0 && !money.some((each) => ours.includes(each)))
      return 0;
    if (!hasReference && !this.isToldApart(record, names, numbers)) return 0;
    const shown = new Set([...names, ...numbers]);
    const isDenied = (mark: Mark) => !shown.has(mark) && this.denies(record, mark, hasReference);
    return this.values.some(isDenied) ? 0 : names.length + Math.max(numbers.length, Number(hasAmount));
  }

  /** Whether `some` or `every` date of the record is from before the submission, and was not on its form. */
  isOlder(record: PageRecord, which: "some" | "every"): boolean {
    const earliest = new Date(Date.parse(this.marks.at) - ZONE_MS).toISOString().slice(0, 10);
    const isNow = (day: string) => day >= earliest && Date.parse(day) - Date.parse(this.marks.at) < 3 * ZONE_MS;
    const isEarlier = (days: string[]) =>
      days.some((day) => day < earliest) && !days.some((day) => isNow(day) || this.days.has(day));
    const { dates } = this.figuresOf(record);
    return dates.length > 0 && dates[which](isEarlier);
  }

  /** Whether the record has dates, and all are still to come and were not on the form, as a due date is. */
  isStillDue(record: PageRecord): boolean {
    const isAhead = (day: string) => Date.parse(day) - Date.parse(this.marks.at) >= 3 * ZONE_MS && !this.days.has(day);
    const isNear = (day: string) => Math.abs(Date.parse(day) - Date.parse(this.marks.at)) < 3 * ZONE_MS;
    const { dates } = this.figuresOf(record);
    return dates.length > 0 && dates.every((days) => days.some(isAhead) && !days.some(isNear));
  }

  /** With no reference to go by, a record needs a name that the list's other records lack, or else every number. */
  private isToldApart(record: PageRecord, names: Mark[], numbers: Mark[]): boolean {
    if (this.names.length === 0) return numbers.length > 0 && numbers.length === this.numbers.size;
    const typed = this.names.filter(({ kind }) => kind !== "choice");
    if (this.numbers.size === 0 && typed.length > 0) return names.some((mark) => typed.includes(mark));
    return names.length === this.names.length || names.some((mark) => !this.isCommon(mark, record));
  }

  /** Whether the record has something else in the place of a value that it does not show. */
  private denies(record: PageRecord, mark: Mark, hasReference: boolean): boolean {
    const { kind, label = "", name = "" } = mark;
    const isOnlyOne = this.values.filter((other) => other.label === mark.label).length === 1;
    const cell = record.cells.find(
      ({ column }) => column && [label, name].some((each) => squeezed(each) === squeezed(column)),
    );
    if (cell?.text && isOnlyOne && kind !== "date" && !(kind === "number" && hasReference && this.numbers.size > 1))
      return true;
    if (kind === "date" || (kind === "number" && (hasReference || !/^\d{3,}$/.test(mark.value)))) return false;
    if (kind !== "number" && !this.names.includes(mark)) return false;
    if (kind !== "number" && kind !== "choice" && this.countElsewhere(mark) > 0 && !hasReference) return true;
    // R-3 stands where R-2 would.
    const [word = "", ...more] = this.words.get(mark) ?? [];
    if ((kind !== "reference" && kind !== "number") || more.length > 0)
      return kind === "choice" && !hasReference && this.countElsewhere(mark) > 0;
    const shapeOf = (each: string) =>
      each.replace(/\d+/g, (digits) => (/\p{L}/u.test(each) ? "#" : "#".repeat(digits.length)));
    const own = [...this.words.values()].flat();
    const isAmount = (each: string) =>
      this.figuresOf(record).numbers.some(
        ({ readings, isMoney }) =>
          isMoney && readings.some((reading) => [1, 100].some((unit) => isSameAmount(reading * unit, Number(each)))),
      );
    return this.read(record)
      .words.flat()
      .some(
        (each) =>
          shapeOf(each) === shapeOf(word) && !own.includes(each) && !isAmount(each) && !this.isYear(record, each),
      );
  }

  private isYear(record: PageRecord, word: string): boolean {
    return this.figuresOf(record)
      .dates.flat()
      .some((day) => day.startsWith(word) || day.replaceAll("-", "") === word);
  }

  private isOurs(amount: number): boolean {
    return [...this.numbers.values(), this.totals].some((readings) =>
      readings.some((each) => isSameAmount(each, amount)),
    );
  }

  /** A currency, say, which most records of the list share. */
  private isCommon(mark: Mark, record: PageRecord): boolean {
    if (mark.kind !== "choice") return false;
    const others = this.all.filter((each) => each.listed && each !== record).length;
    return others >= 3 && this.countElsewhere(mark) * 2 > others + 1;
  }

  private countElsewhere(mark: Mark): number {
    const count =
      this.shownElsewhere.get(mark) ?? this.all.filter((each) => each.listed && this.shows(each, mark)).length;
    this.shownElsewhere.set(mark, count);
    return count;
  }

  private shows(record: PageRecord, mark: Mark): boolean {
    const amounts = this.numbers.get(mark);
    const sought = this.words.get(mark) ?? [];
    const { words } = this.read(record);
    if (!amounts)
      return words.some((cell, at) => hasRun(cell, sought) || isShortened(record.cells[at]?.text ?? "", cell, mark));
    const figures = this.figuresOf(record).numbers;
    return figures.some(({ readings }) =>
      readings.some((reading) => amounts.some((each) => isSameAmount(each, reading))),
    );
  }

  private read(record: PageRecord): Read {
    const read = reads.get(record) ?? { words: record.cells.map(({ text }) => wordsOf(text)) };
    reads.set(record, read);
    return read;
  }

  private figuresOf(record: PageRecord): Figures {
    // A currency may have a cell of its own.
    return (this.read(record).figures ??= figuresIn(record.cells.map(({ text }) => text).join("\n"), this.calendar));
  }
}

/** The 1 of "1 comment" is not the id of record 1. A small number is an id for certain only after a #, or at the head of a row. */
function mayBeCount({ value }: Mark, { cells }: PageRecord): boolean {
  if (!/^\d+$/.test(value) || value.length >= TELLING_LENGTH) return false;
  const headsRow = cells.length > 1 && cells[0]?.text === value;
  return !headsRow && !cells.some(({ text }) => new RegExp(`#${value}(?!\\d)`).test(text));
}

/** Whether the words stand together in the cell. A long code, such as an IBAN, may be written whole or in groups. */
function hasRun(cell: string[], sought: string[]): boolean {
  const whole = sought.join("");
  const mayRegroup = whole.length >= CLIPPED_LENGTH;
  return cell.some((first, start) => {
    if (whole === "" || !whole.startsWith(first)) return false;
    if (!mayRegroup) return sought.every((word, offset) => cell[start + offset] === word);
    let run = "";
    for (let at = start; run.length < whole.length && at < cell.length; at++) run += cell[at];
    return run === whole;
  });
}

/** A list may clip a long text, and may show an option without the code that a form adds to it. */
function isShortened(text: string, words: string[], { kind, value }: Mark): boolean {
  const shown = words.join("");
  if (kind === "choice" && /\p{L}{4}/u.test(shown)) {
    const rest = wordsOf(value).filter((word) => !words.includes(word));
    return hasRun(wordsOf(value), words) && rest.every((word) => /\d/.test(word));
  }
  return /(…|\.\.\.)$/.test(text) && shown.length >= CLIPPED_LENGTH && squeezed(value).startsWith(shown);
}
