import { messageOf, UsageError } from "../src/base/errors.js";
import { readJsonFile } from "../src/system/json-file.js";
import { compileOutputSchema } from "../src/tools/output-schema.js";
import { say } from "./output.js";

export async function readSchemaFile(file: string): Promise<Record<string, unknown>> {
  try {
    const schema = await readJsonFile(file, 1);
    if (typeof schema !== "object" || schema === null || Array.isArray(schema))
      throw new Error("it is not a JSON object");
    // Ajv gives a warning only as text, and begins it with the name of a setting that means nothing to the user.
    compileOutputSchema(schema as Record<string, unknown>, (text) =>
      say(`Warning about ${file}: ${text.replace("strict mode: ", "")}`),
    );
    return schema as Record<string, unknown>;
  } catch (error) {
    throw new UsageError(`--schema needs a JSON Schema, and ${file} cannot be used: ${messageOf(error)}`);
  }
}
