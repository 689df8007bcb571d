import { VIEWPORT, type Screenshot } from "../browser/cdp-tab.js";
import { messageOf } from "../loop/errors.js";
import type { Briefing, Call, Compacted, CompactInput, Decision, Verdict } from "../loop/steps.js";
import type { Task } from "../loop/task.js";
import { clip } from "../loop/text.js";
import type { Ref } from "../loop/writes.js";
import type { ModelAdapter, ModelReply, ModelRequest } from "../models/adapter.js";
import { ModelError } from "../models/model-error.js";
import type { Artifacts } from "../store/store.js";
import type { Catalog } from "../tools/catalog.js";
import { conversation, estimateTokens, recordText } from "./conversation.js";
import { HistoryManager, type Entry } from "./history-manager.js";
import type { Observation } from "./observation.js";
import { SUMMARY_PROMPT, systemPrompt } from "./prompts.js";
import { ticketFor } from "./tool-steps.js";

/** Providers also limit the number of images and the bytes of a request, which no count of tokens shows. */
const MAX_TURNS = 160;

/** Has the last word on whether a task that the model calls done is done. */
export interface Verifier {
  verify(screenshot: Screenshot, url: string): Verdict | Promise<Verdict>;
}

export interface ModelSettings {
  adapter: ModelAdapter;
  catalog: Catalog;
  toolResultImageReplayLimit: number | false;
  systemPrompt?: string;
  verifier?: Verifier;
  compactionThreshold: number;
  modelTimeoutMs: number;
}

export interface ModelStepsOptions extends ModelSettings {
  task: Task;
  maxSteps: number;
  artifacts: Artifacts;
  /** Told of each new head of the transcript. */
  onProgress?: (progress: { step: number; url: string | null; transcript: Ref }) => Promise<void>;
}

/** The steps that need the model or the user's code, and no browser. Each can safely run twice. */
export class ModelSteps {
  private readonly history: HistoryManager;
  private readonly catalog: Catalog;

  constructor(private readonly options: ModelStepsOptions) {
    this.history = new HistoryManager(options.artifacts);
    this.catalog = options.catalog.forOutput(options.task.outputSchema);
  }

  async decide(briefing: Briefing, signal: AbortSignal): Promise<Decision> {
    const { adapter, task, maxSteps, compactionThreshold, onProgress } = this.options;
    const { catalog } = this;
    const briefed = await this.history.appendBriefing(briefing);
    const url = briefing.observation && (await this.observation(briefing.observation)).url;
    const [turns] = await Promise.all([
      this.history
        .context(briefed)
        .then((entries) => conversation(this.history, entries, { task, maxSteps, speak: catalog.speak })),
      onProgress?.({ step: briefing.step, url, transcript: briefed }),
    ]);
    let reply: ModelReply;
    try {
      reply = await this.complete({
        system: systemPrompt(catalog, this.options.systemPrompt),
        tools: catalog.tools,
        toolResultImageReplayLimit: this.options.toolResultImageReplayLimit,
        turns,
        signal,
      });
    } catch (error) {
      if (error instanceof ModelError && error.kind === "overflow") return { overflow: true };
      throw error;
    }
    const step = briefing.step + 1;
    const calls = catalog.lower(reply.calls);
    const recorded = reply.calls.map((call, index) => ({
      ...call,
      ...(calls[index] && "action" in calls[index] && calls[index]),
    }));
    const transcript = await this.history.append(briefed, { kind: "reply", step, ...reply, calls: recorded });
    await onProgress?.({ step, url, transcript });
    const tokens = reply.usage.inputTokens + reply.usage.outputTokens || estimateTokens(turns);
    const crowded =
      turns.length >= MAX_TURNS || (turns.length > 1 && tokens > adapter.contextWindowTokens * compactionThreshold);
    return {
      transcript,
      calls: await Promise.all(calls.map((call) => this.withTicket(call))),
      usage: reply.usage,
      ...(calls.length === 0 && { text: clip(reply.text, 2000) }),
      ...(crowded && { crowded }),
    };
  }

