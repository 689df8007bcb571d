import type { TokenUsage } from "../loop/steps.js";
import type { RawCall } from "../tools/catalog.js";
import type { Native } from "../tools/tool.js";
import type { ModelInfo, ModelTable } from "./model-info.js";

export interface ToolCall extends RawCall {
  id: string;
  /** Why the provider wants a person to approve this call. */
  safetyCheck?: string;
  blocked?: true;
}

export interface ToolSpec {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  /** An adapter that does not know this kind declares the tool as a function. */
  native?: Native;
}

/** Loads a JPEG or PNG in base64. An adapter loads only the pictures that it sends. */
export type Picture = () => Promise<string>;

export interface ToolResult {
  call: ToolCall;
  ok: boolean;
  text: string;
  images?: Picture[];
  /** The call was passed over, so it is known to have had no effect. */
  notRun?: boolean;
  /** The id of the tab that the call opened. */
  openedTab?: string;
  /** A person approved the call's safety check. Unapproved checks are never in a conversation. */
  approved?: true;
  /** The tools that this call added. Declaring them here, where the provider allows it, keeps its cache. */
  adds?: string[];
}

export interface TabSummary {
  id: string;
  title: string;
  url: string;
  active: boolean;
}

export interface UserTurn {
  role: "user";
  /** One for each call of the turn before. */
  results: ToolResult[];
  text: string;
  screenshot?: Picture;
  url?: string;
  tabs?: TabSummary[];
}

export interface AssistantTurn {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** The reply in the provider's format, with its signatures. It is sent back only to the same `source`. */
  native?: { source: string; items: unknown[] };
  /** The tools or the system prompt have changed since the model gave this reply. */
  outdated?: true;
}

/** Provider-neutral. Turns alternate, and the first and last are the user's. */
export type Turn = UserTurn | AssistantTurn;

/** The input of one model call. */
export interface ModelRequest {
  system: string;
  tools: readonly ToolSpec[];
  /** How many of the latest images in tool results to send. @default all */
  toolResultImageReplayLimit?: number | false;
  /** How many of the latest screenshots are always sent. @default by the provider */
  keepScreenshots?: number;
  /** Tokens that the model may think for. @default as the provider sees fit */
  thinkingBudget?: number;
  turns: Turn[];
  /** The same for all requests of one task. */
  cacheKey?: string;
  signal: AbortSignal;
}

/** The model's text and tool calls, and the tokens used. */
export interface ModelReply extends Omit<AssistantTurn, "role"> {
  usage: TokenUsage;
  /** The request came near the limit on images or bytes, so the history should be compacted. */
  crowded?: true;
}

/** Connects an agent to a model, by one provider's protocol. */
export interface ModelAdapter {
  readonly provider: string;
  readonly modelId: string;
  readonly contextWindowTokens: number;
  readonly info?: Partial<ModelInfo>;
  /** Never retries: that is the caller's job. @throws ModelError */
  complete(request: ModelRequest): Promise<ModelReply>;
}

export interface AdapterOptions {
  /** @default the provider's own */
  baseURL?: string;
  /** @default by the table of models */
  contextWindowTokens?: number;
  /** Additions to the table of models. @default none */
  models?: ModelTable;
  /** For another provider that speaks the adapter's protocol. @default the adapter's own */
  provider?: string;
}

export function addedTools(turns: readonly Turn[]): string[] {
  return turns.flatMap((turn) => (turn.role === "user" ? turn.results.flatMap(({ adds = [] }) => adds) : []));
}

/** Providers refuse an empty turn. */
export function spokenText({ text, calls }: AssistantTurn): string {
  return text.trim() || (calls.length > 0 ? "" : "(no reply)");
}

export function resultText({ ok, text }: { ok: boolean; text: string }): string {
  return ok ? text : `Error: ${text}`;
}

/** Servers give arguments as JSON text, as an object, or not at all. */
export function parseArguments(raw: unknown): Pick<ToolCall, "input" | "malformed"> {
  let input = raw ?? {};
  try {
    if (typeof raw === "string") input = raw.trim() ? (JSON.parse(raw) as object) : {};
  } catch {
    return { input: {}, malformed: String(raw) };
  }
  const isObject = typeof input === "object" && input !== null && !Array.isArray(input);
  return isObject ? { input } : { input: {}, malformed: JSON.stringify(input) };
}
