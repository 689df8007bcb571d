// A provider's native tool is a set of members, such as `left_click`. Each lowers to the same actions as our tools do.
import { z } from "zod";
import { clip } from "../../base/text.js";
import { PageError } from "../../browser/cdp/errors.js";
import type { Viewport } from "../../browser/images/viewport.js";
import { modifiersNamed } from "../../browser/input/keys.js";
import { isBrowserAction, type Action, type BrowserAction, type Modifier } from "../../loop/actions.js";
import { checked } from "../../system/checked.js";
import { coordinates, pointSchemas, type Coordinates, type PointSchemas } from "../coordinates.js";
import { keysIn, textArgument } from "../keyboard.js";
import { catchPageError, fitting, issueText, jsonSchemaOf, urlArgument, withoutNulls } from "../tool.js";
import type { Lowered, Native, Tool } from "../tool.js";

export interface Member {
  schema: z.ZodObject;
  /** @throws PageError for arguments that do not fit */
  lower(input: unknown): Action[];
}

export type Vocabulary = (points: PointSchemas, viewport: Viewport) => Record<string, Member>;

/** Unknown fields are ignored, because providers add fields without notice. */
export function member<Shape extends z.ZodRawShape>(
  shape: Shape,
  toActions: (input: z.output<z.ZodObject<Shape>>) => Action | Action[],
): Member {
  const schema = z.object(shape);
  return {
    schema,
    lower(input) {
      const parsed = schema.safeParse(withoutNulls(input));
      if (!parsed.success) throw new PageError(`Wrong arguments. ${parsed.error.issues.map(issueText).join("; ")}.`);
      return [toActions(parsed.data)].flat();
    },
  };
}

export const always = (action: Action): Member => member({}, () => action);

/** Does nothing: a screenshot follows every step anyway. */
export const LOOK: BrowserAction = { type: "wait", ms: 0 };

export const navigate = member({ url: urlArgument }, ({ url }) => ({ type: "goto", url }));
export const typeText = member({ text: textArgument }, ({ text }) => ({ type: "type", text }));

export const seconds = (limit: number) =>
  z
    .number()
    .min(0)
    .max(limit)
    .transform((given) => Math.round(given * 1000));

export function modifiersIn(keys: string | string[] | undefined): Modifier[] | undefined {
  return keys?.length ? modifiersNamed([keys].flat().flatMap(keysIn)) : undefined;
}

/** Chords with spaces between them, as in `ctrl+a Delete`. */
export function presses(text: string): Extract<BrowserAction, { type: "keyPress" }>[] {
  const chords = text.trim() ? text.trim().split(/(?<!\+)\s+(?!\+)/) : [" "];
  return chords.map((chord) => ({ type: "keyPress", keys: keysIn(chord) }));
}

export const CLEAR_FIELD: BrowserAction[] = presses("Control+a Delete");

function asOneAction(actions: Action[]): Lowered {
  const [only = LOOK] = actions;
  if (actions.length <= 1) return { action: only };
  if (actions.length <= 500 && actions.every(isBrowserAction)) return { action: { type: "batch", actions } };
  return { error: "Give up to 500 actions in one call, and end the task by a call of its own." };
}

export interface NativeToolsetOptions {
  /** Predefined functions to leave out. @default none */
  exclude?: string[];
}

/** Makes a tool of each member, for a provider that predefines them as functions, with points from 0 to 1000. */
export function functionToolset(provider: string, kind: string, vocabulary: Vocabulary) {
  const membersFor = (viewport: Viewport) => vocabulary(pointSchemas(coordinates.normalized(), viewport), viewport);
  return (options: NativeToolsetOptions = {}): Tool[] => {
    const names = Object.keys(membersFor({ width: 1, height: 1 }));
    const optionsSchema = z.strictObject({ exclude: z.array(z.enum(names)).optional() });
    const { exclude = [] } = checked(optionsSchema, options, "The toolset");
    const toolFor = (name: string) =>
      fitting((viewport) => {
        const member = membersFor(viewport)[name] as Member;
        return {
          identity: `${provider}.${kind}.${name}`,
          name,
          usualName: name,
          description: `In the browser: ${name.replaceAll("_", " ")}.`,
          effect: name === "execute_js" ? "script" : "input",
          parameters: jsonSchemaOf(member.schema),
          native: { provider, kind, members: names },
          lower: (input) => catchPageError(() => asOneAction(member.lower(input))),
        };
      });
    return names.filter((name) => !exclude.includes(name)).map(toolFor);
  };
}

interface CombinedTool extends Pick<Tool, "name" | "description"> {
  native: Native;
  coordinates: Coordinates;
  vocabulary: Vocabulary;
  /** `action`: a call is one member, named by that field. `actions`: it is a list of them, each named by its `type`. */
  form: "action" | "actions";
}

/** One tool for all the members. Its schema is for a model that can only take it as an ordinary function. */
export function combinedTool({ name, description, native, coordinates, vocabulary, form }: CombinedTool): Tool {
  const field = form === "action" ? "action" : "type";
  return fitting((viewport) => {
    const members = new Map(Object.entries(vocabulary(pointSchemas(coordinates, viewport), viewport)));
    const names = [...members.keys()];
    const fields = [...members.values()].flatMap(({ schema }) => Object.entries(jsonSchemaOf(schema).properties ?? {}));
    const properties = { ...Object.fromEntries(fields), [field]: { type: "string", enum: names } };
    const callSchema = { type: "object", properties, required: [field] };
    const usage = [...members].map(([each, { schema }]) => `${each}(${Object.keys(schema.shape).join(", ")})`);
    const lowerOne = (input: unknown) => {
      const given = (input as Record<string, unknown> | null)?.[field];
      const found = members.get(String(given));
      if (found) return found.lower(input);
      throw new PageError(
        `${clip(JSON.stringify(given ?? null), 64)} is not an action. There are ${names.join(", ")}.`,
      );
    };
    const callsIn = (input: unknown) =>
      form === "action" ? [input] : [(input as { actions?: unknown }).actions].flat();
    return {
      identity: `${native.provider}.${name}`,
      name,
      usualName: name,
      description: `${description} The actions are ${usage.join(", ")}.`,
      effect: members.has("javascript_exec") ? "script" : "input",
      parameters:
        form === "action"
          ? callSchema
          : { type: "object", properties: { actions: { type: "array", items: callSchema } }, required: ["actions"] },
      native: { ...native, members: names, viewport },
      lower: (input) => catchPageError(() => asOneAction(callsIn(input).flatMap(lowerOne))),
    };
  });
}
