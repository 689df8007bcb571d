import { UsageError } from "../../base/errors.js";
import { PRESETS } from "./presets.js";
import type { WriteIdentity } from "./request-identity.js";

const PATTERN = /^(GET|POST|PUT|PATCH|DELETE|\*)\s+((?:https?:\/\/[^/\s]+)?\/[^\s?]*|\*)(?:\s+(\S+))?$/i;

/** Among the requests to ask before, this word stands for every write that is journaled, except to sign in. */
const EVERY_WRITE = /^\s*writes\s*$/i;

export type RequestMatcher = (write: WriteIdentity) => boolean;

/**
 * Compiles patterns of the form `METHOD PATH [OPERATION]`, where `*` is any text, `{name}` is one part of a path, and a
 * path may have an origin. A preset's name, alone or as `NAME@ADDRESS`, stands for its patterns. A request that holds
 * several operations matches if all do.
 */
export function matchRequests(patterns: readonly string[]): RequestMatcher {
  const hint = ` Or name a preset: ${Object.keys(PRESETS).join(", ")}, alone or as in gitea@https://git.example.`;
  const matchers = patterns.flatMap(expanded).map((pattern) => compile(pattern, "", hint));
  return (write) =>
    write.operation.split(",").every((operation) => matchers.some((matches) => matches({ ...write, operation })));
}

/**
 * The same patterns, for rules that must not miss: any one operation is enough, and so is any spelling of the path that
 * a server may take for the same. The method `*` is any that writes.
 */
export function catchRequests(patterns: readonly string[]): RequestMatcher {
  const matchers = patterns
    .filter((pattern) => !EVERY_WRITE.test(pattern))
    .map((pattern) => compile(pattern, "i", ' Or give the word "writes", for every write except signing in.'));
  return (request) => {
    const plain = new URL(request.url);
    plain.pathname = plain.pathname
      .replace(/%[2-7][\da-f]/gi, (code) => decodeURIComponent(code))
      .replace(/;[^/]*/g, "")
      .replace(/\/+/g, "/")
      .replace(/(?<=.)\/$/, "");
    const spellings = request.operation
      .split(",")
      .flatMap((operation) => [request.url, plain].map((url) => ({ ...request, url, operation })));
    return spellings.some((each) => matchers.some((matches) => matches(each)));
  };
}

export const catchesEveryWrite = (patterns: readonly string[]): boolean =>
  patterns.some((each) => EVERY_WRITE.test(each));

export const catchesReads = (patterns: readonly string[]): boolean => patterns.some((each) => /^\s*GET\s/i.test(each));

function compile(pattern: string, flags: string, hint: string): RequestMatcher {
  const [, verb, given, operation = "*"] = PATTERN.exec(pattern.trim()) ?? [];
  if (!verb || !given) {
    throw new UsageError(
      `"${pattern}" is not a request pattern. Give a method and a path without a query, then perhaps an operation: ` +
        `"POST /search*", "POST https://erp.example/rpc model.*.read".${hint}`,
    );
  }
  // A URL has no default port, and its path only ASCII.
  const path = given
    .replace(/^(http:\/\/[^/]+):80\/|^(https:\/\/[^/]+):443\//i, "$1$2/")
    .replace(/[^\0-\x7f]+/g, encodeURI);
  const [pathRule, operationRule] = [glob(path, flags), glob(operation, flags)];
  return ({ method, url, operation }) =>
    (verb === "*" ? !/^(GET|HEAD|OPTIONS)$/.test(method) : method === verb.toUpperCase()) &&
    pathRule.test(path.startsWith("/") ? url.pathname : url.origin + url.pathname) &&
    operationRule.test(operation);
}

function expanded(pattern: string): string[] {
  const [, given = "", address = ""] = /^(\w+)(?:@(https?:\/\/[^\s?#]+))?$/.exec(pattern.trim()) ?? [];
  const name = given.toLowerCase();
  if (!Object.hasOwn(PRESETS, name) || (address && !URL.canParse(address))) return [pattern];
  const base = address && new URL(address).href.replace(/\/+$/, "");
  return (PRESETS[name] ?? []).map((each) => each.replace(" /", () => ` ${base}/`));
}

function glob(pattern: string, flags: string): RegExp {
  const rules = pattern.split(/(\*+|\{\w+\})/).map((part, index) => {
    if (index % 2 === 0) return part.replace(/[.+?^${}()|[\]\\]/g, "\\$&");
    return part.startsWith("*") ? ".*" : "[^/]+";
  });
  return new RegExp(`^${rules.join("")}$`, flags);
}
