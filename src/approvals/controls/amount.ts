// Reads how much a proposal would pay. Where that is not plain, it gives nothing, and the strictest rules apply.
import { amountIn } from "../../base/amounts.js";
import { foldName } from "../../base/text.js";
import type { Money } from "../../loop/policy/controls.js";
import type { NamedValue, Overview, Table } from "../../loop/requests.js";

const CODES = new Set(Intl.supportedValuesOf("currency"));
/** Other signs, such as $ and kr, stand for several currencies. */
const SIGNS: Record<string, string> = { "€": "EUR", "₹": "INR", "₺": "TRY", "₪": "ILS", "₴": "UAH" };
/** In running text, only a number with cents, or beside a currency's sign or code, is an amount. */
const NUMBER_IN_TEXT =
  /(?<![\p{L}\d.,:/-])(\p{Sc} ?|[A-Z]{3} )?\d(?:[\d.,'’]*\d)?( ?\p{Sc}| [A-Z]{3}\b)?(?![\d:/-]|[.,]\d)/gu;

export const isCurrency = (code: string): boolean => CODES.has(code);

/** What a text may mean as a number, with its sign. "1.250" has two readings. A reference such as INV-7 has none. */
export function readingsOf(text: string): number[] {
  const plain = text.normalize("NFKC").trim();
  if (/\p{L}[-_/#]?\d|\d\p{L}/u.test(plain) && !currencyIn(plain)) return [];
  return [...new Set([amountIn(plain, "."), amountIn(plain, ",")])].filter((each) => each !== undefined);
}

function currencyIn(text: string): string | undefined {
  const code = text.match(/(?<!\p{L})[A-Z]{3}(?!\p{L})/gu)?.find(isCurrency);
  return code ?? SIGNS[/\p{Sc}/u.exec(text)?.[0] ?? ""];
}

/** The larger reading counts, and a credit counts as a payment does. */
export function moneyIn(text: string): Money | undefined {
  const [readings, currency] = [readingsOf(text).map(Math.abs), currencyIn(text)];
  return readings.length > 0 ? { amount: Math.max(...readings), ...(currency && { currency }) } : undefined;
}

export const sumOf = (amounts: readonly number[]): number =>
  amounts.reduce((sum, amount) => sum + Math.round(amount * 1000), 0) / 1000;

/** @param labels the names under which the amount may stand. With none, the page must show only one amount. */
export function moneyOf(overview: Overview | undefined, labels: readonly string[]): Money | undefined {
  if (!overview || overview.readRequest || overview.entered.some(({ sentAs }) => sentAs !== undefined))
    return undefined;
  const { record, entered, filled, tables } = overview;
  const fields = [...record, ...entered, ...filled];
  const found = labels.length > 0 ? labelled(fields, overview, labels) : only(fields, overview);
  const amounts = found.filter((each) => each !== undefined);
  if (amounts.length === 0 || amounts.length < found.length) return undefined;
  const cells = tables.flatMap(({ rows }) => rows.flat());
  const own = amounts.flatMap(({ currency }) => currency ?? []);
  const beside = [...fields.map(({ value }) => value), ...cells].filter(isCurrency);
  const [currency, another] = new Set(own.length > 0 ? own : beside);
  return { amount: Math.max(...amounts.map(({ amount }) => amount)), ...(currency && !another && { currency }) };
}

const plainLabel = (name: string) => foldName(name).replace(/[\s:*]+$/, "");

/** A field, a line of text or a row of a table that has such a label, or the sum of such a column. */
function labelled(fields: NamedValue[], { tables, lines }: Overview, labels: readonly string[]): (Money | undefined)[] {
  const wanted = labels.map(plainLabel);
  const isWanted = (name: string) => wanted.includes(plainLabel(name));
  const rows = tables.flatMap(({ rows }) => rows.map((row) => row.filter(Boolean).join(" ")));
  const inText = [...lines, ...rows].flatMap((line) => {
    const folded = foldName(line);
    const label = wanted.find((each) => folded.startsWith(each) && /^[\s:]/.test(folded.slice(each.length)));
    return (
      (label &&
        moneyIn(
          line
            .trim()
            .slice(label.length)
            .replace(/^[\s:]+/, ""),
        )) ||
      []
    );
  });
  const columns = tables.flatMap((table) =>
    table.columns.flatMap((name, at) => (isWanted(name) ? [total(table, at)] : [])),
  );
  return [...fields.filter(({ name }) => isWanted(name)).map(({ value }) => moneyIn(value)), ...inText, ...columns];
}

function total({ rows }: Table, column: number): Money | undefined {
  const cells = rows.flatMap((row) => row[column] || []).map(moneyIn);
  const amounts = cells.filter((each) => each !== undefined);
  const [currency, another] = new Set(amounts.flatMap(({ currency }) => currency ?? []));
  if (amounts.length < cells.length || another) return undefined;
  return { amount: sumOf(amounts.map(({ amount }) => amount)), ...(currency && { currency }) };
}

/** Any number in a field may be the amount, and lines with equal amounts add up. */
function only(fields: NamedValue[], { tables, lines }: Overview): Money[] {
  const inText = lines
    .flatMap((line) => [...line.matchAll(NUMBER_IN_TEXT)].map(([text]) => text))
    .filter((text) => /[.,]\d\d(?!\d)|\p{Sc}/u.test(text) || currencyIn(text));
  const read = (texts: string[]) => texts.flatMap((text) => moneyIn(text) ?? []);
  const inFields = read([...fields.map(({ value }) => value), ...tables.flatMap(({ rows }) => rows.flat())]);
  const all = [...inFields, ...read(inText)];
  return inFields.length <= 1 && new Set(all.map(({ amount }) => amount)).size === 1 ? all : [];
}
