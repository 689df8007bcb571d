import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { hasCode, UsageError } from "../base/errors.js";
import type { Jobs } from "./sheet-thread.js";

const TIMEOUT_MS = 120_000;
const MEMORY_MB = 1536;

/** For a large sheet. The process may hold browsers too, whose leases would run out while it was busy. */
export async function inThread<Job extends keyof Jobs>(
  job: Job,
  ...args: Parameters<Jobs[Job]>
): Promise<Awaited<ReturnType<Jobs[Job]>>> {
  const thread = new Worker(new URL("sheet-thread.js", import.meta.url), {
    workerData: { job, args },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: MEMORY_MB },
  });
  try {
    const [answer] = (await once(thread, "message", { signal: AbortSignal.timeout(TIMEOUT_MS) })) as [
      { value: Awaited<ReturnType<Jobs[Job]>> } | { refusal: string },
    ];
    if ("refusal" in answer) throw new UsageError(answer.refusal);
    return answer.value;
  } catch (error) {
    if (!hasCode(error, "ABORT_ERR", "ERR_WORKER_OUT_OF_MEMORY")) throw error;
    throw new UsageError("It takes too much time or memory. Use CSV, with only the rows and columns that are needed.");
  } finally {
    await thread.terminate();
  }
}
