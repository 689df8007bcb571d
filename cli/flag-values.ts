import { InvalidArgumentError } from "commander";
import ms from "ms";
import type { Cap, Tier } from "../src/loop/policy/policy-options.js";

export function wholeNumber(text: string): number {
  if (/^[1-9]\d{0,5}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
}

export function smallCount(text: string): number {
  if (/^(\d|10)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number from 0 to 10.");
}

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError("Give a port up to 65535, or 0 for any that is free.");
}

export function duration(text: string): number {
  const milliseconds: number | undefined = /^[\d.]{1,20} ?[a-z]{1,12}$/i.test(text)
    ? ms(text as ms.StringValue)
    : undefined;
  if (milliseconds !== undefined) return Math.round(milliseconds);
  throw new InvalidArgumentError("Give a number with a unit, such as 90s, 15m, 2h or 30d.");
}

/** From 30/m, 500/h or 1/10s. */
export function perMinute(text: string): number {
  const [, amount, times, unit = ""] = /^([1-9]\d{0,5}) ?\/ ?([1-9]\d{0,5})? ?([a-z]{1,12})$/i.exec(text) ?? [];
  const period: number | undefined = amount ? ms(`${times ?? 1}${unit}` as ms.StringValue) : undefined;
  if (period) return (Number(amount) * 60_000) / period;
  throw new InvalidArgumentError("Give a number for a period, such as 30/m, 500/h or 1/10s.");
}

export function keyValue(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (key) return { ...earlier, [key]: value };
  throw new InvalidArgumentError("Give NAME=VALUE.");
}

export function dollars(text: string): number {
  const amount = /^\$?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text.replace("$", "")) : 0;
  if (amount > 0) return amount;
  throw new InvalidArgumentError("Give an amount of US dollars above 0, such as 2.50.");
}

export const repeated = (text: string, earlier: string[] = []) => [...earlier, text];

export const rowNumbers = (text: string, earlier: number[] = []) => [
  ...earlier,
  ...text.split(",").map((each) => wholeNumber(each.trim())),
];

/** A comma or a third decimal could be meant in two ways. */
const MONEY = String.raw`(\d{1,12}(?:\.\d\d?)?) ?([A-Za-z]{3})?`;
const moneyOf = (currency?: string) => currency && { currency: currency.toUpperCase() };

/** From "1000 EUR=2" or "10000=1:directors". */
export function tier(text: string, earlier: Tier[] = []): Tier[] {
  const [, from, currency, approvers, group] =
    new RegExp(String.raw`^${MONEY} ?= ?(\d+)(?::(.+))?$`).exec(text.trim()) ?? [];
  if (from)
    return [...earlier, { from: +from, ...moneyOf(currency), approvers: Number(approvers), ...(group && { group }) }];
  throw new InvalidArgumentError(
    'Give an amount and a number of approvers, as "1000=2", "1000.50 EUR=2" or "10000 EUR=1:directors".',
  );
}

/** From "5000 EUR/day" or "800/batch". */
export function cap(text: string, earlier: Cap[] = []): Cap[] {
  const [, amount, currency, per] = new RegExp(String.raw`^${MONEY} ?/ ?(batch|day)$`).exec(text.trim()) ?? [];
  if (amount) return [...earlier, { per: per as Cap["per"], amount: +amount, ...moneyOf(currency) }];
  throw new InvalidArgumentError('Give an amount for a batch or a day, as "800/batch" or "5000.50 EUR/day".');
}
