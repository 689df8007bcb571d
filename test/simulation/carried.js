/** A value as it is after a trip through JSON, as between a workflow and an activity. Writing the text would be slower. */
export function carried(value) {
  if (typeof value === "number") return Number.isFinite(value) ? value : null;
  if (typeof value !== "object" || value === null) return typeof value === "function" ? undefined : value;
  if (Array.isArray(value)) return value.map((each) => carried(each) ?? null);
  if (value.toJSON) return carried(value.toJSON());
  const copy = {};
  for (const key of Object.keys(value)) {
    const each = carried(value[key]);
    if (each !== undefined) copy[key] = each;
  }
  return copy;
}
