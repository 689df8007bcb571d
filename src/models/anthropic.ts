import type Anthropic from "@anthropic-ai/sdk";
import type { TokenUsage } from "../loop/steps.js";
import { withOwnVariables } from "../system/sdk-variables.js";
import {
  addedTools,
  parseArguments,
  type AdapterOptions,
  type ModelReply,
  type ModelRequest,
  type ToolSpec,
} from "./adapter.js";
import { CACHED, messagesOf, type Block } from "./anthropic-messages.js";
import { ModelError, refusal, unreadable } from "./model-error.js";
import { SdkAdapter } from "./sdk-adapter.js";
import { shownTurns } from "./shown-turns.js";

const ANTHROPIC = { prefix: "ANTHROPIC_", origin: "https://api.anthropic.com" };
const MAX_OUTPUT_TOKENS = 16_000;
const LEAST_THINKING_TOKENS = 1024;
/** Later models decide for themselves how long to think. */
const TAKES_BUDGET = /-3-|-4(-[0-6])?(-\d{8})?$/;
/** A request may have 32 MB. */
const CROWDED_BYTES = 20 * 2 ** 20;

const BETAS: Record<string, string> = {
  computer_20241022: "computer-use-2024-10-22",
  computer_20250124: "computer-use-2025-01-24",
  computer_20251124: "computer-use-2025-11-24",
  computer_20260701: "computer-use-2026-07-01",
  browser_20260701: "browser-use-2026-07-01",
};

const TURNS_BEFORE_CLEARING = 20;
/** For an append-only history, the server clears old results and their screenshots, in large steps. */
const CLEARING: Anthropic.Beta.BetaClearToolUses20250919Edit = {
  type: "clear_tool_uses_20250919",
  trigger: { type: "input_tokens", value: 120_000 },
  keep: { type: "tool_uses", value: 20 },
  clear_at_least: { type: "input_tokens", value: 30_000 },
};

/** The adapter for Anthropic's Messages API. */
export class AnthropicAdapter extends SdkAdapter {
  private readonly call = this.caller(connect);
  /** Native tools that this key was denied. They are sent as functions. */
  private readonly denied = new Set<string>();
  /** The model refused an edited history, though its `appendOnly` is not set. */
  private refusesEdits = false;

  constructor(modelId: string, apiKey = process.env.ANTHROPIC_API_KEY, options: AdapterOptions = {}) {
    super("anthropic", modelId, apiKey, options);
  }

  async complete(request: ModelRequest): Promise<ModelReply> {
    const natives = this.split(request.tools).natives.filter(({ name }) => !this.denied.has(name));
    const signed = request.turns.some((turn) => {
      return turn.role === "assistant" && this.nativeItems<Block>(turn)?.some(({ type }) => type.endsWith("thinking"));
    });
    const appendOnly = this.info.appendOnly === true || (signed && this.refusesEdits);
    try {
      return await this.send(request, natives, appendOnly);
    } catch (error) {
      if (!(error instanceof ModelError) || ![400, 403, 404].includes(error.status ?? 0)) throw error;
      const denied = natives.find((tool) => isDenial(error, tool));
      if (denied) this.denied.add(denied.name);
      else if (signed && !appendOnly && /thinking|signature/i.test(error.message)) this.refusesEdits = true;
      else throw error;
      return this.complete(request);
    }
  }

  private async send(asked: ModelRequest, natives: ToolSpec[], appendOnly: boolean): Promise<ModelReply> {
    const { system, tools, signal } = asked;
    const isScreenshot = ({ call }: { call: { name: string } }) =>
      tools.some(({ name, native }) => native && name === call.name);
    // Thinking signed under other tools would be refused, so it is dropped.
    const current = asked.turns.map((turn) =>
      appendOnly && turn.role === "assistant" && turn.outdated ? { ...turn, native: undefined } : turn,
    );
    const pruning = appendOnly ? undefined : { keep: 3, batch: 25, isScreenshot };
    const turns = await shownTurns({ ...asked, turns: current }, this.source, pruning);
    const deferred = this.info.defersTools ? addedTools(asked.turns) : [];
    const messages = messagesOf(turns, {
      toolsets: natives.filter(({ native }) => native?.kind.includes("toolset")).map(({ name }) => name),
      screenshotsInResults: this.info.appendOnly === true,
      defers: deferred.length > 0,
    });
    const clearing = this.info.appendOnly && turns.length > TURNS_BEFORE_CLEARING;
    const betas = [
      ...natives.flatMap(({ native }) => BETAS[native?.kind ?? ""] ?? []),
      ...(clearing ? ["context-management-2025-06-27"] : []),
    ];
    const request: Anthropic.Beta.MessageCreateParamsNonStreaming = {
      model: this.modelId,
      ...this.thinking(asked.thinkingBudget),
      messages,
      system: [{ type: "text", text: system, ...CACHED }],
      ...(tools.length > 0 && {
        tools: tools.map((tool) =>
          natives.includes(tool) ? nativeForm(tool) : functionForm(tool, deferred.includes(tool.name)),
        ),
      }),
      ...(clearing && { context_management: { edits: [CLEARING] } }),
    };
    const reply = await this.call(async (client) => {
      if (betas.length > 0) return this.read(await client.beta.messages.create({ ...request, betas }, { signal }));
      const message = await client.messages.create(request as Anthropic.MessageCreateParamsNonStreaming, { signal });
      return this.read(message as Anthropic.Beta.BetaMessage);
    });
    const images = turns.flatMap((turn) =>
      turn.role === "user" ? [turn.screenshot ?? [], ...turn.results.map((each) => each.images)].flat() : [],
    );
    const bytes = images.reduce((sum, image) => sum + image.length, 0);
    return bytes > CROWDED_BYTES || images.length > (this.info.images.maxCount ?? 100) * 0.8
      ? { ...reply, crowded: true }
      : reply;
  }

