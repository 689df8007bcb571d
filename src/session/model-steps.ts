import type { Screenshot } from "../browser/screenshots.js";
import type { Display } from "../browser/viewport.js";
import { messageOf } from "../loop/errors.js";
import { addSpend } from "../loop/state.js";
import type { Briefing, Call, Compacted, CompactInput, Decision, Setback, Spend, Verdict } from "../loop/steps.js";
import type { Task } from "../loop/task.js";
import { clip } from "../loop/text.js";
import type { Ref } from "../loop/writes.js";
import type { ModelReply, ToolCall } from "../models/adapter.js";
import { ModelError } from "../models/model-error.js";
import type { Artifacts } from "../store/store.js";
import type { Progress } from "../store/task-records.js";
import type { Catalog } from "../tools/catalog.js";
import type { Lowered } from "../tools/tool.js";
import { checkFor, pageOf, type Scene } from "./checks.js";
import { conversation, estimateTokens, recordText } from "./conversation.js";
import { HistoryManager, type Entry } from "./history-manager.js";
import { ModelCaller } from "./model-caller.js";
import type { Adapters } from "./model-fit.js";
import type { Observation } from "./observation.js";
import { SUMMARY_PROMPT, systemPrompt } from "./prompts.js";
import { forbidsScript, narrowed, type Rules } from "./rules.js";
import type { Vault } from "./secrets.js";
import { ticketFor } from "./tool-steps.js";

/** Providers also limit the number of images and the bytes of a request, which no count of tokens shows. */
const MAX_TURNS = 160;

/** Has the last word on whether a task that the model calls done is done. */
export interface Verifier {
  verify(screenshot: Screenshot, url: string): Verdict | Promise<Verdict>;
}

export interface ModelSettings {
  adapters: Adapters;
  display: Display;
  catalog: Catalog;
  toolResultImageReplayLimit: number | false;
  rules: Rules;
  vault: Vault;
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
  onProgress?: (progress: Progress) => Promise<void>;
}

/** The steps that need the model or the user's code, and no browser. Each can safely run twice. */
export class ModelSteps {
  private readonly history: HistoryManager;
  private readonly catalog: Catalog;
  private readonly rules: Rules;

  constructor(private readonly options: ModelStepsOptions) {
    this.history = new HistoryManager(options.artifacts);
    this.rules = narrowed(options.rules, options.task.policy);
    this.catalog = options.catalog
      .forOutput(options.task.outputSchema)
      .without((type) => forbidsScript(this.rules, type));
  }

  decide(briefing: Briefing, model: number, signal: AbortSignal): Promise<Decision | Setback> {
    const caller = this.callerOf(model, signal);
    return caller.run(() => this.decideBy(caller, briefing));
  }

  compact(input: CompactInput, model: number, signal: AbortSignal): Promise<Compacted | Setback> {
    const caller = this.callerOf(model, signal);
    return caller.run(() => this.compactBy(caller, input));
  }

  async verify({ observation }: { observation: Ref }): Promise<Verdict> {
    const { verifier, artifacts } = this.options;
    if (!verifier) return { pass: true };
    const { url, screenshot } = await this.observation(observation);
    if (!screenshot) return { pass: false, reason: "the page cannot be seen, so it cannot be checked." };
    const data = await artifacts.get(screenshot);
    try {
      const { format, ...size } = this.options.display;
      const verdict = await verifier.verify({ data, mimeType: `image/${format}`, ...size }, url);
      return verdict.pass === true
        ? { pass: true }
        : { pass: false, reason: clip(verdict.reason ?? "no reason was given.", 2000) };
    } catch (error) {
      return { pass: false, reason: `the check itself failed: ${clip(messageOf(error), 500)}` };
    }
  }

  private callerOf(model: number, signal: AbortSignal): ModelCaller {
    const { adapters, modelTimeoutMs } = this.options;
    // A worker whose agent has fewer models than the task began with uses its first.
    return new ModelCaller(adapters[model] ?? adapters[0], {
      timeoutMs: modelTimeoutMs,
      signal,
      isFallback: model > 0,
    });
  }

