import { LRUCache } from "lru-cache";
import { z } from "zod";
import { messageOf } from "../base/errors.js";
import { clip } from "../base/text.js";
import { PageError } from "../browser/cdp/errors.js";
import type { StoredFile } from "../loop/task.js";
import { decodeText, ENCODING_CHOICES, EncodingError } from "../system/decode-text.js";
import { Thread, ThreadLimitError } from "../system/thread.js";
import type * as Pdf from "./pdf-pages.js";

const PDF_LIMITS = { timeoutMs: 60_000, memoryMb: 512 };

/** A long file is read a page at a time, but parsed only once. */
const texts = new LRUCache<string, string>({ maxSize: 8_000_000, sizeCalculation: (text) => text.length + 1 });

export const encodingArgument = z.string().min(1).max(40).optional().describe("For text that is not UTF-8.");

/** Detects a PDF by its content, since file names are unreliable. @throws PageError if the file has no text */
export async function textOfFile(
  { name, sha256, charset }: Pick<StoredFile, "name" | "sha256" | "charset">,
  load: () => Promise<Buffer>,
  encoding = charset,
): Promise<string> {
  const key = `${sha256} ${encoding}`;
  let text = texts.get(key);
  if (text === undefined) {
    const content = await load();
    text = content.subarray(0, 1024).includes("%PDF-")
      ? await pdfText(name, content)
      : plainText(name, content, encoding);
    texts.set(key, text);
  }
  return text;
}

async function pdfText(name: string, content: Buffer): Promise<string> {
  const thread = new Thread<typeof Pdf>(new URL("pdf-pages.js", import.meta.url), PDF_LIMITS);
  const pages = await thread.call("pdfPages", content).catch((error: unknown) => {
    const why = error instanceof ThreadLimitError ? "it takes too much time or memory" : clip(messageOf(error), 200);
    throw new PageError(`The PDF ${name} cannot be read: ${why}`);
  });
  if (!pages.join("").trim()) throw new PageError(`The PDF ${name} has no text. It may be a scan.`);
  return pages.map((page, index) => `[Page ${index + 1} of ${pages.length}]\n${page}`).join("\n\n");
}

function plainText(name: string, content: Buffer, encoding: string | undefined): string {
  try {
    return decodeText(content, encoding).replaceAll("\0", "").replace(/\r\n?/g, "\n");
  } catch (error) {
    if (!(error instanceof EncodingError)) throw error;
    throw new PageError(
      `${name} cannot be read: ${error.message}. If it is a text or CSV file, call again with its encoding, and check that ` +
        `the names come out right. The usual ones are ${ENCODING_CHOICES}. A file of another kind can still be uploaded.`,
    );
  }
}
