// How `{{output.FIELD}}` gets from the stage that gives it to the stages that use it.
import { UsageError } from "../base/errors.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import type { Task } from "../loop/task.js";
import { outputFieldsIn } from "./placeholders.js";
import type { Attempt } from "./row-tasks.js";
import type { TaskTemplate } from "./task-template.js";

const MAX_LENGTH = 10_000;
/** It is text and an address alike, so it fits wherever a placeholder may stand. */
const SAMPLE = "https://output.invalid/";

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function valueAt(output: unknown, field: string): unknown {
  if (!isRecord(output)) return undefined;
  const [first = "", ...rest] = field.split(".");
  if (Object.hasOwn(output, field)) return output[field];
  return Object.hasOwn(output, first) ? valueAt(output[first], rest.join(".")) : undefined;
}

/** From the latest stage that gave it. */
function valueOf(field: string, done: readonly Attempt[]): string | undefined {
  const values = done.map(({ conclusion }) => valueAt(conclusion?.result.output, field) ?? "");
  const value = values.findLast((each) => each !== "");
  return typeof value === "string" || value === undefined ? value : JSON.stringify(value);
}

/** The inputs that a later stage takes from those that are `done`. @throws UsageError if one is lacking or unfit */
export function outputInputs({ options }: TaskTemplate, done: readonly Attempt[]): Record<string, string> {
  const entries = (done.length > 0 ? outputFieldsIn(options) : []).map((field) => {
    const value = valueOf(field, done);
    if (value === undefined) throw new UsageError(`No earlier stage gave {{output.${field}}}.`);
    if (value.length > MAX_LENGTH) throw new UsageError(`{{output.${field}}} has over ${MAX_LENGTH} characters.`);
    if (placeholdersIn(value).length > 0) throw new UsageError(`{{output.${field}}} names a secret.`);
    return [`output.${field}`, value] as const;
  });
  return Object.fromEntries(entries);
}

/** For checking a later stage before any output is known. */
export const sampleOutputs = ({ options }: TaskTemplate): Record<string, string> =>
  Object.fromEntries(outputFieldsIn(options).map((field) => [`output.${field}`, SAMPLE]));

/** For a stage with no schema of its own: it must give what the next stage lacks, and may give what later ones do. */
export function schemaFor(later: readonly TaskTemplate[], done: readonly Attempt[]): Task["outputSchema"] {
  const lacking = ({ options }: TaskTemplate) =>
    outputFieldsIn(options).filter((field) => valueOf(field, done) === undefined);
  const [required, all] = [later.slice(0, 1).flatMap(lacking), new Set(later.flatMap(lacking))];
  const describe = (field: string) =>
    required.includes(field) ? {} : { description: "Only if this task has come upon it." };
  const properties = [...all].map((field) => [field, { type: ["string", "number"], ...describe(field) }] as const);
  return all.size > 0 ? { type: "object", properties: Object.fromEntries(properties), required } : undefined;
}

/** @throws UsageError if a stage names a field that the schemas of the stages before it rule out */
export function checkOutputs(templates: readonly TaskTemplate[]): void {
  const mayGive = ({ options: { outputSchema } }: TaskTemplate, field: string) =>
    !isRecord(outputSchema?.properties) ||
    [field, field.split(".")[0] ?? ""].some((name) => Object.hasOwn(outputSchema.properties as object, name));
  for (const [at, { options }] of templates.entries()) {
    const field =
      at > 0 && outputFieldsIn(options).find((each) => !templates.slice(0, at).some((one) => mayGive(one, each)));
    if (field) throw new UsageError(`Stage ${at + 1} names {{output.${field}}}, which no earlier stage's schema has.`);
  }
}
