import { UsageError } from "./errors.js";
import {
  callsIn,
  CONTROL_PREFIX,
  decodeWord,
  fieldOf,
  isFieldOperation,
  PATTERN_METHODS,
  patternAddress,
  splitOperations,
} from "./pattern-writing.js";

interface Field {
  name: string;
  value: string;
}

/** As much of a request as a pattern looks at. */
export interface MatchedRequest {
  method: string;
  url: URL;
  operation: string;
  control?: string;
  /** Of the query and the body. */
  fields?: readonly Field[];
  /** The body could hold any field and any operation. */
  unreadable?: boolean;
}

/** A compiled `METHOD PATH [OPERATION] [NAME=VALUE …] [@control=…]`. */
export interface Pattern {
  isAt(method: string, url: URL): boolean;
  /** The operation is a lone `*`, which stands for any operations or for none. */
  anyOperation: boolean;
  calls: RegExp[];
  fields: { name: RegExp; value: RegExp }[];
  control?: RegExp;
}

const FORM =
  "Give a method and a path, then perhaps an operation and fields: " +
  '"POST /search*", "POST https://erp.example/rpc model.*.read", "POST /ap.pl action=update".';

/**
 * In a pattern, `*` is any text and `{name}` is one part of a path. Percent-encoding makes any character literal.
 * @param hint ends the message of the UsageError that a malformed pattern causes
 */
