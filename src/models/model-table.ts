import { z } from "zod";
import type { ModelInfo, ModelTable } from "./model-info.js";
import type { Price } from "./prices.js";
import { CLAUDE_RECENT, CLAUDE_TOOLSETS, CUSTOM_PROVIDER, PROVIDERS, YUTORI_SETS } from "./provider-table.js";

/** When these prices were read, from the providers or from price trackers. */
const asOf = "2026-12-25";

const usd = (input: number, output: number, more: Partial<Price> = {}): Price => ({ input, output, asOf, ...more });
const cached = (input: number, output: number, more?: Partial<Price>) =>
  usd(input, output, { cacheRead: input / 10, ...more });
const claudePrice = (input: number, output: number, more?: Partial<Price>) =>
  cached(input, output, { cacheWrite: input * 1.25, ...more });

/** The edge could be 2,576, but not in a request with over 20 images. */
const LARGE_IMAGES = { maxEdge: 2000, maxTokens: 4784, maxCount: 100 };
const MILLION = { contextWindowTokens: 1_000_000, images: { ...LARGE_IMAGES, maxCount: 600 } };
const editable = (nativeTools: string[], more: Partial<ModelInfo> = {}) => ({
  appendOnly: false,
  nativeTools,
  ...more,
});
const newest = (more: Partial<ModelInfo> = {}) => ({ images: LARGE_IMAGES, nativeTools: CLAUDE_TOOLSETS, ...more });

const LONG_GPT = { above: { tokens: 272_000, input: 2, output: 1.5 } };
const gpt = (price?: Price, more: Partial<ModelInfo> = {}) => ({
  nativeTools: ["computer"],
  defersTools: true,
  price,
  ...more,
});
const gemini = (kind: string, more: Partial<ModelInfo> = {}) => ({ nativeTools: [kind], ...more });

const MODELS: ModelTable = {
  "anthropic/claude-haiku-4-5": editable(["computer_20250124"], { price: claudePrice(1, 5), defersTools: false }),
  "anthropic/claude-sonnet-4-5": editable(["computer_20250124"]),
  "anthropic/claude-sonnet-4-6": editable(["computer_20251124"]),
  "anthropic/claude-opus-4-5": editable(["computer_20251124"]),
  "anthropic/claude-opus-4-6": editable(["computer_20251124"]),
  "anthropic/claude-opus-4-7": editable(["computer_20251124"], { images: LARGE_IMAGES }),
  "anthropic/claude-opus-4-8": editable(CLAUDE_RECENT, { ...MILLION, price: claudePrice(5, 25) }),
  "anthropic/claude-opus-5": editable(CLAUDE_RECENT, { ...MILLION, price: claudePrice(5, 25) }),
  "anthropic/claude-sonnet-5": editable(CLAUDE_RECENT, { ...MILLION, price: claudePrice(2, 10) }),
  "anthropic/claude-fable-5": editable([...CLAUDE_TOOLSETS, "computer_20260701", "computer_20251124"], {
    ...MILLION,
    price: claudePrice(10, 50),
  }),
  "anthropic/claude-mythos-5": editable([...CLAUDE_TOOLSETS, "computer_20251124"], { images: LARGE_IMAGES }),
  "anthropic/claude-opus-5-5": newest({
    ...MILLION,
    nativeTools: CLAUDE_TOOLSETS.toReversed(),
    price: claudePrice(4, 20),
  }),
  "anthropic/claude-sonnet-5-5": newest({ price: claudePrice(2, 10) }),
  "anthropic/claude-haiku-5-5": newest({
    price: claudePrice(0.1, 0.5, { above: { tokens: 100_000, input: 5, output: 5 } }),
  }),
  ...Object.fromEntries(
    ["fable-5-1", "fable-5-2", "mythos-5-1", "mythos-5-2", "opus-5-6", "sonnet-5-6"].map((id) => [
      `anthropic/claude-${id}`,
      newest(),
    ]),
  ),

  "openai/computer-use-preview": { nativeTools: ["computer_use_preview"], prefersNative: true },
  "openai/gpt-5.4": gpt(cached(2.5, 15, LONG_GPT), { contextWindowTokens: 922_000 }),
  "openai/gpt-5.5": gpt(cached(5, 30, LONG_GPT), { contextWindowTokens: 922_000 }),
  "openai/gpt-5.6-sol": gpt(),
  "openai/gpt-6-astra": gpt(usd(10, 50)),
  "openai/gpt-6.1-sol": gpt(usd(2, 10)),
  "openai/gpt-6-luna": gpt(usd(0.1, 0.5)),

  "google/gemini-2.5-computer-use-preview-10-2025": gemini("legacy_browser", {
    contextWindowTokens: 128_000,
    prefersNative: true,
  }),
  "google/gemini-3-flash-preview": gemini("legacy_browser"),
  "google/gemini-3.1-pro-preview": gemini("legacy_browser"),
  "google/gemini-3.5-flash": gemini("browser", { contextWindowTokens: 1_048_576, price: cached(1.5, 9) }),
  "google/gemini-3.8-flash": gemini("browser", {
    price: usd(0.75, 3.75, { from: { date: "2027-01-01", factor: 2 } }),
  }),

  "meta/muse-spark-1.1": { contextWindowTokens: 1_048_576, price: usd(1.25, 4.25) },
  "yutori/n1-latest": { nativeTools: ["n1"] },
  "yutori/n1.5-latest": { nativeTools: YUTORI_SETS },
};

export function fullName({ provider, modelId }: { provider: string; modelId: string }): string {
  return provider === "custom" ? modelId : `${provider}/${modelId}`;
}

/** An unknown model gets its provider's cautious defaults, and no price. */
export function infoOf(provider: string, modelId: string, own: ModelTable = {}): ModelInfo {
  const undated = modelId.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, "");
  const names = [undated, modelId].map((id) => fullName({ provider, modelId: id }));
  const entries = [MODELS, own].flatMap((table) =>
    names.map((name) => (Object.hasOwn(table, name) ? table[name] : undefined)),
  );
  // Kimi needs Moonshot's defaults, whoever serves it.
  const maker =
    /(^|\/)kimi-/i.test(modelId) && (provider === "openrouter" || provider === "custom") ? "moonshot" : provider;
  return Object.assign({}, (PROVIDERS.get(maker) ?? CUSTOM_PROVIDER).usual, ...entries) as ModelInfo;
}

const amount = z.number().min(0);
const pixels = z.int().min(200).optional();

export const modelTableSchema = z.record(
  z.string(),
  z
    .strictObject({
      protocol: z.enum(["anthropic", "responses", "gemini", "chat"]),
      contextWindowTokens: z.int().min(2000),
      images: z.strictObject({
        maxEdge: pixels,
        maxShortEdge: pixels,
        maxTokens: z.int().min(64).optional(),
        maxCount: z.int().min(1).optional(),
      }),
      nativeTools: z.array(z.enum([...PROVIDERS.values()].flatMap(({ usual }) => usual.nativeTools))),
      prefersNative: z.boolean(),
      appendOnly: z.boolean(),
      defersTools: z.boolean(),
      maxSchemaBytes: z.int().positive(),
      pointRange: z.tuple([z.number(), z.number()]),
      price: z.strictObject({
        input: amount,
        output: amount,
        cacheRead: amount.optional(),
        cacheWrite: amount.optional(),
        above: z.strictObject({ tokens: amount, input: amount, output: amount }).optional(),
        from: z.strictObject({ date: z.iso.date(), factor: amount }).optional(),
        asOf: z.iso.date().optional(),
      }),
    })
    .partial(),
);
