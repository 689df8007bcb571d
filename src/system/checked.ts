import type { z } from "zod";
import { UsageError } from "../base/errors.js";

/** Options do not fit their schema. */
export class InvalidOptionsError extends UsageError {
  constructor(
    what: string,
    /** The path of the first wrong option, such as `policy.askBefore`. */
    readonly option: string | undefined,
    /** Each wrong option with its fault, for a person to read. */
    readonly problems: string,
  ) {
    super(`${what} is not valid. ${problems}`);
  }
}

/** @throws InvalidOptionsError */
export function checked<Schema extends z.ZodObject>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ code, path, message }) => {
    const known =
      code === "unrecognized_keys" && path.length === 0 ? ` (it takes ${Object.keys(schema.shape).join(", ")})` : "";
    return `${path.length > 0 ? `${path.join(".")}: ` : ""}${message}${known}`;
  });
  throw new InvalidOptionsError(what, parsed.error.issues[0]?.path.join("."), `${problems.join("; ")}.`);
}
