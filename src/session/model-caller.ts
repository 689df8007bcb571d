import type { Setback, Spend } from "../loop/steps.js";
import { addSpend } from "../loop/state.js";
import type { ModelAdapter, ModelReply, ModelRequest } from "../models/adapter.js";
import { ModelError } from "../models/model-error.js";
import { costOf } from "../models/prices.js";
import { StoreError } from "../store/backend.js";

/** One step's requests to one model. It keeps their account, which reaches the loop however the step ends. */
export class ModelCaller {
  readonly spend: Spend = { usage: { inputTokens: 0, outputTokens: 0 } };

  constructor(
    readonly adapter: ModelAdapter,
    private readonly options: { timeoutMs: number; signal: AbortSignal; isFallback: boolean },
  ) {}

  /** A model's failure is a value, since it is the loop that waits and falls back. */
  async run<T>(step: () => Promise<T>): Promise<(T & Spend) | Setback> {
    const began = performance.now();
    try {
      return { ...(await step()), ...this.spend };
    } catch (error) {
      const tookMs = Math.round(performance.now() - began);
      // Thrown, it would be retried by Temporal, and the reply that was paid for would not be counted.
      const afterReply = error instanceof StoreError && error.transient && this.spend.costUsd !== undefined;
      if (afterReply) return { setback: { kind: "transient", message: error.message, tookMs }, ...this.spend };
      if (!(error instanceof ModelError)) throw error;
      const { kind, message, retryAfterMs, status } = error;
      // A fallback that is wrongly set up must not end a task whose own model has only stumbled.
      const spent = error.spent || (this.options.isFallback && kind === "permanent" && status !== undefined);
      return { setback: { kind: spent ? "spent" : kind, message, retryAfterMs, tookMs }, ...this.spend };
    }
  }

  async complete(request: Omit<ModelRequest, "signal">): Promise<ModelReply> {
    const { adapter } = this;
    const { signal, timeoutMs } = this.options;
    const controller = new AbortController();
    const abort = () => controller.abort();
    signal.throwIfAborted();
    const timer = setTimeout(abort, timeoutMs);
    signal.addEventListener("abort", abort);
    try {
      const reply = await adapter.complete({ ...request, signal: controller.signal });
      this.count(reply.usage);
      return reply;
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ModelError && error.usage?.inputTokens) this.count(error.usage);
      if (!controller.signal.aborted) throw error;
      throw new ModelError("transient", `The model ${adapter.modelId} did not answer in ${timeoutMs} ms.`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }

  private count(usage: Spend["usage"]): void {
    addSpend(this.spend, { usage, costUsd: costOf(usage, this.adapter.info?.price) });
  }
}
