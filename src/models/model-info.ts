import type { ImageLimits } from "../browser/images/viewport.js";
import type { Price } from "./prices.js";

export interface ModelInfo {
  protocol: "anthropic" | "responses" | "gemini" | "chat";
  contextWindowTokens: number;
  images: ImageLimits;
  /** The kinds of its provider's own tools that it takes, the best first. */
  nativeTools: string[];
  /** It works only, or much better, with the first of those, which are then its default. */
  prefersNative?: boolean;
  /** Its thinking is signed together with all that came before, so its history must never be edited. */
  appendOnly?: boolean;
  /** It can be given a tool in the middle of a conversation. */
  defersTools?: boolean;
  /** For one tool's schema. */
  maxSchemaBytes?: number;
  /** It gives points in this range, and not in pixels. */
  pointRange?: [number, number];
  price?: Price;
}

/** By a model's whole name. An entry is laid over what is assumed of its provider's models. */
export type ModelTable = Record<string, Partial<ModelInfo>>;
