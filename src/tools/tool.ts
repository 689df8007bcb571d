import { z } from "zod";
import { PageError } from "../browser/cdp/errors.js";
import { USUAL_DISPLAY, type Viewport } from "../browser/images/viewport.js";
import type { Action } from "../loop/actions.js";
import { checked } from "../system/checked.js";
import { pointSchemas, type Coordinates, type PointSchemas } from "./coordinates.js";

/**
 * `read` changes nothing, `input` can make the page send a write, `script` runs the model's code, `task` concerns the
 * loop alone, and `caller` runs the user's code.
 */
export type Effect = "read" | "input" | "script" | "task" | "caller";

export type Lowered = { action: Action } | { error: string };

/** Marks a tool that a provider defines. */
export interface Native {
  provider: string;
  /** As in a model's `nativeTools`. */
  kind: string;
  /** The names of all the actions or tools in the same set. */
  members?: string[];
  viewport?: Viewport;
}

/** A tool that the model can call. Make one with `tools`, `toolsets`, `providers` or `defineTool`. */
export interface Tool {
  /** An id that renaming does not change, such as `perdure.browser.click.v1` or `caller.lookup`. */
  readonly identity: string;
  /** The name that the model sees. */
  readonly name: string;
  /** The name without an alias or a namespace. */
  readonly usualName: string;
  readonly description: string;
  readonly effect: Effect;
  /** JSON Schema of the arguments. */
  readonly parameters: Record<string, unknown>;
  /** Turns a model's arguments into an action, or says what is wrong with them. */
  lower(input: unknown): Lowered;
  readonly native?: Native;
  /** The same tool for a viewport of another size. */
  readonly sizedFor?: (viewport: Viewport) => Tool;
}

export function fitting(make: (viewport: Viewport) => Tool): Tool {
  return { ...make(USUAL_DISPLAY), sizedFor: make };
}

/** The options of each factory in `tools`. */
export interface ToolOptions {
  /** @default the tool's usual name */
  name?: string;
  /** For a tool that takes points. @default coordinates.pixels() */
  coordinates?: Coordinates;
}

export type ToolFactory = (options?: ToolOptions) => Tool;

type InputOf<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

interface ToolDefinition<Shape extends z.ZodRawShape> extends Pick<Tool, "name" | "description" | "effect"> {
  /** The schema of each argument. Any other argument is refused. */
  shape?: (points: PointSchemas) => Shape;
  /** May throw a `PageError` to refuse the arguments. */
  toAction(input: InputOf<Shape>, points: PointSchemas): Action;
}

export const toolOptionsSchema = z.strictObject({
  name: z.string().optional(),
  coordinates: z
    .custom<Coordinates>(
      (value) => ["pixels", "normalized"].includes((value as Partial<Coordinates> | null)?.type ?? ""),
      "must be coordinates.pixels() or coordinates.normalized(range)",
    )
    .optional(),
});

export function identityOf(usualName: string): string {
  return `perdure.${usualName.replace(/^(browser|computer|playwright)_/, "$1.")}.v1`;
}

export function tool<Shape extends z.ZodRawShape>(definition: ToolDefinition<Shape>): ToolFactory {
  const { name: usualName, description, effect } = definition;
  return (options = {}) => {
    const { name = usualName, coordinates } = checked(toolOptionsSchema, options, `The tool ${usualName}`);
    return fitting((viewport) => {
      const points = pointSchemas(coordinates ?? { type: "pixels" }, viewport);
      const schema = z.strictObject(definition.shape?.(points) ?? {});
      const parameters = jsonSchemaOf(schema);
      const lower = (input: unknown): Lowered => {
        const parsed = schema.safeParse(withoutNulls(input));
        if (!parsed.success) return wrongArguments(usualName, parameters, parsed.error.issues.map(issueText));
        return catchPageError(() => ({ action: definition.toAction(parsed.data as InputOf<Shape>, points) }));
      };
      return { identity: identityOf(usualName), name, usualName, description, effect, parameters, lower };
    });
  };
}

/** A tool that also takes `tab_id`, the tab to act on. */
export function tabTool<Shape extends z.ZodRawShape>(definition: ToolDefinition<Shape>): ToolFactory {
  return tool<z.ZodRawShape>({
    ...definition,
    shape: (points) => ({ ...definition.shape?.(points), tab_id: z.string().optional() }),
    toAction: ({ tab_id: tabId, ...input }, points) =>
      ({ ...definition.toAction(input as InputOf<Shape>, points), tabId }) as Action,
  });
}

export function catchPageError(lower: () => Lowered): Lowered {
  try {
    return lower();
  } catch (error) {
    if (error instanceof PageError) return { error: error.message };
    throw error;
  }
}

export function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const parameters: Record<string, unknown> = z.toJSONSchema(schema, { io: "input" });
  delete parameters.$schema;
  return parameters;
}

export function issueText({ path, message }: { path: PropertyKey[]; message: string }): string {
  return (path.length ? `${path.join(".")}: ` : "") + message;
}

export function wrongArguments(name: string, parameters: Tool["parameters"], problems: string[]): Lowered {
  const accepted = Object.keys(parameters.properties ?? {}).join(", ") || "none";
  return { error: `Wrong arguments for ${name}. ${problems.join("; ")}. It takes: ${accepted}.` };
}

/** Many models write null for an omitted argument. Nulls in `output` and `data` are kept. */
export function withoutNulls(input: unknown): unknown {
  if (Array.isArray(input)) return input.map(withoutNulls);
  if (typeof input !== "object" || input === null) return input;
  const entries = Object.entries(input).filter(([key, value]) => value !== null || key === "output");
  return Object.fromEntries(
    entries.map(([key, value]) => [key, /^(output|data)$/.test(key) ? value : withoutNulls(value)]),
  );
}

export const refArgument = z.string().regex(/^e\d+$/, "must be a ref from the snapshot, such as e12");
export const urlArgument = z.string().min(1).max(8000);
