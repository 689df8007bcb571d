import { callsIn } from "../../base/pattern-writing.js";
import type { NamedValue } from "../../loop/requests.js";
import type { Keyring } from "../secrets/keyring.js";
import { bodyFields } from "./request-body.js";
import type { RequestIdentity } from "./request-identity.js";

/**
 * Tokens that a site makes anew for each page. They tell a person nothing, and a grant that bound them could never be
 * used in a new browser. A name is matched by its whole words, so `annonce` is no nonce.
 */
const TOKEN_NAME =
  /[cx]srf|(authenticity|verification) ?token$|^ token$|(^| |wp)nonce$|idempotency( ?(key|token|id))?$|^ (viewstate|eventvalidation)/;
const PASSWORD_NAME = /(^|[^a-z])(pass(word|wd|phrase)|pwd)$|^((user|login)[_.-]?)?pass$/i;
export const CONCEALED = "••••••";

export function isToken({ name, value }: NamedValue): boolean {
  const own = name.replace(/\.(token|value|key)$/i, "").replace(/^.*\./, "");
  const words = own.replace(/(?<=\p{Ll})(?=\p{Lu})|[^\p{L}\p{M}]+/gu, " ").trimEnd();
  return TOKEN_NAME.test(words.toLowerCase()) && !/\s/.test(value);
}

/** Tells which fields hold the serial number of an RPC call, which is as new for each page as a token is. */
export function serialNumbersOf({ operation, body }: RequestIdentity): (name: string) => boolean {
  // A payment may have a `method` and `params` too. JSON-RPC 2 names itself, and version 1 has its params in a list.
  const isRpc = callsIn(operation).length > 0 && /"jsonrpc"\s*:|"params"\s*:\s*\[/.test(body);
  return (name) => isRpc && /^(\d+\.)?id$/.test(name);
}

/**
 * The address as a person is shown it.
 * @param onPage the values that the page shows in its fields, which are neither tokens nor passwords, whatever their names
 */
export function shownAddress(url: URL, onPage: readonly string[] = []): string {
  const query = url.search.replace(/([^?&=]+)=[^&]*/g, (pair, written: string) => {
    const [[name, value] = ["", ""]] = new URLSearchParams(pair);
    return !onPage.includes(value) && (isToken({ name, value }) || PASSWORD_NAME.test(name)) ? `${written}=…` : pair;
  });
  return url.origin + url.pathname.replace(/;jsessionid=[^/]*/i, "") + query;
}

export interface ShownBody {
  /** Undefined if the browser does not give the whole body. */
  fields?: NamedValue[];
  /** The values, in the body or the query, that are taken for passwords. They are not shown, but a grant binds them. */
  concealed: string[];
}

/** The body as a person is shown it. @param onPage as for `shownAddress` */
export async function shownBody(
  request: RequestIdentity,
  { redactor, modelsPasswords }: Keyring,
  onPage: readonly string[],
): Promise<ShownBody> {
  const concealed: string[] = [];
  const isSerial = serialNumbersOf(request);
  const show = ({ name, value }: NamedValue): string => {
    const redacted = redactor.redactValue(value);
    const isPassword =
      (PASSWORD_NAME.test(name) || modelsPasswords.has(value)) && !redacted.startsWith("{{") && !onPage.includes(value);
    if (isPassword || redacted.includes(CONCEALED)) concealed.push(value);
    if (isPassword) return CONCEALED;
    if (isSerial(name)) return "…";
    return isToken({ name, value }) && !onPage.includes(value) ? "…" : redacted;
  };
  for (const [name, value] of request.url.searchParams) show({ name, value });
  const fields = (await fieldsOf(request))?.map((field) => ({ name: redactor.redact(field.name), value: show(field) }));
  return { fields, concealed };
}

/** A person may type a password and send it between two looks at the page, and the next page may show it. */
export async function learnPasswords(request: RequestIdentity, keyring: Keyring): Promise<void> {
  if (request.body.length > 10_000 || !/pass|pwd/i.test(request.body)) return;
  for (const { name, value } of (await fieldsOf(request)) ?? []) if (PASSWORD_NAME.test(name)) keyring.learn(value);
}

async function fieldsOf({ bytes, headers }: RequestIdentity): Promise<NamedValue[] | undefined> {
  const content = bytes();
  return content && bodyFields(content, headers["content-type"]);
}