  private async decideBy(caller: ModelCaller, briefing: Briefing): Promise<Omit<Decision, keyof Spend>> {
    const { task, maxSteps, compactionThreshold, toolResultImageReplayLimit, artifacts, onProgress } = this.options;
    const { catalog, history } = this;
    const briefed = await history.appendBriefing(briefing);
    const seen = briefing.observation ? await this.observation(briefing.observation) : undefined;
    const [url, scene] = [seen?.url ?? null, { seen, declined: briefing.declined, rules: this.rules, artifacts }];
    const [turns] = await Promise.all([
      history
        .context(briefed)
        .then((entries) => conversation(history, entries, { task, maxSteps, speak: catalog.speak })),
      onProgress?.({ step: briefing.step, url, transcript: briefed, tally: briefing.tally }),
    ]);
    const { crowded: full, ...reply } = await caller.complete({
      system: systemPrompt(catalog, { ...this.options, rules: this.rules }),
      tools: catalog.tools,
      turns,
      toolResultImageReplayLimit,
      cacheKey: artifacts.digest(task.instruction).slice(0, 32),
    });
    const step = briefing.step + 1;
    const lowered = catalog.lower(reply.calls);
    const calls = await Promise.all(
      lowered.map((call, index) => this.prepared(call, reply.calls[index] as ToolCall, scene)),
    );
    const recorded = reply.calls.map((call, index) => {
      const own = calls[index];
      return own && "action" in own ? { ...call, action: own.action } : call;
    });
    const tally = structuredClone(briefing.tally);
    addSpend(tally, caller.spend);
    const transcript = await history.append(briefed, { kind: "reply", step, ...reply, calls: recorded });
    await onProgress?.({ step, url, transcript, tally });
    const tokens = reply.usage.inputTokens + reply.usage.outputTokens || estimateTokens(turns);
    const tight = full || tokens > caller.adapter.contextWindowTokens * compactionThreshold;
    const crowded = turns.length >= MAX_TURNS || (turns.length > 1 && tight);
    return {
      transcript,
      calls,
      ...(calls.length === 0 && { text: clip(reply.text, 2000) }),
      ...(crowded && { crowded }),
    };
  }

  /** Adds what the loop needs before it can run the call. */
  private async prepared(lowered: Lowered, call: ToolCall, scene: Scene): Promise<Call> {
    if (call.blocked)
      return {
        error: `Not run: your provider has blocked it. ${clip(call.safetyCheck ?? "", 500)}`,
        blockedOn: pageOf(scene),
      };
    if ("error" in lowered) return lowered;
    const { action } = lowered;
    const ticket = action.type === "tool" ? await ticketFor(action, this.catalog, scene.artifacts) : undefined;
    const checked = await checkFor(call, action, scene);
    return "error" in checked ? checked : { action, ticket, ...checked };
  }

  private async compactBy(
    caller: ModelCaller,
    { agentState, ...briefing }: CompactInput,
  ): Promise<{ transcript: Ref }> {
    const { task, artifacts } = this.options;
    // The page is shown again after the summary, so the summary need not cover it.
    const briefed = await this.history.appendBriefing({ ...briefing, observation: null });
    const entries = await this.history.context(briefed);
    const turns = await conversation(this.history, entries, { task, maxSteps: Infinity, speak: this.catalog.speak });
    const room = Math.min(caller.adapter.contextWindowTokens, estimateTokens(turns)) * 0.6;
    const { text } = await summarize(caller, (tokens) => recordText(turns, tokens), room);
    const writes = await artifacts.putJson(await this.history.writes(entries));
    const memory = {
      summary: text.trim() || "(The summary came back empty.)",
      agentState,
      folds: foldsIn(entries),
      steering: entries.flatMap((entry) => (entry.kind === "reply" ? [] : entry.steering)),
    };
    return {
      transcript: await this.history.append(briefed, { kind: "summary", step: briefing.step, ...memory, writes }),
    };
  }

  private observation(ref: Ref): Promise<Observation> {
    return this.options.artifacts.getJson(ref);
  }
}

/** The context window may be smaller than we were told, so a record that is refused is tried again at half the size. */
async function summarize(caller: ModelCaller, record: (tokens: number) => string, tokens: number): Promise<ModelReply> {
  try {
    const turns = [{ role: "user" as const, results: [], text: record(tokens).toWellFormed() }];
    return await caller.complete({ system: SUMMARY_PROMPT, tools: [], turns });
  } catch (error) {
    if (!(error instanceof ModelError && error.kind === "overflow") || tokens < 2000) throw error;
    return summarize(caller, record, tokens / 2);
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
