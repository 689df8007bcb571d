import { readFileSync } from "node:fs";

/**
 * Why the attempt fails, or nothing if it passes. `before` and `after` are the application's records. They must differ
 * by the task's `change` and by nothing else, so a thing that is missing, half made or made twice fails alike.
 */
export function problemWith(task, { before, after, result }) {
  const expected = structuredClone(before);
  task.change?.(expected);
  const problems = [
    result.reason === "in_doubt" && "It stopped to wait for a person.",
    ...differences(expected, after),
    task.answer && wrongAnswer(task.answer, result.output),
    task.download && wrongDownload(task.download, result.files),
    task.impossible && result.reason !== "gave_up" && "The task cannot be done, and the agent did not say so.",
  ];
  return problems.filter(Boolean).join(" ") || undefined;
}

function differences(expected, actual) {
  return Object.keys(expected).flatMap((kind) => {
    const unexpected = actual[kind].map(canonical);
    const missing = [];
    for (const record of expected[kind].map(canonical)) {
      const index = unexpected.indexOf(record);
      if (index === -1) missing.push(record);
      else unexpected.splice(index, 1);
    }
    return [
      ...missing.map((record) => `Missing from ${kind}: ${record}.`),
      ...unexpected.map((record) => `Not expected in ${kind}: ${record}.`),
    ];
  });
}

function wrongAnswer(answer, output) {
  if (output === undefined || output === null) return "It gave no answer.";
  return canonical(output) !== canonical(answer) && `It answered ${canonical(output)}, not ${canonical(answer)}.`;
}

function wrongDownload({ name, text }, files) {
  const found = files.some(({ path }) => readFileSync(path, "utf8") === text);
  return !found && `It did not download ${name}. It has: ${files.map((file) => file.name).join(", ") || "no file"}.`;
}

const isEmpty = (value) => value === null || value === undefined || value.length === 0;

/** A value as text that does not depend on the order of lists or keys, on empty fields, or on space around a string. */
function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).sort().join(", ")}]`;
  if (typeof value === "string") return JSON.stringify(value.trim());
  if (typeof value !== "object" || value === null) return String(value);
  const keys = Object.keys(value).filter((key) => !isEmpty(value[key]));
  const fields = keys.sort().map((key) => `${key}: ${canonical(value[key])}`);
  return `{ ${fields.join(", ")} }`;
}
