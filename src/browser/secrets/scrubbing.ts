import { isUtf8 } from "node:buffer";
import type { Login } from "../../store/profiles.js";
import type { StorageItems } from "../in-page/page-state.js";
import type { Redactor } from "./redactor.js";

/** A larger file would take too long to search for every spelling of a secret. */
const MAX_SEARCHED_TEXT = 2 * 2 ** 20;

/** Drops each item that contains a secret. A redacted item would be of no use to its site. */
export function scrubItems(items: StorageItems, redactor: Redactor): StorageItems {
  return items.filter((item) => item.every((text) => isClean(text, redactor)));
}

export function scrubLogin({ cookies, local }: Login, redactor: Redactor): Login {
  const clean = {
    cookies: cookies.filter(({ name, value }) => isClean(name, redactor) && isClean(value, redactor)),
    local: Object.fromEntries(Object.entries(local).map(([origin, items]) => [origin, scrubItems(items, redactor)])),
  };
  const sizeOf = (login: Login) => login.cookies.length + Object.values(login.local).flat().length;
  return sizeOf(clean) < sizeOf({ cookies, local }) ? { ...clean, partial: true } : clean;
}

/** The content without its secrets, or undefined if they cannot be taken out. */
export function scrubFile(content: Buffer, redactor: Redactor): Buffer | undefined {
  const isText = content.length <= MAX_SEARCHED_TEXT && isUtf8(content) && !content.includes(0);
  if (!isText || content.subarray(0, 5).toString() === "%PDF-") return redactor.occursIn(content) ? undefined : content;
  const text = content.toString();
  return redactor.find(text).length > 0 ? Buffer.from(redactor.redact(text)) : content;
}

export const isClean = (text: string, redactor: Redactor): boolean => redactor.redactValue(text) === text;
