import { UsageError } from "../base/errors.js";
import type { AdapterOptions, ModelAdapter } from "./adapter.js";
import { AnthropicAdapter } from "./anthropic.js";
import { CustomAdapter } from "./custom.js";
import { GoogleAdapter } from "./google.js";
import { infoOf } from "./model-table.js";
import { OpenAIAdapter } from "./openai.js";
import { CUSTOM_PROVIDER, PROVIDERS } from "./provider-table.js";

export const MODEL_FORMS =
  `A model is PROVIDER/ID, where the provider is one of ${[...PROVIDERS.keys()].join(", ")}, ` +
  "or any other name together with the base URL of an OpenAI-compatible server.";

const ADAPTERS = { anthropic: AnthropicAdapter, responses: OpenAIAdapter, gemini: GoogleAdapter };

interface ModelChoice extends AdapterOptions {
  model: string;
  apiKey?: string;
}

export function providerOf(model: string): string | undefined {
  const prefix = /^(\w+)[/:]/.exec(model)?.[1]?.toLowerCase() ?? "";
  return PROVIDERS.has(prefix) ? prefix : undefined;
}

/** Checks the name and the key at once, and loads no SDK until the first call. */
export function chooseModel({ model, apiKey, ...given }: ModelChoice, env: NodeJS.ProcessEnv): ModelAdapter {
  const provider = providerOf(model) ?? "custom";
  const modelId = provider === "custom" ? model : model.replace(/^\w+[/:]/, "");
  if (provider === "custom" ? !given.baseURL : !/^\S+$/.test(modelId)) {
    throw new UsageError(`"${model}" is not a model's name. ${MODEL_FORMS}`);
  }
  const { keyVariables, baseURL: usualURL, usual } = PROVIDERS.get(provider) ?? CUSTOM_PROVIDER;
  const variables = keyVariables.length > 0 ? keyVariables : ["PERDURE_API_KEY"];
  const key = apiKey || variables.map((name) => env[name]?.trim()).find(Boolean) || "";
  if (!key && !given.baseURL && keyVariables.length > 0) {
    throw new UsageError(`The model ${model} needs a key. Set ${keyVariables.join(" or ")}.`);
  }
  const options = { ...given, provider, baseURL: given.baseURL ?? usualURL };
  const { protocol } = infoOf(provider, modelId, given.models);
  const isOpenAiChat = provider === "openai" && protocol === "chat";
  // Another protocol's SDK would take this provider's key to its own maker.
  if (!options.baseURL && protocol !== usual.protocol && !isOpenAiChat)
    throw new UsageError(`The model ${model} is given the protocol ${protocol}, and so needs a base URL.`);
  if (protocol !== "chat") return new ADAPTERS[protocol](modelId, key, options);
  const baseURL = options.baseURL ?? (env.OPENAI_BASE_URL || "https://api.openai.com/v1");
  return new CustomAdapter(modelId, baseURL, key, options);
}

/**
 * An agent's second model. It uses the first model's key and `baseURL` if both have the same provider, or if there is a
 * `baseURL` and its own provider's key is not set.
 */
export function chooseBeside(
  model: string | ModelAdapter,
  first: Partial<ModelChoice>,
  env: NodeJS.ProcessEnv,
): ModelAdapter {
  if (typeof model !== "string") return model;
  const { baseURL, apiKey, models } = first;
  const provider = providerOf(model);
  const variables = PROVIDERS.get(provider ?? "")?.keyVariables;
  const standsAlone = !baseURL || variables?.length === 0 || variables?.some((name) => env[name]?.trim());
  return standsAlone && provider !== providerOf(first.model ?? "")
    ? chooseModel({ model, models }, { ...env, PERDURE_API_KEY: undefined })
    : chooseModel({ model, baseURL, apiKey, models }, env);
}
