import type { ImageLimits } from "../browser/images/viewport.js";
import type { Price } from "./prices.js";

/** A model's protocol, limits and price. */
export interface ModelInfo {
  protocol: "anthropic" | "responses" | "gemini" | "chat";
  contextWindowTokens: number;
  images: ImageLimits;
  /** The kinds of native tools that the model takes, best first. */
  nativeTools: string[];
  /** The model uses the first of `nativeTools` by default. */
  prefersNative?: boolean;
  /** The model's thinking is signed with all earlier turns, so its history must never be edited. */
  appendOnly?: boolean;
  /** Tools can be added in the middle of a conversation. */
  defersTools?: boolean;
  /** The size limit of one tool's schema. */
  maxSchemaBytes?: number;
  /** The model gives points in this range, not in pixels. */
  pointRange?: [number, number];
  price?: Price;
}

/** Facts about models, such as limits and prices, by `provider/id`. An entry overrides the provider's defaults. */
export type ModelTable = Record<string, Partial<ModelInfo>>;
