import type { TaskClient } from "../client/task-client.js";
import { UsageError } from "../src/base/errors.js";
import { chromiumProgram } from "../src/browser/launch/chromium-program.js";
import { budgetOf } from "../src/config/model-fit.js";
import { checkReady } from "../src/config/readiness.js";
import { taskOf, type TaskOptions } from "../src/config/task-options.js";
import type { Task } from "../src/loop/task.js";
import { MODEL_FORMS, providerOf } from "../src/models/choose-model.js";
import { ensureProgram } from "../src/system/program-cache.js";
import { agentIn, findConfig, loadConfig } from "./config-file.js";
import { agentOptionsFrom, type RunFlags } from "./run-flags.js";
import { makeAgent, savedAgent, type AgentSource } from "./saved-agents.js";

export interface ChosenAgent {
  name: string;
  source: AgentSource;
}

/** @param ownName what to call the agent, if the flags make one */
export async function chooseAgent(flags: RunFlags, ownName: string): Promise<ChosenAgent> {
  const { env } = process;
  const named = flags.agent !== undefined || flags.config !== undefined;
  const model = named ? undefined : (flags.model ?? (env.PERDURE_MODEL || undefined));
  if (model !== undefined) {
    // PERDURE_BASE_URL goes with PERDURE_MODEL. Another provider's key must not be sent to that address.
    const usual = flags.model === undefined || flags.model === env.PERDURE_MODEL || !providerOf(model);
    const baseURL = flags.baseUrl ?? ((usual && env.PERDURE_BASE_URL) || undefined);
    return { name: ownName, source: { flags: { ...agentOptionsFrom(flags), model, baseURL } } };
  }
  const config = flags.describesAgent ? undefined : findConfig(flags.config);
  if (!config && named)
    throw new UsageError("--agent needs a config file, and there is no perdure.config.ts here. Give --config FILE.");
  if (!config) throw new UsageError(`No model is named. Give --model or set PERDURE_MODEL. ${MODEL_FORMS}`);
  const name = flags.agent ?? "default";
  agentIn(await loadConfig(config), name, config);
  return { name, source: { config } };
}

/** A config file's agent may have rules of its own, so a batch or a schedule keeps it until the flags name another. */
export async function keepOrChooseAgent(flags: RunFlags, ownName: string, last?: string): Promise<ChosenAgent> {
  if (last === undefined || last === ownName || (flags.agent ?? flags.model) !== undefined)
    return chooseAgent(flags, ownName);
  if (flags.describesAgent)
    throw new UsageError(
      `It has the agent ${last}, whose settings are in a config file. Change them there, or give --model to replace that agent and its rules.`,
    );
  const source = flags.config === undefined ? await savedAgent(last) : undefined;
  return source ? { name: last, source } : chooseAgent({ ...flags, agent: last }, ownName);
}

/** Checks that this process could serve the task. A config file's agent that already has a worker is not checked. */
export async function checkServable(
  client: TaskClient,
  { name, source }: ChosenAgent,
  task: TaskOptions & Pick<Task, "batch">,
): Promise<void> {
  if ("config" in source && (await client.workers.hasPollers(name))) return;
  const { agent } = await makeAgent(name, source);
  const { instruction, startUrl, inputs, policy, maxCostUsd, outputSchema, routine } = task;
  const made = taskOf({ instruction, startUrl, inputs, policy, maxCostUsd, outputSchema, routine });
  budgetOf(made, agent);
  await checkReady({ ...made, batch: task.batch }, { ...agent, routines: client.routines }, await client.starting());
  if (!agent.browser) await ensureProgram(chromiumProgram(process.env), process.env);
}
