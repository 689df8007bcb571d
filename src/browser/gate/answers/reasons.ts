// Finds the reason in an error's body. It is only ever shown: nothing is decided by it.
import { parsedJson } from "../request-operations.js";
import { find, parseMarkup, textOf, type Element } from "./markup.js";

const MAX_DEPTH = 8;
/** The members that explain an error, and those that say which field it is about. */
const MESSAGE =
  /^(title|detail|details|message|messages|msg|reason|description|error|errors|faultstring|violations|invalid.?params|error.?(message|description)s?|odata\.error)$/i;
const FIELD = /^(field|name|param|path|pointer|loc|target|propertyPath)$/i;
const TRACE = /debug|trace|stack|innererror/i;

const UNSHOWN = new Set("head title script style template noscript svg nav select textarea button".split(" "));
const INLINE = new Set("a b i u em strong span code small mark abbr sub sup".split(" "));

/** From JSON, HTML, XML or plain text. Empty if there is none, or the body is not text. */
export function reasonIn(body: string, contentType = ""): string {
  if (body.includes("\0")) return "";
  const json = parsedJson(body);
  if (json !== undefined) return reasonInJson(json);
  const isHtml = /html/i.test(contentType) || /^\s*<(!doctype html|html)/i.test(body);
  if (isHtml) return reasonInHtml(parseMarkup(body, false));
  if (!/^\s*</.test(body)) return body;
  const root = parseMarkup(body, true);
  const isMessage = ({ name, content }: Element) =>
    MESSAGE.test(name) && content.every((item) => typeof item === "string");
  return textOf(find(root, isMessage)).trim() || shownText(root);
}

export function reasonInJson(json: unknown): string {
  return [...new Set(messagesIn(json, 0))].join("; ");
}

function messagesIn(value: unknown, depth: number): string[] {
  if (typeof value === "string") return value.trim() ? [value] : [];
  if (typeof value !== "object" || !value || depth > MAX_DEPTH) return [];
  const inside = (inner: unknown) => messagesIn(inner, depth + 1);
  if (Array.isArray(value)) return value.flatMap(inside);
  const members = Object.entries(value as Record<string, unknown>).filter(([key]) => !TRACE.test(key));
  const messages = members.filter(([key]) => MESSAGE.test(key)).flatMap(([, inner]) => inside(inner));
  if (messages.length === 0) {
    // OData 2 wraps a message with its language. Any other object is taken for messages by the names of their fields.
    if ("lang" in value && "value" in value) return inside(value.value);
    return members.flatMap(([key, inner]) => inside(inner).map((message) => `${key}: ${message}`));
  }
  const named = depth > 0 ? members.find(([key]) => FIELD.test(key))?.[1] : undefined;
  const field = inside(named).join(".");
  // JSON-RPC keeps the particulars in `data`.
  const data = "data" in value && hasMessage(value.data) ? messagesIn(value.data, depth + 1) : [];
  return [...messages.map((message) => (field ? `${field}: ${message}` : message)), ...data];
}

function hasMessage(data: unknown): boolean {
  return typeof data === "string" || Object.keys(data ?? {}).some((key) => MESSAGE.test(key));
}

/** A page's alerts say the most, and then its main part. */
function reasonInHtml(root: Element): string {
  const textWhere = (fits: (element: Element) => boolean) =>
    find(root, (element) => isHidden(element) || fits(element))
      .map(shownText)
      .join(" ")
      .trim();
  return (
    textWhere(({ attributes }) => attributes.role === "alert") ||
    textWhere(({ name }) => name === "main") ||
    shownText(root).trim() ||
    textOf(find(root, ({ name }) => name === "title"))
  );
}

function isHidden({ name, attributes: { hidden, style = "" } }: Element): boolean {
  return UNSHOWN.has(name) || hidden !== undefined || /display:\s*none|visibility:\s*hidden/i.test(style);
}

function shownText(element: Element): string {
  if (isHidden(element)) return "";
  const text = element.content.map((item) => (typeof item === "string" ? item : shownText(item))).join("");
  return INLINE.has(element.name) ? text : ` ${text} `;
}
