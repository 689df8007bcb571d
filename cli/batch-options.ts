// From the flags of `batch` and `schedule` to a batch's options, and to the agents that its stages name.
import type { Sample } from "../client/batches/batch-draft.js";
import type { StageOptions } from "../client/batches/batch-options.js";
import type { TaskClient } from "../client/task-client.js";
import { UsageError } from "../src/base/errors.js";
import { isRowFile } from "../src/batches/placeholders.js";
import type { TaskOptions } from "../src/config/task-options.js";
import type { BatchFlags } from "./batch-flags.js";
import { checkServable, type ChosenAgent } from "./choose-agent.js";
import { agentIn, findConfig, loadConfig } from "./config-file.js";
import { runOptionsFrom, type RunFlags } from "./run-flags.js";
import { saveAgent, savedAgent } from "./saved-agents.js";

/** A `--file` that names a column stays a path, for each row to fill in. */
export async function batchOptionsFrom(instruction: string, flags: RunFlags & BatchFlags) {
  const { key, findUrl, concurrency, firstAlone, approveOnce, retries, retryFailed, runAgain, sheet, encoding } = flags;
  const task: TaskOptions = await runOptionsFrom(instruction, {
    ...flags,
    file: flags.file?.filter((path) => !isRowFile(path)),
  });
  const stageOf = (text: string) =>
    /^@[\w.-]+$/.test(text) ? namedStage(text.slice(1), flags.config) : Promise.resolve(text);
  return {
    ...{ ...task, key, findUrl, concurrency, firstAlone, approveOnce, retries, retryFailed, runAgain, sheet, encoding },
    files: [...(task.files ?? []), ...(flags.file?.filter(isRowFile) ?? [])],
    find: flags.find === undefined ? undefined : await stageOf(flags.find),
    then: flags.then && (await Promise.all(flags.then.map(stageOf))),
    perMinute: flags.rate,
  };
}

async function namedStage(name: string, given: string | undefined): Promise<StageOptions> {
  const file = findConfig(given);
  if (!file) throw new UsageError(`@${name} names a stage of the config file, and there is no perdure.config.ts here.`);
  const { stages = {} } = await loadConfig(file);
  const stage = Object.hasOwn(stages, name) ? stages[name] : undefined;
  if (stage) return stage;
  throw new UsageError(`There is no stage "${name}" in ${file}. It has: ${Object.keys(stages).join(", ") || "none"}.`);
}

/** Checks that each stage can be served, and saves how its agent is made. @param main only its name, if the batch keeps its agent */
export async function takeAgents(
  client: TaskClient,
  main: ChosenAgent | string,
  samples: Sample[],
  config?: string,
): Promise<void> {
  const mainName = typeof main === "string" ? main : main.name;
  const chosen = new Map(typeof main === "string" ? [] : [[main.name, main]]);
  for (const { agent: name, task } of samples) {
    if (!chosen.has(name) && name !== mainName) chosen.set(name, await stageAgent(name, config));
    const agent = chosen.get(name);
    if (agent) await checkServable(client, agent, task);
  }
  for (const { name, source } of chosen.values()) await saveAgent(name, source);
}

async function stageAgent(name: string, given: string | undefined): Promise<ChosenAgent> {
  const config = findConfig(given);
  const saved = config ? undefined : await savedAgent(name);
  if (saved) return { name, source: saved };
  if (!config)
    throw new UsageError(`A stage has the agent ${name}, and there is no perdure.config.ts here. Give --config FILE.`);
  agentIn(await loadConfig(config), name, config);
  return { name, source: { config } };
}
