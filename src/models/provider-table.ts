import type { ModelInfo } from "./model-info.js";

export interface Dialect {
  serialCalls?: true;
  /** Returns encrypted reasoning, which must be sent back, only on request. */
  sealedReasoning?: true;
  /** Expects the screenshot in a tool's result. */
  imagesInResults?: true;
  /** Needs every screenshot of its native tool, however old. */
  keepsScreenshots?: true;
}

interface Provider {
  /** Empty for a local server, which needs no key. */
  keyVariables: string[];
  /** Unset if the SDK's default is right. */
  baseURL?: string;
  dialect?: Dialect;
  /** The defaults for its models, which `MODELS` overrides. */
  usual: ModelInfo;
}

const model = (protocol: ModelInfo["protocol"], more: Partial<ModelInfo> = {}): ModelInfo => {
  return { protocol, contextWindowTokens: 128_000, images: {}, nativeTools: [], ...more };
};
const localServer = (port: number): Provider => ({
  keyVariables: [],
  baseURL: `http://localhost:${port}/v1`,
  usual: model("chat", { contextWindowTokens: 32_000 }),
});

export const CLAUDE_TOOLSETS = ["browser_toolset_20260801", "computer_toolset_20260801"];
export const CLAUDE_RECENT = [...CLAUDE_TOOLSETS, "browser_20260701", "computer_20260701", "computer_20251124"];
export const YUTORI_SETS = ["browser_tools_core-20260403", "browser_tools_expanded-20260403"];

export const PROVIDERS = new Map<string, Provider>(
  Object.entries<Provider>({
    anthropic: {
      keyVariables: ["ANTHROPIC_API_KEY"],
      usual: model("anthropic", {
        contextWindowTokens: 200_000,
        images: { maxEdge: 1568, maxTokens: 1568, maxCount: 100 },
        appendOnly: true,
        defersTools: true,
        nativeTools: [...CLAUDE_RECENT, "computer_20250124", "computer_20241022"],
      }),
    },
    openai: {
      keyVariables: ["OPENAI_API_KEY"],
      dialect: { sealedReasoning: true },
      usual: model("responses", {
        images: { maxEdge: 2048, maxShortEdge: 768 },
        nativeTools: ["computer", "computer_use_preview"],
      }),
    },
    google: {
      keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY"],
      usual: model("gemini", { contextWindowTokens: 200_000, nativeTools: ["browser", "legacy_browser"] }),
    },
    xai: {
      keyVariables: ["XAI_API_KEY"],
      baseURL: "https://api.x.ai/v1",
      dialect: { serialCalls: true, sealedReasoning: true },
      usual: model("responses"),
    },
    meta: {
      keyVariables: ["META_API_KEY"],
      baseURL: "https://api.meta.ai/v1",
      dialect: { serialCalls: true },
      usual: model("responses"),
    },
    moonshot: {
      keyVariables: ["MOONSHOT_API_KEY"],
      baseURL: "https://api.moonshot.ai/v1",
      dialect: { serialCalls: true },
      usual: model("chat", { maxSchemaBytes: 15_000, pointRange: [0, 1] }),
    },
    openrouter: { keyVariables: ["OPENROUTER_API_KEY"], baseURL: "https://openrouter.ai/api/v1", usual: model("chat") },
    tzafon: {
      keyVariables: ["TZAFON_API_KEY"],
      baseURL: "https://api.tzafon.ai/v1",
      dialect: { keepsScreenshots: true },
      usual: model("responses", { contextWindowTokens: 64_000, nativeTools: ["computer_use"], prefersNative: true }),
    },
    yutori: {
      keyVariables: ["YUTORI_API_KEY"],
      baseURL: "https://api.yutori.com/v1",
      dialect: { imagesInResults: true },
      usual: model("chat", { nativeTools: [...YUTORI_SETS, "n1"], prefersNative: true }),
    },
    ollama: localServer(11434),
    vllm: localServer(8000),
    llamacpp: localServer(8080),
  }),
);

/** Any other server that speaks OpenAI's chat protocol. */
export const CUSTOM_PROVIDER: Provider = { keyVariables: [], usual: model("chat") };
