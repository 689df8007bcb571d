// A pattern is a text in which `{{name}}` stands for an input, `{{*}}` for any word but 0, and `{{**}}` for any words.
import { unescape } from "node:querystring";

export type Inputs = Record<string, string>;

const ANY = "{{*}}";
const ANY_WORDS = "{{**}}";
const SLOT = /(\{\{(?:\*\*?|[\p{L}\p{N}_][\p{L}\p{N}_ .-]*)\}\})/u;
const WITH_DIGITS = /[^\s/]*\d[^\s/]*/g;

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

/** So that A-1 is found neither in A-10 nor in A-1-2. */
const whole = (text: string) => `(?<![\\p{L}\\p{N}]|\\d[.,-])${escaped(text)}(?![\\p{L}\\p{N}]|[.,-]\\d)`;

const piecesOf = (pattern: string) => pattern.split(SLOT).map((text, index) => ({ text, isSlot: index % 2 === 1 }));

export function mentions(text: string, words: string, flags = "iu"): boolean {
  return words.trim() !== "" && new RegExp(whole(words.trim()), flags).test(text);
}

/** The names of the inputs in a pattern. */
export function inputsIn(pattern: string): string[] {
  return piecesOf(pattern).flatMap(({ text, isSlot }) =>
    isSlot && text !== ANY && text !== ANY_WORDS ? text.slice(2, -2) : [],
  );
}

/** What is left of a pattern without its slots. */
export function literalOf(pattern: string): string {
  return piecesOf(pattern)
    .flatMap(({ text, isSlot }) => (isSlot ? " " : text))
    .join("");
}

/** Replaces each input's value with `{{name}}`. */
export function withSlots(text: string, inputs: Inputs, flags = "iu"): string {
  const longestFirst = Object.entries(inputs).sort(([, a], [, b]) => b.length - a.length);
  return longestFirst.reduce((pattern, [name, value]) => {
    if (value.trim() === "") return pattern;
    const replace = (piece: string) => piece.replace(new RegExp(whole(value), `g${flags}`), () => `{{${name}}}`);
    return piecesOf(pattern)
      .map(({ text, isSlot }) => (isSlot ? text : replace(text)))
      .join("");
  }, text);
}

/** As `withSlots`. Any other word with a digit becomes a wildcard, unless `fixed` has that word. */
export function loosely(text: string, inputs: Inputs, fixed = ""): string {
  const open = (word: string) => (word === "0" || mentions(fixed, word.replace(/^\W+|\W+$/g, "")) ? word : ANY);
  return piecesOf(withSlots(text, inputs))
    .map(({ text, isSlot }) => (isSlot ? text : text.replace(WITH_DIGITS, open)))
    .join("");
}

/** Whether a message has an open wildcard. "Bill from {{**}} paid" also fits "Bill from Acme could not be paid". */
export const isOpen = (pattern: string): boolean => pattern.includes(ANY_WORDS);

/** What two messages of success have in common, such as all but a supplier's name. Undefined if they do not begin alike. */
export function commonTo(one: string, other: string): string | undefined {
  const [a = [], b = []] = [one, other].map((pattern) => pattern.match(/(?:\{\{.*?\}\}|\S)+/g) ?? []);
  const shared = (x: string[], y: string[]) =>
    x.slice(
      0,
      [...x, ""].findIndex((word, at) => word !== y[at] || word === ANY_WORDS),
    );
  const head = shared(a, b);
  const tail = shared(a.slice(head.length).reverse(), b.slice(head.length).reverse()).reverse();
  if (one === other) return one;
  const isMiddle = head.length + tail.length < Math.min(a.length, b.length);
  return isMiddle && /\p{L}/u.test(literalOf(head.join(" "))) ? [...head, ANY_WORDS, ...tail].join(" ") : undefined;
}

export function filled(pattern: string, inputs: Inputs, encode = (value: string) => value): string {
  const valueOf = (slot: string) =>
    Object.hasOwn(inputs, slot.slice(2, -2)) ? encode(inputs[slot.slice(2, -2)] ?? "") : slot;
  return piecesOf(pattern)
    .map(({ text, isSlot }) => (isSlot ? valueOf(text) : text))
    .join("");
}

/** The source of a regular expression for the whole of a text. An input's value is only ever text in it. */
export function sourceOf(pattern: string, inputs: Inputs): string {
  const pieces = piecesOf(pattern).map(({ text, isSlot }) => {
    if (text === ANY_WORDS) return ".*";
    // "0 updated" is not the message that "1 updated" is.
    return text === ANY ? "(?!0(?![^\\s/]))[^\\s/]*" : isSlot ? whole(filled(text, inputs)) : escaped(text);
  });
  return `^${pieces.join("")}$`;
}

export function fits(pattern: string, inputs: Inputs, text: string): boolean {
  return new RegExp(sourceOf(pattern, inputs), "iu").test(text);
}

/** An address without its query, which seldom says what page it is. */
export function placeOf(url: string): { origin: string; path: string } {
  const { origin = "null", pathname = "", hash = "" } = URL.parse(url) ?? {};
  const path = pathname + (/^#[/!]/.test(hash) ? hash.replace(/\?.*/, "") : "");
  return { origin: origin === "null" ? "" : origin, path: unescape(path) };
}

export function pagePattern(url: string, inputs: Inputs): string {
  const { origin, path } = placeOf(url);
  return origin + loosely(path, inputs);
}

export function isPage(pattern: string, inputs: Inputs, url: string): boolean {
  const { origin, path } = placeOf(url);
  return fits(pattern, inputs, origin + path);
}
