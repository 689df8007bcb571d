// Compares a request with earlier requests, and with what the task has entered.
import { amountOf, comparable, idsIn } from "../../base/text.js";
import type { RequestKeys } from "../../loop/journal/identity.js";
import type { NamedValue } from "../../loop/requests.js";
import { packedIn } from "./request-body.js";
import { isToken, serialNumbersOf } from "./request-fields.js";
import type { RequestIdentity } from "./request-identity.js";

/** A UUID, a time or the like, which a page makes anew for each try. */
const MACHINE_MADE = /^(?=.*\d)[\w+/=.:-]{12,}$/;
/** A word, a switch or a small code, as a page sends to say what is to be done. */
const MODE = /^([\p{L}_-]{1,30}|\d)$/u;
const ID_FIELD = /(^|\.)ids?(\.\d+|\[\])?$/i;
/** A shorter value, such as "1", is in many requests by chance. */
const TELLING_LENGTH = 3;
/** A value this long is also looked for inside longer fields. */
const SOUGHT_LENGTH = 5;
/** A longer string of letters and digits may be a whole payment in code. */
const LONGEST_ID = 40;

/** A set of ids in lower case, which may be known only by their digests. */
export type Ids = Pick<ReadonlySet<string>, "has">;

export const isTelling = (value: string): boolean => value.length >= TELLING_LENGTH;

export const isMachineMade = (value: string): boolean => MACHINE_MADE.test(value);

/** Some frameworks name the fields of each new line of a form by the time. */
export const withoutStamps = (name: string): string => name.replace(/\d{10,}/g, "#");

/** The texts whose digests are the request's keys. @param isShown whether the page showed this id, or it was entered */
export function keysOf(request: RequestIdentity, isShown: (id: string) => boolean): RequestKeys {
  const { method, url, operation, unreadable } = request;
  const address = (isKept: (id: string) => boolean) => {
    const path = segmentsOf(url).map((segment) => (!/\d/.test(segment) || isKept(segment) ? segment : "*"));
    return `${method} ${url.origin}/${path.join("/")} ${operation}`;
  };
  const isOwn = (value: string) => !isMachineMade(value) || isShown(value);
  const isSerial = serialNumbersOf(request);
  const values = request.fields.map((field) => {
    const isFresh = isSerial(field.name) || (!isShown(field.value) && (isToken(field) || isMachineMade(field.value)));
    return [withoutStamps(field.name), isFresh ? "" : (amountOf(field.value) ?? field.value)];
  });
  const unnamed = request.fields.filter((field) => !isToken(field) && !isSerial(field.name)).map(({ value }) => value);
  const opaque = [...segmentsOf(url), ...unnamed].filter((value) => !isOwn(value)).join(" ");
  const names = new Set(request.fields.map(({ name }) => name.replace(/\d+/g, "")));
  const modes = request.fields.filter(
    (field) => MODE.test(field.value) && !isToken(field) && !isSerial(field.name) && !isShown(field.value),
  );
  const idFields = request.fields.filter(({ name }) => ID_FIELD.test(name) && !isSerial(name));
  const target = [...segmentsOf(url), ...idFields.map(({ value }) => value)].filter((id) => /\d/.test(id) && isOwn(id));
  return {
    shape: JSON.stringify([address(() => false), [...names].sort()]),
    endpoint: address(isShown),
    request: JSON.stringify([address(isOwn), unreadable ? request.body : values]),
    ...(opaque && { opaque }),
    ...(target.length > 0 && { target: target.join(" ") }),
    ...(modes.length > 0 && { mode: JSON.stringify(modes.map(({ name, value }) => [withoutStamps(name), value])) }),
  };
}

/** A request is compared with each of the latest actions, so its values are prepared only once. */
const prepared = new WeakMap<RequestIdentity, (NamedValue & { isAll: boolean })[]>();

