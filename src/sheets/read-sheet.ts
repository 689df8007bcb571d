import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { hasCode, messageOf, UsageError } from "../loop/errors.js";
import { clip, sizeOf } from "../loop/text.js";
import type { FileInput } from "../session/given-files.js";
import { inThread } from "./in-thread.js";
import { isWorkbook, parseSheet } from "./parse-sheet.js";
import { MAX_FILE_BYTES, type Sheet, type SheetRequest } from "./sheet.js";

const SMALL_BYTES = 100 * 1024;

export const nameOf = (file: FileInput): string => clip(typeof file === "string" ? basename(file) : file.name, 255);

/** @throws UsageError that names the file, and the row or column at fault */
export async function readSheet(file: FileInput, request: SheetRequest): Promise<Sheet> {
  const data = typeof file === "string" ? await fromDisk(file) : Buffer.from(file.data);
  try {
    if (data.length > MAX_FILE_BYTES)
      throw new UsageError(`It has over ${sizeOf(MAX_FILE_BYTES)}, which is the limit.`);
    return await (data.length > SMALL_BYTES || isWorkbook(data)
      ? inThread("parseSheet", data, request)
      : parseSheet(data, request));
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${nameOf(file)} cannot be used. ${error.message}`) : error;
  }
}

/** It may be a pipe, which has no size to ask for. */
async function fromDisk(path: string): Promise<Buffer> {
  try {
    return await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  } catch (error) {
    if (hasCode(error, "ENOENT")) throw new UsageError(`There is no file ${path}.`);
    throw new UsageError(`${path} cannot be read: ${hasCode(error, "EISDIR") ? "it is a folder." : messageOf(error)}`);
  }
}
