import { once } from "node:events";
import { createReadStream } from "node:fs";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { Worker } from "node:worker_threads";
import { hasCode, messageOf, UsageError } from "../loop/errors.js";
import { clip, sizeOf } from "../loop/text.js";
import type { FileInput } from "../session/given-files.js";
import { isWorkbook, parseSheet } from "./parse-sheet.js";
import { MAX_FILE_BYTES, type Sheet, type SheetRequest } from "./sheet.js";

const SMALL_BYTES = 100 * 1024;
const THREAD_TIMEOUT_MS = 120_000;
const THREAD_MEMORY_MB = 1536;

export const nameOf = (file: FileInput): string => clip(typeof file === "string" ? basename(file) : file.name, 255);

/** @throws UsageError that names the file, and the row or column at fault */
export async function readSheet(file: FileInput, request: SheetRequest): Promise<Sheet> {
  const data = typeof file === "string" ? await fromDisk(file) : Buffer.from(file.data);
  try {
    if (data.length > MAX_FILE_BYTES)
      throw new UsageError(`It has over ${sizeOf(MAX_FILE_BYTES)}, which is the limit.`);
    return await (data.length > SMALL_BYTES || isWorkbook(data) ? inThread : parseSheet)(data, request);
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

/** The process may hold browsers too, whose leases would run out while it parsed. */
async function inThread(data: Buffer, request: SheetRequest): Promise<Sheet> {
  const thread = new Worker(new URL("sheet-thread.js", import.meta.url), {
    workerData: { data, request },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: THREAD_MEMORY_MB },
  });
  let answer: Sheet | string;
  try {
    [answer] = (await once(thread, "message", { signal: AbortSignal.timeout(THREAD_TIMEOUT_MS) })) as [Sheet | string];
  } catch (error) {
    if (!hasCode(error, "ABORT_ERR", "ERR_WORKER_OUT_OF_MEMORY")) throw error;
    answer = "It takes too much time or memory to read. Save just its rows, as CSV.";
  } finally {
    await thread.terminate();
  }
  if (typeof answer === "string") throw new UsageError(answer);
  return answer;
}
