import { messageOf } from "../base/errors.js";
import { clip, oneLine } from "../base/text.js";
import type { TokenUsage } from "../loop/steps.js";

/** `transient`: the same request may work later. `overflow`: a shorter one may. `permanent`: neither. */
export type ModelErrorKind = "transient" | "overflow" | "permanent";

export interface ModelErrorDetails {
  retryAfterMs?: number;
  /** What the provider charged for the failed call. */
  usage?: TokenUsage;
  status?: number;
  /** The account's quota or credit is used up. */
  spent?: boolean;
}

/** A failed model call. Its `kind` says whether a retry can help. */
export class ModelError extends Error {
  override readonly name = "ModelError";
  readonly retryAfterMs: number | undefined;
  readonly usage: TokenUsage | undefined;
  readonly status: number | undefined;
  readonly spent: boolean;

  constructor(
    readonly kind: ModelErrorKind,
    message: string,
    { retryAfterMs, usage, status, spent = false }: ModelErrorDetails = {},
  ) {
    super(message);
    this.retryAfterMs = retryAfterMs;
    this.usage = usage;
    this.status = status;
    this.spent = spent;
  }
}

const SPENT =
  /insufficient_quota|credit_balance_exhausted|spend_limit_(reached|exceeded)|usage_limit_exceeded|credit balance is too low|exceeded_current_quota|PerDay|limit: 0\b/;
const TOO_LONG =
  /prompt is too long|context.(length|window|size)|maximum (model|prompt) length|exceeded model token limit|maximum number of tokens|too many tokens/i;

/** The fields that the three SDKs' errors share. */
interface SdkError {
  status?: unknown;
  code?: unknown;
  errorCode?: unknown;
  type?: unknown;
  headers?: Partial<Headers>;
}

/** Turns any error of an SDK call into a `ModelError`, with the API key removed. */
export async function classifyErrors<T>(model: string, apiKey: string | undefined, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (error instanceof ModelError) throw error;
    const { status, code, errorCode, type, headers } = error as SdkError;
    const detail = apiKey ? explain(error).replaceAll(apiKey, "…") : explain(error);
    const hint = status === 404 ? " (Check the model's name, and the base URL, which usually ends in /v1.)" : "";
    const message = `The model ${model} failed: ${clip(oneLine(detail), 500)}${hint}`;
    if (typeof status !== "number") throw new ModelError("transient", message);
    if (status === 413 || (status === 400 && TOO_LONG.test(`${String(code)} ${detail}`)))
      throw new ModelError("overflow", message);
    const transient = status >= 500 || [408, 409, 429].includes(status);
    const spent = status === 402 || SPENT.test([code, errorCode, type, detail].map(String).join(" "));
    if (!transient || spent) throw new ModelError("permanent", message, { status, spent });
    throw new ModelError("transient", message, { status, retryAfterMs: retryDelay(headers, detail) });
  }
}

function explain(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause ? `${messageOf(error)} (${explain(cause)})` : messageOf(error);
}

function retryDelay(headers: SdkError["headers"], body: string): number | undefined {
  const exact = Number(headers?.get?.("retry-after-ms"));
  if (exact > 0) return exact;
  const given = headers?.get?.("retry-after") ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  if (!given) return undefined;
  const delay = Number.isNaN(Number(given)) ? Date.parse(given) - Date.now() : Number(given) * 1000;
  return delay > 0 ? delay : undefined;
}

export function refusal(model: string, detail: string, usage: TokenUsage): ModelError {
  return new ModelError("permanent", `The model ${model} refused to go on: ${clip(detail, 500)}`, { usage });
}

export function unreadable(model: string, usage?: TokenUsage): ModelError {
  return new ModelError("transient", `The model ${model} sent a reply that is not in its protocol's form.`, { usage });
}
