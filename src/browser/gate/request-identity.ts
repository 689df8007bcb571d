import type { Protocol } from "devtools-protocol";
import { Kind, OperationTypeNode, parse } from "graphql/language/index.js";
import { clip } from "../../base/text.js";

const READ_METHODS = new Set(["GET", "HEAD", "OPTIONS"]);
const SENSITIVE_PARAMETER = /token|secret|passw|pwd|key|auth|sig|session|sid$|csrf|otp|^code$/i;
const MAX_PARSED_BODY = 1 << 20;

/** What tells one request from another. */
export interface WriteIdentity {
  method: string;
  url: URL;
  /** The GraphQL or RPC operation, or "". */
  operation: string;
  body: string;
}

export interface RequestIdentity extends WriteIdentity {
  /** False for one that is known to change nothing. */
  isWrite: boolean;
  /** It was sent by `sendBeacon` or a link's `ping`, to the page's own site or to another. The page hears no answer. */
  beacon?: "own" | "foreign";
  /** By their names in lower case. */
  headers: Record<string, string>;
  /** Undefined if the browser does not give the whole body, as for a stream. */
  bytes: () => Buffer | undefined;
}

export function identify({ request, resourceType }: Protocol.Fetch.RequestPausedEvent): RequestIdentity {
  const method = request.method.toUpperCase();
  const bytes = () => bytesOf(request);
  // A multipart boundary is new each time, even when nothing else is.
  const body = (request.postData ?? bytes()?.toString() ?? "").replace(/-+WebKitFormBoundary\w+/g, "");
  const operations = operationsIn(body);
  const onlyQueries = operations.length > 0 && operations.every((operation) => operation === null);
  const headers = Object.fromEntries(
    Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value]),
  );
  const url = new URL(request.url);
  return {
    method,
    url,
    operation: [...new Set(operations.filter((operation) => operation))].sort().join(","),
    body,
    isWrite: !READ_METHODS.has(method) && !onlyQueries && resourceType !== "CSPViolationReport",
    ...(resourceType === "Ping" && { beacon: isForeign(url, headers.origin) ? "foreign" : "own" }),
    headers,
    bytes,
  };
}

/** Goes by the last two labels of each host. Under a suffix such as co.uk that takes strangers for kin, which is the safe side. */
function isForeign(url: URL, origin = ""): boolean {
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
  return clip(redact(url.origin + url.pathname.replace(/;.*/, "") + query), 300);
}

function bytesOf({ hasPostData, postDataEntries: entries }: Protocol.Network.Request): Buffer | undefined {
  if (!entries) return hasPostData ? undefined : Buffer.of();
  if (entries.some(({ bytes }) => bytes === undefined)) return undefined;
  return Buffer.concat(entries.map(({ bytes = "" }) => Buffer.from(bytes, "base64")));
}

/** One item a call in the body: its name, null for a GraphQL query, or "" for anything else. */
function operationsIn(body: string): (string | null)[] {
  if (body.length > MAX_PARSED_BODY || !/^\s*[[{]/.test(body)) return [];
  try {
    return [JSON.parse(body) as unknown].flat().map(operationOf);
  } catch {
    // It only looked like JSON or GraphQL, so it is an ordinary write.
    return [];
  }
}

function operationOf(call: unknown): string | null {
  if (typeof call !== "object" || call === null) return "";
  const { query, operationName, method, params, jsonrpc, extensions } = call as Record<string, unknown>;
  if (typeof method === "string" && (params !== undefined || jsonrpc !== undefined)) return method;
  if (typeof query !== "string") return extensions && typeof operationName === "string" ? operationName : "";
  const definitions = parse(query).definitions.filter((definition) => definition.kind === Kind.OPERATION_DEFINITION);
  const chosen = definitions.filter(({ name }) => !operationName || name?.value === operationName);
  if (chosen.length === 0) return "";
  const mutations = chosen.filter(({ operation }) => operation === OperationTypeNode.MUTATION);
  if (mutations.length === 0) return null;
  // The fields are what the server runs. The operation's own name is only a label.
  return mutations
    .flatMap(({ selectionSet }) => selectionSet.selections.map((field) => ("name" in field ? field.name.value : "")))
    .join(",");
}