export function parsePattern(text: string, { anyCase = false, hint = "" } = {}): Pattern {
  const [head = "", ...controls] = text.trim().split(new RegExp(`\\s+${CONTROL_PREFIX}`));
  const [method = "", address = "", ...words] = head.split(/\s+/);
  const verb = method.toUpperCase();
  const fault = faultInPlace(verb, address) ?? faultInWords(words) ?? faultInControls(controls);
  if (fault) throw new UsageError(`"${text}" is not a request pattern: ${fault}. ${FORM}${hint}`);

  const flags = anyCase ? "si" : "s";
  const wordRule = (word: string) => glob(word, flags, decodeWord);
  // A URL has no default port, and its path only ASCII.
  const place = address
    .replace(/^(http:\/\/[^/]+):80\/|^(https:\/\/[^/]+):443\//i, "$1$2/")
    .replace(/^https?:\/\/[^/%]+\//i, (origin) => origin.toLowerCase())
    .replace(/[^\0-\x7f]+/g, (run) => encodeURI(run.toWellFormed()));
  const placeRule = glob(place, flags, (literal) => literal);
  const operation = words.find((word) => !isFieldOperation(word));
  return {
    isAt(method, url) {
      const { origin, path } = patternAddress(url);
      const isMethod = verb === "*" ? !/^(GET|HEAD|OPTIONS)$/.test(method) : method === verb;
      return isMethod && placeRule.test(place.startsWith("/") ? path : origin + path);
    },
    anyOperation: operation === "*",
    calls: operation === "*" ? [] : splitOperations(operation).map(wordRule),
    fields: words.filter(isFieldOperation).map((word) => {
      const at = word.indexOf("=");
      return { name: wordRule(word.slice(0, at)), value: wordRule(word.slice(at + 1)) };
    }),
    control: controls.map(wordRule)[0],
  };
}

/** For patterns that take a protection off: every operation must be named, by a pattern that fits in all its parts. */
export function covers(patterns: readonly Pattern[], request: MatchedRequest): boolean {
  if (request.unreadable) return false;
  const { calls, chosen, fields } = partsOf(request);
  const fitting = patterns.filter(
    (pattern) =>
      pattern.isAt(request.method, request.url) &&
      (!pattern.control || (request.control !== undefined && pattern.control.test(request.control))) &&
      pattern.calls.every((rule) => calls.some((call) => rule.test(call))) &&
      pattern.fields.every((rule) => {
        const occurrences = fields.filter(({ name }) => rule.name.test(name));
        return occurrences.length > 0 && occurrences.every(({ value }) => rule.value.test(value));
      }),
  );
  if (fitting.some(({ anyOperation }) => anyOperation)) return true;
  return (
    fitting.length > 0 &&
    calls.every((call) => fitting.some((pattern) => pattern.calls.some((rule) => rule.test(call)))) &&
    chosen.every(({ name }) => fitting.some((pattern) => pattern.fields.some((rule) => rule.name.test(name))))
  );
}

/**
 * For patterns that must not miss. One operation or occurrence is enough, and so is any spelling of the path that a
 * server may take for the same. What is not known of the request is taken to fit.
 */
export function catches(patterns: readonly Pattern[], request: MatchedRequest): boolean {
  if (patterns.length === 0) return false;
  const plain = new URL(request.url);
  plain.pathname = plain.pathname
    .replace(/%[2-7][\da-f]/gi, (code) => decodeURIComponent(code))
    .replace(/;[^/]*/g, "")
    .replace(/\/+/g, "/")
    .replace(/(?<=.)\/$/, "");
  const { calls, fields } = partsOf(request);
  const fitsBody = (pattern: Pattern) =>
    (pattern.calls.length === 0 || pattern.calls.some((rule) => calls.some((call) => rule.test(call)))) &&
    pattern.fields.every((rule) => fields.some(({ name, value }) => rule.name.test(name) && rule.value.test(value)));
  return patterns.some(
    (pattern) =>
      [request.url, plain].some((url) => pattern.isAt(request.method, url)) &&
      (!pattern.control || request.control === undefined || pattern.control.test(request.control)) &&
      (request.unreadable === true || fitsBody(pattern)),
  );
}

/** `chosen` are the fields that are operations. */
function partsOf({ operation, fields = [] }: MatchedRequest): { calls: string[]; chosen: Field[]; fields: Field[] } {
  const chosen = splitOperations(operation).filter(isFieldOperation).map(fieldOf);
  return { calls: callsIn(operation), chosen, fields: [...fields, ...chosen] };
}

function faultInPlace(verb: string, address: string): string | undefined {
  if (verb !== "*" && !PATTERN_METHODS.includes(verb)) return "it does not begin with a method, such as POST";
  if (!address) return "it has no path";
  if (address.includes("?")) return "its path has a query. Name each parameter after the path, as NAME=VALUE";
  if (address.includes("#")) return "its path has a #, and no request does";
  if (!/^((https?:\/\/[^/]+)?\/|\*$)/i.test(address)) return `"${address}" has no path that begins with /`;
  return undefined;
}

function faultInWords(words: readonly string[]): string | undefined {
  for (const [index, word] of words.entries()) {
    if (word.startsWith("@")) return `"${word}" is unknown. Only ${CONTROL_PREFIX} begins with @`;
    if (word.includes('"')) return `${word} has a quotation mark. Write a space as %20, and a quotation mark as %22`;
    if (/%(?![\da-f]{2})/i.test(word)) return `"${word}" has a % that encodes nothing. Write a percent sign as %25`;
    if (word.startsWith("=")) return `"${word}" names no field`;
    if (/=.*[&,].*=/.test(word)) return `"${word}" joins several fields. Put a space between them`;
    if (isFieldOperation(word)) continue;
    if (index > 0) return `"${word}" is not NAME=VALUE, and an operation comes first. Write a space in a value as %20`;
    if (word.split(",").includes("")) return `"${word}" has an empty operation`;
  }
  return undefined;
}

function faultInControls([control, second]: readonly string[]): string | undefined {
  if (control === undefined) return undefined;
  if (second !== undefined) return "it names two controls";
  if (!/^\S/.test(control)) return `no control follows ${CONTROL_PREFIX}`;
  return control.replace(/".*"/s, "").includes("=") ? `${CONTROL_PREFIX} must come last` : undefined;
}

function glob(pattern: string, flags: string, literalOf: (text: string) => string): RegExp {
  const rules = pattern.split(/(\*+|\{\w+\})/).map((part, index) => {
    if (index % 2 === 0) return literalOf(part).replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    return part.startsWith("*") ? ".*" : "[^/]+";
  });
  return new RegExp(`^${rules.join("")}$`, flags);
}
