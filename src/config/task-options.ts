import { z } from "zod";
import { isCurrency } from "../approvals/controls/numbers.js";
import { messageOf, UsageError } from "../base/errors.js";
import { catchRequests } from "../browser/gate/request-patterns.js";
import type { SessionPolicyOptions } from "../loop/policy/policy-options.js";
import { SessionPolicy } from "../loop/policy/policy.js";
import type { Task } from "../loop/task.js";
import { ROUTINE_NAME } from "../routines/routines.js";
import { GROUP_NAME } from "../store/tokens.js";
import { checked } from "../system/checked.js";
import { compileOutputSchema } from "../tools/output-schema.js";
import { jsonSchemaOf } from "../tools/tool.js";
import { MAX_FILES, type FileInput } from "./given-files.js";
import { duration, typed, webUrl, type OptionsOf } from "./option-shapes.js";
import { checkReceiptsAddresses, MAX_RECEIPTS_PAGES, receiptsPagesOf, spareInputsOf } from "./receipts-pages.js";

export { webUrl };

const MAX_INSTRUCTION = 100_000;

export const maxSteps = z.int().min(1).max(1_000_000);

export const outcomeNames = z
  .array(z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_ .-]{0,63}$/u, "must be up to 64 letters, digits, spaces and _.-"))
  .max(20);

const rulesList = z.array(z.string().max(500)).max(500).optional();
const MAX_APPROVERS = 10;
const approvers = z.int().min(1).max(MAX_APPROVERS);
const group = z.string().regex(GROUP_NAME, "must be up to 64 letters, digits, spaces and _.-");
const amount = z.number().min(0).max(1e12);
const currency = z.string().refine(isCurrency, "must be a currency's code in capitals, such as EUR").optional();
const timeZone = z.string().refine(isTimeZone, "must be a time zone, such as Europe/Berlin").optional();
const tier = z.strictObject({ from: amount, currency, approvers, group: group.optional() });
const cap = z.strictObject({ per: z.enum(["batch", "day"]), amount, currency, name: group.optional(), timeZone });

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

export const policyShape = {
  allowedDomains: rulesList,
  blockedDomains: rulesList,
  allowedActions: z.array(z.string()).optional(),
  askBefore: rulesList,
  askBeforeRequest: rulesList,
  approvers: approvers.optional(),
  approverGroup: group.optional(),
  tiers: z.array(tier).max(50).optional(),
  caps: z.array(cap).max(20).optional(),
  amountFields: z.array(z.string().trim().min(1).max(200)).min(1).max(20).optional(),
  receipts: z.array(z.string()).max(MAX_RECEIPTS_PAGES, `must name at most ${MAX_RECEIPTS_PAGES} pages`).optional(),
} satisfies Record<keyof SessionPolicyOptions, z.ZodType>;

/** The options that are stored with a task. */
export const taskShape = {
  /** What the model is to do, in plain words. */
  instruction: z.string().trim().min(1, "must not be empty").max(MAX_INSTRUCTION),
  /** The page on which the task begins. @default the page that the browser is on */
  startUrl: webUrl.max(8000).optional(),
  outputSchema: z.record(z.string(), z.unknown()).optional(),
  /** Endings that are no failure, such as `already_paid`. The model may give one, and the result then has it as `outcome`. @default none */
  outcomes: outcomeNames.optional(),
  /** The most replies that the model may give. @default the agent's `maxSteps` */
  maxSteps: maxSteps.optional(),
  /** The task fails this long after it was accepted, whether or not a worker is up. @default no limit */
  timeoutMs: duration.optional(),
  /** No model call begins once the task has cost this many US dollars. @default the agent's `maxCostUsd` */
  maxCostUsd: z.number().positive().optional(),
  /** Restrictions for this task. The agent's policy applies as well, so this cannot allow more. @default none */
  policy: typed<SessionPolicyOptions>(z.strictObject(policyShape)).optional(),
  /** The name of a routine to replay. A success records the routine, or brings it up to date. @default none */
  routine: z
    .string()
    .regex(ROUTINE_NAME, "must be up to 100 letters, digits, dots, hyphens and underscores")
    .optional(),
  /** Ends a routine's replay with one model call, which checks the page and gives the result. @default true */
  summary: z.boolean().optional(),
};
const taskSchema = z.strictObject(taskShape);

const namedContent = z.strictObject({
  name: z.string().regex(/^[^\p{C}/\\]{1,255}$/u, "must be a file's name, without a folder"),
  data: z.union([z.string(), z.instanceof(Uint8Array)]),
});

