import { z } from "zod";
import type { ServedAgent } from "../activities/agent.js";
import {
  chooseBrowser,
  remoteBrowserSchemas,
  type RemoteBrowserOptions,
} from "../src/browser/remote/choose-browser.js";
import { UsageError } from "../src/base/errors.js";
import type { ModelAdapter } from "../src/models/adapter.js";
import { chooseBeside, chooseModel } from "../src/models/choose-model.js";
import type { ModelTable } from "../src/models/model-info.js";
import { modelTableSchema } from "../src/models/model-table.js";
import { resolveAgent } from "../src/config/resolved-agent.js";
import { commonShape, modelSchema, type CommonOptions } from "../src/config/common-options.js";
import { duration, webUrl } from "../src/config/task-options.js";
import { webhookSchema, type WebhookConfig } from "../src/approvals/webhooks.js";
import { checkProfileName } from "../src/store/profiles.js";
import { checked } from "../src/system/checked.js";

export interface ModelSpec {
  /** `provider/id`, any name together with `baseURL`, or an adapter. */
  model: string | ModelAdapter;
  /** @default the provider's own */
  baseURL?: string;
  /** @default the provider's usual variable; PERDURE_API_KEY for an OpenAI-compatible server */
  apiKey?: string;
  /** @default by the table of models */
  contextWindowTokens?: number;
}

/** What a worker knows about an agent. None of it travels with a task. */
export interface AgentConfig extends ModelSpec, CommonOptions {
  /** Used in turn when a model keeps failing or its quota is spent. None gets another's key or base URL. @default none */
  fallbackModels?: (ModelSpec | ModelSpec["model"])[];
  /** Additions to the table of models, by whole name. @default none */
  models?: ModelTable;
  /** @default the worker's own Chromium */
  browser?: RemoteBrowserOptions;
  /** A login that `perdure login` has saved. Each task begins with it. @default none */
  profile?: string;
  /** Told when a task waits or ends. @default none */
  webhooks?: WebhookConfig[];
  /** How long a worker may be silent before its task goes to another. @default 5000 */
  leaseTimeoutMs?: number;
  /** How long a task that waits for a person keeps its browser. @default 300000 */
  holdBrowserMs?: number;
  /** How long a request waits for a person. A repeat then fails the task, an approval is rejected, and a question goes unanswered. @default 7 days */
  answerTimeoutMs?: number;
}

const modelShape = {
  model: modelSchema,
  baseURL: webUrl
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), "must not hold a login; give the key separately")
    .optional(),
  apiKey: z.string().optional(),
  contextWindowTokens: z.int().min(2000).optional(),
};

export const agentShape = {
  ...commonShape,
  ...modelShape,
  fallbackModels: z
    .array(z.preprocess((given) => specOf(given as ModelSpec), z.strictObject(modelShape)))
    .max(5)
    .optional(),
  models: modelTableSchema.optional(),
  browser: z.discriminatedUnion("type", remoteBrowserSchemas).optional(),
  profile: z.string().optional(),
  webhooks: z.array(webhookSchema).max(10).optional(),
  leaseTimeoutMs: duration.min(1000).max(600_000).optional(),
  holdBrowserMs: duration.optional(),
  answerTimeoutMs: duration.optional(),
};

function specOf(given: ModelSpec | ModelSpec["model"]): ModelSpec {
  return typeof given === "object" && given !== null && !("complete" in given) ? given : { model: given };
}

export function checkAgentName(name: string): string {
  if (/^\w[\w.-]{0,99}$/.test(name)) return name;
  throw new UsageError(
    `"${name}" is not an agent's name. Use up to 100 letters, digits, dots, hyphens and underscores.`,
  );
}

/** The address at which people reach the console. */
export function consoleUrlIn({ PERDURE_CONSOLE_URL: url }: NodeJS.ProcessEnv): string | undefined {
  if (!url) return undefined;
  if (/^https?:\/\/[^/?#@]+\/?$/i.test(url) && URL.canParse(url)) return new URL(url).origin;
  throw new UsageError("PERDURE_CONSOLE_URL must be an address with no path, as https://perdure.example.");
}

function plainSignalsIn({ PERDURE_PLAIN_SIGNALS: given }: NodeJS.ProcessEnv): true | undefined {
  if (!given || /^(0|false)$/i.test(given)) return undefined;
  if (/^(1|true)$/i.test(given)) return true;
  throw new UsageError("PERDURE_PLAIN_SIGNALS must be true or false.");
}

/** How the agent's other models are found by their names. */
export function besideOf(
  { model, baseURL, apiKey, models }: AgentConfig,
  env: NodeJS.ProcessEnv,
): (other: ModelSpec["model"]) => ModelAdapter {
  return (other) =>
    chooseBeside(other, typeof model === "string" ? { model, baseURL, apiKey, models } : { models }, env);
}

/** @throws UsageError for a wrong option, an unknown model or a missing key */
export function serveAgent(name: string, config: AgentConfig, env: NodeJS.ProcessEnv): ServedAgent {
  checked(z.strictObject(agentShape), config, "The agent");
  const adapterOf = (spec: ModelSpec) => {
    const { model, baseURL, apiKey, contextWindowTokens } = spec;
    // That variable names no provider, and is meant for the server of the agent's own model.
    const keys =
      spec === config || (baseURL && baseURL === config.baseURL) ? env : { ...env, PERDURE_API_KEY: undefined };
    return typeof model === "string"
      ? chooseModel({ model, baseURL, apiKey, contextWindowTokens, models: config.models }, keys)
      : model;
  };
  const { leaseTimeoutMs = 5000, holdBrowserMs = 300_000, answerTimeoutMs = 7 * 24 * 3_600_000 } = config;
  return {
    name: checkAgentName(name),
    browser: config.browser && chooseBrowser(config.browser, env),
    ...resolveAgent(
      config,
      [adapterOf(config), ...(config.fallbackModels ?? []).map(specOf).map(adapterOf)],
      besideOf(config, env),
      env,
    ),
    profile: config.profile === undefined ? undefined : checkProfileName(config.profile),
    webhooks: config.webhooks ?? [],
    consoleUrl: consoleUrlIn(env),
    plainSignals: plainSignalsIn(env),
    leaseTimeoutMs,
    holdBrowserMs,
    answerTimeoutMs,
  };
}
