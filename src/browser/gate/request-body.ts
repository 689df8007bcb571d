import { createHash } from "node:crypto";
import { Parser } from "htmlparser2";
import { sizeOf } from "../../base/text.js";
import type { NamedValue } from "../../loop/requests.js";

const MAX_PACKED = 50_000;
const MAX_DEPTH = 20;
const FORM_TYPE = /^\s*application\/x-www-form-urlencoded/i;
/** A script that sends a form as a string often leaves its type as text, and servers read it all the same. */
const UNDECLARED_FORM = /^[\w.$%[\]-]+=[^\s&=]*(&[^\s&=]+=[^\s&=]*)*$/;

/** The fields of a form or of JSON. A file stands as its name, size and digest. Anything else is the one field "body". */
export async function bodyFields(content: Buffer, contentType = ""): Promise<NamedValue[]> {
  if (content.length === 0) return [];
  const text = content.toString();
  try {
    if (/^\s*[[{]/.test(text)) return flattened(text);
    if (FORM_TYPE.test(contentType)) return formFields(text);
    if (/^\s*multipart\/form-data/i.test(contentType)) return await multipartFields(content, contentType);
  } catch (error) {
    if (!(error instanceof SyntaxError || error instanceof TypeError)) throw error;
  }
  if (text.includes("\0")) return [{ name: "body", value: described(content) }];
  return [{ name: "body", value: text.includes("\ufffd") ? `${text} (${described(content)})` : text }];
}

/** As `bodyFields`, but it also takes apart the bodies that a person is shown whole: XML, and a form sent as text. */
export async function allBodyFields(content: Buffer, contentType = ""): Promise<NamedValue[]> {
  const fields = await bodyFields(content, contentType);
  if (fields.length !== 1 || fields[0]?.name !== "body") return fields;
  const text = content.toString();
  const found = isXml(text) ? xmlLeaves(text) : UNDECLARED_FORM.test(text) ? formFields(text) : [];
  return found.length > 0 ? found : fields;
}

/** The fields inside a field that holds JSON, or lines of cells. Undefined for any other. */
export function packedIn({ name, value }: NamedValue): NamedValue[] | undefined {
  if (value.length > MAX_PACKED) return undefined;
  try {
    if (/^\s*[[{]/.test(value)) return flattened(value).map((field) => ({ ...field, name: `${name}.${field.name}` }));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  const cells = (line: string, at: number) =>
    line
      .split(/[;\t|]/.test(line) ? /[;\t|]/ : ",")
      .map((cell, column) => ({ name: `${name}.${at}.c${column}`, value: cell }));
  return /[;\t|\n]/.test(value) ? value.split("\n").flatMap(cells) : undefined;
}

export function formFields(query: string): NamedValue[] {
  return [...new URLSearchParams(`?${query}`)].map(([name, value]) => ({ name, value }));
}

const isXml = (text: string) => /^\s*<[?\w]/.test(text);

async function multipartFields(content: Buffer, contentType: string): Promise<NamedValue[]> {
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
}

/** Each attribute, and each element with text or with no children, by its path without namespaces: `Pay.amount`. */
function xmlLeaves(xml: string): NamedValue[] {
  const leaves: NamedValue[] = [];
  const open: { name: string; text: string; isParent: boolean }[] = [];
  const local = (name: string) => name.replace(/^.*:/, "");
  const path = () =>
    open
      .slice(-MAX_DEPTH)
      .map(({ name }) => name)
      .join(".");
  const parser = new Parser(
    {
      onopentag(name, attributes) {
        const parent = open.at(-1);
        if (parent) parent.isParent = true;
        open.push({ name: local(name), text: "", isParent: false });
        for (const [attribute, value] of Object.entries(attributes))
          if (!/^xmlns(:|$)/.test(attribute)) leaves.push({ name: `${path()}.@${local(attribute)}`, value });
      },
      ontext(text) {
        const element = open.at(-1);
        if (element) element.text += text;
      },
      onclosetag() {
        const { text = "", isParent } = open.at(-1) ?? {};
        if (!isParent || text.trim()) leaves.push({ name: path(), value: text.trim() });
        open.pop();
      },
    },
    { xmlMode: true },
  );
  parser.end(xml);
  return leaves;
}

function described(content: Buffer): string {
  return `${sizeOf(content.length)}, SHA-256 ${createHash("sha256").update(content).digest("hex")}`;
}

function flattened(json: string): NamedValue[] {
  JSON.parse(json);
  // Numbers are shown as they are written: parsing would round a long account number, and drop an amount's zeros.
  const quoted = json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g, (token) =>
    token[0] === '"' ? token : `"${token}"`,
  );
  const walk = (value: unknown, path: string[]): NamedValue[] => {
    const entries = typeof value === "object" && value !== null && path.length < MAX_DEPTH ? Object.entries(value) : [];
    if (entries.length > 0) return entries.flatMap(([key, inner]) => walk(inner, [...path, key]));
    return [{ name: path.join(".") || "body", value: typeof value === "string" ? value : JSON.stringify(value) }];
  };
  return walk(JSON.parse(quoted), []);
}
