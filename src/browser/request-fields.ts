import { createHash } from "node:crypto";
import type { NamedValue } from "../loop/requests.js";
import { sizeOf } from "../loop/text.js";
import type { RequestIdentity } from "./request-identity.js";
import type { Keyring } from "./secrets/keyring.js";

/** Tokens that a site makes anew for each page. They tell a person nothing, and a grant that bound them could never be used in a new browser. */
const PER_PAGE =
  /csrf|xsrf|authenticity.?token|verification.?token|^_token$|nonce$|idempotency|^__(VIEWSTATE|EVENTVALIDATION)/i;
const MAX_DEPTH = 20;

export const PASSWORD_NAME = /(^|[^a-z])(pass(word|wd|phrase)?|pwd)$/i;

/** The address as a person is shown it. */
export function shownAddress(url: URL): string {
  const query = url.search.replace(/([^?&=]+)=[^&]*/g, (pair, name: string) =>
    PER_PAGE.test(name) || PASSWORD_NAME.test(name) ? `${name}=…` : pair,
  );
  return url.origin + url.pathname.replace(/;jsessionid=[^/]*/i, "") + query;
}

/** The body as a person is shown it. Undefined if the browser does not give all of it. */
export async function shownFields(request: RequestIdentity): Promise<NamedValue[] | undefined> {
  // An RPC call's serial number is as new for each page as a token is.
  const isToken = (name: string) => PER_PAGE.test(name) || (request.operation !== "" && /^(\d+\.)?id$/.test(name));
  return (await fieldsOf(request))?.map(({ name, value }) => ({ name, value: isToken(name) ? "…" : value }));
}

/** A person may type a password and send it between two looks at the page, and the next page may show it. */
export async function learnPasswords(request: RequestIdentity, keyring: Keyring): Promise<void> {
  if (request.body.length > 10_000 || !/pass|pwd/i.test(request.body)) return;
  for (const { name, value } of (await fieldsOf(request)) ?? []) if (PASSWORD_NAME.test(name)) keyring.learn(value);
}

/** The body's fields, be it a form, JSON or anything else. A file stands as its name, size and digest. */
async function fieldsOf({ bytes, headers }: RequestIdentity): Promise<NamedValue[] | undefined> {
  const contentType = headers["content-type"] ?? "";
  const content = bytes();
  if (!content?.length) return content && [];
  const text = content.toString();
  try {
    if (/^\s*[[{]/.test(text)) return flattened(text);
    const form = await new Response(new Uint8Array(content), { headers: { "content-type": contentType } }).formData();
    const fields: NamedValue[] = [];
    for (const [name, value] of form) {
      const shown =
        typeof value === "string"
          ? value
          : value.name && `${value.name} (${described(Buffer.from(await value.arrayBuffer()))})`;
      fields.push({ name, value: shown });
    }
    return fields;
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
    return [{ name: "body", value: /[\0\ufffd]/.test(text) ? described(content) : text }];
  }
}

function described(content: Buffer): string {
  return `${sizeOf(content.length)}, SHA-256 ${createHash("sha256").update(content).digest("hex")}`;
}

function flattened(json: string): NamedValue[] {
  JSON.parse(json);
  // Numbers are shown as they are written: parsing would round a long account number, and drop an amount's zeros.
  const quoted = json.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
    token[0] === '"' ? token : `"${token}"`,
  );
  const walk = (value: unknown, path: string[]): NamedValue[] => {
    const entries = typeof value === "object" && value !== null && path.length < MAX_DEPTH ? Object.entries(value) : [];
    if (entries.length > 0) return entries.flatMap(([key, inner]) => walk(inner, [...path, key]));
    return [{ name: path.join(".") || "body", value: typeof value === "string" ? value : JSON.stringify(value) }];
  };
  return walk(JSON.parse(quoted), []);
}
