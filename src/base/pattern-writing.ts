// How operations and request patterns are written. pattern-matching.ts reads them.

export const PATTERN_METHODS = "GET POST PUT PATCH DELETE MERGE REPORT PROPFIND SEARCH QUERY".split(" ");
export const CONTROL_PREFIX = "@control=";

/** Stands for a call that has no name, in a request whose other calls have one. */
export const UNNAMED_CALL = "?";

/** Results of the first release cut an operation off at this length, and left no mark there. */
const SILENT_CUT = 100;

/** A write as a person is shown it. */
export interface PatternSource {
  method: string;
  url: string | URL;
  operation?: string;
  /** The role and name of what was acted on, such as `button "Update"`. */
  control?: string;
}

function percentEncoded(character: string): string {
  return character === "*" ? "%2A" : encodeURIComponent(character.toWellFormed());
}

/** Encodes whatever separates words, is a wildcard, cannot be seen, or marks text as clipped or redacted. */
function encodeWord(text: string): string {
  return text.replace(/^@|[%,=*{}"…•\s\p{C}]/gu, percentEncoded);
}

/** Text that is not validly encoded stands for itself. */
export function decodeWord(word: string): string {
  return word.replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run;
    }
  });
}

/** The operation that an RPC method or the like stands for. */
export const callOperation = (name: string): string => encodeWord(name);

/** The operation that a form's field stands for. Only such an operation has a `=`. */
export const fieldOperation = (name: string, value: string): string => `${encodeWord(name)}=${encodeWord(value)}`;

export const isFieldOperation = (operation: string): boolean => operation.includes("=");

export const splitOperations = (joined = ""): string[] => joined.split(",").filter(Boolean);

/** The operations that are not fields, decoded. */
export function callsIn(joined?: string): string[] {
  return splitOperations(joined)
    .filter((each) => !isFieldOperation(each))
    .map(decodeWord);
}

export const joinOperations = (operations: readonly string[]): string => [...new Set(operations)].sort().join(",");

/** The origin and path as patterns see them. A Java session id is no part of the path. */
export function patternAddress({ origin, pathname }: URL): { origin: string; path: string } {
  const literal = (text: string) => text.replace(/[*{}]/g, percentEncoded);
  return { origin: literal(origin), path: literal(pathname.replace(/;jsessionid=[^/;]*/gi, "")) };
}

/** A pattern that covers this request, and none with another method, path, operation or control. */
export function patternFor({ method, url, operation, control }: PatternSource): string {
  const parsed = URL.canParse(String(url)) ? patternAddress(new URL(url)) : undefined;
  const address = parsed ? parsed.origin + parsed.path : encodeWord(String(url).replace(/[?#].*/s, ""));
  const calls = callsIn(operation).map(callOperation);
  const fields = splitOperations(operation)
    .filter(isFieldOperation)
    .map((each) => {
      const { name, value } = fieldOf(each);
      return fieldOperation(name, value);
    });
  const named = control && CONTROL_PREFIX + control.replace(/^ | $|[%=*{}\p{C}]|[^\S ]/gu, percentEncoded);
  return [method, address, calls.join(","), ...fields, named].filter(Boolean).join(" ");
}

export function fieldOf(operation: string): { name: string; value: string } {
  const at = operation.indexOf("=");
  return { name: decodeWord(operation.slice(0, at)), value: decodeWord(operation.slice(at + 1)) };
}

/** Why `patternFor` would not cover the request that this recorded write stands for, if it would not. */
export function whyNoPattern({ method, url, operation = "" }: PatternSource): string | undefined {
  if (!PATTERN_METHODS.includes(method)) return `a pattern cannot name the method ${method}`;
  // A real address has only ASCII before its query, and no braces.
  if (!/^https?:\/\/[!-z|~]+$/.test(String(url).replace(/\?.*/s, ""))) return "its address was clipped or redacted";
  if (/[{…•]/.test(operation) || operation.length === SILENT_CUT) return "its operation was clipped or redacted";
  return undefined;
}
