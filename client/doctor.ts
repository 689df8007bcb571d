import { messageOf } from "../src/base/errors.js";
import { chromiumProgram } from "../src/browser/launch/chromium-program.js";
import { startChromium } from "../src/browser/launch/launch.js";
import { chooseModel } from "../src/models/choose-model.js";
import { costOf } from "../src/models/prices.js";
import { PROVIDERS } from "../src/models/provider-table.js";
import { ensureProgram } from "../src/system/program-cache.js";
import { Services } from "../temporal/services.js";
import { serveAgent, type AgentConfig } from "../worker/agent-config.js";

type Agents = Record<string, AgentConfig>;

export interface DoctorOptions {
  /** @default process.env */
  env?: NodeJS.ProcessEnv;
  /** Agents whose options and API keys are checked too. @default none */
  agents?: Agents | (() => Promise<Agents>);
  /** A model to test with one small real call. @default none */
  model?: string;
  baseURL?: string;
  /** Told of each check as it ends. */
  onCheck?: (check: Check) => void;
}

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
}

const CALL_TIMEOUT_MS = 60_000;

/** Each check tries the real thing, and says what it found or throws why it cannot. */
const CHECKS: Record<string, (env: NodeJS.ProcessEnv, options: DoctorOptions) => Promise<string>> = {
  async node() {
    const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
    if (major < 20 || (major === 20 && minor < 19))
      throw new Error(`This is ${process.version}. Install 20.19 or newer.`);
    return process.version;
  },

  async store(env) {
    const { store } = await Services.open(env);
    await store.write("doctor", "written");
    await store.backend.delete("doctor");
    return `${store.backend.location}, writable, and the key fits`;
  },

  async chromium(env) {
    const executablePath = await ensureProgram(chromiumProgram(env), env);
    const chromium = await startChromium({ executablePath }, env);
    const { product } = await chromium.connection.root.send("Browser.getVersion").finally(() => chromium.kill());
    return `${product} at ${executablePath}`;
  },

  async temporal(env) {
    const services = await Services.open(env);
    try {
      const { client, target, namespace } = await services.temporal();
      const { serverVersion } = await client.workflowService.getSystemInfo({});
      await client.workflowService.describeNamespace({ namespace });
      return `server ${serverVersion} at ${target.address}${env.TEMPORAL_ADDRESS ? "" : " (embedded)"}, namespace ${namespace}`;
    } finally {
      await services.close();
    }
  },

  async models(env, { agents: configs = {} }) {
    const { PERDURE_MODEL: model, PERDURE_BASE_URL: baseURL } = env;
    if (model) chooseModel({ model, baseURL }, env);
    const given = typeof configs === "function" ? await configs() : configs;
    const agents = Object.entries(given).map(([name, config]) => serveAgent(name, config, env).name);
    const keyed = [...PROVIDERS]
      .filter(([, { keyVariables }]) => keyVariables.some((name) => env[name]))
      .map(([name]) => name);
    const found = [
      model && `default ${model}`,
      agents.length > 0 && `agents ${agents.join(", ")}`,
      keyed.length > 0 && `keys for ${keyed.join(", ")}`,
    ];
    return found.filter(Boolean).join("; ") || "no key is set, which is enough for the demo or a --base-url";
  },
};

/** The smallest call that shows the name, the address and the key to be right. */
async function callOnce(model: string, baseURL: string | undefined, env: NodeJS.ProcessEnv): Promise<string> {
  const adapter = chooseModel({ model, baseURL }, env);
  const turns = [{ role: "user" as const, results: [], text: "Reply with the word OK." }];
  const signal = AbortSignal.timeout(CALL_TIMEOUT_MS);
  const { usage } = await adapter.complete({ system: "This is a test of the connection.", tools: [], turns, signal });
  const cost = costOf(usage, adapter.info?.price);
  const price = cost === null ? "its price is not known" : `$${cost.toFixed(6)}`;
  return `${model} answered, for ${usage.inputTokens + usage.outputTokens} tokens (${price})`;
}

export async function doctor(options: DoctorOptions): Promise<{ ok: boolean; checks: Check[] }> {
  const { env = process.env, model, baseURL, onCheck } = options;
  const all: typeof CHECKS = { ...CHECKS, ...(model && { call: () => callOnce(model, baseURL, env) }) };
  const checks: Check[] = [];
  for (const [name, check] of Object.entries(all)) {
    const [outcome] = await Promise.allSettled([check(env, options)]);
    const ok = outcome.status === "fulfilled";
    const done = { name, ok, detail: ok ? outcome.value : messageOf(outcome.reason) };
    checks.push(done);
    onCheck?.(done);
  }
  return { ok: checks.every((check) => check.ok), checks };
}
