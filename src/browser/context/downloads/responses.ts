import { headerOf, type Response } from "../../cdp/response-headers.js";

const SHOWN_TYPES =
  /^(text\/(html|plain|xml|css|javascript)|application\/([\w.-]+\+)?(xml|json|javascript)|image|audio|video|multipart)\b|^$/;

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
