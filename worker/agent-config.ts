import { z } from "zod";
import type { ServedAgent } from "../activities/agent.js";
import { UsageError } from "../src/loop/errors.js";
import type { ModelAdapter } from "../src/models/adapter.js";
import { chooseModel } from "../src/models/choose-model.js";
import { behaviourOf, behaviourShape, duration, webUrl, type BehaviourOptions } from "../src/session/options.js";
import { checked } from "../src/tools/checked.js";

/** What a worker knows about an agent. None of it travels with a task. */
export interface AgentConfig extends BehaviourOptions {
  /** `provider/id`, any name together with `baseURL`, or an adapter. */
  model: string | ModelAdapter;
  /** @default the provider's own */
  baseURL?: string;
  /** @default the provider's usual variable; PERDURE_API_KEY for an OpenAI-compatible server */
  apiKey?: string;
  /** @default 200000 for Anthropic and Google, else 128000 */
  contextWindowTokens?: number;
  /** How long a worker may be silent before its task goes to another. @default 5000 */
  leaseTimeoutMs?: number;
  /** How long a task that waits for a person keeps its browser. @default 300000 */
  holdBrowserMs?: number;
  /** How long a repeat waits for a person before the task fails as `in_doubt`. @default 7 days */
  answerTimeoutMs?: number;
}

export const agentShape = {
  ...behaviourShape,
  model: z.custom(
    (model) =>
      (typeof model === "string" && model !== "") ||
      typeof (model as Partial<ModelAdapter> | null)?.complete === "function",
    "must be a model's name or an adapter",
  ),
  baseURL: webUrl
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), "must not hold a login; give the key separately")
    .optional(),
  apiKey: z.string().optional(),
  contextWindowTokens: z.int().min(2000).optional(),
  leaseTimeoutMs: duration.min(1000).max(600_000).optional(),
  holdBrowserMs: duration.optional(),
  answerTimeoutMs: duration.optional(),
};

export function checkAgentName(name: string): string {
  if (/^\w[\w.-]{0,99}$/.test(name)) return name;
  throw new UsageError(
    `"${name}" is not an agent's name. Use up to 100 letters, digits, dots, hyphens and underscores.`,
  );
}

/** @throws UsageError for a wrong option, an unknown model or a missing key */
export function serveAgent(name: string, config: AgentConfig, env: NodeJS.ProcessEnv): ServedAgent {
  checked(z.strictObject(agentShape), config, "The agent");
  const { model, baseURL, apiKey, contextWindowTokens } = config;
  const { leaseTimeoutMs = 5000, holdBrowserMs = 300_000, answerTimeoutMs = 7 * 24 * 3_600_000 } = config;
  return {
    name: checkAgentName(name),
    adapter: typeof model === "string" ? chooseModel({ model, baseURL, apiKey, contextWindowTokens }, env) : model,
    ...behaviourOf(config),
    leaseTimeoutMs,
    holdBrowserMs,
    answerTimeoutMs,
  };
}
