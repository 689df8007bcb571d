import { ignoreErrors } from "../base/ignore-errors.js";
import { clip } from "../base/text.js";
import { budgetOf } from "../config/model-fit.js";
import type { ResolvedAgent } from "../config/resolved-agent.js";
import type { Ref } from "../loop/journal/identity.js";
import { addSpend } from "../loop/state.js";
import type {
  Briefing,
  Compacted,
  CompactInput,
  ModelDecision,
  Planned,
  ModelFailure,
  Spend,
  Verdict,
  VerifyInput,
} from "../loop/steps.js";
import { isOpenDoubt, type Task } from "../loop/task.js";
import type { ModelAdapter, ModelReply } from "../models/adapter.js";
import { ModelCaller } from "../models/model-caller.js";
import { systemPrompt } from "../prompts/prompts.js";
import { hintFor, learn, routineStoreOf } from "../routines/learning.js";
import { ReplayPlanner } from "../routines/replay-planner.js";
import { forbidsScript, narrowed, type Rules } from "../rules/rules.js";
import type { Artifacts } from "../store/store.js";
import type { Progress } from "../store/task-records.js";
import type { Catalog } from "../tools/catalog.js";
import {
  HistoryManager,
  steeringIn,
  type BriefingEntry,
  type Entry,
  type ReplyEntry,
} from "../transcript/history-manager.js";
import type { Observation } from "../transcript/observation.js";
import type { EarlierRuns } from "../transcript/past-runs.js";
import { compact } from "./compaction.js";
import { conversation, estimateTokens, type ConversationContext } from "./conversation.js";
import { planFor, verdictOn, type ObservationWithImage } from "./judging.js";
import { prepareCalls } from "./prepare-calls.js";

/** Providers also limit the number of images and the bytes of a request, which no count of tokens shows. */
const MAX_TURNS = 160;
const INHERITED_WRITES = 50;

export interface ModelStepsOptions extends ResolvedAgent {
  task: Task;
  artifacts: Artifacts;
  /** Told of each new head of the transcript. */
  onProgress?: (progress: Progress) => Promise<void>;
}

type Answer = Omit<ModelDecision, "transcript" | keyof Spend> & { entry: Omit<ReplyEntry, "kind" | "step"> };

/** The steps that need the model or the user's code, and no browser. Each can safely run twice. */
export class ModelSteps {
  private readonly history: HistoryManager;
  private readonly rules: Rules;

  constructor(private readonly options: ModelStepsOptions) {
    this.history = new HistoryManager(options.artifacts);
    this.rules = narrowed(options.rules, options.task.policy);
  }

  decide(briefing: Briefing, model: number, signal: AbortSignal): Promise<ModelDecision | ModelFailure> {
    const caller = this.callerOf(model, signal);
    return caller.run(() => this.decideBy(caller, briefing));
  }

  async compact(
    { agentState, instructions, ...briefing }: CompactInput,
    model: number,
    signal: AbortSignal,
  ): Promise<Compacted | ModelFailure> {
    const { history, options } = this;
    // The page is shown again after the summary, so the summary need not cover it.
    const briefed = await history.appendBriefing({
      ...briefing,
      ...(await this.inheritance(briefing)),
      observation: null,
    });
    const setting = { ...(await this.setting(options.catalog)), maxSteps: Infinity };
    const by = (caller: ModelCaller) =>
      caller.run(async () => ({
        transcript: await compact(history, briefed, { ...briefing, agentState, instructions }, setting, caller),
      }));
    const first = options.compactor && (await by(this.callerOf(options.compactor, signal)));
    if (first && !("setback" in first)) return first;
    const second = await by(this.callerOf(model, signal));
    if (first) addSpend(second, first);
    return second;
  }

  async plan({ observation }: { observation: Ref }, signal: AbortSignal): Promise<Planned> {
    const { task, planner } = this.options;
    const routineStore = routineStoreOf(task, this.options);
    // A routine is its own plan.
    if (await ignoreErrors(routineStore?.read())) return { usage: { inputTokens: 0, outputTokens: 0 } };
    return planFor(task.instruction, await this.seen(observation), this.callerOf(planner ?? 0, signal));
  }

  verify(input: VerifyInput, signal: AbortSignal): Promise<Verdict & Spend> {
    const { options } = this;
    const { outputTypes, task } = options;
    const settings = {
      ...options,
      maxCostUsd: budgetOf(task, options),
      outputType: outputTypes.find(task.outputSchema),
    };
    return verdictOn(input, () => this.seen(input.observation), settings, this.callerOf(0, signal));
  }

  /** For a task that has succeeded. Returns notes for its transcript. */
  learn(briefing: Briefing): Promise<string[]> {
    return learn(this.options.task, briefing, this.history, this.options);
  }

  private callerOf(model: number | ModelAdapter, signal: AbortSignal): ModelCaller {
    const { adapters, modelTimeoutMs: timeoutMs } = this.options;
    // A worker whose agent has fewer models than the task began with uses its first.
    const adapter = typeof model === "number" ? (adapters[model] ?? adapters[0]) : model;
    return new ModelCaller(adapter, { timeoutMs, signal, isFallback: model !== 0 });
  }

