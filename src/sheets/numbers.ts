import { amountIn } from "../base/amounts.js";
import { quoted } from "./sheet.js";

export const hasDigit = (text = ""): boolean => /\d/.test(text);

/** Compares 12 digits: a spreadsheet keeps 15, and its sums blur the last few. */
export const isSameNumber = (a: number, b: number): boolean => Math.abs(a - b) <= Math.max(Math.abs(a), 1) * 1e-12;

export const plainNumber = (value: number): string =>
  value.toLocaleString("en", { useGrouping: false, maximumSignificantDigits: 15 });

export function hiddenValue(text: string, value: number): string {
  return `it shows ${quoted(text)} but holds ${plainNumber(value)}. Give it a format that shows the whole number, or round the number`;
}

/** Why a cell cannot be trusted, if its text is an amount other than its value. */
export function differsFromShown(text: string, value: number): string | undefined {
  const scale = text.includes("%") ? 100 : 1;
  const readings = [amountIn(text, "."), amountIn(text, ",")].filter((each) => each !== undefined);
  const differs = readings.length > 0 && !readings.some((each) => isSameNumber(each, value * scale));
  return differs ? hiddenValue(text, value) : undefined;
}
