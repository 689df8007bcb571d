// Numbers as people and sites write them. What can be read in two ways has both readings.
import { amountIn } from "../../base/amounts.js";
import type { Money } from "../../loop/policy/controls.js";

const CODES = new Set(Intl.supportedValuesOf("currency"));
/** Other signs, such as $ and kr, stand for several currencies. */
const SIGNS: Record<string, string> = { "€": "EUR", "₹": "INR", "₺": "TRY", "₪": "ILS", "₴": "UAH" };
/** A longer number is an account's, and arithmetic would lose its last digits. */
const MAX_DIGITS = 15;
const DATE_OR_TIME = /\d+([-/.])\d\d?\1\d+(?![\d.,]?\d)|\d+:\d\d(:\d\d)?/g;
/** With its currency. The digits of a reference, such as INV-7, are no number. */
const NUMBER =
  /(?:\p{Sc} ?|\b[A-Z]{3} ?)?(?<![\d.,])\d(?:[\d.,'’]*\d| (?=\d{3}(?!\d))\d{3})*(?: ?\p{Sc}| ?[A-Z]{3}\b)?/gu;

export const MARKS = [".", ","] as const;
export type Mark = (typeof MARKS)[number];

export const isCurrency = (code: string): boolean => CODES.has(code);

export function currencyIn(text: string): string | undefined {
  const code = text.match(/(?<!\p{L})[A-Z]{3}(?!\p{L})/gu)?.find(isCurrency);
  return code ?? SIGNS[/\p{Sc}/u.exec(text)?.[0] ?? ""];
}

/** The number that a whole text is, with its sign, if it has this decimal mark. */
export function numberOf(text: string, mark: Mark): number | undefined {
  const plain = text.normalize("NFKC").trim();
  const isCode = plain.replace(/\D/g, "").length > MAX_DIGITS || /^0\d/.test(plain);
  const isReference = /\p{L}[-_/#]?\d|\d\p{L}/u.test(plain) && !currencyIn(plain);
  return isCode || isReference ? undefined : amountIn(plain, mark);
}

/** Undefined unless all the cells are numbers, and it is plain which decimal mark they have. */
export function numbersOf(cells: string[]): number[] | undefined {
  const readings = MARKS.map((mark) => cells.flatMap((cell) => numberOf(cell, mark) ?? []));
  const [first, second] = readings.filter(({ length }) => length === cells.length);
  return second?.some((amount, at) => amount !== first?.[at]) ? undefined : first;
}

export function readingsOf(text: string): number[] {
  return [...new Set(MARKS.map((mark) => numberOf(text, mark)))].filter((each) => each !== undefined);
}

/** The larger reading counts, and a credit counts as a payment does. */
export function moneyIn(text: string): Money | undefined {
  const [readings, currency] = [readingsOf(text).map(Math.abs), currencyIn(text)];
  return readings.length > 0 ? { amount: Math.max(...readings), ...(currency && { currency }) } : undefined;
}

/** Each number in a text, with the text before and after it. */
export function numbersIn(given: string): { text: string; before: string; after: string }[] {
  const line = given.normalize("NFKC").replace(DATE_OR_TIME, " ");
  return [...line.matchAll(NUMBER)].flatMap(({ 0: found, index }) => {
    // Three capitals that are no currency's are a word beside the number.
    const text = found.replace(/[A-Z]{3}/g, (code) => (isCurrency(code) ? code : "")).trim();
    const at = index + found.indexOf(text);
    const [before, after] = [line.slice(0, at), line.slice(at + text.length)];
    return /\p{L}[-_/#]?$/u.test(before) || readingsOf(text).length === 0 ? [] : { text, before, after };
  });
}

export const sumOf = (amounts: readonly number[]): number =>
  amounts.reduce((sum, amount) => sum + Math.round(amount * 1000), 0) / 1000;
