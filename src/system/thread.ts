import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { hasCode, UsageError } from "../base/errors.js";
import { ignoreErrors } from "../base/ignore-errors.js";
import type { Answer } from "./thread-main.js";

export class ThreadLimitError extends Error {}

/**
 * Calls a module's functions in a worker thread, one at a time. Slow work on the main thread would delay heartbeats,
 * and every task in the process would lose its browser.
 */
export class Thread<Module extends Record<keyof Module, (...args: never[]) => unknown>> {
  private worker: Worker | undefined;
  private idle: NodeJS.Timeout | undefined;
  private last: Promise<unknown> = Promise.resolve();

  /** `idleMs`: how long the thread is kept for another call. */
  constructor(
    private readonly module: URL,
    private readonly limits: { timeoutMs?: number; memoryMb?: number; idleMs?: number },
  ) {}

  call<Name extends keyof Module>(name: Name, ...args: Parameters<Module[Name]>) {
    const result = this.last.then(() => this.callNow(name, args));
    this.last = ignoreErrors(result);
    return result as Promise<Awaited<ReturnType<Module[Name]>>>;
  }

  private async callNow(name: keyof Module, args: unknown[]): Promise<unknown> {
    const { timeoutMs, memoryMb: maxOldGenerationSizeMb, idleMs = 0 } = this.limits;
    clearTimeout(this.idle);
    const options = { workerData: this.module.href, execArgv: [], resourceLimits: { maxOldGenerationSizeMb } };
    const worker = (this.worker ??= new Worker(new URL("thread-main.js", import.meta.url), options).on("error", () =>
      this.end(),
    ));
    worker.postMessage({ name, args });
    const signal = timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs);
    // The listener keeps the process alive until the answer comes.
    worker.unref();
    const [answer] = (await once(worker, "message", { signal }).catch((error: unknown) => {
      this.end();
      if (!hasCode(error, "ABORT_ERR", "ERR_WORKER_OUT_OF_MEMORY")) throw error;
      throw new ThreadLimitError("It takes too much time or memory.");
    })) as [Answer];
    this.idle = setTimeout(() => this.end(), idleMs).unref();
    if ("value" in answer) return answer.value;
    throw answer.isUsageError ? new UsageError(answer.error.message) : answer.error;
  }

  private end(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}
