import type { PerdureConfig } from "../../client/config.js";
import { UsageError } from "../../src/loop/errors.js";
import { createWorker } from "../../worker/index.js";
import type { WorkerSettings } from "../../worker/worker-options.js";
import { findConfig, loadConfig } from "../config-file.js";
import { EXIT } from "../exit.js";
import { interruption } from "../interruption.js";
import { say } from "../output.js";

export default async function worker({
  config: given,
  ...flags
}: WorkerSettings & { config?: string }): Promise<number> {
  const { PERDURE_MODEL: model, PERDURE_BASE_URL: baseURL } = process.env;
  const file = findConfig(given);
  const config: PerdureConfig = file ? await loadConfig(file) : { agents: {} };
  const agents = { ...(model && { default: { model, baseURL: baseURL || undefined } }), ...config.agents };
  if (Object.keys(agents).length === 0) {
    throw new UsageError(
      "There is no agent to serve. Define some in perdure.config.ts, give --config FILE, or set PERDURE_MODEL.",
    );
  }
  const interrupted = interruption();
  const running = await createWorker({ ...config.worker, ...flags, agents });
  const stop = () => {
    say("Handing tasks over.");
    void Promise.allSettled([running.stop()]);
  };
  say(`Serving ${Object.keys(agents).join(", ")}.`);
  if (interrupted.aborted) stop();
  else interrupted.addEventListener("abort", stop);
  await running.stopped;
  return EXIT.success;
}
