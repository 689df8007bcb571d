import { randomBytes } from "node:crypto";
import type OpenAI from "openai";
import {
  parseArguments,
  resultText,
  spokenText,
  type AdapterOptions,
  type AssistantTurn,
  type ModelReply,
  type ModelRequest,
  type ToolSpec,
} from "./adapter.js";
import { ModelError, refusal, unreadable } from "./model-error.js";
import { openAiClient } from "./openai-client.js";
import { plainSchema } from "./plain-schema.js";
import { SdkAdapter } from "./sdk-adapter.js";
import { contentOf, dataUrlOf, shownTurns, DEFAULT_PRUNING, type ShownTurn } from "./shown-turns.js";
import { toolsetFor } from "./tool-fit.js";

type Message = OpenAI.ChatCompletionMessageParam;

/** Where Moonshot and OpenRouter put reasoning that must be sent back with its message. */
const REASONING_FIELDS = ["reasoning_content", "reasoning_details"];

/** The adapter for any server that speaks OpenAI's chat protocol with tools and images. */
export class CustomAdapter extends SdkAdapter {
  private readonly call = this.caller(openAiClient);
  private maxImages = this.info.images.maxCount;

  constructor(modelId: string, baseURL: string, apiKey?: string, options: Omit<AdapterOptions, "baseURL"> = {}) {
    super("custom", modelId, apiKey, { ...options, baseURL });
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    try {
      return await this.send(asked);
    } catch (error) {
      // vLLM has a configured image limit, often 1, which its error states.
      const limit = error instanceof ModelError ? Number(/at most (\d+) image/i.exec(error.message)?.[1]) : 0;
      if (!limit || limit === this.maxImages) throw error;
      this.maxImages = limit;
      return this.send(asked);
    }
  }

  private async send(asked: ModelRequest): Promise<ModelReply> {
    const { natives, functions } = this.split(asked.tools);
    const turns = await shownTurns(asked, this.source, { ...DEFAULT_PRUNING, maxCount: this.maxImages });
    const conversation = turns.flatMap((turn, index) => {
      return turn.role === "user" ? this.userMessages(turn, index === turns.length - 1) : assistantMessage(turn);
    });
    const tools = functions.map(({ name, description, parameters }): OpenAI.ChatCompletionTool => ({
      type: "function",
      function: { name, description, parameters: this.info.maxSchemaBytes ? plainSchema(parameters) : parameters },
    }));
    const request: OpenAI.ChatCompletionCreateParamsNonStreaming = {
      model: this.modelId,
      messages: [{ role: "system", content: asked.system }, ...conversation],
      ...(tools.length > 0 && { tools, ...(this.dialect.serialCalls && { parallel_tool_calls: false }) }),
      ...(this.provider === "yutori" && this.builtInTools(natives)),
    };
    return this.call(async (client) =>
      this.read(await client.chat.completions.create(request, { signal: asked.signal })),
    );
  }

  /** Yutori's tools are on unless disabled by name. n1's cannot be disabled. */
  private builtInTools(natives: ToolSpec[]): object {
    const { kind = "n1", members = [] } = (natives[0] ?? toolsetFor(this, "native")[0])?.native ?? {};
    const off = members.filter((member) => !natives.some(({ name }) => name === member));
    return kind === "n1" ? {} : { tool_set: kind, ...(off.length > 0 && { disable_tools: off }) };
  }

  /** Not every server takes images in tool results, so they usually follow in a user message. */
  private userMessages(turn: ShownTurn, last: boolean): Message[] {
    const content = contentOf(turn).map((part): OpenAI.ChatCompletionContentPart => {
      if ("image" in part) return { type: "image_url", image_url: { url: dataUrlOf(part.image) } };
      // Anthropic needs cache breakpoints through OpenRouter too.
      const cached = last && part.text === turn.text && this.source.startsWith("openrouter/anthropic/");
      return { type: "text", ...part, ...(cached && { cache_control: { type: "ephemeral" } }) };
    });
    const results = turn.results.map(
      (result) => ({ role: "tool", tool_call_id: result.call.id, content: resultText(result) }) as const,
    );
    const lastResult = this.dialect.imagesInResults && results.pop();
    if (!lastResult) return [...results, { role: "user", content }];
    return [
      ...results,
      { ...lastResult, content: [{ type: "text", text: lastResult.content }, ...content] } as Message,
    ];
  }

  private read(completion: Partial<OpenAI.ChatCompletion>): ModelReply {
    const { choices, usage: used } = completion;
    const usage = {
      inputTokens: used?.prompt_tokens ?? 0,
      outputTokens: used?.completion_tokens ?? 0,
      cacheReadTokens: used?.prompt_tokens_details?.cached_tokens,
    };
    // OpenRouter answers 200 early, and reports the model's failure in the body.
    const { error } = { ...completion, ...choices?.[0] } as { error?: { code?: unknown; message?: string } };
    const status = typeof error?.code === "number" ? error.code : undefined;
    if (error) throw Object.assign(new Error(error.message), { status });
    const { message, finish_reason: ending } = choices?.[0] ?? {};
    if (!message) throw unreadable(this.source, usage);
    if (message.refusal || ending === "content_filter")
      throw refusal(this.source, message.refusal ?? "its content filter stopped it", usage);
    const calls = (message.tool_calls ?? [])
      .filter((call) => "function" in call)
      .map(({ id, function: { name, arguments: raw } }, index, all) => {
        const usable = id && all.findIndex((other) => other.id === id) === index;
        return { id: usable ? id : `call_${randomBytes(8).toString("hex")}`, name, ...parseArguments(raw) };
      });
    const reasoning = Object.entries(message).filter(
      ([field, value]) => REASONING_FIELDS.includes(field) && value !== null,
    );
    const native = { source: this.source, items: reasoning };
    return { text: typeof message.content === "string" ? message.content : "", calls, native, usage };
  }
}

/** Malformed arguments are sent back as `{}`, since some servers fail to parse them. */
function assistantMessage(turn: AssistantTurn): Message {
  const calls = turn.calls.map(({ id, name, input }) => {
    return { id, type: "function", function: { name, arguments: JSON.stringify(input) } } as const;
  });
  const reasoning = Object.fromEntries((turn.native?.items ?? []) as [string, unknown][]);
  return {
    role: "assistant",
    content: spokenText(turn) || null,
    ...reasoning,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}
