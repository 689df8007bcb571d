import { z } from "zod";
import { checked } from "../src/system/checked.js";
import { serveAgent, type AgentConfig } from "./agent-config.js";
import { Services } from "../temporal/services.js";
import type { PerdureWorker } from "./start-worker.js";
import { workerShape, type WorkerSettings } from "./worker-options.js";

export { connectTemporal, type TemporalAccess } from "../temporal/connect-temporal.js";
export type { AgentConfig, PerdureWorker, WorkerSettings };

export interface WorkerOptions extends WorkerSettings {
  /** The agents to serve, by name. */
  agents: Record<string, AgentConfig>;
  /** Where PERDURE_*, TEMPORAL_* and the providers' keys are read. @default process.env */
  env?: NodeJS.ProcessEnv;
}

const optionsSchema = z.strictObject({
  ...workerShape,
  agents: z.record(z.string(), z.unknown()).refine((agents) => Object.keys(agents).length > 0, "must name an agent"),
  env: z.unknown().optional(),
});

/** Starts a worker. It is taking tasks when this resolves. It handles no signals: call `stop` on SIGTERM. */
export async function createWorker(options: WorkerOptions): Promise<PerdureWorker> {
  checked(optionsSchema, options, "The worker");
  const { agents, env = process.env, ...settings } = options;
  const served = Object.entries(agents).map(([name, config]) => serveAgent(name, config, env));
  const services = await Services.open(env);
  try {
    const worker = await (await import("./start-worker.js")).startWorker(services, served, settings);
    const stopped = worker.stopped.finally(() => services.close());
    return { stopped, stop: () => worker.stop().then(() => stopped) };
  } catch (error) {
    await services.close();
    throw error;
  }
}
