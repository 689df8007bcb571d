import { UsageError } from "../loop/errors.js";
import type { AdapterOptions, ModelAdapter } from "./adapter.js";
import { AnthropicAdapter } from "./anthropic.js";
import { CustomAdapter } from "./custom.js";
import { GoogleAdapter } from "./google.js";
import { OpenAIAdapter } from "./openai.js";

interface Provider {
  Adapter: new (modelId: string, apiKey: string | undefined, options: AdapterOptions) => ModelAdapter;
  keyVariables: string[];
}

export const PROVIDERS = new Map<string, Provider>([
  ["anthropic", { Adapter: AnthropicAdapter, keyVariables: ["ANTHROPIC_API_KEY"] }],
  ["openai", { Adapter: OpenAIAdapter, keyVariables: ["OPENAI_API_KEY"] }],
  ["google", { Adapter: GoogleAdapter, keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"] }],
]);

export const MODEL_FORMS =
  `A model is ${[...PROVIDERS.keys()].map((name) => `${name}/ID`).join(", ")}, ` +
  "or any other name together with the base URL of an OpenAI-compatible server.";

export interface ModelChoice extends AdapterOptions {
  model: string;
  apiKey?: string;
}

export function providerOf(model: string): Provider | undefined {
  return PROVIDERS.get(/^(\w+)[/:]/.exec(model)?.[1]?.toLowerCase() ?? "");
}

/** Checks the name and the key at once, and loads no SDK until the first call. */
export function chooseModel({ model, apiKey, ...options }: ModelChoice, env: NodeJS.ProcessEnv): ModelAdapter {
  const provider = providerOf(model);
  const modelId = model.replace(/^\w+[/:]/, "");
  if (!provider && options.baseURL) {
    return new CustomAdapter(model, options.baseURL, apiKey ?? env.PERDURE_API_KEY, options);
  }
  if (!provider || !/^\S+$/.test(modelId)) throw new UsageError(`"${model}" is not a model's name. ${MODEL_FORMS}`);
  const key = apiKey || provider.keyVariables.map((name) => env[name]?.trim()).find(Boolean);
  if (!key && !options.baseURL) {
    throw new UsageError(`The model ${model} needs a key. Set ${provider.keyVariables.join(" or ")}.`);
  }
  return new provider.Adapter(modelId, key ?? "", options);
}
