import type OpenAI from "openai";
import {
  parseArguments,
  resultText,
  spokenText,
  type AdapterOptions,
  type AssistantTurn,
  type ModelReply,
  type ModelRequest,
} from "./adapter.js";
import { ModelError, refusal, unreadable } from "./model-error.js";
import { jpegUrl, openAiClient } from "./openai-client.js";
import { contentOf, withPictures, type ShownTurn } from "./pictures.js";
import { SdkAdapter } from "./sdk-adapter.js";

type Item = OpenAI.Responses.ResponseInputItem;

/** OpenAI's Responses API. Nothing is stored there: each request carries the whole conversation. */
export class OpenAIAdapter extends SdkAdapter<OpenAI> {
  readonly provider = "openai";
  protected readonly connect = openAiClient;

  constructor(modelId: string, apiKey = process.env.OPENAI_API_KEY, options: AdapterOptions = {}) {
    super(modelId, apiKey, options, 128_000);
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    const { system, tools, signal } = asked;
    const turns = await withPictures(asked);
    const request: OpenAI.Responses.ResponseCreateParamsNonStreaming = {
      model: this.modelId,
      instructions: system,
      store: false,
      input: turns.flatMap((turn) => (turn.role === "user" ? userItems(turn) : this.itemsOf(turn))),
      // Strict mode would forbid optional arguments.
      tools: tools.map(({ name, description, parameters }) => ({
        type: "function",
        name,
        description,
        parameters,
        strict: false,
      })),
      // The models before reasoning refuse to be asked for it.
      ...(!/^(gpt-[34]|chatgpt)/.test(this.modelId) && { include: ["reasoning.encrypted_content"] }),
    };
    return this.call(async (client) => this.read(await client.responses.create(request, { signal })));
  }

  private itemsOf(turn: AssistantTurn): Item[] {
    const content = spokenText(turn);
    return (
      this.nativeItems<Item>(turn) ?? [
        ...(content ? [{ role: "assistant", content } as const] : []),
        ...turn.calls.map(({ id, name, input }): Item => ({
          type: "function_call",
          call_id: id,
          name,
          arguments: JSON.stringify(input),
        })),
      ]
    );
  }

  private read({ output, error, incomplete_details: incomplete, usage }: OpenAI.Responses.Response): ModelReply {
    const model = this.source;
    if (error) {
      const passing = error.code === "server_error" || error.code === "rate_limit_exceeded";
      throw new ModelError(passing ? "transient" : "permanent", `The model ${model} failed: ${error.message}`);
    }
    if (!Array.isArray(output)) throw unreadable(model);
    const parts = output.flatMap((item) => (item.type === "message" ? item.content : []));
    const refused = parts.find((part) => part.type === "refusal")?.refusal;
    if (refused || incomplete?.reason === "content_filter")
      throw refusal(model, refused ?? "its content filter stopped it");
    const text = parts.flatMap((part) => (part.type === "output_text" ? part.text : [])).join("\n");
    const calls = output
      .filter((item) => item.type === "function_call")
      .map((item) => ({ id: item.call_id, name: item.name, ...parseArguments(item.arguments) }));
    return {
      text,
      calls,
      // Reasoning that led to nothing cannot be sent back alone.
      native: { source: model, items: text || calls.length > 0 ? output : [] },
      usage: {
        inputTokens: usage?.input_tokens ?? 0,
        outputTokens: usage?.output_tokens ?? 0,
        cacheReadTokens: usage?.input_tokens_details?.cached_tokens,
      },
    };
  }
}

function userItems(turn: ShownTurn): Item[] {
  const { results } = turn;
  const content = contentOf(turn).map((part): OpenAI.Responses.ResponseInputContent => {
    return "text" in part
      ? { type: "input_text", ...part }
      : { type: "input_image", image_url: jpegUrl(part.image), detail: "high" };
  });
  return [
    ...results.map((result): Item => ({
      type: "function_call_output",
      call_id: result.call.id,
      output: resultText(result),
    })),
    { role: "user", content },
  ];
}
