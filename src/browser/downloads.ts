import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Protocol } from "devtools-protocol";
import { hasCode } from "../loop/errors.js";
import { clip, sizeOf } from "../loop/text.js";
import type { CdpSession } from "./cdp-connection.js";
import type { Changes } from "./changes.js";
import { unlessGone } from "./errors.js";

export const MAX_DOWNLOAD_BYTES = 100 * 2 ** 20;
/** How long a step waits for a download, before the model is told that it is still coming. */
const DOWNLOAD_WAIT_MS = 60_000;
const MAX_AT_ONCE = 20;

/** Keeps a finished download, and returns what to tell the model. */
export type DownloadKeeper = (name: string, content: Buffer) => Promise<string>;

/** The downloads of one browser context. */
export class Downloads {
  keeper: DownloadKeeper | undefined;
  readonly running = new Map<string, { name: string; since: number }>();
  private expectedUntil = 0;
  private lastBegun = 0;

  constructor(
    private readonly changes: Changes,
    readonly note: (text: string) => void,
  ) {}

  /** The page has done something that a download may follow, and the browser announces one only later. */
  expect(withinMs: number, askedAt = performance.now()): void {
    if (this.lastBegun < askedAt) this.expectedUntil = Math.max(this.expectedUntil, askedAt + withinMs);
  }

  begin(guid: string, name: string): void {
    this.expectedUntil = 0;
    this.lastBegun = performance.now();
    this.running.set(guid, { name, since: this.lastBegun });
    this.changes.notify();
  }

  end(guid: string, report: string): void {
    this.running.delete(guid);
    this.note(report);
    this.changes.notify();
  }

  async settle(hopeless: () => boolean): Promise<void> {
    const expected = this.expectedUntil - performance.now();
    if (expected > 0) await this.changes.until(() => hopeless() || this.expectedUntil === 0, expected);
    const latest = Math.max(...[...this.running.values()].map(({ since }) => since));
    await this.changes.until(
      () => hopeless() || this.running.size === 0,
      latest + DOWNLOAD_WAIT_MS - performance.now(),
    );
    for (const { name } of this.running.values()) {
      this.note(`The file ${quoted(name)} is still downloading. It is lost if the task ends first, so wait for it.`);
    }
  }
}

interface Owner {
  downloads: Downloads;
  contextId: string | undefined;
}

/** Follows every download of a browser that saves them in `folder`. Returns functions that stop listening. */
export function watchDownloads(
  root: CdpSession,
  folder: string,
  ownerOf: (frameId: string) => Promise<Owner | undefined>,
): (() => void)[] {
  const known = new Map<string, { name: string; owner: Promise<Owner | undefined>; refusal?: string }>();
  const refuse = async (guid: string, refusal: string) => {
    const download = known.get(guid);
    if (!download || download.refusal) return;
    download.refusal = refusal;
    const browserContextId = (await download.owner)?.contextId;
    await unlessGone(root.send("Browser.cancelDownload", { guid, browserContextId }));
  };
  const begin = ({ guid, frameId, suggestedFilename: name }: Protocol.Browser.DownloadWillBeginEvent) => {
    const owner = ownerOf(frameId).then((found) => {
      found?.downloads.begin(guid, name);
      if (found && found.downloads.running.size > MAX_AT_ONCE)
        void refuse(guid, `${MAX_AT_ONCE} others were under way`);
      return found;
    });
    known.set(guid, { name, owner });
  };
  const progress = async ({ guid, state, receivedBytes, totalBytes }: Protocol.Browser.DownloadProgressEvent) => {
    const download = known.get(guid);
    if (!download) return;
    if (Math.max(receivedBytes, totalBytes) > MAX_DOWNLOAD_BYTES) {
      void refuse(guid, `it is over the limit of ${sizeOf(MAX_DOWNLOAD_BYTES)}`);
    }
    if (state === "inProgress") return;
    known.delete(guid);
    const owner = await download.owner;
    const file = join(folder, guid);
    const refusal = download.refusal ?? (state === "canceled" ? "the site refused it or broke off" : undefined);
    const failure = (why: string) => `The file ${quoted(download.name)} was not downloaded: ${why}.`;
    const content = refusal || !owner ? undefined : await readUnlessElsewhere(file);
    const kept = content && (await owner?.downloads.keeper?.(download.name, content));
    await rm(file, { force: true });
    owner?.downloads.end(guid, kept ?? failure(refusal ?? "the browser saved it where it cannot be read"));
  };
  return [
    root.on("Browser.downloadWillBegin", begin),
    root.on("Browser.downloadProgress", (event) => void progress(event)),
  ];
}

/** A PDF, or a text file with a name, is downloaded though the browser would show it, since only so can it be kept. */
export function asDownload(
  event: Protocol.Fetch.RequestPausedEvent,
): Protocol.Fetch.ContinueResponseRequest | undefined {
  const { requestId, resourceType, responseStatusCode: responseCode, responseHeaders = [] } = event;
  const header = (wanted: string) => responseHeaders.find(({ name }) => name.toLowerCase() === wanted);
  const [type, given] = [header("content-type")?.value.trim().toLowerCase() ?? "", header("content-disposition")];
  const named = /filename/i.test(given?.value ?? "") || /^[^?#]*\.(csv|tsv)([?#]|$)/i.test(event.request.url);
  const isFile =
    /^(application|text)\/pdf\b/.test(type) || (named && /^(text|application)\/(plain|xml|json)\b/.test(type));
  if (resourceType !== "Document" || responseCode !== 200 || !isFile) return undefined;
  const parameters = (given?.value ?? "").replace(/^\s*(inline|attachment)\s*(;|$)/i, "");
  const disposition = { name: "content-disposition", value: `attachment;${parameters}` };
  return {
    requestId,
    responseCode,
    responseHeaders: [...responseHeaders.filter((each) => each !== given), disposition],
  };
}

async function readUnlessElsewhere(file: string): Promise<Buffer | undefined> {
  try {
    return await readFile(file);
  } catch (error) {
    if (hasCode(error, "ENOENT", "EACCES")) return undefined;
    throw error;
  }
}

const quoted = (name: string) => JSON.stringify(clip(name, 100));
