import { z } from "zod";
import { environment, type OptionsOf } from "../src/config/option-shapes.js";
import { checked } from "../src/system/checked.js";
import { Services } from "../temporal/services.js";
import { serveAgent, type AgentConfig } from "./agent-config.js";
import type { PerdureWorker } from "./start-worker.js";
import { workerShape, type WorkerSettings } from "./worker-options.js";

export { connectTemporal, type TemporalAccess } from "../temporal/connect-temporal.js";
export type { AgentConfig, PerdureWorker, WorkerSettings };

const ownShape = {
  /** The agents to serve, by name. */
  agents: z
    .record(z.string(), z.custom<AgentConfig>())
    .refine((agents) => Object.keys(agents).length > 0, "must name an agent"),
  /** The variables from which PERDURE_*, TEMPORAL_* and the providers' keys are read. @default process.env */
  env: environment,
};

/** The options of `createWorker`. */
export interface WorkerOptions extends WorkerSettings, OptionsOf<typeof ownShape> {}

const optionsSchema = z.strictObject({ ...workerShape, ...ownShape });

/** Starts a worker. It is taking tasks when this resolves. It handles no signals: call `stop` on SIGTERM. */
export async function createWorker(options: WorkerOptions): Promise<PerdureWorker> {
  const { agents, env, ...settings } = checked(optionsSchema, options, "The worker");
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
