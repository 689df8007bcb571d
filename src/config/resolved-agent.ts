import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { BrowserAids } from "../browser-steps/browser-steps.js";
import { matchRequests, type RequestMatcher } from "../browser/gate/request-patterns.js";
import type { Display } from "../browser/images/viewport.js";
import { ConfidenceGate } from "../guidance/confidence-gate.js";
import { SiteKB } from "../knowledge/site-kb.js";
import { loadSkills, type Skill } from "../knowledge/skills.js";
import { WorkflowMemory } from "../knowledge/workflow-memory.js";
import { type LoopSettings, LOOP_OPTIONS } from "../loop/settings.js";
import type { Task } from "../loop/task.js";
import type { ModelAdapter } from "../models/adapter.js";
import { ActionCache } from "../routines/action-cache.js";
import type { LearningStores } from "../routines/learning.js";
import type { Rules } from "../rules/rules.js";
import { SecretSources } from "../rules/secret-sources.js";
import type { Catalog } from "../tools/catalog.js";
import type { CommonOptions, commonShape } from "./common-options.js";
import { budgetOf, fitTo, type Adapters } from "./model-fit.js";
import type { Parsed } from "./option-shapes.js";
import { OutputTypes } from "./output-types.js";
import { policyOf } from "./task-options.js";
import type { ReceiptSettings } from "../browser-steps/receipts/receipt-sources.js";
import { SiteRules } from "../store/site-rules.js";
import type { Store } from "../store/store.js";
import { RecentSubmissions } from "../store/submissions/recent.js";
import { Settlements } from "../store/submissions/settlements.js";
import { receiptsPagesOf } from "./receipts-pages.js";

type ParsedOptions = Parsed<typeof commonShape>;
/** The options whose names `ResolvedAgent` uses for what is made from them, and `tools`, which `catalog` replaces. */
type Replaced = "skills" | "confidenceGate" | "workflowMemory" | "tools";

/**
 * An agent's options with their defaults, and the objects that are made from them. A new option appears here by itself.
 * Each step reads this afresh, so a change holds from the next step.
 */
export interface ResolvedAgent extends Omit<ParsedOptions, Replaced>, LearningStores {
  adapters: Adapters;
  planner?: ModelAdapter;
  compactor?: ModelAdapter;
  display: Display;
  catalog: Catalog;
  rules: Rules;
  secretSources: SecretSources;
  safeToRepeat: RequestMatcher;
  confidenceGate?: ConfidenceGate;
  aids: BrowserAids;
  skills: Skill[];
  outputTypes: OutputTypes;
}

/**
 * @param options are all copied to the result, so they must hold no key
 * @param beside gives the adapter for a second model
 * @throws UsageError
 */
export function resolveAgent<Options extends ParsedOptions & { profile?: string }>(
  options: Options,
  adapters: Adapters,
  beside: (model: string | ModelAdapter) => ModelAdapter,
  env: NodeJS.ProcessEnv,
): Omit<Options, Replaced> & ResolvedAgent {
  const { policy, preActionHook, plannerModel, compactionModel, workflowMemory, cacheDir } = options;
  const { actionVerifier, cursorOverlay } = options;
  const secretSources = new SecretSources(options.secrets, env);
  const hasCredentials = secretSources.entries.length > 0 || options.profile !== undefined;
  const skills = loadSkills(options.skills);
  const resolved = {
    ...options,
    ...fitTo(adapters, options, skills),
    adapters,
    secretSources,
    skills,
    outputTypes: new OutputTypes(),
    planner: plannerModel ? beside(plannerModel) : undefined,
    compactor: compactionModel ? beside(compactionModel) : undefined,
    rules: { policy: policyOf(policy), preActionHook, hasCredentials },
    safeToRepeat: matchRequests(policy?.safeToRepeat ?? []),
    confidenceGate: options.confidenceGate ? new ConfidenceGate() : undefined,
    aids: { actionVerifier, cursorOverlay, siteKB: knowledgeOf(options.siteKB), recordsAll: cacheDir !== undefined },
    workflowMemory: workflowMemory ? new WorkflowMemory(workflowMemory) : undefined,
    actionCache: cacheDir ? new ActionCache(cacheDir) : undefined,
  };
  budgetOf({}, resolved);
  return resolved;
}

export function loopSettingsOf(task: Task, resolved: ResolvedAgent): LoopSettings {
  const { adapters, planner } = resolved;
  return {
    ...Object.fromEntries(LOOP_OPTIONS.map((name) => [name, resolved[name] satisfies LoopSettings[typeof name]])),
    maxSteps: task.maxSteps ?? resolved.maxSteps,
    maxCostUsd: budgetOf(task, resolved),
    models: adapters.length,
    plans: planner !== undefined,
    resends: resolved.resendIfAbsentMs !== undefined,
  };
}

export function receiptSettingsOf(resolved: ResolvedAgent, store: Store, id: string): ReceiptSettings {
  const { receiptWaitMs, resendIfAbsentMs, policy } = resolved;
  const shared = {
    id,
    siteRules: new SiteRules(store),
    recent: new RecentSubmissions(store),
    settlements: new Settlements(store),
  };
  return { ...shared, receiptWaitMs, resendIfAbsentMs, pagesOf: (task) => receiptsPagesOf(policy, task) };
}

function knowledgeOf(given: CommonOptions["siteKB"]): SiteKB | undefined {
  if (typeof given !== "string") return Array.isArray(given) ? new SiteKB(given) : given;
  if (!SiteKB.isDefault(given) && !existsSync(given))
    process.emitWarning(`There is no knowledge base at ${resolve(given)}, so the agent has no tips.`);
  return SiteKB.fromFile(given);
}
