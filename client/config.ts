import type { AgentConfig } from "../worker/agent-config.js";
import type { WorkerSettings } from "../worker/worker-options.js";
import type { StageOptions } from "./batches/batch-options.js";

/** The default export of `perdure.config.ts`. */
export interface PerdureConfig {
  agents: Record<string, AgentConfig>;
  /** Stages by name, for `--then @NAME` and `--find @NAME`. */
  stages?: Record<string, StageOptions>;
  worker?: WorkerSettings;
}

/** Gives a config file its types. */
export function defineConfig(config: PerdureConfig): PerdureConfig {
  return config;
}
