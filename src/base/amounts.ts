/** Digits with their separators, and around them a sign, brackets, or a currency's sign or code. */
const AMOUNT = /^([^\p{L}\d]*(?:\p{L}{1,3}[^\p{L}\d-]*(?: -)?)?)(\d[\d.,'’\s]*)([^\p{L}\d]*(?:\p{L}{1,3}\.?)?\)?)$/u;

/** Undefined if the text is no amount with that decimal mark. */
export function amountIn(text: string, mark: "." | ","): number | undefined {
  const [, before = "", digits, after = ""] = AMOUNT.exec(text) ?? [];
  const [whole = "", fraction = "0", ...more] = digits?.trim().split(mark) ?? [];
  if (more.length > 0 || !/^(\d+|\d{1,3}(\D\d{2,3})*\D\d{3})$/.test(whole) || !/^\d*$/.test(fraction)) return undefined;
  return Number(`${whole.replace(/\D/g, "")}.${fraction}`) * (/[-−(]/.test(before + after) ? -1 : 1);
}
