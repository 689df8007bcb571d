import { z } from "zod";
import type { Reconcile } from "../approvals/reconcile.js";
import { USUAL_DISPLAY, type Viewport } from "../browser/images/viewport.js";
import type { Verifier } from "../guidance/verifiers.js";
import type { SiteRule } from "../knowledge/default-site-kb.js";
import { SiteKB } from "../knowledge/site-kb.js";
import type { AgentPolicyOptions } from "../loop/policy/policy-options.js";
import type { PreActionHook } from "../loop/policy/policy.js";
import { DEFAULT_MAX_STEPS } from "../loop/task.js";
import type { ModelAdapter } from "../models/adapter.js";
import { secretsSchema, type SecretConfig } from "../rules/secret-sources.js";
import type { Tool } from "../tools/tool.js";
import { callback, duration, hasMethod, typed, type OptionsOf } from "./option-shapes.js";
import { maxSteps, policyShape } from "./task-options.js";

const HOUR_MS = 3_600_000;
const { width, height } = USUAL_DISPLAY;

const path = z.string().min(1);
const side = z.int().min(200).max(4000);
// Without `abort: false`, a union would replace this message with its own.
const oneTool = z.custom<Tool>(hasMethod("lower"), {
  error: "must be one tool, from tools or defineTool; spread a toolset into the list",
  abort: false,
});

export const modelSchema = z.custom<string | ModelAdapter>(
  (model) => (typeof model === "string" && model !== "") || hasMethod("complete")(model),
  "must be a model's name or an adapter",
);

/** The options that `Agent`, `Session` and a worker's agents all take. */
export const commonShape = {
  /** The most replies that the model may give in one task. @default 30 */
  maxSteps: maxSteps.default(DEFAULT_MAX_STEPS),
  /** The most that one task's model calls may cost, in US dollars. @default no limit */
  maxCostUsd: z.number().positive().optional(),
  /** The size of the browser's page, in pixels. @default 1280 by 720 */
  viewport: typed<Viewport>(z.strictObject({ width: side, height: side })).default({ width, height }),
  /** Shrinks the viewport so that no model has to scale the screenshots down. @default true */
  autoAlignViewport: z.boolean().default(true),
  /** How long the models may keep failing before the task fails. @default 6 hours; 1 minute for a `Session` */
  modelOutageMs: duration.max(24 * HOUR_MS).default(6 * HOUR_MS),
  /**
   * The model's tools, as a list or the name of a toolset. The tools for files, dialogs, tabs and the task itself are added.
   * @default "browser", or "native" for a model that needs its provider's own tools
   */
  tools: z
    .union(
      [z.array(oneTool), z.enum(["browser", "computer", "mixed", "native"])],
      "must be a list of tools, or one of browser, computer, mixed and native",
    )
    .optional(),
  /** A value that is passed to each of your own tools. A function is called each time to get the value. @default none */
  toolContext: z.unknown().optional(),
  /** How many of the latest images from tools the model keeps seeing, or false for all of them. @default 4 */
  toolResultImageReplayLimit: z.union([z.int().min(0), z.literal(false)]).default(4),
  /** Text that is added to Perdure's own system prompt. @default none */
  systemPrompt: z.string().optional(),
  /** Checks the model's claim that the task has succeeded. @default every claim is accepted */
  verifier: z.custom<Verifier>(hasMethod("verify"), "must have a verify method").optional(),
  /** Decides what to do when a write would be sent a second time. @default a person is asked; a `Session` stops the task */
  reconcile: callback<Reconcile>().optional(),
  /** How long to keep looking at a receipts page that does not show a submission yet. @default 60000 */
  receiptWaitMs: z.number().min(0).max(HOUR_MS).default(60_000),
  /**
   * Your assumption that the site shows every submission within this time. A submission in doubt that its receipts page
   * still lacks after this long may be sent again without asking. @default none, so a person is asked
   */
  resendIfAbsentMs: duration.max(24 * HOUR_MS).optional(),
  /** Is called before each action, and can refuse the action. @default every action that the policy allows may run */
  preActionHook: callback<PreActionHook>().optional(),
  /** Secrets by name. The model types `{{secret:NAME}}`, or `{{totp:NAME}}` for a one-time code. @default none */
  secrets: typed<Record<string, SecretConfig>>(secretsSchema).optional(),
  /** Which hosts and actions are allowed, and what needs a person's approval. @default no restrictions */
  policy: typed<AgentPolicyOptions>(
    z.strictObject({ ...policyShape, safeToRepeat: z.array(z.string()).optional() }),
  ).optional(),
  /** Older steps are summarised once this share of the context window is full. @default 0.8 */
  compactionThreshold: z.number().positive().max(1).default(0.8),
  /** How long one model call may take. @default 300000 */
  modelTimeoutMs: duration.max(3_000_000).default(300_000),
  /** A model that writes a plan before the first step. @default no plan is made */
  plannerModel: modelSchema.optional(),
  /** The model that summarises older steps. If it fails, the task's model does so. @default the task's model */
  compactionModel: modelSchema.optional(),
  /** How many tokens the model may spend on thinking. @default 0, which leaves it to the provider */
  thinkingBudget: z.int().min(0).max(100_000).optional(),
  /** How many of the latest screenshots the model always sees. @default 2; 3 for Claude, or all if its history is signed */
  keepRecentScreenshots: z.int().min(1).max(100).optional(),
  /** After a click by coordinates, marks the clicked point with a dot in the screenshot. @default true */
  cursorOverlay: z.boolean().default(true),
  /** Warns a model that makes no progress, and then ends the task as `stuck`. @default true */
  repeatDetector: z.boolean().optional(),
  /** After a failure or a warning, asks the model three times and follows the majority. @default false */
  confidenceGate: z.boolean().default(false),
  /** Checks that a click lands, that text goes into a field, and that a navigation reaches its host. @default false */
  actionVerifier: z.boolean().default(false),
  /** Every this many steps, the page is remembered as a place to go back to from a dead end. @default never */
  checkpointInterval: z.int().min(0).optional(),
  /** How deeply the subtasks that the `delegate` tool starts may be nested. @default 2 */
  maxDelegationDepth: z.int().min(0).max(5).optional(),
  /** Tips about sites for the model: a file's path, `"default"` for the built-in tips, or the rules. @default none */
  siteKB: typed<string | SiteRule[] | SiteKB>(
    z.union([path, z.array(z.unknown()), z.instanceof(SiteKB)], "must be a path, a list of rules or a SiteKB"),
  ).optional(),
  /** A file that records how tasks succeeded, to give the model hints on similar tasks. @default none */
  workflowMemory: path.optional(),
  /** A folder that keeps each task's steps, which are replayed when the same task comes again. @default none */
  cacheDir: path.optional(),
  /** Folders of skills. Each holds a SKILL.md, or holds folders that do. @default none */
  skills: z.array(path).default([]),
};

export type CommonOptions = OptionsOf<typeof commonShape>;
