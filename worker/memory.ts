import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { hasCode } from "../src/base/errors.js";
import { readIfPresent } from "../src/system/files.js";

/** The memory that a process holds for itself, in megabytes; 0 if it has ended. */
export async function megabytesOf(pid: number): Promise<number> {
  try {
    if (process.platform !== "linux") {
      return Number((await promisify(execFile)("ps", ["-o", "rss=", "-p", String(pid)])).stdout) / 1024;
    }
    const status = await readIfPresent(`/proc/${pid}/status`);
    return Number(/RssAnon:\s*(\d+)/.exec(status?.toString() ?? "")?.[1] ?? 0) / 1024;
  } catch (error) {
    // `ps` exits with 1 when there is no such process.
    if (hasCode(error, "ESRCH", "1")) return 0;
    throw error;
  }
}
