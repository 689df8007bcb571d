// Reads how much a proposal would pay. Where that is not plain, it gives nothing, and the strictest rules apply.
import { foldName } from "../../base/text.js";
import type { Money } from "../../loop/policy/controls.js";
import type { Overview, Proposal, Table } from "../../loop/requests.js";
import { currencyIn, isCurrency, moneyIn, numbersIn, readingsOf, sumOf } from "./numbers.js";

/** Undefined stands for something that may be the amount, and cannot be read. */
type Candidate = Money | undefined;

/** @param labels the names under which the amount may stand. With none, the page must show only one amount. */
export function moneyOf(
  { overview, request }: Pick<Proposal, "overview" | "request">,
  labels: readonly string[],
): Candidate {
  if (!overview) return undefined;
  const { record, entered, filled, tables, readRequest } = overview;
  const found = labels.length > 0 ? labelled(overview, labels) : only(overview);
  const amounts = found.filter((each) => each !== undefined);
  if (amounts.length === 0 || amounts.length < found.length) return undefined;
  const amount = Math.max(...amounts.map((each) => each.amount));
  const isRewritten = entered.some(({ value, sentAs }) => sentAs !== undefined && moneyIn(value));
  const isSent = ({ value }: { value: string }) =>
    readingsOf(value).some((each) => [amount, Math.round(amount * 100)].includes(Math.abs(each)));
  if (isRewritten || (readRequest && !request?.fields.some(isSent))) return undefined;
  const values = [...record, ...entered, ...filled].map(({ name, value }) => (value === "✓" ? name : value));
  const own = amounts.flatMap(({ currency }) => currency ?? []);
  const beside = [...values, ...tables.flatMap(({ rows }) => rows.flat())].filter(isCurrency);
  const [currency, another] = new Set(own.length > 0 ? own : beside);
  return { amount, ...(currency && !another && { currency }) };
}

const amountsIn = (text: string): Money[] => numbersIn(text).flatMap((number) => moneyIn(number.text) ?? []);

const wordsOf = (text: string) =>
  ` ${foldName(text)
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;

/** Each field with such a label, each number in a line that has one, and the sum of each such column. */
function labelled({ record, entered, filled, tables, lines }: Overview, labels: readonly string[]): Candidate[] {
  const hasLabel = (text: string) => labels.some((label) => wordsOf(text).includes(wordsOf(label)));
  const fields = [...record, ...entered, ...filled].filter(({ name }) => hasLabel(name));
  // A list beside a form that has such a field is of other payments, unless the task has entered something in it.
  const own = tables.filter(({ hasEntered }) => hasEntered ?? fields.length === 0);
  const columns = own.flatMap((table) =>
    table.columns.flatMap((name, at) => (hasLabel(name) ? [total(table, at)] : [])),
  );
  const texts = [...lines, ...tables.flatMap(({ rows }) => rows.map((row) => row.join(" | ")))];
  // A heading has its number in the next line.
  const inText = texts.flatMap((line, at) =>
    hasLabel(line) ? amountsIn(/\d/.test(line) ? line : (texts[at + 1] ?? "")) : [],
  );
  return [...fields.flatMap(({ value }) => (/\d/.test(value) ? [moneyIn(value)] : [])), ...inText, ...columns];
}

/** A footer that has the sum of the rows above it is a total. Any other, such as a tax, adds to them. */
function total({ rows, footers = [] }: Table, column: number): Candidate {
  const currencies = new Set<string>();
  let sum = 0;
  for (const [at, { [column]: cell }] of rows.entries()) {
    if (!cell) continue;
    const money = moneyIn(cell);
    if (!money) return undefined;
    if (money.currency) currencies.add(money.currency);
    if (!footers.includes(at) || money.amount !== sum) sum = sumOf([sum, money.amount]);
  }
  const [currency, another] = currencies;
  return another ? undefined : { amount: sum, ...(currency && { currency }) };
}

/** The one number in the fields, or else the sum of money in the text, if the page has no larger number. */
function only({ record, entered, filled, tables, lines }: Overview): Candidate[] {
  const values = [
    ...[...record, ...entered, ...filled].map(({ value }) => value),
    ...tables.flatMap(({ rows }) => rows.flat()),
  ];
  const inFields = values.flatMap((value) => moneyIn(value) ?? []);
  const inText = [...values.filter((value) => !moneyIn(value)), ...lines].flatMap(numbersIn).map(({ text }) => text);
  const isMoney = (text: string) => /[.,]\d\d(?!\d)|\p{Sc}/u.test(text) || currencyIn(text);
  const sums = [...inFields, ...inText.filter(isMoney).flatMap((text) => moneyIn(text) ?? [])];
  const [amount = 0, another] = new Set(sums.map((each) => each.amount));
  const hasLarger = inText.some((text) => (moneyIn(text)?.amount ?? 0) > amount);
  return inFields.length > 1 || another !== undefined || hasLarger ? [] : sums;
}
