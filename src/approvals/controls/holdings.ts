// The ways in which a field or a text can hold the value of a sheet's column.
import { foldName } from "../../base/text.js";
import { MARKS, numberOf, numbersIn, readingsOf, type Mark } from "./numbers.js";

/** A shorter value is in a page or a request by chance, unless the task has typed it. */
const TELLING = 2;
const ORDERS = ["012", "021", "102", "120", "201", "210"];

export type RowValues = Record<string, string>;

/** Each list has every way of writing that fits the first row. A later row must fit all that can apply to it. */
export interface Holding {
  columns: string[];
  /** For a number: the decimal marks of the field and of the sheet. */
  marks?: [Mark, Mark][];
  /** For a date: the order of its three numbers. */
  orders?: string[];
  /** For a text with columns in it. Every second part is a column's name. */
  parts?: string[];
}

/** An account's number may be written in groups. */
export function isSameText(one: string, other: string): boolean {
  const plain = (text: string) => foldName(text).replace(/(?<=\d) (?=\d)/g, "");
  return plain(one) === plain(other);
}

function marksOf(shown: string, given: string): [Mark, Mark][] {
  const [unit, own] = [shown, given].map((text) => text.replace(/[^\p{L}\p{Sc}]/gu, ""));
  const pairs =
    unit && own && unit !== own ? [] : MARKS.flatMap((one) => MARKS.map((other): [Mark, Mark] => [one, other]));
  return pairs.filter(([one, other]) => numberOf(shown, one) === (numberOf(given, other) ?? NaN));
}

function ordersOf(shown: string, given: string): string[] {
  const [one, other] = [shown, given].map((text) => /^(\d+)[-/.](\d+)[-/.](\d+)$/.exec(text.trim())?.slice(1));
  return one && other
    ? ORDERS.filter((order) => one.every((part, at) => +part === Number(other[Number(order[at])])))
    : [];
}

/** Matches a value as whole words. */
function wordsPattern(value: string): RegExp {
  const literal = value.replace(/[^\p{L}\p{N}]/gu, (each) => `\\u{${each.codePointAt(0)?.toString(16)}}`);
  return new RegExp(`(?<![\\p{L}\\p{N}]|\\d[.,])${literal}(?![\\p{L}\\p{N}]|[.,]\\d)`, "giu");
}

function partsOf(text: string, values: [column: string, value: string][]): string[] {
  let parts = [text];
  for (const [column, value] of values.toSorted(([, a], [, b]) => b.length - a.length)) {
    const cut = (part: string) =>
      part
        .split(wordsPattern(value))
        .flatMap((piece) => [column, piece])
        .slice(1);
    parts = parts.flatMap((part, at) => (at % 2 ? part : cut(part)));
  }
  return parts;
}

/** @param isTyped the task has put the value there */
export function holdingsOf(shown: string, values: RowValues, isTyped: boolean): Holding[] {
  const given = Object.entries(values).filter(([, value]) => value.length >= (isTyped ? 1 : TELLING));
  const whole = given.flatMap(([column, value]): Holding | [] => {
    const [marks, orders] = [marksOf(shown, value), ordersOf(shown, value)];
    if (marks.length > 0) return { columns: [column], marks };
    return isSameText(shown, value) ? { columns: [column] } : orders.length > 0 ? { columns: [column], orders } : [];
  });
  const telling = given.filter(([, value]) => value.length > TELLING);
  const parts = whole.length > 0 || !isTyped || readingsOf(shown).length > 0 ? [] : partsOf(shown, telling);
  return parts.length > 1 ? [{ columns: parts.filter((_, at) => at % 2), parts }] : whole;
}

export function holds(
  { columns: [column = ""], marks, orders, parts }: Holding,
  shown: string,
  values: RowValues,
): boolean {
  const value = parts?.map((part, at) => (at % 2 ? values[part] : part)).join("") ?? values[column] ?? "";
  if (orders) return orders.every((order) => ordersOf(shown, value).includes(order));
  const readable = marks?.filter(
    ([one, other]) => numberOf(shown, one) !== undefined && numberOf(value, other) !== undefined,
  );
  const isAsGiven = isSameText(shown, value);
  if (!readable?.length) return isAsGiven;
  const fits = ([one, other]: [Mark, Mark]) => marksOf(shown, value).some(([a, b]) => a === one && b === other);
  // What is copied from the sheet is right, unless the first row has shown that the two differ in their marks.
  return readable.every(fits) || (isAsGiven && readable.some(fits));
}

/** Where texts show a value: the word before it, and whether it ends its line. @param least the length of the shortest value to look for */
export function settingsOf(value: string, texts: readonly string[], least = TELLING): string[] {
  if (value.length < least) return [];
  const [readings, pattern] = [readingsOf(value), wordsPattern(value)];
  const inText = (text: string) =>
    readings.length > 0
      ? numbersIn(text).filter((number) =>
          readingsOf(number.text).some((each) => readings.map(Math.abs).includes(each)),
        )
      : [...text.matchAll(pattern)].map(({ index }) => ({
          before: text.slice(0, index),
          after: text.slice(index + value.length),
        }));
  const settings = texts.flatMap(inText).map(({ before, after }) => {
    const [word = ""] = /\p{L}+(?=\P{L}*$)/u.exec(before.slice(-50)) ?? [];
    return `${foldName(word)} ${/[\p{L}\p{N}]/u.test(after)}`;
  });
  return [...new Set(settings)];
}
