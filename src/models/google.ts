import { randomBytes } from "node:crypto";
import type { Content, GenerateContentResponse, GoogleGenAI, Part } from "@google/genai";
import {
  parseArguments,
  spokenText,
  type AdapterOptions,
  type AssistantTurn,
  type ModelReply,
  type ModelRequest,
} from "./adapter.js";
import { refusal, unreadable } from "./model-error.js";
import { contentOf, withPictures, type ShownTurn } from "./pictures.js";
import { SdkAdapter } from "./sdk-adapter.js";

/** Marks an id that we made up for a call that had none, and that Gemini must not be sent. */
const OUR_ID = "local_";
/** Gemini's documented stand-in for the signature of a call that another model made. */
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";
const REFUSALS = /^(SAFETY|PROHIBITED_CONTENT|BLOCKLIST|SPII|IMAGE_SAFETY)$/;

/** Google's Gemini API, by `generateContent`. */
export class GoogleAdapter extends SdkAdapter<GoogleGenAI> {
  readonly provider = "google";

  constructor(
    modelId: string,
    apiKey = process.env.GEMINI_API_KEY || process.env.GOOGLE_API_KEY,
    options: AdapterOptions = {},
  ) {
    super(modelId, apiKey, options, 200_000);
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    const { system, tools, signal } = asked;
    const turns = await withPictures(asked);
    const contents = turns.map((turn) => (turn.role === "user" ? userContent(turn) : this.contentOf(turn)));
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
    return this.call(async (client) => {
      return this.read(await client.models.generateContent({ model: this.modelId, contents, config }));
    });
  }

  protected async connect(apiKey: string | undefined, given: string | undefined): Promise<GoogleGenAI> {
    const { GoogleGenAI: Client } = await import("@google/genai");
    const baseUrl = given?.replace(/\/v1(beta)?\/?$/, "");
    return new Client({
      apiKey: apiKey || "none",
      vertexai: false,
      ...(baseUrl && { httpOptions: { baseUrl } }),
    });
  }

  private contentOf(turn: AssistantTurn): Content {
    const text = spokenText(turn);
    const parts = this.nativeItems<Part>(turn) ?? [
      ...(text ? [{ text }] : []),
      ...turn.calls.map(({ id, name, input }) => ({
        functionCall: { ...wireId(id), name, args: input as Record<string, unknown> },
        thoughtSignature: FOREIGN_SIGNATURE,
      })),
    ];
    return { role: "model", parts };
  }

  private read({ candidates, promptFeedback, usageMetadata: usage = {} }: GenerateContentResponse): ModelReply {
    const model = this.source;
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
      text,
      calls,
      native: { source: model, items: text || calls.length > 0 ? parts : [] },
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

function userContent(turn: ShownTurn): Content {
  const parts = turn.results.map(({ call, ok, text }): Part => {
    return {
      functionResponse: { ...wireId(call.id), name: call.name, response: ok ? { output: text } : { error: text } },
    };
  });
  const content = contentOf(turn).map((part) =>
    "text" in part ? part : { inlineData: { mimeType: "image/jpeg", data: part.image } },
  );
  return { role: "user", parts: [...parts, ...content] };
}
