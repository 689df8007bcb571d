import { channel } from "node:diagnostics_channel";
import type { Screenshot } from "../browser/page/screenshots.js";
import { addSpend } from "../loop/state.js";
import type { ModelFailure, Spend } from "../loop/steps.js";
import { StoreError } from "../store/backend.js";
import type { ModelAdapter, ModelReply, ModelRequest } from "./adapter.js";
import { ModelError } from "./model-error.js";
import { costOf } from "./prices.js";

/** Published for each model call. It holds no prompt or reply. */
export interface ModelCall extends Spend {
  provider: string;
  model: string;
  /** As `Date.now()`. */
  began: number;
  failed: boolean;
}

export const modelCalls = channel("perdure:model-call");

export type Complete = (request: Omit<ModelRequest, "signal">, adapter: ModelAdapter) => Promise<ModelReply>;

/** For a call that belongs to no task. */
export const uncounted: Complete = (request, adapter) =>
  adapter.complete({ ...request, signal: AbortSignal.timeout(300_000) });

interface Question {
  adapter: ModelAdapter;
  system: string;
  question: string;
  complete?: Complete;
}

export async function askAbout(screenshot: Screenshot | undefined, asked: Question): Promise<string> {
  const { adapter, system, question, complete = uncounted } = asked;
  const picture = screenshot && (async () => screenshot.data.toString("base64"));
  const turns = [{ role: "user" as const, results: [], text: question.toWellFormed(), screenshot: picture }];
  return (await complete({ system, tools: [], turns }, adapter)).text;
}

/** Makes one step's model requests, and adds up their cost, which reaches the loop even if the step fails. */
export class ModelCaller {
  readonly spend: Spend = { usage: { inputTokens: 0, outputTokens: 0 } };

  constructor(
    readonly adapter: ModelAdapter,
    private readonly options: { timeoutMs: number; signal: AbortSignal; isFallback: boolean },
  ) {}

  /** A model failure is returned, not thrown, since the loop decides whether to wait or fall back. */
  async run<T>(step: () => Promise<T>): Promise<(T & Spend) | ModelFailure> {
    const began = performance.now();
    try {
      return { ...(await step()), ...this.spend };
    } catch (error) {
      const tookMs = Math.round(performance.now() - began);
      // If this were thrown, Temporal would retry it, and the paid reply would not be counted.
      const afterReply = error instanceof StoreError && error.transient && this.spend.costUsd !== undefined;
      if (afterReply) return { setback: { kind: "transient", message: error.message, tookMs }, ...this.spend };
      if (!(error instanceof ModelError)) throw error;
      const { kind, message, retryAfterMs, status } = error;
      // A misconfigured fallback must not end a task whose main model may recover.
      const spent = error.spent || (this.options.isFallback && kind === "permanent" && status !== undefined);
      return { setback: { kind: spent ? "spent" : kind, message, retryAfterMs, tookMs }, ...this.spend };
    }
  }

  async complete(request: Omit<ModelRequest, "signal">, adapter = this.adapter): Promise<ModelReply> {
    const { signal, timeoutMs } = this.options;
    const controller = new AbortController();
    const abort = () => controller.abort();
    signal.throwIfAborted();
    const timer = setTimeout(abort, timeoutMs);
    signal.addEventListener("abort", abort);
    const { provider, modelId: model, info } = adapter;
    const call: ModelCall = {
      provider,
      model,
      began: Date.now(),
      failed: true,
      usage: { inputTokens: 0, outputTokens: 0 },
    };
    const count = (usage: Spend["usage"]) =>
      addSpend(this.spend, Object.assign(call, { usage, costUsd: costOf(usage, info?.price) }));
    try {
      const reply = await adapter.complete({ ...request, signal: controller.signal });
      count(reply.usage);
      call.failed = false;
      return reply;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ModelError && error.usage?.inputTokens) count(error.usage);
      if (!controller.signal.aborted) throw error;
      throw new ModelError("transient", `The model ${adapter.modelId} did not answer in ${timeoutMs} ms.`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      modelCalls.publish(call);
    }
  }
}
