type Schema = Record<string, unknown>;

const ANY_VALUE = ["string", "number", "boolean", "object", "array", "null"].map((type) => ({ type }));

const isSchema = (value: unknown): value is Schema =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Rewrites a schema for Moonshot, which needs `type` or `anyOf` on every value. It may allow more, never less. */
export function plainSchema(given: unknown, isRoot = true): Schema {
  if (!isSchema(given)) return { anyOf: ANY_VALUE };
  const { type, oneOf, anyOf = oneOf, const: only, ...rest } = given;
  const schema: Schema = { ...rest, ...(only !== undefined && { enum: [only] }) };
  for (const keyword of ["properties", "$defs", "definitions"]) {
    const named = schema[keyword];
    if (!isSchema(named)) continue;
    schema[keyword] = Object.fromEntries(Object.entries(named).map(([name, each]) => [name, plainSchema(each, false)]));
  }
  for (const keyword of ["items", "additionalProperties"]) {
    const inner = schema[keyword];
    if (isSchema(inner) && Object.keys(inner).length > 0) schema[keyword] = plainSchema(inner, false);
    else if (isSchema(inner)) delete schema[keyword];
  }
  if (isRoot) return { ...schema, type: "object" };
  if (Array.isArray(anyOf)) {
    return {
      ...schema,
      anyOf: anyOf.map((each) => plainSchema(isSchema(each) && type ? { type, ...each } : each, false)),
    };
  }
  if (schema.$ref) return { anyOf: [{ $ref: schema.$ref }] };
  const types = [type ?? typesOf(schema)].flat();
  if (types.length === 1) return { ...schema, type: types[0] };
  return { ...schema, anyOf: types.length > 0 ? types.map((each) => ({ type: each })) : ANY_VALUE };
}

function typesOf({ enum: values, properties, items }: Schema): string[] {
  if (properties || items) return [properties ? "object" : "array"];
  const typeOf = (value: unknown) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
  return Array.isArray(values) ? [...new Set(values.map(typeOf))] : [];
}
