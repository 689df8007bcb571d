import type Anthropic from "@anthropic-ai/sdk";
import {
  parseArguments,
  spokenText,
  type AdapterOptions,
  type AssistantTurn,
  type ModelReply,
  type ModelRequest,
} from "./adapter.js";
import { ModelError, refusal, unreadable } from "./model-error.js";
import { withPictures, type ShownTurn } from "./pictures.js";
import { SdkAdapter } from "./sdk-adapter.js";

type Block = Anthropic.ContentBlockParam;

const MAX_OUTPUT_TOKENS = 16_000;
const CACHED = { cache_control: { type: "ephemeral" } } as const;

/** Anthropic's Messages API. */
export class AnthropicAdapter extends SdkAdapter<Anthropic> {
  readonly provider = "anthropic";

  constructor(modelId: string, apiKey = process.env.ANTHROPIC_API_KEY, options: AdapterOptions = {}) {
    super(modelId, apiKey, options, 200_000);
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    const { system, tools, signal } = asked;
    // A thinking block is signed together with all that came before it, so such a history must not be edited.
    const signed = asked.turns.some(
      (turn) => turn.role === "assistant" && this.blocksOf(turn).some(({ type }) => type.endsWith("thinking")),
    );
    const turns = await withPictures(asked, signed);
    const messages = turns.map((turn, index): Anthropic.MessageParam => {
      if (turn.role === "assistant") return { role: "assistant", content: this.blocksOf(turn) };
      return { role: "user", content: userBlocks(turn, index === turns.length - 1) };
    });
    const definitions = tools.map(({ name, description, parameters }): Anthropic.Tool => {
      return { name, description, input_schema: { ...parameters, type: "object" } };
    });
    const request: Anthropic.MessageCreateParamsNonStreaming = {
      model: this.modelId,
      max_tokens: MAX_OUTPUT_TOKENS,
      messages,
      system: [{ type: "text", text: system, ...CACHED }],
      ...(tools.length > 0 && { tools: definitions }),
    };
    return this.call(async (client) => this.read(await client.messages.create(request, { signal })));
  }

  protected async connect(apiKey: string | undefined, given: string | undefined): Promise<Anthropic> {
    const { default: Client } = await import("@anthropic-ai/sdk");
    const baseURL = given?.replace(/\/v1\/?$/, "");
    return new Client({ apiKey: apiKey || "none", authToken: null, baseURL, maxRetries: 0, timeout: 600_000 });
  }

  private blocksOf(turn: AssistantTurn): Block[] {
    const text = spokenText(turn);
    return (
      this.nativeItems<Block>(turn) ?? [
        ...(text ? [{ type: "text", text } as const] : []),
        ...turn.calls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input }) as const),
      ]
    );
  }

  private read({ content, stop_reason: stop, usage }: Anthropic.Message): ModelReply {
    const model = this.source;
    if (!Array.isArray(content)) throw unreadable(model);
    const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
    if (stop === "refusal") throw refusal(model, text || "no reason was given");
    if (stop === "model_context_window_exceeded") throw new ModelError("overflow", `${model} ran out of context.`);
    const cutOff = stop === "max_tokens" || stop === "schema_enforcement_failed";
    const calls = content
      .filter((block) => block.type === "tool_use")
      .map(({ id, name, input }) => ({
        id,
        name,
        ...parseArguments(cutOff ? `(the reply ended with ${stop})` : input),
      }));
    const cacheReadTokens = usage.cache_read_input_tokens ?? 0;
    const cacheWriteTokens = usage.cache_creation_input_tokens ?? 0;
    const inputTokens = usage.input_tokens + cacheReadTokens + cacheWriteTokens;
    const items =
      text.trim() || calls.length > 0 ? content.filter((block) => block.type !== "text" || block.text.trim()) : [];
    return {
      text,
      calls,
      native: { source: model, items },
      usage: { inputTokens, outputTokens: usage.output_tokens, cacheReadTokens, cacheWriteTokens },
    };
  }
}

function userBlocks({ results, text, screenshot }: ShownTurn, last: boolean): Block[] {
  const blocks = results.map(({ call, ok, text, images }): Block => {
    const content = images.length > 0 ? [{ type: "text", text } as const, ...images.map(jpegBlock)] : text;
    return { type: "tool_result", tool_use_id: call.id, content, ...(!ok && { is_error: true }) };
  });
  if (screenshot) blocks.push(jpegBlock(screenshot));
  return [...blocks, { type: "text", text, ...(last && CACHED) }];
}

function jpegBlock(data: string): Anthropic.ImageBlockParam {
  return { type: "image", source: { type: "base64", media_type: "image/jpeg", data } };
}
