import { parentPort, workerData } from "node:worker_threads";
import { UsageError } from "../loop/errors.js";
import { parseSheet } from "./parse-sheet.js";
import type { SheetRequest } from "./sheet.js";

const { data, request } = workerData as { data: Uint8Array; request: SheetRequest };
try {
  parentPort?.postMessage(await parseSheet(Buffer.from(data), request));
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  parentPort?.postMessage(error.message);
}