  async compact({ agentState, ...briefing }: CompactInput, signal: AbortSignal): Promise<Compacted> {
    const { adapter, task, artifacts } = this.options;
    // The page is shown again after the summary, so the summary need not cover it.
    const briefed = await this.history.appendBriefing({ ...briefing, observation: null });
    const entries = await this.history.context(briefed);
    const turns = await conversation(this.history, entries, { task, maxSteps: Infinity, speak: this.catalog.speak });
    const { text, usage } = await this.summarize(
      (tokens) => recordText(turns, tokens),
      Math.min(adapter.contextWindowTokens, estimateTokens(turns)) * 0.6,
      signal,
    );
    const writes = await artifacts.putJson(await this.history.writes(entries));
    const memory = { summary: text.trim() || "(The summary came back empty.)", agentState, folds: foldsIn(entries) };
    return {
      transcript: await this.history.append(briefed, { kind: "summary", step: briefing.step, ...memory, writes }),
      usage,
    };
  }

  async verify({ observation }: { observation: Ref }): Promise<Verdict> {
    const { verifier, artifacts } = this.options;
    if (!verifier) return { pass: true };
    const { url, screenshot } = await this.observation(observation);
    if (!screenshot) return { pass: false, reason: "the page cannot be seen, so it cannot be checked." };
    const data = await artifacts.get(screenshot);
    try {
      const verdict = await verifier.verify({ data, mimeType: "image/jpeg", ...VIEWPORT }, url);
      return verdict.pass === true
        ? { pass: true }
        : { pass: false, reason: clip(verdict.reason ?? "no reason was given.", 2000) };
    } catch (error) {
      return { pass: false, reason: `the check itself failed: ${clip(messageOf(error), 500)}` };
    }
  }

  private async withTicket(call: Call): Promise<Call> {
    if ("error" in call || call.action.type !== "tool") return call;
    return { ...call, ticket: await ticketFor(call.action, this.catalog, this.options.artifacts) };
  }

  /** The context window may be smaller than we were told, so a record that is refused is tried again at half the size. */
  private async summarize(
    record: (tokens: number) => string,
    tokens: number,
    signal: AbortSignal,
  ): Promise<ModelReply> {
    try {
      const turns = [{ role: "user" as const, results: [], text: record(tokens).toWellFormed() }];
      return await this.complete({ system: SUMMARY_PROMPT, tools: [], turns, signal });
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === "overflow") || tokens < 2000) throw error;
      return this.summarize(record, tokens / 2, signal);
    }
  }

  private async complete(request: ModelRequest): Promise<ModelReply> {
    const { adapter, modelTimeoutMs } = this.options;
    const controller = new AbortController();
    const abort = () => controller.abort();
    const timer = setTimeout(abort, modelTimeoutMs);
    request.signal.throwIfAborted();
    request.signal.addEventListener("abort", abort);
    try {
      return await adapter.complete({ ...request, signal: controller.signal });
    } catch (error) {
      request.signal.throwIfAborted();
      if (!controller.signal.aborted) throw error;
      throw new ModelError("transient", `The model ${adapter.modelId} did not answer in ${modelTimeoutMs} ms.`);
    } finally {
      clearTimeout(timer);
      request.signal.removeEventListener("abort", abort);
    }
  }

  private observation(ref: Ref): Promise<Observation> {
    return this.options.artifacts.getJson(ref);
  }
}

/** The folds of an earlier summary, and those since that were carried out. */
function foldsIn(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry, index) => {
    if (entry.kind !== "reply") return entry.kind === "summary" ? entry.folds : [];
    const next = entries[index + 1];
    const ran = (call: number) => next?.kind === "briefing" && next.results[call]?.ok;
    return entry.calls.flatMap(({ action }, call) => (action?.type === "fold" && ran(call) ? action.summary : []));
  });
}
