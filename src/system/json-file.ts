import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { decodeText } from "./decode-text.js";

export async function readJsonFile(file: string, maxMegabytes: number): Promise<unknown> {
  const bytes = await buffer(createReadStream(file, { end: maxMegabytes * 2 ** 20 }));
  if (bytes.length > maxMegabytes * 2 ** 20) throw new Error(`it is larger than ${maxMegabytes} MB`);
  return JSON.parse(decodeText(bytes));
}

/** Whether two values would be stored as the same JSON, in any order of keys. */
export const isSameJson = (one: unknown, other: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify([one])), JSON.parse(JSON.stringify([other])));
