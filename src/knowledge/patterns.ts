// A pattern is a text in which `{{name}}` stands for an input, and `{{*}}` for a word that may be any.
import { unescape } from "node:querystring";

export type Inputs = Record<string, string>;

const ANY = "{{*}}";
const SLOT = /(\{\{(?:\*|[\p{L}\p{N}_][\p{L}\p{N}_ .-]*)\}\})/u;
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
  return piecesOf(pattern).flatMap(({ text, isSlot }) => (isSlot && text !== ANY ? text.slice(2, -2) : []));
}

/** What is left of a pattern without its slots. */
export function literalOf(pattern: string): string {
  return piecesOf(pattern)
    .flatMap(({ text, isSlot }) => (isSlot ? " " : text))
    .join("");
}

/** Puts each input's name in the place of its value. */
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

/** As `withSlots`, and any other word with a digit in it is taken for one that changes. */
export function loosely(text: string, inputs: Inputs): string {
  const pieces = piecesOf(withSlots(text, inputs));
  return pieces.map(({ text, isSlot }) => (isSlot ? text : text.replace(WITH_DIGITS, ANY))).join("");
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
    return text === ANY ? "[^\\s/]*" : isSlot ? whole(filled(text, inputs)) : escaped(text);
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
