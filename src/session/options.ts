import { z } from "zod";
import { catchRequests, matchRequests, type RequestMatcher } from "../browser/request-patterns.js";
import type { Viewport } from "../browser/viewport.js";
import type { Action } from "../loop/actions.js";
import { UsageError } from "../loop/errors.js";
import { SessionPolicy, type PreActionHook } from "../loop/policy.js";
import type { SessionPolicyOptions } from "../loop/policy-options.js";
import { DEFAULT_MAX_STEPS, type Task } from "../loop/task.js";
import { clip } from "../loop/text.js";
import type { ToolsetName } from "../models/tool-fit.js";
import { checked } from "../tools/checked.js";
import { compileOutputSchema } from "../tools/output-schema.js";
import type { Tool } from "../tools/tool.js";
import { MAX_FILES, type FileInput } from "./given-files.js";
import { budgetOf, fitTo, type Adapters } from "./model-fit.js";
import type { ModelSettings, Verifier } from "./model-steps.js";
import type { Reconcile } from "./reconcile.js";
import { secretsSchema, Vault, type SecretConfig } from "./secrets.js";

const MAX_INSTRUCTION = 100_000;
const MAX_TIMEOUT_MS = 365 * 24 * 3_600_000;

export interface RunOptions extends Omit<Task, "files"> {
  /** What the task may upload and read. The model knows each by its base name. @default none */
  files?: FileInput[];
  /** Each fills `{{name}}` in the instruction and the start URL. @default none */
  inputs?: Record<string, string>;
}

/** What `Agent` and `Session` both take. */
export interface BehaviourOptions {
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
}

export interface Behaviour extends ModelSettings {
  maxCostUsd?: number;
  modelOutageMs: number;
  maxSteps: number;
  toolContext?: unknown;
  reconcile?: Reconcile;
  safeToRepeat: RequestMatcher;
}

export const webUrl = z.string().refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
  error: ({ input }) => `must be a whole http:// or https:// address, not ${JSON.stringify(clip(String(input), 100))}`,
});
export const duration = z.number().positive().max(MAX_TIMEOUT_MS);
const maxSteps = z.int().min(1).max(1_000_000);

const maxCostUsd = z.number().positive().optional();
const side = z.int().min(200).max(4000);
const oneTool = z.custom(
  (value) => typeof (value as Partial<Tool> | null)?.lower === "function",
  "must be one tool, from tools or defineTool; spread a toolset into the list",
);

const rulesList = z.array(z.string().max(500)).max(500).optional();
const policyShape = {
  allowedDomains: rulesList,
  blockedDomains: rulesList,
  allowedActions: z.array(z.string() as z.ZodType<Action["type"]>).optional(),
  askBefore: rulesList,
  askBeforeRequest: rulesList,
};
const hook = z.custom((value) => typeof value === "function", "must be a function").optional();

export const behaviourShape = {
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
};

const namedContent = z.strictObject({
  name: z.string().regex(/^[^\p{C}/\\]{1,255}$/u, "must be a file's name, without a folder"),
  data: z.union([z.string(), z.instanceof(Uint8Array)]),
});
const extrasSchema = z.object({
  inputs: z.record(z.string(), z.string()),
  files: z
    .array(z.union([z.string().min(1), namedContent], "must be a path, or { name, data }"))
    .max(MAX_FILES)
    .optional(),
});

export const taskShape = {
  instruction: z.string().trim().min(1, "must not be empty").max(MAX_INSTRUCTION),
  startUrl: webUrl.max(8000).optional(),
  outputSchema: z.record(z.string(), z.unknown()).optional(),
  maxSteps: maxSteps.optional(),
  timeoutMs: duration.optional(),
  maxCostUsd,
  policy: z.strictObject(policyShape).optional(),
};
const taskSchema = z.strictObject(taskShape);

function policyOf(options: SessionPolicyOptions | undefined): SessionPolicy {
  catchRequests(options?.askBeforeRequest ?? []);
  return new SessionPolicy(options);
}

export function behaviourOf(
  options: BehaviourOptions & { profile?: string },
  adapters: Adapters,
  env: NodeJS.ProcessEnv,
): Behaviour {
  const { maxSteps = DEFAULT_MAX_STEPS, compactionThreshold = 0.8, toolResultImageReplayLimit = 4 } = options;
  const { modelTimeoutMs = 300_000, modelOutageMs = 6 * 3_600_000, maxCostUsd } = options;
  const { systemPrompt, verifier, reconcile, policy, preActionHook, toolContext } = options;
  const vault = new Vault(options.secrets, env);
  const hasCredentials = vault.entries.length > 0 || options.profile !== undefined;
  const limits = {
    maxSteps,
    maxCostUsd,
    compactionThreshold,
    toolResultImageReplayLimit,
    modelTimeoutMs,
    modelOutageMs,
  };
  const hooks = {
    systemPrompt,
    verifier,
    reconcile,
    toolContext,
    vault,
    rules: { policy: policyOf(policy), preActionHook, hasCredentials },
    safeToRepeat: matchRequests(policy?.safeToRepeat ?? []),
  };
  const behaviour = { adapters, ...limits, ...hooks, ...fitTo(adapters, options) };
  budgetOf({}, behaviour);
  return behaviour;
}

/** Fills in the inputs, and checks all of a task that can be checked before it starts, short of reading its files. */
export function taskOf({ inputs = {}, files, ...options }: RunOptions): Task {
  checked(extrasSchema, { inputs, files }, "The task");
  const { instruction, startUrl } = options;
  // An input that is the URL's whole beginning is an address. Anywhere else it is text, and must stay text.
  const inUrl = (value: string, offset: number) => (offset === 0 ? value : encodeURIComponent(value));
  const filled = {
    ...(typeof instruction === "string" && { instruction: fillIn(instruction, inputs, (value) => value) }),
    ...(typeof startUrl === "string" && { startUrl: fillIn(startUrl, inputs, inUrl) }),
  };
  const task = checked(taskSchema, { ...options, ...filled }, "The task");
  if (task.outputSchema) compileOutputSchema(task.outputSchema);
  policyOf(task.policy);
  return task;
}

function fillIn(
  text: string,
  inputs: Record<string, string>,
  encode: (value: string, offset: number) => string,
): string {
  return text.replace(/\{\{\s*([\p{L}\p{N}_][\p{L}\p{N}_ .-]*?)\s*\}\}/gu, (_, name: string, offset: number) => {
    const value = Object.hasOwn(inputs, name) ? inputs[name] : undefined;
    if (value !== undefined) return encode(value, offset);
    throw new UsageError(
      `{{${name}}} has no input. The inputs given are: ${Object.keys(inputs).join(", ") || "none"}.`,
    );
  });
}
