import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { stageSchema } from "../client/batches/batch-options.js";
import type { PerdureConfig } from "../client/config.js";
import { messageOf, UsageError } from "../src/base/errors.js";
import { checked } from "../src/system/checked.js";
import { agentShape, type AgentConfig } from "../worker/agent-config.js";
import { workerShape } from "../worker/worker-options.js";

const USUAL_NAMES = ["ts", "mts", "js", "mjs"].map((extension) => `perdure.config.${extension}`);

const configSchema = z.strictObject({
  agents: z.record(z.string(), z.strictObject(agentShape)),
  stages: z.record(z.string(), stageSchema).optional(),
  worker: z.strictObject(workerShape).optional(),
});

/** The absolute path of the file that was named, or else of the usual one in the working folder, if that exists. */
export function findConfig(given: string | undefined): string | undefined {
  if (given !== undefined && !existsSync(given)) throw new UsageError(`The config file ${given} does not exist.`);
  if (given !== undefined && statSync(given).isDirectory())
    throw new UsageError(`${given} is a folder. Name the config file in it.`);
  const file = given ?? USUAL_NAMES.find((name) => existsSync(name));
  return file && resolve(file);
}

export async function loadConfig(file: string): Promise<PerdureConfig> {
  const { createJiti } = await import("jiti");
  // The file may import "perdure" from a folder where it is not installed, and must get this very copy.
  const virtualModules = { perdure: await import("../client/index.js") };
  let config: PerdureConfig;
  try {
    config = await createJiti(fileURLToPath(import.meta.url), { virtualModules, fsCache: false }).import(file, {
      default: true,
    });
  } catch (error) {
    throw new UsageError(`The config file ${file} could not be loaded: ${messageOf(error)}`);
  }
  checked(configSchema, config, `The default export of ${file}`);
  return config;
}

export function agentIn({ agents }: PerdureConfig, name: string, file: string): AgentConfig {
  const agent = Object.hasOwn(agents, name) ? agents[name] : undefined;
  if (agent) return agent;
  throw new UsageError(`There is no agent "${name}" in ${file}. It has: ${Object.keys(agents).join(", ") || "none"}.`);
}
