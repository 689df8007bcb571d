import { parentPort, workerData } from "node:worker_threads";
import { UsageError } from "../base/errors.js";
import { formatSheet } from "./format-sheet.js";
import { parseSheet } from "./parse-sheet.js";

const jobs = { parseSheet, formatSheet };
export type Jobs = typeof jobs;

const { job, args } = workerData as { job: keyof Jobs; args: unknown[] };
try {
  parentPort?.postMessage({ value: await (jobs[job] as (...args: unknown[]) => Promise<unknown>)(...args) });
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  parentPort?.postMessage({ refusal: error.message });
}
