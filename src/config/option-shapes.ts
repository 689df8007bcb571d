// A shape is an object of zod fields, one for each option. The field gives the option's type, its check and its default,
// and the field's doc comment is what an editor shows for the option.
import { z } from "zod";
import { clip } from "../base/text.js";

const YEAR_MS = 365 * 24 * 3_600_000;

/** The options as a caller writes them. */
export type OptionsOf<Shape extends z.ZodRawShape> = z.input<z.ZodObject<Shape>>;
/** The options once they are checked, with the defaults filled in. */
export type Parsed<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

export const webUrl = z.string().refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), {
  error: ({ input }) => `must be a whole http:// or https:// address, not ${JSON.stringify(clip(String(input), 100))}`,
});
export const duration = z.number().positive().max(YEAR_MS);
export const environment = z.custom<NodeJS.ProcessEnv>().default(() => process.env);

export const callback = <T>() => z.custom<T>((value) => typeof value === "function", "must be a function");

export const hasMethod = (name: string) => (value: unknown) =>
  typeof (value as Record<string, unknown> | null)?.[name] === "function";

/** Gives a schema a type that is declared elsewhere, so that editors show that type's name and doc comments. */
export const typed = <T>(schema: z.ZodType) => schema as z.ZodType<T, T>;

/** Splits options into those that `shape` names and the rest. */
export function splitOptions<Options extends object, Shape extends object>(options: Options, shape: Shape) {
  const those = (named: boolean) =>
    Object.fromEntries(Object.entries(options).filter(([name]) => Object.hasOwn(shape, name) === named));
  return [those(true), those(false)] as [Pick<Options, keyof Options & keyof Shape>, Omit<Options, keyof Shape>];
}
