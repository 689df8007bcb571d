import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { messageOf, UsageError } from "../src/loop/errors.js";
import { compileOutputSchema } from "../src/tools/output-schema.js";
import { say } from "./output.js";

const MAX_FILE_BYTES = 1024 * 1024;

/** Reads a JSON Schema as editors and shells save it: UTF-8 or UTF-16, with or without a byte order mark. */
export async function readSchemaFile(file: string): Promise<Record<string, unknown>> {
  try {
    const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES }));
    if (bytes.length > MAX_FILE_BYTES) throw new Error("it is larger than 1 MB");
    const schema: unknown = JSON.parse(decode(bytes));
    if (typeof schema !== "object" || schema === null || Array.isArray(schema))
      throw new Error("it is not a JSON object");
    compileOutputSchema(schema as Record<string, unknown>, (text) =>
      say(`Warning about ${file}: ${text.replace("strict mode: ", "")}`),
    );
    return schema as Record<string, unknown>;
  } catch (error) {
    throw new UsageError(`--schema needs a JSON Schema, and ${file} cannot be used: ${messageOf(error)}`);
  }
}

function decode(bytes: Buffer): string {
  const [first, second] = bytes;
  const encoding = first === 0xff || second === 0 ? "utf-16le" : first === 0xfe || first === 0 ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding, { fatal: true }).decode(bytes);
}