function comparableFields(request: RequestIdentity) {
  const isSerial = serialNumbersOf(request);
  const packed = request.fields.flatMap((field) => packedIn(field) ?? []).filter(({ value }) => isTelling(value));
  return [...request.fields, ...packed, ...segmentsOf(request.url).map((value) => ({ name: "", value }))]
    .filter(({ name }) => !isSerial(name))
    .map(({ name, value }) => ({
      name: name.replace(/^.*\./, ""),
      value: comparable(value.slice(0, 10_000)),
      isAll: name !== "" && request.fields.length === 1,
    }));
}

/**
 * How many of the entered values the request holds.
 * @param usual the numbers that the page sends by itself. Any other may be an amount in cents, if these are given.
 */
export function countValues(request: RequestIdentity, entered: readonly NamedValue[], usual?: Ids): number {
  const fields = prepared.get(request) ?? comparableFields(request);
  prepared.set(request, fields);
  return entered.filter(({ name, value: given }) => {
    const [value, cents] = [comparable(given), usual && centsOf(given)];
    const isIn = (field: (typeof fields)[number]) =>
      field.value === value
        ? isTelling(value) || (name !== "" && field.name === name) || field.isAll
        : value.length >= SOUGHT_LENGTH && field.value.includes(value);
    // A round number in a list of arguments is more likely a limit or a delay.
    const isInCents = (field: (typeof fields)[number]) =>
      field.value === cents && isTelling(cents) && /\p{L}/u.test(field.name) && !usual?.has(cents);
    return value !== "" && fields.some((field) => isIn(field) || isInCents(field));
  }).length;
}

function centsOf(text: string): string | undefined {
  const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d\d?))?$/.exec(amountOf(text) ?? "") ?? [];
  return whole && String(BigInt(whole + fraction.padEnd(2, "0")));
}

/** Those of a record's ids that the request holds. @param onlyLong a short number in a field does not count */
export function idsHeld(request: RequestIdentity, ids: Ids, onlyLong = false): string[] {
  const isSerial = serialNumbersOf(request);
  // A short number never counts deep in a list of arguments.
  const counts = ({ name, value }: NamedValue) => isTelling(value) || (!onlyLong && name.split(".").length <= 2);
  const holds = (field: NamedValue) =>
    ids.has(field.value.toLowerCase()) && counts(field) && !isSerial(field.name) && !isToken(field);
  const inFields = request.fields.filter(holds).map(({ value }) => value);
  return [...segmentsOf(request.url), ...inFields].map((id) => id.toLowerCase()).filter((id) => ids.has(id));
}

/**
 * How many of the request's fields have nothing but these ids and numbers in them, apart from plain words. It is none
 * unless one has the digits of an entered amount, or is long enough to be a payment in code. A poll may have the form's
 * number too, and a queued count of clicks has its own id and time.
 */
export function countStored(request: RequestIdentity, stored: Ids, entered: readonly NamedValue[]): number {
  const isSerial = serialNumbersOf(request);
  const values = request.fields.filter((field) => !isSerial(field.name) && !isToken(field)).map(({ value }) => value);
  const held = [...segmentsOf(request.url), ...values].filter((value) => {
    const ids = idsIn(value.slice(0, 10_000)).filter(isTelling);
    return ids.length > 0 && ids.every((id) => stored.has(id));
  });
  const amounts = entered.flatMap(({ value }) => amountOf(value) ?? []);
  const digits = new Set(amounts.flatMap((amount) => [amount, amount.replace(/\..*/, "")].map(significantDigits)));
  const isAmount = (value: string) => amountOf(value) !== undefined && digits.has(significantDigits(value));
  return held.some((value) => isAmount(value) || (isMachineMade(value) && value.length > LONGEST_ID)) ? held.length : 0;
}

const significantDigits = (number: string) => number.replace(/\D/g, "").replace(/^0+|0+$/g, "");

/** Without what follows a semicolon, which is where some servers put the session's id. */
export function segmentsOf({ pathname }: URL): string[] {
  return pathname
    .split("/")
    .slice(1)
    .map((segment) => segment.replace(/;.*/, ""));
}
