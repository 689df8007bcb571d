import { UsageError } from "../loop/errors.js";
import type { WriteIdentity } from "./request-identity.js";

const PATTERN = /^(POST|PUT|PATCH|DELETE|\*)\s+((?:https?:\/\/[^/\s]+)?\/[^\s?]*)(?:\s+(\S+))?$/i;

export type RequestMatcher = (write: WriteIdentity) => boolean;

/** Compiles patterns of the form `METHOD PATH [OPERATION]`, where `*` is any text and a path may have an origin. */
export function matchRequests(patterns: readonly string[]): RequestMatcher {
  const matchers = patterns.map((pattern): RequestMatcher => {
    const [, method, path, operation = "*"] = PATTERN.exec(pattern.trim()) ?? [];
    if (!method || !path) {
      throw new UsageError(
        `"${pattern}" is not a request pattern. Give a method and a path without a query, then perhaps an operation: ` +
          `"POST /search*", "POST https://erp.example/rpc model.*.read".`,
      );
    }
    const [methodRule, pathRule, operationRule] = [glob(method.toUpperCase()), glob(path), glob(operation)];
    return ({ method, url, operation }) =>
      methodRule.test(method) &&
      pathRule.test(path.startsWith("/") ? url.pathname : url.origin + url.pathname) &&
      operation.split(",").every((each) => operationRule.test(each));
  });
  return (write) => matchers.some((matches) => matches(write));
}

function glob(pattern: string): RegExp {
  return new RegExp(`^${pattern.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replace(/\*+/g, ".*")}$`);
}
