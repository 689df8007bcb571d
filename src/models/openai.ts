import type OpenAI from "openai";
import {
  addedTools,
  parseArguments,
  type AdapterOptions,
  type ModelReply,
  type ModelRequest,
  type ToolCall,
  type ToolSpec,
} from "./adapter.js";
import { ModelError, refusal, unreadable } from "./model-error.js";
import { openAiClient } from "./openai-client.js";
import { itemsOf } from "./openai-items.js";
import { SdkAdapter } from "./sdk-adapter.js";
import { shownTurns, DEFAULT_PRUNING } from "./shown-turns.js";

/** The adapter for OpenAI's Responses API and compatible APIs. The provider stores nothing between requests. */
export class OpenAIAdapter extends SdkAdapter {
  private readonly call = this.caller(openAiClient);

  constructor(modelId: string, apiKey = process.env.OPENAI_API_KEY, options: AdapterOptions = {}) {
    super("openai", modelId, apiKey, options);
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    const { system, tools, cacheKey, signal, thinkingBudget: budget = 0 } = asked;
    const { natives, functions } = this.split(tools);
    const { serialCalls, sealedReasoning, keepsScreenshots } = this.dialect;
    const kind = natives[0]?.native?.kind;
    const pruning = kind && keepsScreenshots ? { ...DEFAULT_PRUNING, keep: Infinity } : DEFAULT_PRUNING;
    const preview = kind === "computer_use_preview" || this.modelId.startsWith("computer-use-preview");
    const deferred = this.info.defersTools ? addedTools(asked.turns) : [];
    const declared = (names: string[]) =>
      functions.filter(({ name }) => deferred.includes(name) && names.includes(name)).map(functionForm);
    const reasons = sealedReasoning && !/^(gpt-[34]|chatgpt)/.test(this.modelId);
    const effort = budget < 4000 ? "low" : budget < 16_000 ? "medium" : "high";
    const request: OpenAI.Responses.ResponseCreateParamsNonStreaming = {
      model: this.modelId,
      instructions: system,
      store: false,
      input: itemsOf(await shownTurns(asked, this.source, pruning), kind, declared),
      tools: [
        ...natives.map(nativeForm),
        ...functions.filter(({ name }) => !deferred.includes(name)).map(functionForm),
      ],
      ...(preview && { truncation: "auto" }),
      ...(serialCalls && tools.length > 0 && { parallel_tool_calls: false }),
      ...(cacheKey && this.provider === "openai" && { prompt_cache_key: cacheKey }),
      // Older models refuse a request for reasoning.
      ...(reasons && { include: ["reasoning.encrypted_content"] }),
      ...(reasons && budget > 0 && this.provider === "openai" && !preview && { reasoning: { effort } }),
    };
    return this.call(async (client) => this.read(await client.responses.create(request, { signal })));
  }

  private read({ output, error, incomplete_details: incomplete, usage: used }: OpenAI.Responses.Response): ModelReply {
    const model = this.source;
    const usage = {
      inputTokens: used?.input_tokens ?? 0,
      outputTokens: used?.output_tokens ?? 0,
      cacheReadTokens: used?.input_tokens_details?.cached_tokens,
      cacheWriteTokens: used?.input_tokens_details?.cache_write_tokens,
    };
    if (error) {
      const transient = error.code === "server_error" || error.code === "rate_limit_exceeded";
      throw new ModelError(transient ? "transient" : "permanent", `The model ${model} failed: ${error.message}`, {
        usage,
      });
    }
    if (!Array.isArray(output)) throw unreadable(model, usage);
    const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
    const refused = parts.find((part) => part.type === "refusal")?.refusal;
    if (refused || incomplete?.reason === "content_filter")
      throw refusal(model, refused ?? "its content filter stopped it", usage);
    const text = parts.flatMap((part) => (part.type === "output_text" ? part.text : [])).join("\n");
    const calls = output.flatMap(callOf);
    // Reasoning with no output after it cannot be sent back.
    const items =
      text || calls.length > 0 ? output.slice(0, output.findLastIndex(({ type }) => type !== "reasoning") + 1) : [];
    return { text, calls, native: { source: model, items }, usage };
  }
}

function callOf(item: OpenAI.Responses.ResponseOutputItem): ToolCall | [] {
  if (item.type === "function_call") return { id: item.call_id, name: item.name, ...parseArguments(item.arguments) };
  if (item.type !== "computer_call") return [];
  const checks = (item.pending_safety_checks ?? []).map(({ message, code }) => message ?? code ?? "It gave no reason.");
  const input = { actions: item.actions?.length ? item.actions : [item.action] };
  return { id: item.call_id, name: "computer", input, ...(checks.length > 0 && { safetyCheck: checks.join(" ") }) };
}

/** Strict mode would forbid optional arguments. */
function functionForm({ name, description, parameters }: ToolSpec): OpenAI.Responses.Tool {
  return { type: "function", name, description, parameters, strict: false };
}

function nativeForm({ native }: ToolSpec): OpenAI.Responses.Tool {
  if (native?.kind === "computer") return { type: "computer" };
  const { width = 0, height = 0 } = native?.viewport ?? {};
  // Tzafon's tool differs from the preview only in its type.
  return {
    type: native?.kind as "computer_use_preview",
    display_width: width,
    display_height: height,
    environment: "browser",
  };
}