  private async decideBy(caller: ModelCaller, briefing: Briefing): Promise<Omit<ModelDecision, keyof Spend>> {
    const { history, options } = this;
    const { task, artifacts } = options;
    // A look for a receipt is no step of the task, so it is neither replayed nor shown as progress.
    const onProgress = briefing.looks ? undefined : options.onProgress;
    const seen = briefing.observation ? await artifacts.getJson<Observation>(briefing.observation) : undefined;
    const url = seen?.url ?? null;
    const routineStore = briefing.looks ? undefined : routineStoreOf(task, options);
    const { cursor, note, reply } = routineStore
      ? await new ReplayPlanner(task, routineStore, history).direct(briefing)
      : {};
    const isFirst = briefing.transcript === null && !briefing.looks;
    const { hint, note: problem } = isFirst && !reply ? hintFor(task, seen?.url, options) : {};
    const notes = [...briefing.notes, ...[note, problem].filter((text) => text !== undefined)];
    const briefed = await history.appendBriefing({ ...briefing, ...(await this.inheritance(briefing)), notes, hint });
    // The model call need not wait for this report. If the store is down, the next report will throw.
    const told = ignoreErrors(onProgress?.({ step: briefing.step, url, transcript: briefed, tally: briefing.tally }));
    if (reply) caller.spend.costUsd = 0;
    const { entry, ...decision }: Answer = reply
      ? { calls: reply.calls, entry: { text: "", calls: reply.recorded, usage: caller.spend.usage, replayed: true } }
      : await this.ask(caller, briefing, briefed, seen).finally(() => told);
    const step = briefing.step + 1;
    const tally = structuredClone(briefing.tally);
    addSpend(tally, caller.spend);
    const transcript = await history.append(briefed, { kind: "reply", step, ...entry, replay: cursor });
    await told;
    await onProgress?.({ step, url, transcript, tally });
    return { transcript, ...decision };
  }

  private async ask(
    caller: ModelCaller,
    briefing: Briefing,
    briefed: Ref,
    seen: Observation | undefined,
  ): Promise<Answer> {
    const { history, options, rules } = this;
    const { task, artifacts, confidenceGate: gate } = options;
    const catalog = options.catalog.endingAs(briefing.part ? {} : task).without((type) => forbidsScript(rules, type));
    const { tools } = catalog;
    const system = systemPrompt(catalog, { ...options, rules });
    const offered = {
      tools: tools.map(({ name }) => name),
      digest: artifacts.digest(JSON.stringify([system, tools])).slice(0, 12),
    };
    const deferrable = tools.flatMap(({ name, native }) => (native ? [] : name));
    const setting = { ...(await this.setting(catalog)), offered: { ...offered, deferrable } };
    const { turns, opening } = await conversation(history, await history.view(briefed), setting);
    const { toolResultImageReplayLimit, keepRecentScreenshots: keepScreenshots, thinkingBudget } = options;
    const cacheKey = artifacts.digest(task.instruction).slice(0, 32);
    const sample = () =>
      caller.complete({ system, tools, turns, toolResultImageReplayLimit, keepScreenshots, thinkingBudget, cacheKey });
    const firstAction = ({ calls }: ModelReply) =>
      catalog.lower(calls.slice(0, 1)).find((call) => "action" in call)?.action;
    const { crowded: full, ...reply } = await (gate?.isHard(briefing) ? gate.vote(sample, firstAction) : sample());
    const { calls, recorded } = await prepareCalls(reply.calls, catalog, {
      seen,
      declined: briefing.declined,
      rules,
      artifacts,
    });
    const tokens = reply.usage.inputTokens + reply.usage.outputTokens || estimateTokens(turns);
    const tight = full || tokens > caller.adapter.contextWindowTokens * options.compactionThreshold;
    const crowded = turns.length - opening >= MAX_TURNS || (turns.length > 1 && tight);
    return {
      calls,
      ...(calls.length === 0 && { text: clip(reply.text, 2000) }),
      ...(crowded && { crowded }),
      entry: { ...reply, usage: gate ? caller.spend.usage : reply.usage, calls: recorded, offered },
    };
  }

  private async setting({ speak }: Catalog): Promise<ConversationContext> {
    const { task, maxSteps, artifacts } = this.options;
    const earlier = task.earlier ? await artifacts.getJson<EarlierRuns>(task.earlier) : undefined;
    const { instruction, lastRun } = task;
    return { instruction, lastRun, maxSteps: task.maxSteps ?? maxSteps, past: earlier?.history, speak };
  }

  /** The writes and steering that a new helper learns from its parent, or a parent from its finished helper. */
  private async inheritance({
    transcript,
    opens,
    resumes,
    writes: news,
  }: Briefing): Promise<Pick<BriefingEntry, "inherited">> {
    if (!opens && !resumes) return {};
    const { history } = this;
    const since = resumes?.from ? (await history.artifacts.getJson<Entry>(resumes.from)).step : 0;
    const all = await history.writes(await history.context(transcript));
    const writes = all
      .filter(({ id, step }) => step >= since && !news.some((each) => each.id === id))
      .filter((write, index, own) => isOpenDoubt(write) || index >= own.length - INHERITED_WRITES);
    const steering = (opens ? await history.view(transcript) : []).flatMap(steeringIn);
    return { inherited: { writes, steering } };
  }

  private async seen(ref: Ref): Promise<ObservationWithImage> {
    const { artifacts, display } = this.options;
    const observation = await artifacts.getJson<Observation>(ref);
    const { format, ...size } = display;
    const data = observation.screenshot && (await artifacts.get(observation.screenshot));
    return { ...observation, picture: data ? { data, mimeType: `image/${format}`, ...size } : undefined };
  }
}
