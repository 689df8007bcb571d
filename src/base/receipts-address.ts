import { UsageError } from "./errors.js";
import { clip } from "./text.js";

const MAX_LENGTH = 2000;
const PLACEHOLDER = /\{\{\s*([^{}]*[^{}\s])\s*\}\}/g;
/** Stands in for a placeholder while the address is parsed. No part of a URL changes these characters. */
const MARK = /perdure-slot-(\d+)-/g;

/**
 * The address of a receipts page as a whole URL, with its `{{placeholders}}` still in it. They are all after the host.
 * @param base the page that a relative address is relative to
 * @throws UsageError
 */
export function wholeAddress(address: string, base?: string): string {
  const fault = (problem: string) =>
    new UsageError(`The receipts page ${JSON.stringify(clip(address, 100))} ${problem}.`);
  if (address.length > MAX_LENGTH) throw fault(`is longer than ${MAX_LENGTH} characters`);
  const names: string[] = [];
  const marked = address.trim().replace(PLACEHOLDER, (_, name: string) => `perdure-slot-${names.push(name) - 1}-`);
  if (/\{\{|\}\}/.test(marked)) throw fault("has a placeholder that is not written as {{name}}");
  if (names.some((name) => /^(secret|totp):/.test(name))) throw fault("names a secret, which an address may not do");
  const url = marked ? URL.parse(marked, base) : null;
  if (!url && !base && marked && URL.canParse(marked, "http://site.invalid"))
    throw fault("is relative, and there is no start page. Give a whole http:// or https:// address");
  if (!url || !/^https?:$/.test(url.protocol))
    throw fault("is not an http:// or https:// address, or a path such as /payments");
  if (url.username || url.password)
    throw new UsageError("The address of a receipts page may not hold a user's name or a password.");
  if (marked.search(MARK) === 0 || url.host.search(MARK) >= 0)
    throw fault(
      "may have placeholders only after its host. For a page on the start page's host, give a path such as /payments",
    );
  return url.href.replace(MARK, (whole, index: string) => {
    const name = names[Number(index)];
    return name === undefined ? whole : `{{${name}}}`;
  });
}

/** Fills the placeholders of a whole address. Each value is URL-encoded, so it stays text. */
export const fillAddress = (address: string, valueOf: (name: string) => string): string =>
  address.replace(PLACEHOLDER, (_, name: string) => encodeURIComponent(valueOf(name).toWellFormed()));

export const placeholdersOf = (address: string): string[] =>
  [...address.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
