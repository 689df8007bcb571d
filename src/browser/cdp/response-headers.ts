import type { Protocol } from "devtools-protocol";
import { isEncoding } from "../../system/decode-text.js";

export type Response = Protocol.Fetch.RequestPausedEvent;

export function headerOf({ responseHeaders = [] }: Response, wanted: string): string {
  return responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value.trim() ?? "";
}

export function charsetOf(response: Response): string | undefined {
  const charset = /;\s*charset="?([^\s";]+)/i.exec(headerOf(response, "content-type"))?.[1];
  return charset && isEncoding(charset) ? charset : undefined;
}
