import { z } from "zod";
import { messageOf, UsageError } from "../base/errors.js";
import { checked } from "../system/checked.js";
import { compileSchema } from "./output-schema.js";
import { issueText, jsonSchemaOf, wrongArguments, type Tool } from "./tool.js";

/** Below Temporal's one-hour activity timeout. */
const MAX_TIMEOUT_MS = 50 * 60_000;

/** What a tool's `execute` gets besides its arguments. */
export interface ToolRun<Context = unknown> {
  /** The same for every attempt at one call, and for a resend of it. Pass it to any API that takes one. */
  idempotencyKey: string;
  taskId: string;
  /** The agent's `toolContext`, or what that returns if it is a function. */
  toolContext: Context;
  /** Aborts when the call has run out of time or, if it is safe to repeat, when its task or worker stops. */
  signal: AbortSignal;
}

/** The definition of a custom tool, for `defineTool`. */
export interface DefineToolOptions<Schema, Input, Context> {
  name: string;
  description: string;
  /** The schema of the arguments object: zod 4 or JSON Schema. */
  schema: Schema;
  /** Running the tool twice does no harm, so it is retried after a crash and not journaled. @default false */
  safeToRepeat?: boolean;
  /** @default 60000 */
  timeoutMs?: number;
  /** A string goes to the model as it is, and anything else as JSON. */
  execute(input: Input, run: ToolRun<Context>): unknown;
}

/** Throw this from a tool that has changed nothing. After any other error, the call counts as one that may have taken effect. */
export class ToolError extends Error {
  override readonly name = "ToolError";
}

export interface CallerTool extends Tool {
  readonly effect: "caller";
  readonly safeToRepeat: boolean;
  readonly timeoutMs: number;
  /** The tool runs the model's code, so the rules for scripts apply. */
  readonly script?: "bash";
  run(input: unknown, run: ToolRun): Promise<unknown>;
}

const optionsSchema = z.strictObject({
  name: z.string(),
  description: z.string().min(1),
  schema: z.custom<object>((value) => typeof value === "object" && value !== null, "must be a zod or JSON schema"),
  safeToRepeat: z.boolean().optional(),
  timeoutMs: z.int().positive().max(MAX_TIMEOUT_MS).optional(),
  execute: z.custom((value) => typeof value === "function", "must be a function"),
});

/** Makes a custom tool, for an agent's `tools`. */
export function defineTool<Schema extends z.ZodType, Context = unknown>(
  options: DefineToolOptions<Schema, z.output<Schema>, Context>,
): Tool;
export function defineTool<Input = Record<string, unknown>, Context = unknown>(
  options: DefineToolOptions<Record<string, unknown>, Input, Context>,
): Tool;
export function defineTool(options: DefineToolOptions<object, unknown, unknown>): CallerTool {
  const given = checked(optionsSchema, options, "The tool");
  const { name, description, schema, safeToRepeat = false, timeoutMs = 60_000 } = given;
  const { parameters, parse } = argumentsOf(schema, `The schema of the tool ${name}`);
  return {
    identity: `caller.${name}`,
    name,
    usualName: name,
    description,
    effect: "caller",
    parameters,
    safeToRepeat,
    timeoutMs,
    lower(input) {
      const { problems } = parse(input);
      // The parsed value may not be JSON, so the action carries the raw input.
      return problems ? wrongArguments(name, parameters, problems) : { action: { type: "tool", name, input } };
    },
    async run(input, run) {
      const { value, problems } = parse(input);
      if (problems) throw new ToolError(`The arguments do not fit: ${problems.join("; ")}.`);
      return await options.execute(value, run);
    },
  };
}

export function isCallerTool(tool: Tool): tool is CallerTool {
  return tool.effect === "caller";
}

interface Arguments {
  parameters: Record<string, unknown>;
  parse: (input: unknown) => { value?: unknown; problems?: string[] };
}

function argumentsOf(schema: object, what: string): Arguments {
  if ("_def" in schema && !("_zod" in schema)) throw new UsageError(`${what} is of zod 3. Import z from "zod/v4".`);
  const found = "_zod" in schema ? zodArguments(schema as z.ZodType, what) : jsonArguments({ ...schema }, what);
  if (found.parameters.type !== "object") throw new UsageError(`${what} must describe an object.`);
  return found;
}

function zodArguments(schema: z.ZodType, what: string): Arguments {
  const parse = (input: unknown) => {
    try {
      const parsed = z.safeParse(schema, input);
      return parsed.success ? { value: parsed.data } : { problems: parsed.error.issues.map(issueText) };
    } catch (error) {
      return { problems: [messageOf(error)] };
    }
  };
  try {
    return { parameters: jsonSchemaOf(schema), parse };
  } catch (error) {
    throw new UsageError(`${what} cannot be shown to a model: ${messageOf(error)}`);
  }
}

function jsonArguments(schema: Record<string, unknown>, what: string): Arguments {
  const check = compileSchema(schema, { what, root: "arguments" });
  const parameters = { ...schema };
  delete parameters.$schema;
  const parse = (value: unknown) => {
    const problem = check(value);
    return problem ? { problems: [problem] } : { value };
  };
  return { parameters, parse };
}
