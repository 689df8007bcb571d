import { randomBytes } from "node:crypto";
import type { Content, GenerateContentResponse, GoogleGenAI, Part } from "@google/genai";
import {
  nativeItems,
  parseArguments,
  recentScreenshots,
  sourceOf,
  spokenText,
  type AdapterOptions,
  type AssistantTurn,
  type ModelAdapter,
  type ModelReply,
  type ModelRequest,
  type UserTurn,
} from "./adapter.js";
import { classified, refusal, unreadable } from "./model-error.js";

/** Marks an id that we made up for a call that had none, and that Gemini must not be sent. */
const OUR_ID = "local_";
/** Gemini's documented stand-in for the signature of a call that another model made. */
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";
const REFUSALS = /^(SAFETY|PROHIBITED_CONTENT|BLOCKLIST|SPII|IMAGE_SAFETY)$/;

/** Google's Gemini API, by `generateContent`. */
export class GoogleAdapter implements ModelAdapter {
  readonly provider = "google";
  readonly contextWindowTokens: number;
  readonly #apiKey: string | undefined;
  #client: Promise<GoogleGenAI> | undefined;

  constructor(
    readonly modelId: string,
    apiKey = process.env.GEMINI_API_KEY || process.env.GOOGLE_API_KEY,
    private readonly options: AdapterOptions = {},
  ) {
    this.#apiKey = apiKey;
    this.contextWindowTokens = options.contextWindowTokens ?? 200_000;
  }

  async complete({ system, tools, turns, signal }: ModelRequest): Promise<ModelReply> {
    const client = await (this.#client ??= this.connect());
    const screenshots = await recentScreenshots(turns);
    const contents = turns.map((turn) =>
      turn.role === "user" ? userContent(turn, screenshots.get(turn)) : this.contentOf(turn),
    );
    // `parameters` takes only a subset of JSON Schema.
    const functionDeclarations = tools.map(({ name, description, parameters }) => ({
      name,
      description,
      parametersJsonSchema: parameters,
    }));
    const config = {
      systemInstruction: system,
      abortSignal: signal,
      ...(tools.length > 0 && { tools: [{ functionDeclarations }] }),
    };
    return classified(sourceOf(this), this.#apiKey, async () => {
      return this.read(await client.models.generateContent({ model: this.modelId, contents, config }));
    });
  }

  private async connect(): Promise<GoogleGenAI> {
    const { GoogleGenAI: Client } = await import("@google/genai");
    const baseUrl = this.options.baseURL?.replace(/\/v1(beta)?\/?$/, "");
    return new Client({
      apiKey: this.#apiKey || "none",
      vertexai: false,
      ...(baseUrl && { httpOptions: { baseUrl } }),
    });
  }

  private contentOf(turn: AssistantTurn): Content {
    const text = spokenText(turn);
    const parts = nativeItems<Part>(turn, this) ?? [
      ...(text ? [{ text }] : []),
      ...turn.calls.map(({ id, name, input }) => ({
        functionCall: { ...wireId(id), name, args: input as Record<string, unknown> },
        thoughtSignature: FOREIGN_SIGNATURE,
      })),
    ];
    return { role: "model", parts };
  }

  private read({ candidates, promptFeedback, usageMetadata: usage = {} }: GenerateContentResponse): ModelReply {
    const model = sourceOf(this);
    const candidate = candidates?.[0];
    const ending = String(candidate?.finishReason);
    if (promptFeedback?.blockReason || REFUSALS.test(ending))
      throw refusal(model, promptFeedback?.blockReason ?? ending);
    if (!candidate || ending === "MALFORMED_FUNCTION_CALL") throw unreadable(model);
    const parts = candidate.content?.parts ?? [];
    const text = parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
    const calls = parts
      .flatMap((part) => part.functionCall ?? [])
      .map(({ id, name = "", args }) => ({
        id: id || OUR_ID + randomBytes(8).toString("hex"),
        name,
        ...parseArguments(args),
      }));
    return {
      ...{ text, calls, native: { source: model, items: text || calls.length > 0 ? parts : [] } },
      usage: {
        inputTokens: usage.promptTokenCount ?? 0,
        outputTokens: (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0),
        cacheReadTokens: usage.cachedContentTokenCount,
      },
    };
  }
}

function wireId(id: string): { id?: string } {
  return id.startsWith(OUR_ID) ? {} : { id };
}

function userContent({ results, text }: UserTurn, data: string | undefined): Content {
  const parts = results.map(({ call, ok, text }): Part => {
    return {
      functionResponse: { ...wireId(call.id), name: call.name, response: ok ? { output: text } : { error: text } },
    };
  });
  return {
    role: "user",
    parts: [...parts, { text }, ...(data ? [{ inlineData: { mimeType: "image/jpeg", data } }] : [])],
  };
}
