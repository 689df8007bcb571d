import { Kind, OperationTypeNode, parse, type OperationDefinitionNode } from "graphql/language/index.js";
import { callOperation, decodeWord, fieldOperation, UNNAMED_CALL } from "../../base/pattern-writing.js";
import type { NamedValue } from "../../loop/requests.js";

/** The fields by which a form tells one endpoint what to do. */
const OPERATION_FIELD = /^(action|__EVENTTARGET)$/i;

/** One call in a body: its name, "" if it has none, or null if it only reads. */
type Call = string | null;

export interface Sent {
  url: URL;
  headers: Record<string, string>;
  body: string;
  fields: readonly NamedValue[];
}

export interface Operations {
  operations: string[];
  /** It holds nothing but GraphQL queries, or the GETs of a batch. */
  onlyReads: boolean;
  /** It holds a GraphQL mutation, or a change in a batch. An RPC call does not say which it is. */
  declaresChange: boolean;
}

/** What a request does at its endpoint. */
export function operationsOf(sent: Sent): Operations {
  const batch = batchCalls(sent);
  const json = batch ? undefined : parsedJson(sent.body);
  const calls = batch ?? (json === undefined ? xmlCalls(sent) : [json].flat().flatMap(callsOf));
  const isGraphql = [json].flat().some((call) => typeof membersOf(call).query === "string");
  const changes = calls.filter((call) => call !== null);
  const named = changes.some(Boolean) ? changes.map((call) => callOperation(call || UNNAMED_CALL)) : [];
  const chosen = sent.fields
    .filter(({ name, value }) => value !== "" && OPERATION_FIELD.test(name))
    .map(({ name, value }) => fieldOperation(name, value));
  // Next.js posts every server action to the page's own address.
  const action = sent.headers["next-action"];
  if (action) chosen.push(fieldOperation("next-action", action));
  return {
    operations: [...named, ...chosen],
    onlyReads: calls.length > 0 && changes.length === 0,
    declaresChange: named.length > 0 && (batch !== undefined || isGraphql),
  };
}

export function parsedJson(body: string): unknown {
  try {
    return /^\s*[[{]/.test(body) ? JSON.parse(body) : undefined;
  } catch {
    return undefined;
  }
}

export const membersOf = (value: unknown) =>
  (typeof value === "object" && value ? value : {}) as Record<string, unknown>;

function callsOf(call: unknown): Call[] {
  const { query, operationName, method, params, jsonrpc, extensions } = membersOf(call);
  if (typeof method === "string" && (params !== undefined || jsonrpc !== undefined)) return [method];
  if (typeof query === "string") return graphqlCalls(query, operationName);
  return [extensions && typeof operationName === "string" ? operationName : ""];
}

/** The operations of a document that a call may run. There are none if it only looks like GraphQL. */
export function graphqlOperations(query: string, operationName: unknown): OperationDefinitionNode[] {
  try {
    return parse(query)
      .definitions.filter((definition) => definition.kind === Kind.OPERATION_DEFINITION)
      .filter(({ name }) => !operationName || name?.value === operationName);
  } catch {
    return [];
  }
}

function graphqlCalls(query: string, operationName: unknown): Call[] {
  const chosen = graphqlOperations(query, operationName);
  if (chosen.length === 0) return [""];
  const mutations = chosen.filter(({ operation }) => operation === OperationTypeNode.MUTATION);
  if (mutations.length === 0) return [null];
  // The fields are what the server runs. The operation's own name is only a label.
  return mutations.flatMap(({ selectionSet }) =>
    selectionSet.selections.map((field) => ("name" in field ? field.name.value : "")),
  );
}

/** The requests inside an OData `$batch`, in either of its formats, each as `METHOD:path`. */
export function batchCalls({ url, body }: Sent): Call[] | undefined {
  if (!/\/(\$|%24)batch\/?$/i.test(url.pathname)) return undefined;
  const { requests } = membersOf(parsedJson(body));
  if (Array.isArray(requests)) return requests.map(membersOf).map(({ method, url }) => batchCall(method, url));
  const parts = body.split(/^content-type:[ \t]*application\/http\b/im).slice(1);
  if (parts.length === 0) return undefined;
  return parts.map((part) => {
    const [, method, path] = /\n\r?\n\s*(\S+) ([^\r\n]+)/.exec(part) ?? [];
    const [, tunnelled] = /^x-http-method(?:-override)?:[ \t]*(\w+)/im.exec(part) ?? [];
    return batchCall(tunnelled ?? method, path?.replace(/ HTTP\/[\d.]+$/, ""));
  });
}

function batchCall(method: unknown, path: unknown): Call {
  if (typeof method !== "string" || typeof path !== "string") return "";
  const verb = method.toUpperCase();
  return verb === "GET" ? null : `${verb}:${decodeWord(path.replace(/\?.*/s, ""))}`;
}

/** A SOAP action or an XML-RPC method. Where the action is left empty, the element in the SOAP body says what to do. */
function xmlCalls({ headers, fields }: Sent): Call[] {
  const [, declared] =
    /^application\/soap\+xml.*;\s*action=("[^"]*"|[^;\s]*)/i.exec(headers["content-type"] ?? "") ?? [];
  const action = (declared ?? headers.soapaction)?.replace(/^"|"$/g, "");
  if (action) return [action];
  return fields.flatMap(({ name, value }) =>
    name === "methodCall.methodName" ? value : (/^Envelope\.Body\.([^.@]+)/.exec(name)?.[1] ?? []),
  );
}
