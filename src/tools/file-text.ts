import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import { PageError } from "../browser/errors.js";
import { hasCode, messageOf } from "../loop/errors.js";
import type { StoredFile } from "../loop/task.js";
import { clip } from "../loop/text.js";

const PDF_TIMEOUT_MS = 60_000;
const PDF_MEMORY_MB = 512;

/** A long file is read a page at a time, and should not be parsed for each. */
const texts = new LRUCache<string, string>({ maxSize: 8_000_000, sizeCalculation: (text) => text.length + 1 });

/** Goes by the content, since a site's name for a file says little. @throws PageError if it has no text */
export async function textOfFile(
  { name, sha256 }: Pick<StoredFile, "name" | "sha256">,
  load: () => Promise<Buffer>,
): Promise<string> {
  let text = texts.get(sha256);
  if (text === undefined) {
    const content = await load();
    text = content.subarray(0, 1024).includes("%PDF-") ? await pdfText(name, content) : await plainText(name, content);
    texts.set(sha256, text);
  }
  return text;
}

/** In a thread of its own, where a file that is slow or huge to parse can stop neither heartbeats nor the worker. */
async function pdfText(name: string, content: Buffer): Promise<string> {
  const worker = new Worker(new URL("pdf-thread.js", import.meta.url), {
    workerData: content,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: PDF_MEMORY_MB },
  });
  let pages: string[];
  try {
    [pages] = (await once(worker, "message", { signal: AbortSignal.timeout(PDF_TIMEOUT_MS) })) as [string[]];
  } catch (error) {
    const why = hasCode(error, "ABORT_ERR") ? "it takes too long" : clip(messageOf(error), 200);
    throw new PageError(`The PDF ${name} cannot be read: ${why}`);
  } finally {
    await worker.terminate();
  }
  if (!pages.join("").trim()) throw new PageError(`The PDF ${name} has no text. It may be a scan.`);
  return pages.map((page, index) => `[Page ${index + 1} of ${pages.length}]\n${page}`).join("\n\n");
}

async function plainText(name: string, content: Buffer): Promise<string> {
  const decoder = new TextDecoder(await encodingOf(content));
  // Unless it streams, Node 20 takes windows-1252 for Latin-1, which has no euro sign.
  const text = decoder.decode(content, { stream: true }) + decoder.decode();
  const sample = text.slice(0, 4000);
  if ((sample.match(/[^\P{Cc}\s]/gu)?.length ?? 0) > 2 + sample.length / 50) {
    throw new PageError(`${name} is not a PDF, CSV or text file, so it cannot be read. It can still be uploaded.`);
  }
  return text.replaceAll("\0", "").replace(/\r\n?/g, "\n");
}

export async function encodingOf(content: Buffer): Promise<string> {
  const sample = content.subarray(0, 65_536);
  if (sample[0] === 0xff && sample[1] === 0xfe) return "utf-16le";
  if (sample[0] === 0xfe && sample[1] === 0xff) return "utf-16be";
  const zerosAt = (parity: number) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length;
  const [even, odd] = [zerosAt(0), zerosAt(1)];
  if (Math.max(even, odd) > sample.length / 4 && Math.min(even, odd) < sample.length / 50)
    return odd > even ? "utf-16le" : "utf-16be";
  if (isUtf8(content)) return "utf-8";
  // With a few accents among ASCII, any guess is worse than the most common answer.
  if (sample.filter((byte) => byte > 127).length < sample.length / 10) return "windows-1252";
  const guess = (await import("chardet")).detect(sample) ?? "";
  return /^(Shift_JIS|EUC-JP|EUC-KR|GB18030|Big5|KOI8-R|windows-125\d|ISO-8859-[25678])$/.test(guess)
    ? guess
    : "windows-1252";
}
