import { LRUCache } from "lru-cache";
import { messageOf } from "../../../base/errors.js";
import { clip, sizeOf } from "../../../base/text.js";
import type { ChangeNotifier } from "../../../system/change-notifier.js";

export const MAX_DOWNLOAD_BYTES = 100 * 2 ** 20;
const MAX_AT_ONCE = 20;
/** How long a step waits for a download, before the model is told that it is still coming. */
const DOWNLOAD_WAIT_MS = 60_000;

export const TOO_LARGE = `it is over the limit of ${sizeOf(MAX_DOWNLOAD_BYTES)}`;
export const TOO_MANY = `${MAX_AT_ONCE} others were under way`;
export const BROKEN_OFF = "the site refused it or broke off";

export interface Download {
  name: string;
  content: Buffer;
  /** The encoding that the site declared. */
  charset?: string;
}

/** Stores a finished download, and returns what to tell the model. */
type DownloadKeeper = (download: Download) => Promise<string>;

export class Downloads {
  readonly running = new Map<string, { name: string; since: number; charset?: string }>();
  /** By URL. The browser announces a download without its response headers. */
  readonly charsets = new LRUCache<string, string>({ max: 100 });
  private keeper: DownloadKeeper | undefined;
  private expected: { until: number; surely: boolean } | undefined;
  private lastBegun = 0;

  constructor(
    private readonly changes: ChangeNotifier,
    private readonly note: (text: string) => void,
  ) {}

  /** Starts over for another task, and drops the previous task's unfinished downloads. */
  reset(keeper: DownloadKeeper): void {
    this.keeper = keeper;
    this.running.clear();
  }

  /**
   * Notes that a download may follow, since the browser announces downloads late.
   * @param askedAt when the page asked for the download, if it certainly did
   */
  expect(withinMs: number, askedAt?: number): void {
    const until = (askedAt ?? performance.now()) + withinMs;
    if (this.lastBegun > (askedAt ?? Infinity) || until < (this.expected?.until ?? 0)) return;
    this.expected = { until, surely: askedAt !== undefined };
  }

  /** Returns false if too many downloads are running, and this download should be stopped. */
  begin(id: string, name: string, url: string): boolean {
    this.expected = undefined;
    this.lastBegun = performance.now();
    this.running.set(id, { name, since: this.lastBegun, charset: this.charsets.get(url.replace(/#.*/s, "")) });
    this.changes.notify();
    return this.running.size <= MAX_AT_ONCE;
  }

  /** Never rejects: a failure is reported to the model. */
  async end(id: string, content: Promise<Buffer>): Promise<void> {
    const { keeper, running } = this;
    const { name = "", charset } = running.get(id) ?? {};
    const report = await content
      .then((bytes) => (running.has(id) ? keeper?.({ name, content: bytes, charset }) : undefined))
      .catch((error: unknown) => `The file ${quoted(name)} was not downloaded: ${messageOf(error)}.`);
    if (running.delete(id) && report) this.note(report);
    this.changes.notify();
  }

  async settle(givenUp: () => boolean): Promise<void> {
    const { expected, changes, running } = this;
    if (expected) await changes.until(() => givenUp() || !this.expected, expected.until - performance.now());
    if (this.expected?.surely)
      this.note("The page asked for a download that has not begun yet. Wait for it before you finish.");
    this.expected = undefined;
    const latest = Math.max(...[...running.values()].map(({ since }) => since));
    await changes.until(() => givenUp() || running.size === 0, latest + DOWNLOAD_WAIT_MS - performance.now());
    for (const { name } of running.values()) {
      this.note(`The file ${quoted(name)} is still downloading. It is lost if the task ends first, so wait for it.`);
    }
  }
}

const quoted = (name: string) => JSON.stringify(clip(name, 100));
