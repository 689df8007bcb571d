import { z } from "zod";
import type { ServedAgent } from "../activities/agent.js";
import type { EmailConfig } from "../src/approvals/notices/email-config.js";
import { receiverSchema, receiversOf } from "../src/approvals/notices/receivers.js";
import { reminderOf } from "../src/approvals/notices/reminder.js";
import type { WebhookConfig } from "../src/approvals/webhooks.js";
import { UsageError } from "../src/base/errors.js";
import {
  chooseBrowser,
  remoteBrowserSchemas,
  type RemoteBrowserOptions,
} from "../src/browser/remote/choose-browser.js";
import { commonShape, modelSchema, type CommonOptions } from "../src/config/common-options.js";
import { duration, splitOptions, typed, webUrl, type OptionsOf } from "../src/config/option-shapes.js";
import { resolveAgent } from "../src/config/resolved-agent.js";
import type { ModelAdapter } from "../src/models/adapter.js";
import { chooseBeside, chooseModel } from "../src/models/choose-model.js";
import type { ModelTable } from "../src/models/model-info.js";
import { modelTableSchema } from "../src/models/model-table.js";
import { checkProfileName } from "../src/store/profiles.js";
import { checked } from "../src/system/checked.js";

const modelShape = {
  /** The model: `provider/id`, any name together with `baseURL`, or an adapter. */
  model: modelSchema,
  /** The address at which the model is served. @default the provider's own */
  baseURL: webUrl
    .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), "must not hold a login; give the key separately")
    .optional(),
  /** The key for the model's API. @default the provider's usual variable; PERDURE_API_KEY for an OpenAI-compatible server */
  apiKey: z.string().optional(),
  /** The size of the model's context window. @default what the table of models says */
  contextWindowTokens: z.int().min(2000).optional(),
};

/** Which model to use, and how to reach it. */
export type ModelSpec = OptionsOf<typeof modelShape>;

/** A name or an adapter is short for `{ model }`. */
const fallbackSchema = z.preprocess(
  (given) => (typeof given === "object" && given !== null && !("complete" in given) ? given : { model: given }),
  z.strictObject(modelShape),
) as z.ZodType<ModelSpec, ModelSpec | ModelSpec["model"]>;

/** The options that only an agent on a worker has, and a `Session` does not. */
const servingShape = {
  /** Models to use in turn when one keeps failing or its quota is spent. Each has its own key and base URL. @default none */
  fallbackModels: z.array(fallbackSchema).max(5).default([]),
  /** Additions to the table of models, such as prices, by each model's whole name. @default none */
  models: typed<ModelTable>(modelTableSchema).optional(),
  /** A remote browser for the agent's tasks. @default the worker's own Chromium */
  browser: typed<RemoteBrowserOptions>(z.discriminatedUnion("type", remoteBrowserSchemas)).optional(),
  /** The name of a login that `perdure login` has saved. Each task begins with that login. @default none */
  profile: z.string().optional(),
  /** Programs, Slack and Teams channels and e-mail addresses that are told when a task waits for a person or ends. @default none */
  webhooks: z.array(typed<WebhookConfig | EmailConfig>(receiverSchema)).max(10).default([]),
  /** How long a worker may be silent before its task goes to another worker. @default 5000 */
  leaseTimeoutMs: duration.min(1000).max(600_000).default(5000),
  /** How long a task that waits for a person keeps its browser. @default 300000 */
  holdBrowserMs: duration.default(300_000),
  /**
   * How long a task waits for a person. After that an approval is rejected, a question goes unanswered, and a repeated
   * write fails the task. @default 7 days
   */
  answerTimeoutMs: duration.default(7 * 24 * 3_600_000),
  /**
   * How long before an unanswered request expires `webhooks` are reminded of it, or false for no reminder.
   * @default half of `answerTimeoutMs`, and at most 3 days
   */
  remindBeforeMs: z.union([duration, z.literal(false)], "must be a number of milliseconds, or false").optional(),
};

export const agentShape = { ...commonShape, ...modelShape, ...servingShape };

/** What a worker knows about an agent. None of it travels with a task. */
export interface AgentConfig extends ModelSpec, CommonOptions, OptionsOf<typeof servingShape> {}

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

/** Gives the adapter for one of the agent's other models, such as its planner. */
export function besideOf(
  { model, baseURL, apiKey, models }: AgentConfig,
  env: NodeJS.ProcessEnv,
): (other: ModelSpec["model"]) => ModelAdapter {
  return (other) =>
    chooseBeside(other, typeof model === "string" ? { model, baseURL, apiKey, models } : { models }, env);
}

/** @throws UsageError for a wrong option, an unknown model or a missing key */
export function serveAgent(name: string, config: AgentConfig, env: NodeJS.ProcessEnv): ServedAgent {
  const parsed = checked(z.strictObject(agentShape), config, "The agent");
  // These options can hold keys, so the served agent gets only what is made from them.
  const { fallbackModels, browser, webhooks, ...rest } = parsed;
  const receivers = webhooks.flatMap(receiversOf);
  const [ownModel, options] = splitOptions(rest, modelShape);
  const adapterOf = (spec: ModelSpec) => {
    // PERDURE_API_KEY names no provider, and is meant only for the server of the agent's own model.
    const isOwnServer = spec === ownModel || (spec.baseURL && spec.baseURL === ownModel.baseURL);
    const keys = isOwnServer ? env : { ...env, PERDURE_API_KEY: undefined };
    const { model } = spec;
    return typeof model === "string" ? chooseModel({ ...spec, model, models: config.models }, keys) : model;
  };
  return {
    name: checkAgentName(name),
    browser: browser && chooseBrowser(browser, env),
    ...resolveAgent(options, [adapterOf(ownModel), ...fallbackModels.map(adapterOf)], besideOf(config, env), env),
    profile: options.profile === undefined ? undefined : checkProfileName(options.profile),
    webhooks: receivers,
    reminder: reminderOf(options, receivers),
    consoleUrl: consoleUrlIn(env),
    plainSignals: plainSignalsIn(env),
  };
}
