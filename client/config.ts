import type { AgentConfig } from "../worker/agent-config.js";
import type { WorkerSettings } from "../worker/worker-options.js";

/** The default export of `perdure.config.ts`. */
export interface PerdureConfig {
  agents: Record<string, AgentConfig>;
  worker?: WorkerSettings;
}

/** Gives a config file its types. */
export function defineConfig(config: PerdureConfig): PerdureConfig {
  return config;
}
