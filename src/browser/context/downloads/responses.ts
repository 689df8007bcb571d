import type { Protocol } from "devtools-protocol";
import { isEncoding } from "../../../system/decode-text.js";

export type Response = Protocol.Fetch.RequestPausedEvent;

const SHOWN_TYPES =
  /^(text\/(html|plain|xml|css|javascript)|application\/([\w.-]+\+)?(xml|json|javascript)|image|audio|video|multipart)\b|^$/;

export function headerOf({ responseHeaders = [] }: Response, wanted: string): string {
  return responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value.trim() ?? "";
}

export function charsetOf(response: Response): string | undefined {
  const charset = /;\s*charset="?([^\s";]+)/i.exec(headerOf(response, "content-type"))?.[1];
  return charset && isEncoding(charset) ? charset : undefined;
}

const isPage = ({ resourceType, responseStatusCode: status = 0 }: Response) =>
  resourceType === "Document" && status >= 200 && status < 204;

/** A PDF, or a text file with a name. The browser would display it, but it can be kept only as a download. */
export function isShownFile(response: Response): boolean {
  const type = headerOf(response, "content-type").toLowerCase();
  const named =
    /filename/i.test(headerOf(response, "content-disposition")) ||
    /^[^?#]*\.(csv|tsv)([?#]|$)/i.test(response.request.url);
  return (
    isPage(response) &&
    (/^(application|text)\/pdf\b/.test(type) || (named && /^(text|application)\/(plain|xml|json)\b/.test(type)))
  );
}

export function isFile(response: Response): boolean {
  const attached = /^attachment/i.test(headerOf(response, "content-disposition"));
  const unshown = !SHOWN_TYPES.test(headerOf(response, "content-type").toLowerCase());
  return isShownFile(response) || (isPage(response) && (attached || unshown));
}
