import { createRequire } from "node:module";
import type { Ajv, ErrorObject, Options } from "ajv";
import { messageOf, UsageError } from "../base/errors.js";

const MAX_SCHEMA_BYTES = 64 * 1024;
const MAX_SCHEMA_NESTING = 40;

const DIALECTS: Record<string, string> = { "draft-07": "ajv", "2019-09": "ajv/dist/2019", "2020-12": "ajv/dist/2020" };

/** Says what is wrong with a value, or nothing if it fits. */
type OutputCheck = (output: unknown) => string | undefined;

/**
 * @param warn called for each unknown keyword or format, which checks nothing
 * @throws UsageError if `schema` is not a JSON Schema
 */
export function compileOutputSchema(schema: Record<string, unknown>, warn?: (text: string) => void): OutputCheck {
  return compileSchema(schema, { what: "The output schema", root: "output", warn });
}

interface SchemaUse {
  /** How errors name the schema (`what`) and the checked value (`root`). */
  what: string;
  root: string;
  warn?: (text: string) => void;
}

export function compileSchema(
  schema: Record<string, unknown>,
  { what, root, warn = () => undefined }: SchemaUse,
): OutputCheck {
  if (nestsDeeperThan(schema, MAX_SCHEMA_NESTING) || Buffer.byteLength(JSON.stringify(schema)) > MAX_SCHEMA_BYTES) {
    throw new UsageError(`${what} may have at most 64 KB and ${MAX_SCHEMA_NESTING} levels.`);
  }
  const { $schema, ...rest } = schema;
  const dialect = Object.keys(DIALECTS).find((name) => String($schema).includes(name));
  if ($schema !== undefined && !dialect && !/draft-0[46]/.test(JSON.stringify($schema))) {
    throw new UsageError(`${what}'s $schema must name one of ${Object.keys(DIALECTS).join(", ")}.`);
  }
  const tuples = JSON.stringify(rest).includes('"items":[');
  // Loaded on demand, since most tasks have no schema and the validator is slow to load.
  const load = createRequire(import.meta.url);
  const Validator = load(DIALECTS[dialect ?? ($schema || tuples ? "draft-07" : "2020-12")] ?? "ajv") as new (
    options: Options,
  ) => Ajv;
  const ajv = new Validator({
    allErrors: true,
    strict: false,
    strictSchema: "log",
    logger: { log: warn, warn, error: warn },
    multipleOfPrecision: 8,
  });
  (load("ajv-formats") as (ajv: Ajv) => void)(ajv);
  try {
    const keywords = ["type", "properties", "items", "enum", "const", "anyOf", "oneOf", "allOf", "$ref"];
    if (Object.keys(rest).length > 0 && !keywords.some((keyword) => keyword in rest)) {
      throw new Error(`it has none of the keywords ${keywords.join(", ")}`);
    }
    const wrong = ajv.validateSchema(rest) ? undefined : ajv.errors?.[0];
    if (wrong) throw new Error(explain(wrong, "schema"));
    const validate = ajv.compile(rest);
    const problems = () => validate.errors?.slice(0, 8).map((error) => explain(error, root));
    return (output) => (validate(output) ? undefined : problems()?.join("; "));
  } catch (error) {
    throw new UsageError(`${what} is not a valid JSON Schema: ${messageOf(error)}`);
  }
}

export function nestsDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, levels - 1));
}

function explain({ instancePath, message, params }: ErrorObject, root: string): string {
  const detail: unknown = params.additionalProperty ?? params.allowedValues;
  return `${root}${instancePath} ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
}
