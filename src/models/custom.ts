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
} from "./adapter.js";
import { refusal, unreadable } from "./model-error.js";
import { jpegUrl, openAiClient } from "./openai-client.js";
import { contentOf, withPictures, type ShownTurn } from "./pictures.js";
import { SdkAdapter } from "./sdk-adapter.js";

type Message = OpenAI.ChatCompletionMessageParam;

/** Any server that speaks OpenAI's chat protocol with tools and images. */
export class CustomAdapter extends SdkAdapter<OpenAI> {
  readonly provider = "custom";
  protected readonly connect = openAiClient;

  constructor(modelId: string, baseURL: string, apiKey?: string, options: Omit<AdapterOptions, "baseURL"> = {}) {
    super(modelId, apiKey, { ...options, baseURL }, 128_000);
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    const { system, tools, signal } = asked;
    const turns = await withPictures(asked);
    const conversation = turns.flatMap((turn) => (turn.role === "user" ? userMessages(turn) : assistantMessage(turn)));
    const request: OpenAI.ChatCompletionCreateParamsNonStreaming = {
      model: this.modelId,
      messages: [{ role: "system", content: system }, ...conversation],
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({
          type: "function",
          function: { name, description, parameters },
        })),
      }),
    };
    return this.call(async (client) => this.read(await client.chat.completions.create(request, { signal })));
  }

  protected override get source(): string {
    return this.modelId;
  }

  private read({ choices, usage }: Partial<OpenAI.ChatCompletion>): ModelReply {
    const message = choices?.[0]?.message;
    if (!message) throw unreadable(this.modelId);
    if (message.refusal || choices[0]?.finish_reason === "content_filter") {
      throw refusal(this.modelId, message.refusal ?? "its content filter stopped it");
    }
    const calls = (message.tool_calls ?? [])
      .filter((call) => "function" in call)
      .map(({ id, function: { name, arguments: raw } }) => {
        return { id: id || `call_${randomBytes(8).toString("hex")}`, name, ...parseArguments(raw) };
      });
    return {
      text: typeof message.content === "string" ? message.content : "",
      calls,
      usage: {
        inputTokens: usage?.prompt_tokens ?? 0,
        outputTokens: usage?.completion_tokens ?? 0,
        cacheReadTokens: usage?.prompt_tokens_details?.cached_tokens,
      },
    };
  }
}

/** Not every server takes an image in a tool's result, so it follows them in a message of its own. */
function userMessages(turn: ShownTurn): Message[] {
  const { results } = turn;
  const content = contentOf(turn).map((part): OpenAI.ChatCompletionContentPart => {
    return "text" in part ? { type: "text", ...part } : { type: "image_url", image_url: { url: jpegUrl(part.image) } };
  });
  return [
    ...results.map((result): Message => ({ role: "tool", tool_call_id: result.call.id, content: resultText(result) })),
    { role: "user", content },
  ];
}

/** Arguments that were not JSON go back as `{}`, since some servers fail on reading their own. */
function assistantMessage(turn: AssistantTurn): Message {
  const calls = turn.calls.map(({ id, name, input }) => {
    return { id, type: "function", function: { name, arguments: JSON.stringify(input) } } as const;
  });
  return { role: "assistant", content: spokenText(turn) || null, ...(calls.length > 0 && { tool_calls: calls }) };
}
