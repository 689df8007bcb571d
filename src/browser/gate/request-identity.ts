import type { Protocol } from "devtools-protocol";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { fieldOperation, joinOperations, splitOperations } from "../../base/pattern-writing.js";
import { clip } from "../../base/text.js";
import type { NamedValue } from "../../loop/requests.js";
import { allBodyFields, formFields } from "./request-body.js";
import { operationsOf } from "./request-operations.js";

const READ_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);
export const SENSITIVE_PARAMETER = /token|secret|passw|pwd|key|auth|sig|session|sid$|csrf|otp|^code$/i;
/** A multipart form is read at any size, since its files are only hashed. */
const MAX_PARSED_BYTES = 16 << 20;

/** What tells one request from another. */
export interface WriteIdentity {
  method: string;
  url: URL;
  /**
   * What the request does at its endpoint, or "". Several operations are sorted and joined by commas. Each is the name
   * of a call, or a form's `NAME=VALUE`, and is percent-encoded where it has a comma, a space or the like.
   */
  operation: string;
  body: string;
  /** The role and name of what was acted on, such as `button "Update"`. */
  control?: string;
}

export interface RequestIdentity extends WriteIdentity {
  /** False for one that is known to change nothing. */
  isWrite: boolean;
  /** Its protocol says that it changes something. */
  declaresChange?: true;
  /** It was sent by `sendBeacon` or a link's `ping`, to the page's own site or to another. The page hears no answer. */
  beacon?: "own" | "foreign";
  /** By their names in lower case. */
  headers: Record<string, string>;
  /** The query's parameters and then the body's fields, not redacted. Empty if the body is unreadable. */
  fields: NamedValue[];
  /** The body is a stream, is compressed, or is too large to parse. */
  unreadable?: true;
  /** Undefined if the browser does not give the whole body, as for a stream. */
  bytes: () => Buffer | undefined;
}

let lastIdentified: Promise<unknown> = Promise.resolve();

/** Calls resolve in the order in which they were made, so a request with a file is not overtaken by a later one. */
export function identify(event: Protocol.Fetch.RequestPausedEvent): Promise<RequestIdentity> {
  const identified = lastIdentified.then(() => identityOf(event));
  lastIdentified = Promise.allSettled([identified]).then(() => undefined);
  return identified;
}

async function identityOf({ request, resourceType }: Protocol.Fetch.RequestPausedEvent): Promise<RequestIdentity> {
  const method = request.method.toUpperCase();
  const bytes = () => bytesOf(request);
  // A multipart boundary is new each time, even when nothing else is.
  const body = (request.postData ?? bytes()?.toString() ?? "").replace(/-+WebKitFormBoundary\w+/g, "");
  const headers = Object.fromEntries(
    Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const url = new URL(request.url);
  const inBody = method === "GET" ? [] : await readBody(bytes(), headers);
  const fields = [...formFields(url.search.slice(1)), ...(inBody ?? [])];
  const { operations, onlyReads, declaresChange } = operationsOf({ url, headers, body: inBody ? body : "", fields });
  return {
    method,
    url,
    operation: joinOperations(operations),
    body,
    isWrite: !READ_METHODS.has(method) && !onlyReads && resourceType !== "CSPViolationReport",
    ...(declaresChange && { declaresChange }),
    ...(resourceType === "Ping" && { beacon: isForeign(url, headers.origin) ? "foreign" : "own" }),
    headers,
    ...(inBody ? { fields } : { fields: [], unreadable: true }),
    bytes,
  };
}

/** Undefined if the body is unreadable. */
async function readBody(
  content: Buffer | undefined,
  headers: Record<string, string>,
): Promise<NamedValue[] | undefined> {
  const { "content-type": type = "", "content-encoding": encoding = "identity" } = headers;
  if (!content || encoding !== "identity") return undefined;
  if (content.length > MAX_PARSED_BYTES && !/^multipart\/form-data/i.test(type)) return undefined;
  return ignoreErrors(allBodyFields(content, type));
}

/** Adds the submit button that was pressed to the request's operation, if the request has that button's field. */
export function withSubmitter(request: RequestIdentity, { name, value }: NamedValue): RequestIdentity {
  if (!name || !request.fields.some((field) => field.name === name && field.value === value)) return request;
  return {
    ...request,
    operation: joinOperations([...splitOperations(request.operation), fieldOperation(name, value)]),
  };
}

/** Goes by the last two labels of each host. Under a suffix such as co.uk that takes strangers for kin, which is the safe side. */
export function isForeign(url: URL, origin = ""): boolean {
  const siteOf = ({ hostname }: URL) => hostname.split(".").slice(-2).join(".");
  return URL.canParse(origin) && siteOf(new URL(origin)) !== siteOf(url);
}

export function endpointOf({ method, url, operation }: WriteIdentity): string {
  return `${method} ${url.origin}${url.pathname} ${operation}`;
}

/** The URL without its credentials, its fragment, or the values of parameters that look like secrets. */
export function redactUrl(url: URL, redact: (text: string) => string): string {
  const query = url.search.replace(/([^?&=]+)=[^&]*/g, (pair, name: string) =>
    SENSITIVE_PARAMETER.test(name) ? `${name}=…` : pair,
  );
  const path = url.pathname.replace(/;jsessionid=[^/;]*/gi, "").replace(/;.*/, ";…");
  return clip(redact(url.origin + path + query), 300);
}

function bytesOf({ hasPostData, postDataEntries: entries }: Protocol.Network.Request): Buffer | undefined {
  if (!entries) return hasPostData ? undefined : Buffer.of();
  if (entries.some(({ bytes }) => bytes === undefined)) return undefined;
  return Buffer.concat(entries.map(({ bytes = "" }) => Buffer.from(bytes, "base64")));
}
