import { z } from "zod";
import { asPageContent } from "../base/text.js";
import { PageError } from "../browser/cdp/errors.js";

export const TEXT_PAGE = 20_000;

export const offsetArgument = z.int().min(0).max(1e9).optional();

export function outsidePageContent(text: string, edit: (ours: string) => string): string {
  const parts = text.split(/(<page_content>\n[^]*?\n<\/page_content>)/);
  return parts.map((part, index) => (index % 2 === 0 ? edit(part) : part)).join("");
}

/** One page of a long text. It ends at a line break where possible, so that no table row is cut. */
export function pageOf(text: string, offset = 0): string {
  if (offset > text.length) throw new PageError(`There are only ${text.length} characters.`);
  let end = Math.min(offset + TEXT_PAGE, text.length);
  const lineEnd = text.lastIndexOf("\n", end - 1) + 1;
  if (end < text.length && lineEnd > offset + TEXT_PAGE / 2) end = lineEnd;
  else if (/[\udc00-\udfff]/.test(text[end] ?? "")) end--;
  const more = end < text.length ? `\n${text.length - end} characters follow. Call again with offset ${end}.` : "";
  return asPageContent(text.slice(offset, end).replace(/\n$/, "") || "(nothing)") + more;
}
