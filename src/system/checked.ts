import type { z } from "zod";
import { UsageError } from "../base/errors.js";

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