  private thinking(budget = 0): Pick<Anthropic.Beta.MessageCreateParams, "max_tokens" | "thinking"> {
    if (budget === 0) return { max_tokens: MAX_OUTPUT_TOKENS };
    const tokens = Math.max(budget, LEAST_THINKING_TOKENS);
    const thinking = TAKES_BUDGET.test(this.modelId)
      ? ({ type: "enabled", budget_tokens: tokens } as const)
      : ({ type: "adaptive" } as const);
    return { max_tokens: MAX_OUTPUT_TOKENS + tokens, thinking };
  }

  private read({ content, stop_reason: stop, usage: used }: Anthropic.Beta.BetaMessage): ModelReply {
    const model = this.source;
    if (!Array.isArray(content)) throw unreadable(model);
    const usage = usageOf(used);
    const text = content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n");
    if (stop === "refusal") throw refusal(model, text || "no reason was given", usage);
    if (stop === "model_context_window_exceeded")
      throw new ModelError("overflow", `${model} ran out of context.`, { usage });
    if (stop === "pause_turn" || stop === "server_timeout") {
      throw new ModelError("transient", `The model ${model} stopped before its reply was whole (${stop}).`, { usage });
    }
    const cutOff = stop === "max_tokens" || stop === "schema_enforcement_failed";
    const calls = content
      .filter((block) => block.type === "tool_use")
      .map(({ id, name, input, toolset_name: toolset }) => {
        const complete = toolset ? { ...(input as object), action: name } : input;
        const given = cutOff ? `(the reply ended with ${stop})` : complete;
        return { id, name: toolset ?? name, ...parseArguments(given) };
      });
    const items =
      text.trim() || calls.length > 0 ? content.filter((block) => block.type !== "text" || block.text.trim()) : [];
    return { text, calls, native: { source: model, items }, usage };
  }
}

function usageOf(used: Partial<Anthropic.Beta.BetaUsage> | undefined): TokenUsage {
  const cacheReadTokens = used?.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = used?.cache_creation_input_tokens ?? 0;
  const inputTokens = (used?.input_tokens ?? 0) + cacheReadTokens + cacheWriteTokens;
  return { inputTokens, outputTokens: used?.output_tokens ?? 0, cacheReadTokens, cacheWriteTokens };
}

/** Anthropic documents no error code for a denied tool, so this goes by the message. */
function isDenial({ message, status }: ModelError, { name, native }: ToolSpec): boolean {
  const kind = native?.kind ?? name;
  const named = [kind, BETAS[kind] ?? kind, `${name} use`, `${name} tool`].some((word) =>
    message.toLowerCase().includes(word),
  );
  const unavailable = /access|not (enabled|available|supported)|does not (support|match)|unexpected value|unknown/i;
  return named && (status === 403 || unavailable.test(message));
}

function functionForm({ name, description, parameters }: ToolSpec, deferred: boolean): Anthropic.Beta.BetaTool {
  return {
    name,
    description,
    input_schema: { ...parameters, type: "object" },
    ...(deferred && { defer_loading: true }),
  };
}

function nativeForm({ name, native }: ToolSpec): Anthropic.Beta.BetaToolUnion {
  const { kind: type = "", members = [], viewport } = native ?? {};
  const [zoom, scripts] = [members.includes("zoom"), members.includes("javascript_exec")];
  const configs = {
    ...(!zoom && { zoom: { enabled: false } }),
    ...(scripts && { javascript_exec: { enabled: true } }),
  };
  const size = !type.endsWith("20260701") && { display_width_px: viewport?.width, display_height_px: viewport?.height };
  const extras = name === "computer" && zoom && { enable_zoom: true };
  const declared = type.includes("toolset")
    ? { type, ...(Object.keys(configs).length > 0 && { configs }) }
    : { type, name, ...size, ...extras };
  // The 20260701 tools are not in the SDK's types.
  return declared as Anthropic.Beta.BetaToolUnion;
}

async function connect(apiKey: string | undefined, given: string | undefined): Promise<Anthropic> {
  const { default: Client } = await import("@anthropic-ai/sdk");
  const baseURL = given?.replace(/\/v1\/?$/, "");
  const options = { apiKey: apiKey || "none", authToken: null, baseURL, maxRetries: 0, timeout: 600_000 };
  return withOwnVariables(ANTHROPIC, baseURL, () => new Client(options));
}
