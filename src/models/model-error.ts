import { messageOf } from "../loop/errors.js";
import { clip, oneLine } from "../loop/text.js";

/** `transient`: the same request may work later. `overflow`: a shorter one may. `permanent`: neither. */
export type ModelErrorKind = "transient" | "overflow" | "permanent";

export class ModelError extends Error {
  override readonly name = "ModelError";

  constructor(
    readonly kind: ModelErrorKind,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

const SPENT = /insufficient_quota|credit_balance_exhausted|spend_limit_(reached|exceeded)|usage_limit_exceeded/;
const TOO_LONG = /prompt is too long|context.(length|window|size)|maximum number of tokens|too many tokens/i;

/** The three SDKs' errors agree on enough to be read in one way. */
interface SdkError {
  status?: unknown;
  code?: unknown;
  errorCode?: unknown;
  headers?: Partial<Headers>;
}

/** Runs one call of an SDK, and turns whatever goes wrong into a `ModelError` that does not hold the key. */
export async function classified<T>(model: string, apiKey: string | undefined, call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    if (error instanceof ModelError) throw error;
    const { status, code, errorCode, headers } = error as SdkError;
    const said = apiKey ? explain(error).replaceAll(apiKey, "…") : explain(error);
    const hint = status === 404 ? " (Check the model's name, and the base URL, which usually ends in /v1.)" : "";
    const message = `The model ${model} failed: ${clip(oneLine(said), 500)}${hint}`;
    if (typeof status !== "number") throw new ModelError("transient", message);
    if (status === 413 || (status === 400 && TOO_LONG.test(said))) throw new ModelError("overflow", message);
    const passing = status >= 500 || [408, 409, 429].includes(status);
    if (!passing || SPENT.test(`${String(code)} ${String(errorCode)} ${said}`))
      throw new ModelError("permanent", message);
    throw new ModelError("transient", message, retryDelay(headers?.get?.("retry-after"), said));
  }
}

function explain(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return cause ? `${messageOf(error)} (${explain(cause)})` : messageOf(error);
}

function retryDelay(header: string | null | undefined, body: string): number | undefined {
  const given = header ?? /"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1];
  if (!given) return undefined;
  const delay = Number.isNaN(Number(given)) ? Date.parse(given) - Date.now() : Number(given) * 1000;
  return delay > 0 ? Math.min(delay, 3_600_000) : undefined;
}

export function refusal(model: string, detail: string): ModelError {
  return new ModelError("permanent", `The model ${model} refused to go on: ${clip(detail, 500)}`);
}

export function unreadable(model: string): ModelError {
  return new ModelError("transient", `The model ${model} sent a reply that is not in its protocol's form.`);
}
