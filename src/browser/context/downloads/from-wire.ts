// In an attached browser, downloads are read over CDP. That needs neither the browser's disk nor its provider's API,
// and does not change where its other tabs save downloads.
import { randomUUID } from "node:crypto";
import type { Protocol } from "devtools-protocol";
import { within } from "../../../system/change-notifier.js";
import type { CdpSession } from "../../cdp/cdp-connection.js";
import { CdpError, unlessGone } from "../../cdp/errors.js";
import { headerOf, type Response } from "../../cdp/response-headers.js";
import type { CDPTab } from "../../page/cdp-tab.js";
import { pageScript } from "../../page/page-scripts.js";
import type { TabGroup } from "../tab-group.js";
import { BROKEN_OFF, MAX_DOWNLOAD_BYTES, TOO_LARGE, TOO_MANY } from "./downloads.js";
import { isFile } from "./responses.js";

const CHUNK_BYTES = 2 ** 20;
const STALL_TIMEOUT_MS = 5 * 60_000;

/** Downloads the response if it is a file, and returns whether it was. */
export async function captureResponse(response: Response, tabs: TabGroup): Promise<boolean> {
  const { root } = tabs.connection;
  const { requestId, frameId, networkId, responseStatusCode, request } = response;
  const tab = tabs.tabOf(frameId);
  // In a page watched since it loaded, only a link with `download` makes a request that has no network id.
  const byLink =
    response.resourceType === "Document" &&
    !networkId &&
    responseStatusCode === 200 &&
    tab &&
    !tab.activity.navigating &&
    tab.url() !== "about:blank";
  if (!byLink && !isFile(response)) return false;
  const id = randomUUID();
  const given: unknown = byLink ? (await within(1000, unlessGone(lookUp(tab, request.url))))?.value : undefined;
  const name = await nameOf(response, typeof given === "string" ? given : undefined);
  const allowed = tabs.downloads.begin(id, name, request.url);
  const read = async () => {
    if (!allowed) throw new Error(TOO_MANY);
    const length = headerOf(response, "content-encoding") ? 0 : Number(headerOf(response, "content-length"));
    if (length > MAX_DOWNLOAD_BYTES) throw new Error(TOO_LARGE);
    const content = await readStream(root, (await root.send("Fetch.takeResponseBodyAsStream", { requestId })).stream);
    if (content.length < length) throw new Error(BROKEN_OFF);
    return content;
  };
  const content = read().finally(async () => {
    await unlessGone(root.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }));
    await tabs.closeIfBlank(frameId);
  });
  await tabs.downloads.end(id, content);
  return true;
}

/** Captures the files that a page generates itself, which never cross the network. */
export async function captureMadeFiles(tab: CDPTab, tabs: TabGroup): Promise<() => void> {
  const stop = tab.session.on("Page.downloadWillBegin", ({ guid, url, suggestedFilename }) => {
    if (!/^(blob|data):/.test(url)) return;
    const read = async () => {
      if (!allowed) throw new Error(TOO_MANY);
      if (url.startsWith("data:")) return Buffer.from(await (await fetch(url)).arrayBuffer());
      const { objectId } = await lookUp(tab, url);
      if (!objectId) throw new Error("it was made in a frame of another site");
      return readStream(tab.session, `blob:${(await tab.session.send("IO.resolveBlob", { objectId })).uuid}`);
    };
    const allowed = tabs.downloads.begin(guid, suggestedFilename, url);
    void tabs.downloads.end(guid, read());
  });
  await tab.session.send("Page.addScriptToEvaluateOnNewDocument", {
    source: pageScript("keep-downloads"),
    runImmediately: true,
  });
  return stop;
}

async function lookUp({ session }: CDPTab, url: string): Promise<Protocol.Runtime.RemoteObject> {
  const expression = `window[Symbol.for("perdure.download")]?.(${JSON.stringify(url)})`;
  return (await session.send("Runtime.evaluate", { expression })).result;
}

async function readStream(session: CdpSession, handle: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  try {
    for (let bytes = 0; bytes <= MAX_DOWNLOAD_BYTES;) {
      const { data, base64Encoded, eof } = await session.send(
        "IO.read",
        { handle, size: CHUNK_BYTES },
        { timeoutMs: STALL_TIMEOUT_MS },
      );
      const chunk = Buffer.from(data, base64Encoded ? "base64" : "utf8");
      bytes += chunk.length;
      chunks.push(chunk);
      if (eof && bytes <= MAX_DOWNLOAD_BYTES) return Buffer.concat(chunks);
    }
  } catch (error) {
    throw error instanceof CdpError ? new Error(BROKEN_OFF) : error;
  } finally {
    await unlessGone(session.send("IO.close", { handle }));
  }
  throw new Error(TOO_LARGE);
}

async function nameOf(response: Response, fromLink: string | undefined): Promise<string> {
  const [{ default: disposition }, { default: mime }] = await Promise.all([
    import("content-disposition"),
    import("mime"),
  ]);
  const header = headerOf(response, "content-disposition");
  const last = new URL(response.request.url).pathname.split("/").at(-1) || "download";
  // Sites often send a malformed header, and URLs often have malformed percent escapes.
  const lenient = /filename="?([^";]+)/i.exec(header)?.[1];
  const name =
    unlessMalformed(() => disposition.parse(header).parameters.filename) ??
    lenient ??
    fromLink ??
    unlessMalformed(() => decodeURIComponent(last)) ??
    last;
  const extension = mime.getExtension(headerOf(response, "content-type"));
  return name.includes(".") || !extension || extension === "bin" ? name : `${name}.${extension}`;
}

function unlessMalformed<T>(attempt: () => T): T | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof TypeError || error instanceof URIError) return undefined;
    throw error;
  }
}
