import { z } from "zod";
import { matchRequests, type RequestMatcher } from "../browser/safe-to-repeat.js";
import { UsageError } from "../loop/errors.js";
import { DEFAULT_MAX_STEPS, type Task } from "../loop/task.js";
import { clip } from "../loop/text.js";
import { compileOutputSchema } from "../tools/output-schema.js";
import type { ModelSettings, Verifier } from "./model-steps.js";
import type { Reconcile } from "./reconcile.js";

const MAX_INSTRUCTION = 100_000;
const MAX_TIMEOUT_MS = 365 * 24 * 3_600_000;

export interface RunOptions extends Task {
  /** Each fills `{{name}}` in the instruction and the start URL. @default none */
  inputs?: Record<string, string>;
}

/** What `Agent` and `Session` both take. */
export interface BehaviourOptions {
  /** @default 30 */
  maxSteps?: number;
  /** Added to Perdure's own. @default none */
  systemPrompt?: string;
  /** @default every `finish` with `success` is accepted */
  verifier?: Verifier;
  /** @default a person is asked; under `Session`, the task stops */
  reconcile?: Reconcile;
  policy?: {
    /** Requests that change nothing, as `"POST /search*"`. They are not journaled. @default none */
    safeToRepeat?: string[];
  };
  /** The share of the context window at which older steps are summarised. @default 0.8 */
  compactionThreshold?: number;
  /** How long one model call may take. @default 300000 */
  modelTimeoutMs?: number;
}

export interface Behaviour extends Omit<ModelSettings, "adapter"> {
  maxSteps: number;
  reconcile?: Reconcile;
  safeToRepeat: RequestMatcher;
}

export const webUrl = z.string().refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
  error: ({ input }) => `must be a whole http:// or https:// address, not ${JSON.stringify(clip(String(input), 100))}`,
});
export const duration = z.number().positive().max(MAX_TIMEOUT_MS);
const maxSteps = z.int().min(1).max(1_000_000);

export const behaviourShape = {
  maxSteps: maxSteps.optional(),
  systemPrompt: z.string().optional(),
  verifier: z
    .custom((value) => typeof (value as Partial<Verifier> | null)?.verify === "function", "must have a verify method")
    .optional(),
  reconcile: z.custom((value) => typeof value === "function", "must be a function").optional(),
  policy: z.strictObject({ safeToRepeat: z.array(z.string()).optional() }).optional(),
  compactionThreshold: z.number().positive().max(1).optional(),
  modelTimeoutMs: duration.max(3_000_000).optional(),
};

const taskSchema = z.strictObject({
  instruction: z.string().trim().min(1, "must not be empty").max(MAX_INSTRUCTION),
  startUrl: webUrl.max(8000).optional(),
  outputSchema: z.record(z.string(), z.unknown()).optional(),
  maxSteps: maxSteps.optional(),
  timeoutMs: duration.optional(),
});

/** @throws UsageError that names each wrong option */
export function checked<Schema extends z.ZodObject>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ code, path, message }) => {
    const known =
      code === "unrecognized_keys" && path.length === 0 ? ` (it takes ${Object.keys(schema.shape).join(", ")})` : "";
    return `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}${known}`;
  });
  throw new UsageError(`${what} is not valid. ${problems.join("; ")}.`);
}

export function behaviourOf(options: BehaviourOptions): Behaviour {
  const { maxSteps = DEFAULT_MAX_STEPS, compactionThreshold = 0.8, modelTimeoutMs = 300_000 } = options;
  const { systemPrompt, verifier, reconcile, policy } = options;
  const safeToRepeat = matchRequests(policy?.safeToRepeat ?? []);
  return { maxSteps, compactionThreshold, modelTimeoutMs, systemPrompt, verifier, reconcile, safeToRepeat };
}

/** Fills in the inputs, and checks all of a task that can be checked before it starts. */
export function taskOf({ inputs = {}, ...options }: RunOptions): Task {
  checked(z.object({ inputs: z.record(z.string(), z.string()) }), { inputs }, "The task");
  const { instruction, startUrl } = options;
  // An input that is the URL's whole beginning is an address. Anywhere else it is text, and must stay text.
  const inUrl = (value: string, offset: number) => (offset === 0 ? value : encodeURIComponent(value));
  const filled = {
    ...(typeof instruction === "string" && { instruction: fillIn(instruction, inputs, (value) => value) }),
    ...(typeof startUrl === "string" && { startUrl: fillIn(startUrl, inputs, inUrl) }),
  };
  const task = checked(taskSchema, { ...options, ...filled }, "The task");
  if (task.outputSchema) compileOutputSchema(task.outputSchema);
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
