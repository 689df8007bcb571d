import type { z } from "zod";
import { isSameJson } from "../system/json-file.js";
import { plainSchemaOf } from "./task-options.js";

/** The zod schemas of an agent's runs that are under way. A task stores only the JSON Schema, which checks less. */
export class OutputTypes {
  private readonly types = new Set<z.ZodType>();

  async during<T>(type: z.ZodType | undefined, run: () => Promise<T>): Promise<T> {
    if (!type) return run();
    this.types.add(type);
    return run().finally(() => this.types.delete(type));
  }

  /** Undefined for a task whose program has gone, which a named agent may also be serving. */
  find(jsonSchema: unknown): z.ZodType | undefined {
    return [...this.types].find((type) => isSameJson(plainSchemaOf(type), jsonSchema));
  }
}
