import type { TokenUsage } from "../loop/steps.js";

/** In US dollars for a million tokens. */
export interface Price {
  input: number;
  output: number;
  /** @default as `input`, which errs on the high side */
  cacheRead?: number;
  /** @default as `input` */
  cacheWrite?: number;
  /** Price multipliers for a request with more input than `tokens`. */
  above?: { tokens: number; input: number; output: number };
  /** An announced price change. */
  from?: { date: string; factor: number };
  asOf?: string;
}

/** Null if the price or the usage is unknown. */
export function costOf(usage: TokenUsage, price: Price | undefined, now = new Date()): number | null {
  const { inputTokens, outputTokens, cacheReadTokens = 0, cacheWriteTokens = 0 } = usage;
  if (!price || inputTokens + outputTokens === 0) return null;
  const { input, output, cacheRead = input, cacheWrite = input, above, from } = price;
  const tier = above && inputTokens > above.tokens ? above : { input: 1, output: 1 };
  const fresh = Math.max(0, inputTokens - cacheReadTokens - cacheWriteTokens);
  const reading = fresh * input + cacheReadTokens * cacheRead + cacheWriteTokens * cacheWrite;
  const factor = from && now >= new Date(from.date) ? from.factor : 1;
  return ((reading * tier.input + outputTokens * output * tier.output) * factor) / 1e6;
}
