import { UsageError } from "../base/errors.js";
import { Thread, ThreadLimitError } from "../system/thread.js";
import type * as Jobs from "./slow-jobs.js";

const LIMITS = { timeoutMs: 120_000, memoryMb: 1536 };

export const inThread: Thread<typeof Jobs>["call"] = (job, ...args) =>
  new Thread<typeof Jobs>(new URL("slow-jobs.js", import.meta.url), LIMITS)
    .call(job, ...args)
    .catch((error: unknown) => {
      if (!(error instanceof ThreadLimitError)) throw error;
      throw new UsageError(`${error.message} Use CSV, with only the rows and columns that are needed.`);
    });
