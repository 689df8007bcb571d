import { randomBytes } from "node:crypto";
import type {
  Content,
  Environment,
  FunctionCall,
  GenerateContentResponse,
  GoogleGenAI,
  Part,
  Tool,
} from "@google/genai";
import {
  parseArguments,
  spokenText,
  type AdapterOptions,
  type AssistantTurn,
  type ModelReply,
  type ModelRequest,
  type ToolCall,
  type ToolSpec,
} from "./adapter.js";
import { refusal, unreadable } from "./model-error.js";
import { SdkAdapter } from "./sdk-adapter.js";
import { contentOf, mediaTypeOf, LOCAL_ID_PREFIX, shownTurns, DEFAULT_PRUNING, type ShownTurn } from "./shown-turns.js";

/** Gemini's documented stand-in for the signature of a call that another model made. */
const FOREIGN_SIGNATURE = "skip_thought_signature_validator";
const REFUSALS = /^(SAFETY|PROHIBITED_CONTENT|BLOCKLIST|SPII|IMAGE_SAFETY)$/;

/** The adapter for Google's Gemini API (`generateContent`). */
export class GoogleAdapter extends SdkAdapter {
  private readonly call = this.caller(connect);
  constructor(
    modelId: string,
    apiKey = process.env.GEMINI_API_KEY || process.env.GOOGLE_API_KEY,
    options: AdapterOptions = {},
  ) {
    super("google", modelId, apiKey, options);
  }

  async complete(asked: ModelRequest): Promise<ModelReply> {
    const { natives, functions } = this.split(asked.tools);
    const predefined = natives.map(({ name }) => name);
    const turns = await shownTurns(asked, this.source, DEFAULT_PRUNING);
    const contents = turns.map((turn) =>
      turn.role === "user" ? userContent(turn, predefined) : this.modelContent(turn),
    );
    const tools = toolsOf(natives, functions);
    const { system, signal, thinkingBudget } = asked;
    const config = {
      systemInstruction: system,
      abortSignal: signal,
      ...(thinkingBudget && { thinkingConfig: { thinkingBudget } }),
      ...(tools.length > 0 && { tools }),
    };
    return this.call(async (client) => {
      return this.read(await client.models.generateContent({ model: this.modelId, contents, config }));
    });
  }

  private modelContent(turn: AssistantTurn): Content {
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

  private read({ candidates, promptFeedback, usageMetadata: used = {} }: GenerateContentResponse): ModelReply {
    const model = this.source;
    const usage = {
      inputTokens: (used.promptTokenCount ?? 0) + (used.toolUsePromptTokenCount ?? 0),
      outputTokens: (used.candidatesTokenCount ?? 0) + (used.thoughtsTokenCount ?? 0),
      cacheReadTokens: used.cachedContentTokenCount,
    };
    const candidate = candidates?.[0];
    const ending = String(candidate?.finishReason);
    if (promptFeedback?.blockReason || REFUSALS.test(ending))
      throw refusal(model, promptFeedback?.blockReason ?? ending, usage);
    if (!candidate || ending === "MALFORMED_FUNCTION_CALL") throw unreadable(model, usage);
    const parts = candidate.content?.parts ?? [];
    const text = parts.map((part) => (part.thought ? "" : (part.text ?? ""))).join("");
    const calls = parts.flatMap(({ functionCall }) => (functionCall ? callOf(functionCall) : []));
    return { text, calls, native: { source: model, items: text || calls.length > 0 ? parts : [] }, usage };
  }
}

function toolsOf(natives: ToolSpec[], functions: ToolSpec[]): Tool[] {
  const excluded = natives[0]?.native?.members?.filter((member) => !natives.some(({ name }) => name === member));
  const environment = "ENVIRONMENT_BROWSER" as Environment;
  // `parameters` takes only a subset of JSON Schema.
  const functionDeclarations = functions.map(({ name, description, parameters }) => ({
    name,
    description,
    parametersJsonSchema: parameters,
  }));
  return [
    ...(functions.length > 0 ? [{ functionDeclarations }] : []),
    ...(excluded
      ? [{ computerUse: { environment, ...(excluded.length > 0 && { excludedPredefinedFunctions: excluded }) } }]
      : []),
  ];
}

function callOf({ id, name = "", args: { safety_decision: safety, ...args } = {} }: FunctionCall): ToolCall {
  const { decision, explanation = "It gave no reason." } = (safety ?? {}) as Partial<Record<string, string>>;
  const harmless = decision === undefined || /^(regular|allow)/i.test(decision);
  return {
    id: id || LOCAL_ID_PREFIX + randomBytes(8).toString("hex"),
    name,
    ...parseArguments(args),
    ...(!harmless && { safetyCheck: explanation }),
    ...(/^block/i.test(decision ?? "") && { blocked: true }),
  };
}

function wireId(id: string): { id?: string } {
  return id.startsWith(LOCAL_ID_PREFIX) ? {} : { id };
}

function userContent(turn: ShownTurn, predefined: string[]): Content {
  const { results, screenshot, url = "about:blank" } = turn;
  // A predefined function's response carries the screenshot, but only as a PNG.
  const carrier =
    screenshot && mediaTypeOf(screenshot) === "image/png"
      ? results.findLast(({ call }) => predefined.includes(call.name))
      : undefined;
  const responses = results.map((result): Part => {
    const { call, ok, text, approved } = result;
    const response = {
      [ok ? "output" : "error"]: text,
      ...(predefined.includes(call.name) && { url }),
      ...(approved && { safety_acknowledgement: true }),
    };
    const parts = result === carrier && [{ inlineData: { mimeType: "image/png", data: screenshot } }];
    return { functionResponse: { ...wireId(call.id), name: call.name, response, ...(parts && { parts }) } };
  });
  const content = contentOf(carrier ? { ...turn, screenshot: undefined } : turn).map((part) => {
    return "text" in part ? part : { inlineData: { mimeType: mediaTypeOf(part.image), data: part.image } };
  });
  return { role: "user", parts: [...responses, ...content] };
}

async function connect(apiKey: string | undefined, given: string | undefined): Promise<GoogleGenAI> {
  const { GoogleGenAI: Client } = await import("@google/genai");
  const baseUrl = given?.replace(/\/v1(beta)?\/?$/, "");
  return new Client({ apiKey: apiKey || "none", vertexai: false, ...(baseUrl && { httpOptions: { baseUrl } }) });
}
