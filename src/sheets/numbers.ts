import { quoted } from "./sheet.js";

/** Digits with their separators, and around them a sign, brackets, or a currency's sign or code. */
const AMOUNT = /^([^\p{L}\d]*(?:\p{L}{1,3}[^\p{L}\d-]*(?: -)?)?)(\d[\d.,'’\s]*)([^\p{L}\d]*(?:\p{L}{1,3}\.?)?\)?)$/u;

export const hasDigit = (text = ""): boolean => /\d/.test(text);

/** Undefined if the text is no amount with that decimal mark. */
export function amountIn(text: string, mark: "." | ","): number | undefined {
  const [, before = "", digits, after = ""] = AMOUNT.exec(text) ?? [];
  const [whole = "", fraction = "0", ...more] = digits?.trim().split(mark) ?? [];
  if (more.length > 0 || !/^(\d+|\d{1,3}(\D\d{2,3})*\D\d{3})$/.test(whole) || !/^\d*$/.test(fraction)) return undefined;
  return Number(`${whole.replace(/\D/g, "")}.${fraction}`) * (/[-−(]/.test(before + after) ? -1 : 1);
}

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
