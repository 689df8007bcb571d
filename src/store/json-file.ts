import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";

export async function readJsonFile(file: string, maxMegabytes: number): Promise<unknown> {
  const bytes = await buffer(createReadStream(file, { end: maxMegabytes * 2 ** 20 }));
  if (bytes.length > maxMegabytes * 2 ** 20) throw new Error(`it is larger than ${maxMegabytes} MB`);
  return JSON.parse(decodeText(bytes));
}

/** Reads text as editors and shells save it: UTF-8 or UTF-16, with or without a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const [first, second] = bytes;
  const encoding = first === 0xff || second === 0 ? "utf-16le" : first === 0xfe || first === 0 ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}
