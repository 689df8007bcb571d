/** Shortens `text` to `limit` UTF-16 units, without cutting a character in half. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** A name as rules compare it: in lower case, and without invisible characters. */
export function foldName(name: string): string {
  return oneLine(name.normalize("NFKC").replace(/\p{Cf}/gu, "")).toLowerCase();
}

/** The number that a text is an amount of. "1,250.00" and "$1250" give the same. */
export function amountOf(text: string): string | undefined {
  const [, sign, digits] = /^(-?)\p{Sc}?\s?((?!0\d)\d[\d.,]*)\s?\p{Sc}?$/u.exec(text.trim()) ?? [];
  const [, whole = "", fraction = ""] =
    /^(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))?$/.exec(digits ?? "") ??
    /^(\d{1,3}(?:\.\d{3})+|\d+),(\d{1,2})$/.exec(digits ?? "") ??
    [];
  return whole ? `${sign}${whole.replace(/\D/g, "")}${fraction.replace(/0*$/, "").replace(/^\d/, ".$&")}` : undefined;
}

/** An amount's number, or else the letters and digits of the text. It is the same however a page formats a value. */
export function comparable(text: string): string {
  return amountOf(text) ?? text.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();
}

/** A word, such as "INV-2026.7". */
export const WORD = /[\p{L}\p{N}]+(?:[._-][\p{L}\p{N}]+)*/gu;

/** The words of a text that have a digit, and so may be ids, in lower case. */
export function idsIn(text: string): string[] {
  return (text.toLowerCase().match(WORD) ?? []).filter((word) => /\p{N}/u.test(word));
}

/** A short hash for telling texts apart. It is not cryptographic. */
export function fingerprint(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 16_777_619);
  return `${text.length}.${(hash >>> 0).toString(36)}`;
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** Takes `user:password@` out of every web address in `text`. */
export function withoutLogins(text: string): string {
  return text.replace(/(https?:\/\/)[^\s/?#]*@/gi, "$1");
}

export function sizeOf(bytes: number): string {
  if (bytes < 1024) return count(bytes, "byte");
  return bytes < 2 ** 20 ? `${Math.round(bytes / 1024)} KB` : `${Number((bytes / 2 ** 20).toFixed(1))} MB`;
}

/** Replaces control characters, so that text from a page or a model cannot drive a terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/** Wraps text in `<page_content>` tags, which the text cannot close early. */
export function asPageContent(text: string): string {
  return `<page_content>\n${text.replace(/<(?=\s*\/?\s*page_content)/gi, "&lt;")}\n</page_content>`;
}
