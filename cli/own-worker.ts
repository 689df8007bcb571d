import type { PerdureConfig } from "../client/config.js";
import type { TaskClient } from "../client/task-client.js";
import { ignoreErrors } from "../src/base/ignore-errors.js";
import { serveAgent } from "../worker/agent-config.js";
import type { OpenWorker, PerdureWorker } from "../worker/start-worker.js";
import type { WorkerSettings } from "../worker/worker-options.js";
import { findConfig, loadConfig } from "./config-file.js";
import { ScheduleAgents } from "./schedule-agents.js";

export interface WorkerFlags extends WorkerSettings {
  config?: string;
  metricsPort?: number;
  metricsHost?: string;
}

/** The agents of the config file, and the one that PERDURE_MODEL makes. */
export async function configured(given: WorkerFlags): Promise<PerdureConfig> {
  const { config: configFile, metricsPort, metricsHost, ...flags } = given;
  const { PERDURE_MODEL: model, PERDURE_BASE_URL: baseURL } = process.env;
  const file = findConfig(configFile);
  const config: PerdureConfig = file ? await loadConfig(file) : { agents: {} };
  const agents = { ...(model && { default: { model, baseURL: baseURL || undefined } }), ...config.agents };
  const { port = metricsPort, host } = { ...config.worker?.metrics, ...(metricsPort && { port: metricsPort }) };
  const metrics = port === undefined ? undefined : { port, host: metricsHost ?? host };
  return { agents, worker: { logLevel: "info", ...config.worker, ...flags, metrics } };
}

/** Serves the config's agents and those of the home's schedules. With none, it waits for a schedule to be created. */
export async function startOwnWorker(
  client: TaskClient,
  { agents, worker: settings }: PerdureConfig,
): Promise<PerdureWorker> {
  const served = Object.entries(agents).map(([name, agent]) => serveAgent(name, agent, process.env));
  let worker: OpenWorker | undefined;
  const over = new AbortController();
  const open = async () => {
    if (worker) return worker;
    worker = await client.workers.start(served, settings);
    void ignoreErrors(worker.stopped).then(() => over.abort());
    return worker;
  };
  if (served.length > 0) await open();
  const schedules = new ScheduleAgents(client, open);
  await schedules.catchUp();
  const stopped = schedules
    .keepUp(over.signal)
    .then(() => worker?.stop())
    .then(() => worker?.stopped);
  return {
    stopped,
    async stop() {
      over.abort();
      await Promise.all([ignoreErrors(worker?.stop()), ignoreErrors(stopped)]);
    },
  };
}

/** Resolves when `signal` has aborted and the worker has handed its tasks over. Rejects if the worker fails first. */
export async function serveUntil(worker: PerdureWorker | undefined, signal: AbortSignal): Promise<void> {
  const aborted = new Promise<void>((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve()),
  );
  await Promise.race([aborted, worker?.stopped ?? aborted]);
  await worker?.stop();
}
