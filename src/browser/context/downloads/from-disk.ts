// In a browser of our own, downloads are saved in a folder of ours, and taken from there.
import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Protocol } from "devtools-protocol";
import { ignoreErrors } from "../../../base/ignore-errors.js";
import type { CdpSession } from "../../cdp/cdp-connection.js";
import { unlessGone } from "../../cdp/errors.js";
import { headerOf, type Response } from "../../cdp/response-headers.js";
import type { TabGroup } from "../tab-group.js";
import { BROKEN_OFF, MAX_DOWNLOAD_BYTES, TOO_LARGE, TOO_MANY } from "./downloads.js";
import { isShownFile } from "./responses.js";

interface Download {
  owner: Promise<TabGroup | undefined>;
  refusal?: string;
}

export function watchDownloadFolder(
  root: CdpSession,
  folder: string,
  ownerOf: (frameId: string) => Promise<TabGroup | undefined>,
): void {
  const known = new Map<string, Download>();
  const refuse = async (guid: string, refusal: string) => {
    const download = known.get(guid);
    if (!download || download.refusal) return;
    download.refusal = refusal;
    await unlessGone(
      root.send("Browser.cancelDownload", { guid, browserContextId: (await download.owner)?.contextId }),
    );
  };
  root.on("Browser.downloadWillBegin", ({ guid, frameId, suggestedFilename, url }) => {
    const owner = ownerOf(frameId).then((found) => {
      if (found && !found.downloads.begin(guid, suggestedFilename, url)) void refuse(guid, TOO_MANY);
      return found;
    });
    known.set(guid, { owner });
  });
  root.on("Browser.downloadProgress", ({ guid, state, receivedBytes, totalBytes }) => {
    if (Math.max(receivedBytes, totalBytes) > MAX_DOWNLOAD_BYTES) void refuse(guid, TOO_LARGE);
    const download = known.get(guid);
    if (!download || state === "inProgress") return;
    known.delete(guid);
    const refusal = download.refusal ?? (state === "canceled" ? BROKEN_OFF : undefined);
    const file = join(folder, guid);
    const content = () => (refusal ? Promise.reject(new Error(refusal)) : readFile(file));
    // A file that cannot be deleted now is deleted with the browser's folder.
    void ignoreErrors(
      download.owner.then((owner) => owner?.downloads.end(guid, content())).then(() => rm(file, { force: true })),
    );
  });
}

/** Rewrites the response for a file that the browser would display, so that the browser downloads it. */
export function asDownload(event: Response): Protocol.Fetch.ContinueResponseRequest | undefined {
  if (!isShownFile(event)) return undefined;
  const { requestId, responseStatusCode: responseCode, responseHeaders = [] } = event;
  const parameters = headerOf(event, "content-disposition").replace(/^\s*(inline|attachment)\s*(;|$)/i, "");
  const others = responseHeaders.filter(({ name }) => name.toLowerCase() !== "content-disposition");
  return {
    requestId,
    responseCode,
    responseHeaders: [...others, { name: "content-disposition", value: `attachment;${parameters}` }],
  };
}
