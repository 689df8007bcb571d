import { z } from "zod";
import type { CDPTab } from "../browser/cdp-tab.js";
import type { Subject } from "../browser/in-page/subject.js";
import type { TabGroup } from "../browser/tab-group.js";
import type { Action, BrowserAction } from "../loop/actions.js";

/** `read` changes nothing, `input` can make the page send a write, and `task` concerns the loop alone. */
export type Effect = "read" | "input" | "task";

export interface Tool {
  name: string;
  description: string;
  effect: Effect;
  /** JSON Schema of the arguments. */
  parameters: Record<string, unknown>;
  /** Turns a model's arguments into an action, or says what is wrong with them. */
  lower(input: unknown): { action: Action } | { error: string };
}

export interface ToolDefinition<Schema extends z.ZodType> extends Pick<Tool, "name" | "description" | "effect"> {
  schema: Schema;
  toAction(input: z.output<Schema>): Action;
}

export function tool<Schema extends z.ZodType>(definition: ToolDefinition<Schema>): Tool {
  const { name, description, effect, schema } = definition;
  const parameters: Record<string, unknown> = z.toJSONSchema(schema, { io: "input" });
  delete parameters.$schema;
  return {
    name,
    description,
    effect,
    parameters,
    lower(input) {
      const parsed = schema.safeParse(withoutNulls(input));
      if (parsed.success) return { action: definition.toAction(parsed.data) };
      const problems = parsed.error.issues.map(
        ({ path, message }) => (path.length ? `${path.join(".")}: ` : "") + message,
      );
      const accepted = Object.keys(parameters.properties ?? {}).join(", ");
      return { error: `Wrong arguments for ${name}. ${problems.join("; ")}. It takes: ${accepted}.` };
    },
  };
}

/** Many models write null for an optional argument that they mean to leave out. */
function withoutNulls(input: unknown): unknown {
  if (typeof input !== "object" || input === null || Array.isArray(input)) return input;
  return Object.fromEntries(Object.entries(input).filter(([key, value]) => value !== null || key === "output"));
}

export const refArgument = z.string().regex(/^e\d+$/, "must be a ref from the snapshot, such as e12");
export const tabArgument = { tab_id: z.string().optional().describe("Defaults to the active tab.") };

export interface ActionContext {
  tab: CDPTab;
  tabs: TabGroup;
  /**
   * Gives input to the page, and waits for its effects. Writes that follow are journaled as being about `subject`;
   * with none, they stay with the action before.
   */
  perform: (subject: Subject | undefined, input: () => Promise<unknown>) => Promise<void>;
  /** Why the browser could not connect to this URL, if that is known. */
  connectionFailure: (url: string) => string | undefined;
}

/** Carries out one type of action and says what happened. It throws a `PageError` for what the page would not do. */
export type Handler<Type extends BrowserAction["type"]> = (
  action: Extract<BrowserAction, { type: Type }>,
  context: ActionContext,
) => Promise<string>;
