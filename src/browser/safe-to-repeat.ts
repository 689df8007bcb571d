import { UsageError } from "../loop/errors.js";
import { PRESETS } from "./presets.js";
import type { WriteIdentity } from "./request-identity.js";

const PATTERN = /^(POST|PUT|PATCH|DELETE|\*)\s+((?:https?:\/\/[^/\s]+)?\/[^\s?]*)(?:\s+(\S+))?$/i;

export type RequestMatcher = (write: WriteIdentity) => boolean;

/**
 * Compiles patterns of the form `METHOD PATH [OPERATION]`, where `*` is any text, `{name}` is one part of a path, and a
 * path may have an origin. A preset's name, alone or as `NAME@ADDRESS`, stands for its patterns.
 */
export function matchRequests(patterns: readonly string[]): RequestMatcher {
  const matchers = patterns.flatMap(expanded).map((pattern): RequestMatcher => {
    const [, method, path, operation = "*"] = PATTERN.exec(pattern.trim()) ?? [];
    if (!method || !path) {
      throw new UsageError(
        `"${pattern}" is not a request pattern. Give a method and a path without a query, then perhaps an operation: ` +
          `"POST /search*", "POST https://erp.example/rpc model.*.read". ` +
          `Or name a preset: ${Object.keys(PRESETS).join(", ")}, alone or as in gitea@https://git.example.`,
      );
    }
    const [methodRule, pathRule, operationRule] = [glob(method.toUpperCase()), glob(path), glob(operation)];
    return ({ method, url, operation }) =>
      methodRule.test(method) &&
      pathRule.test(path.startsWith("/") ? url.pathname : url.origin + url.pathname) &&
      operationRule.test(operation);
  });
  return (write) =>
    write.operation.split(",").every((operation) => matchers.some((matches) => matches({ ...write, operation })));
}

function expanded(pattern: string): string[] {
  const [, given = "", address = ""] = /^(\w+)(?:@(https?:\/\/[^\s?#]+))?$/.exec(pattern.trim()) ?? [];
  const name = given.toLowerCase();
  if (!Object.hasOwn(PRESETS, name) || (address && !URL.canParse(address))) return [pattern];
  const base = address && new URL(address).href.replace(/\/+$/, "");
  return (PRESETS[name] ?? []).map((each) => each.replace(" /", () => ` ${base}/`));
}

function glob(pattern: string): RegExp {
  const rules = pattern.split(/(\*+|\{\w+\})/).map((part, index) => {
    if (index % 2 === 0) return part.replace(/[.+?^${}()|[\]\\]/g, "\\$&");
    return part.startsWith("*") ? ".*" : "[^/]+";
  });
  return new RegExp(`^${rules.join("")}$`);
}
