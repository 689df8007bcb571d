import { z } from "zod";
import type { Viewport } from "../browser/images/viewport.js";
import type { SiteRule } from "../knowledge/default-site-kb.js";
import { SiteKB } from "../knowledge/site-kb.js";
import type { PreActionHook } from "../loop/policy/policy.js";
import type { SessionPolicyOptions } from "../loop/policy/policy-options.js";
import type { ModelAdapter } from "../models/adapter.js";
import type { ToolsetName } from "../models/tool-fit.js";
import type { Tool } from "../tools/tool.js";
import type { Verifier } from "../guidance/verifiers.js";
import { duration, maxCostUsd, maxSteps, policyShape } from "./task-options.js";
import type { Reconcile } from "../approvals/reconcile.js";
import { secretsSchema, type SecretConfig } from "../rules/secret-sources.js";

/** What `Agent` and `Session` both take. */
export interface CommonOptions {
  /** @default 30 */
  maxSteps?: number;
  /** In US dollars, for each task. @default none */
  maxCostUsd?: number;
  /**
   * A list, or the name of a set. The tools for files, dialogs, tabs and the task itself are added to it.
   * @default "browser", or "native" for a model that needs its own
   */
  tools?: Tool[] | ToolsetName;
  /** @default 1280 by 720 */
  viewport?: Viewport;
  /** Shrinks the viewport to what the models take unscaled. @default true */
  autoAlignViewport?: boolean;
  /** Given to each of your own tools. A function is called for it each time. @default none */
  toolContext?: unknown;
  /** How many of the images that tools returned the model goes on seeing, or false for all. @default 4 */
  toolResultImageReplayLimit?: number | false;
  /** Added to Perdure's own. @default none */
  systemPrompt?: string;
  /** @default every `finish` with `success` is accepted */
  verifier?: Verifier;
  /** @default a person is asked; under `Session`, the task stops */
  reconcile?: Reconcile;
  /** @default every action that the policy allows may run */
  preActionHook?: PreActionHook;
  /** By name. The model types one as `{{secret:NAME}}`, and a seed's code as `{{totp:NAME}}`. @default none */
  secrets?: Record<string, SecretConfig>;
  policy?: SessionPolicyOptions & {
    /** Requests that change nothing, as `"POST /search*"` or a preset's name. They are not journaled. @default none */
    safeToRepeat?: string[];
  };
  /** The share of the context window at which older steps are summarised. @default 0.8 */
  compactionThreshold?: number;
  /** How long one model call may take. @default 300000 */
  modelTimeoutMs?: number;
  /** How long the models may keep failing before the task does. @default 6 hours; under `Session`, a minute */
  modelOutageMs?: number;
  /** Makes a plan before the first step. @default none */
  plannerModel?: string | ModelAdapter;
  /** Summarises older steps. @default the model that is at work, which also steps in if this one fails */
  compactionModel?: string | ModelAdapter;
  /** Tokens that the model may think for. @default 0: as its provider sees fit */
  thinkingBudget?: number;
  /** How many of the latest screenshots the model always has. @default 2; 3 for Claude, or all if its history is signed */
  keepRecentScreenshots?: number;
  /** The screenshot after a click by point has a dot there. @default true */
  cursorOverlay?: boolean;
  /** Warns a model that is getting nowhere, and then ends its task as `stuck`. @default true */
  repeatDetector?: boolean;
  /** After a failure or a warning, three replies vote on what to do. @default false */
  confidenceGate?: boolean;
  /** Checks that clicks land, that text goes to a field, and that an address reaches its host. @default false */
  actionVerifier?: boolean;
  /** Every so many steps, the page is marked as one to go back to from a dead end. @default none */
  checkpointInterval?: number;
  /** How many levels of helpers `delegate` may start. @default 2 */
  maxDelegationDepth?: number;
  /** Tips on sites: a file, `"default"`, or the rules themselves. @default none */
  siteKB?: string | SiteRule[] | SiteKB;
  /** A file of how tasks have succeeded, for hints on like ones. @default none */
  workflowMemory?: string;
  /** A folder where each task's steps are kept, to be replayed when it comes again. @default none */
  cacheDir?: string;
  /** Folders that have a SKILL.md, or have folders that do. @default none */
  skills?: string[];
}

const side = z.int().min(200).max(4000);
const oneTool = z.custom(
  (value) => typeof (value as Partial<Tool> | null)?.lower === "function",
  "must be one tool, from tools or defineTool; spread a toolset into the list",
);

const hook = z.custom((value) => typeof value === "function", "must be a function").optional();

const path = z.string().min(1);

export const modelSchema = z.custom(
  (model) =>
    (typeof model === "string" && model !== "") ||
    typeof (model as Partial<ModelAdapter> | null)?.complete === "function",
  "must be a model's name or an adapter",
);

export const commonShape = {
  maxSteps: maxSteps.optional(),
  maxCostUsd,
  viewport: z.strictObject({ width: side, height: side }).optional(),
  autoAlignViewport: z.boolean().optional(),
  modelOutageMs: duration.max(24 * 3_600_000).optional(),
  tools: z
    .preprocess(
      (given) => (typeof given === "string" && /^(browser|computer|mixed|native)$/.test(given) ? [] : given),
      z.array(oneTool, "must be a list of tools, or one of browser, computer, mixed and native"),
    )
    .optional(),
  toolContext: z.unknown().optional(),
  toolResultImageReplayLimit: z.union([z.int().min(0), z.literal(false)]).optional(),
  systemPrompt: z.string().optional(),
  verifier: z
    .custom((value) => typeof (value as Partial<Verifier> | null)?.verify === "function", "must have a verify method")
    .optional(),
  reconcile: hook,
  preActionHook: hook,
  secrets: secretsSchema.optional(),
  policy: z.strictObject({ ...policyShape, safeToRepeat: z.array(z.string()).optional() }).optional(),
  compactionThreshold: z.number().positive().max(1).optional(),
  modelTimeoutMs: duration.max(3_000_000).optional(),
  plannerModel: modelSchema.optional(),
  compactionModel: modelSchema.optional(),
  thinkingBudget: z.int().min(0).max(100_000).optional(),
  keepRecentScreenshots: z.int().min(1).max(100).optional(),
  cursorOverlay: z.boolean().optional(),
  repeatDetector: z.boolean().optional(),
  confidenceGate: z.boolean().optional(),
  actionVerifier: z.boolean().optional(),
  checkpointInterval: z.int().min(0).optional(),
  maxDelegationDepth: z.int().min(0).max(5).optional(),
  siteKB: z
    .union([path, z.array(z.unknown()), z.instanceof(SiteKB)], "must be a path, a list of rules or a SiteKB")
    .optional(),
  workflowMemory: path.optional(),
  cacheDir: path.optional(),
  skills: z.array(path).optional(),
};
