// The entry point of a `Thread`: loads the given module and answers calls of its functions.
import { parentPort, workerData } from "node:worker_threads";
import { messageOf, UsageError } from "../base/errors.js";

export type Answer = { value: unknown } | { error: Error; isUsageError: boolean };

const functions = (await import(workerData as string)) as Record<string, (...args: unknown[]) => unknown>;

async function answer({ name, args }: { name: string; args: unknown[] }): Promise<Answer> {
  try {
    return { value: await functions[name]?.(...args) };
  } catch (error) {
    return { error: new Error(messageOf(error)), isUsageError: error instanceof UsageError };
  }
}

parentPort?.on("message", (call: Parameters<typeof answer>[0]) => {
  void answer(call).then((given) => parentPort?.postMessage(given));
});