/** The options that are used up when the task is made. */
export const taskInputsShape = {
  /** Values by name. Each fills `{{name}}` in the instruction, the start URL and the addresses of receipts pages. @default none */
  inputs: z.record(z.string(), z.string()).optional(),
  /** Files that the task may upload and read. The model knows each by its base name. @default none */
  files: z
    .array(typed<FileInput>(z.union([z.string().min(1), namedContent], "must be a path, or { name, data }")))
    .max(MAX_FILES)
    .optional(),
};
const inputsSchema = z.object(taskInputsShape);

export interface TaskOptions<Output = unknown>
  extends Omit<OptionsOf<typeof taskShape>, "outputSchema">, OptionsOf<typeof taskInputsShape> {
  /** What `output` must satisfy: a zod 4 schema, which also gives `output` its type, or a JSON Schema. @default no output */
  outputSchema?: z.ZodType<Output> | Record<string, unknown>;
}

export function policyOf(options: SessionPolicyOptions | undefined): SessionPolicy {
  catchRequests(options?.askBeforeRequest ?? []);
  const policy = new SessionPolicy(options);
  checkReceiptsAddresses(options, policy);
  return policy;
}

/** Fills in the inputs, and checks all of a task that can be checked before it starts, short of reading its files. */
export function taskOf({ inputs = {}, files, ...options }: TaskOptions): Task {
  checked(inputsSchema, { inputs, files }, "The task");
  const { instruction, startUrl, outputSchema } = options;
  const used = new Map<string, string>();
  const valueOf = (name: string) => {
    const value = Object.hasOwn(inputs, name) ? inputs[name] : undefined;
    if (value === undefined)
      throw new UsageError(
        `{{${name}}} has no input. The inputs given are: ${Object.keys(inputs).join(", ") || "none"}.`,
      );
    used.set(name, value);
    return value;
  };
  // An input that is the URL's whole beginning is an address. Anywhere else it is text, and must stay text.
  const inUrl = (name: string, offset: number) =>
    offset === 0 ? valueOf(name) : encodeURIComponent(valueOf(name).toWellFormed());
  const filled = {
    ...(typeof instruction === "string" && { instruction: fillIn(instruction, valueOf) }),
    ...(typeof startUrl === "string" && { startUrl: fillIn(startUrl, inUrl) }),
    ...(outputSchema && { outputSchema: plainSchemaOf(outputSchema) }),
  };
  const task = checked(taskSchema, { ...options, ...filled }, "The task");
  if (task.outputSchema) compileOutputSchema(task.outputSchema);
  if (task.outputSchema && task.summary === false)
    throw new UsageError("A task with an output schema cannot go without its summary, which is what gives the output.");
  policyOf(task.policy);
  const tidy = (text: string) => fillIn(text, (name) => `{{${name}}}`).trim();
  const template = {
    instruction: tidy(instruction),
    startUrl: startUrl && tidy(startUrl),
    inputs: Object.fromEntries(used),
  };
  const made = { ...task, ...(used.size > 0 && { template }), ...spareInputsOf(inputs, used) };
  receiptsPagesOf(undefined, made);
  return made;
}

/** Checks the options of a task whose instruction, start page and inputs are not known yet. @throws UsageError */
export function checkAllButTexts({ policy, ...options }: Partial<TaskOptions>): void {
  taskOf({ ...options, instruction: "-", startUrl: undefined });
  policyOf(checked(taskSchema, { instruction: "-", policy }, "The task").policy);
}

export function isZod(schema: unknown): schema is z.ZodType {
  return typeof schema === "object" && schema !== null && "_zod" in schema;
}

export function plainSchemaOf(schema: NonNullable<TaskOptions["outputSchema"]>): Record<string, unknown> {
  if (typeof schema === "object" && schema !== null && "_def" in schema && !isZod(schema))
    throw new UsageError('The output schema is of zod 3. Import z from "zod/v4".');
  try {
    return isZod(schema) ? jsonSchemaOf(schema) : schema;
  } catch (error) {
    throw new UsageError(`The output schema cannot be shown to a model: ${messageOf(error)}`);
  }
}

export function fillIn(text: string, valueOf: (name: string, offset: number) => string): string {
  return text.replace(/\{\{\s*([\p{L}\p{N}_][\p{L}\p{N}_ .-]*?)\s*\}\}/gu, (_, name: string, offset: number) =>
    valueOf(name, offset),
  );
}
