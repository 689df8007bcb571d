import { catches, covers, parsePattern, type MatchedRequest } from "../../base/pattern-matching.js";
import { PRESETS } from "./presets.js";

export { patternFor } from "../../base/pattern-writing.js";

/** Among the requests to ask before, this word stands for every write that is journaled, except to sign in. */
const EVERY_WRITE = /^\s*writes\s*$/i;

export type RequestMatcher = (request: MatchedRequest) => boolean;

/** Compiles `safeToRepeat`. A preset's name, alone or as `NAME@ADDRESS`, stands for its patterns. */
export function matchRequests(patterns: readonly string[]): RequestMatcher {
  const hint = ` Or name a preset: ${Object.keys(PRESETS).join(", ")}, alone or as in gitea@https://git.example.`;
  const parsed = patterns.flatMap(expanded).map((pattern) => parsePattern(pattern, { hint }));
  return (request) => covers(parsed, request);
}

/** Compiles `askBeforeRequest`. */
export function catchRequests(patterns: readonly string[]): RequestMatcher {
  const hint = ' Or give the word "writes", for every write except signing in.';
  const parsed = patterns
    .filter((pattern) => !EVERY_WRITE.test(pattern))
    .map((pattern) => parsePattern(pattern, { anyCase: true, hint }));
  return (request) => catches(parsed, request);
}

export const catchesEveryWrite = (patterns: readonly string[]): boolean =>
  patterns.some((each) => EVERY_WRITE.test(each));

export const catchesReads = (patterns: readonly string[]): boolean => patterns.some((each) => /^\s*GET\s/i.test(each));

function expanded(pattern: string): string[] {
  const [, given = "", address = ""] = /^(\w+)(?:@(https?:\/\/[^\s?#]+))?$/.exec(pattern.trim()) ?? [];
  const name = given.toLowerCase();
  if (!Object.hasOwn(PRESETS, name) || (address && !URL.canParse(address))) return [pattern];
  const base = address && new URL(address).href.replace(/\/+$/, "");
  return (PRESETS[name] ?? []).map((each) => each.replace(" /", () => ` ${base}/`));
}
