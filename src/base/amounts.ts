/** Digits with their separators, and around them a sign, brackets, or a currency's sign or code. */
const AMOUNT = /^([^\p{L}\d]*(?:\p{L}{1,3}[^\p{L}\d-]*(?: -)?)?)(\d[\d.,'’\s]*)([^\p{L}\d]*(?:\p{L}{1,3}\.?)?\)?)$/u;
/** As in "100,–", where the dash stands for no cents. */
const NO_CENTS = /(?<=\d[.,])\p{Pd}{1,2}/u;
/** As in "$.50". The point of "Fr.50" belongs to the currency. */
const NO_UNITS = /^[^\p{L}\d]*(?:\p{L}{1,3}[^\p{L}\d.,]+)?(?=[.,]\d)/u;

/** Undefined if the text is no amount with that decimal mark. */
export function amountIn(text: string, mark: "." | ","): number | undefined {
  const inFull = text.replace(NO_CENTS, "00").replace(NO_UNITS, (lead) => `${lead}0`);
  const [, before = "", digits, after = ""] = AMOUNT.exec(inFull) ?? [];
  const [whole = "", fraction = "0", ...more] = digits?.trim().split(mark) ?? [];
  if (more.length > 0 || !/^(\d+|\d{1,3}(\D\d{2,3})*\D\d{3})$/.test(whole) || !/^\d*$/.test(fraction)) return undefined;
  return Number(`${whole.replace(/\D/g, "")}.${fraction}`) * (/[\p{Pd}−(]/u.test(before + after) ? -1 : 1);
}
