import { readdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { ServedAgent } from "../activities/agent.js";
import { hasCode, UsageError } from "../src/base/errors.js";
import { chooseBrowser } from "../src/browser/remote/choose-browser.js";
import type { BrowserProvider } from "../src/browser/remote/provider.js";
import { homeOf } from "../src/store/open-store.js";
import { readIfPresent, replaceFile } from "../src/system/files.js";
import { serveAgent, type AgentConfig } from "../worker/agent-config.js";
import type { WorkerSettings } from "../worker/worker-options.js";
import { agentIn, loadConfig } from "./config-file.js";

const FORMAT = 1;

/** How to make an agent again: a config file, or the options that flags gave. It never holds a key or a secret's value. */
export type AgentSource = { config: string } | { flags: AgentConfig };

export interface LocalAgent {
  agent: ServedAgent;
  worker?: WorkerSettings;
}

const fileOf = (name: string) => join(homeOf(process.env), "agents", `${name}.json`);

export function saveAgent(name: string, source: AgentSource): Promise<void> {
  return replaceFile(fileOf(name), `${JSON.stringify({ format: FORMAT, ...source }, null, 2)}\n`);
}

export async function savedAgent(name: string): Promise<AgentSource | undefined> {
  const text = await readIfPresent(fileOf(name));
  if (!text) return undefined;
  try {
    const saved = JSON.parse(text.toString()) as AgentSource & { format: number };
    if (saved.format === FORMAT) return saved;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
  }
  throw new UsageError(
    `${fileOf(name)} is damaged, or from a newer Perdure. Give the task's run command again to replace it.`,
  );
}

export function forgetAgent(name: string): Promise<void> {
  return rm(fileOf(name), { force: true });
}

/** @throws UsageError if the agent is wrongly defined, or its key is not in this process's environment */
export async function makeAgent(name: string, source: AgentSource): Promise<LocalAgent> {
  if ("flags" in source) return { agent: serveAgent(name, source.flags, process.env) };
  const config = await loadConfig(source.config);
  return { agent: serveAgent(name, agentIn(config, name, source.config), process.env), worker: config.worker };
}

/** The agent of that name, from `config` or as it was saved. Undefined if this home does not know it. */
export async function localAgent(name: string, config?: string): Promise<LocalAgent | undefined> {
  const source = config ? { config } : await savedAgent(name);
  return source && makeAgent(name, source);
}

/** The agent's remote browser alone, which takes no key for its model. */
export async function remoteBrowserOf(name: string): Promise<BrowserProvider | undefined> {
  const source = await savedAgent(name);
  if (!source) return undefined;
  const { browser } = "flags" in source ? source.flags : agentIn(await loadConfig(source.config), name, source.config);
  return browser && chooseBrowser(browser, process.env);
}

/** An agent that `run` made from its flags serves one task, and has a name that says so. */
export const ONE_TASK_PREFIX = "run-";

/** The agents that `schedule create` has made from flags in this home. */
export async function scheduleAgentNames(): Promise<string[]> {
  const files = await readdir(dirname(fileOf("any"))).catch((error: unknown) => {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  });
  return files.flatMap((file) => /^(schedule-[\da-f]{32})\.json$/.exec(file)?.[1] ?? []);
}
