import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { checkId, newId, type StartOptions, type TaskClient } from "../../client/task-client.js";
import { chromiumProgram } from "../../src/browser/chromium-program.js";
import { UsageError } from "../../src/loop/errors.js";
import { MODEL_FORMS, providerOf } from "../../src/models/choose-model.js";
import { readGivenFiles } from "../../src/session/given-files.js";
import { budgetOf } from "../../src/session/model-fit.js";
import { taskOf, webUrl } from "../../src/session/options.js";
import { checkReady } from "../../src/session/readiness.js";
import { homeOf } from "../../src/store/open-store.js";
import { Profiles } from "../../src/store/profiles.js";
import { ensureProgram } from "../../src/store/program-cache.js";
import { checked } from "../../src/tools/checked.js";
import { AGENT_FLAGS, browserFrom, secretsFrom } from "../agent-flags.js";
import { agentIn, findConfig, loadConfig } from "../config-file.js";
import { EXIT } from "../exit.js";
import { commandFor, printJson, printResult, say, type JsonFlag } from "../output.js";
import {
  forgetAgent,
  localAgent,
  makeAgent,
  ONE_TASK_PREFIX,
  saveAgent,
  type AgentFlags,
  type AgentSource,
} from "../saved-agents.js";
import { readSchemaFile } from "../schema-file.js";
import { followAndServe, hasPollers, isServed } from "../serving.js";
import { withClient } from "../with-client.js";

interface RunFlags extends JsonFlag {
  url?: string;
  model?: string;
  baseUrl?: string;
  id?: string;
  agent?: string;
  config?: string;
  input?: Record<string, string>;
  file?: string[];
  toolset?: AgentFlags["tools"];
  fallbackModel?: string[];
  maxCost?: number;
  browser?: string;
  browserSession?: string;
  schema?: string;
  safeToRepeat?: string[];
  allow?: string[];
  block?: string[];
  askBefore?: string[];
  askBeforeRequest?: string[];
  secret?: string[];
  httpAuth?: string[];
  profile?: string;
  holdBrowser?: number;
  answerTimeout?: number;
  maxSteps?: number;
  timeout?: number;
  detach?: boolean;
}

export default async function run(instruction: string, flags: RunFlags): Promise<number> {
  const { url: startUrl, input: inputs, maxSteps, timeout: timeoutMs, maxCost: maxCostUsd } = flags;
  const urls = { "--url": startUrl?.includes("{{") ? undefined : startUrl, "--base-url": flags.baseUrl };
  checked(z.object({ "--url": webUrl.optional(), "--base-url": webUrl.optional() }), urls, "A flag");
  const outputSchema = flags.schema === undefined ? undefined : await readSchemaFile(flags.schema);
  const { allow: allowedDomains, block: blockedDomains, askBefore, askBeforeRequest } = flags;
  const policy = { allowedDomains, blockedDomains, askBefore, askBeforeRequest };
  const options = {
    ...(Object.values(policy).some(Boolean) && { policy }),
    instruction,
    startUrl,
    inputs,
    files: await readGivenFiles(flags.file),
    outputSchema,
    maxSteps,
    timeoutMs,
    maxCostUsd,
  };
  taskOf(options);
  const task = { ...options, id: checkId(flags.id ?? newId()) };
  return withClient(async (client) => {
    if (!(await client.services.records.readConclusion(task.id))) return startOrJoin(client, task, flags);
    await client.start(task);
    say(
      `The task ${task.id} has run before, and this is its result. To run it again, whatever the flags, use a new id.`,
    );
    return printResult(await client.result(task.id), flags);
  });
}

async function startOrJoin(client: TaskClient, task: StartOptions & { id: string }, flags: RunFlags): Promise<number> {
  const { id } = task;
  const { name, source } = await chooseAgent(flags);
  // All that this process would need to serve the task is checked before the task exists.
  if ("flags" in source || !(await hasPollers(client, name))) {
    const { agent } = await makeAgent(name, source);
    budgetOf({ maxCostUsd: task.maxCostUsd, outputSchema: task.outputSchema }, agent);
    const { instruction, startUrl, inputs, policy } = task;
    await checkReady(taskOf({ instruction, startUrl, inputs, policy }), agent, new Profiles(client.services.store));
    if (!agent.browser) await ensureProgram(chromiumProgram(process.env), process.env);
  }
  await saveAgent(name, source);
  const { agent } = await client.start({ ...task, agent: name });
  if (agent !== name) await adoptStanding(agent, name, source);
  say(`Task ${id}`);
  if (!flags.detach) return followAndServe(client, id, { ...flags, localAgent: () => localAgent(agent) });
  if (!(await isServed(client, id))) serveInBackground(id, agent);
  if (flags.json) printJson(await client.status(id));
  else console.log(id);
  say(`Follow it with: ${commandFor("attach", id)}`);
  return EXIT.success;
}

/** The id has an agent already. One that was made from flags takes this command's, so a wrong one can be put right. */
async function adoptStanding(standing: string, unused: string, source: AgentSource): Promise<void> {
  if (!("flags" in source)) return;
  await forgetAgent(unused);
  if (standing.startsWith(ONE_TASK_PREFIX)) await saveAgent(standing, source);
}

async function chooseAgent(flags: RunFlags): Promise<{ name: string; source: AgentSource }> {
  const { env } = process;
  const named = flags.agent !== undefined || flags.config !== undefined;
  const model = named ? undefined : (flags.model ?? (env.PERDURE_MODEL || undefined));
  if (model !== undefined) {
    // PERDURE_BASE_URL goes with PERDURE_MODEL. It must not draw another provider's key to it.
    const usual = flags.model === undefined || flags.model === env.PERDURE_MODEL || !providerOf(model);
    const baseURL = flags.baseUrl ?? ((usual && env.PERDURE_BASE_URL) || undefined);
    const policy = flags.safeToRepeat && { safeToRepeat: flags.safeToRepeat };
    return {
      name: ONE_TASK_PREFIX + randomUUID(),
      source: {
        flags: {
          model,
          baseURL,
          policy,
          tools: flags.toolset,
          fallbackModels: flags.fallbackModel,
          browser: browserFrom(flags.browser, flags.browserSession),
          secrets: secretsFrom(flags.secret, flags.httpAuth),
          profile: flags.profile,
          holdBrowserMs: flags.holdBrowser,
          answerTimeoutMs: flags.answerTimeout,
        },
      },
    };
  }
  const config = AGENT_FLAGS.some((flag) => flags[flag] !== undefined) ? undefined : findConfig(flags.config);
  if (!config && named)
    throw new UsageError("--agent needs a config file, and there is no perdure.config.ts here. Give --config FILE.");
  if (!config) throw new UsageError(`No model is named. Give --model or set PERDURE_MODEL. ${MODEL_FORMS}`);
  const name = flags.agent ?? "default";
  agentIn(await loadConfig(config), name, config);
  return { name, source: { config } };
}

function serveInBackground(id: string, agent: string): void {
  const folder = join(homeOf(process.env), "logs");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const log = openSync(join(folder, `${agent}.log`), "a", 0o600);
  const main = fileURLToPath(new URL("../main.js", import.meta.url));
  spawn(process.execPath, [main, "attach", "--quiet", "--", id], {
    detached: true,
    stdio: ["ignore", "ignore", log],
  }).unref();
  closeSync(log);
}
