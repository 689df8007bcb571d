import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { hasCode, messageOf, UsageError } from "../base/errors.js";
import { clip, sizeOf } from "../base/text.js";
import type { FileInput } from "../system/files.js";
import { inThread } from "./in-thread.js";
import { parseSheet } from "./parse-sheet.js";
import { sheetText } from "./sheet-text.js";
import { MAX_FILE_BYTES, NO_SHEET, type Sheet, type SheetRequest } from "./sheet.js";

const SMALL_BYTES = 100 * 1024;

export const nameOf = (file: FileInput): string => clip(typeof file === "string" ? basename(file) : file.name, 255);

/** @throws UsageError that names the file, and the row or column at fault */
export async function readSheet(file: FileInput, request: SheetRequest): Promise<Sheet> {
  const data = typeof file === "string" ? await fromDisk(file) : Buffer.from(file.data);
  const refusal = (why: string) => new UsageError(`${nameOf(file)} cannot be used. ${why}`);
  if (data.length > MAX_FILE_BYTES) throw refusal(`It has over ${sizeOf(MAX_FILE_BYTES)}, which is the limit.`);
  if (data.toString("latin1", 0, 4) === "%PDF") throw refusal(NO_SHEET);
  // The first bytes of a zip archive, and of Excel's older files.
  const isWorkbook = /^(504b0304|d0cf11e0)/.test(data.toString("hex", 0, 4));
  const content = isWorkbook ? data : sheetText(nameOf(file), data, request.encoding);
  try {
    return await (data.length > SMALL_BYTES || isWorkbook
      ? inThread("parseSheet", content, request)
      : parseSheet(content, request));
  } catch (error) {
    throw error instanceof UsageError ? refusal(error.message) : error;
  }
}

/** Streams the file, since a pipe has no size to check first. */
async function fromDisk(path: string): Promise<Buffer> {
  try {
    return await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  } catch (error) {
    if (hasCode(error, "ENOENT")) throw new UsageError(`There is no file ${path}.`);
    throw new UsageError(`${path} cannot be read: ${hasCode(error, "EISDIR") ? "it is a folder." : messageOf(error)}`);
  }
}
