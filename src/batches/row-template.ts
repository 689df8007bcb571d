// A row's task as far as it is needed to check, compare and show the row.
import { UsageError } from "../base/errors.js";
import { taskOf } from "../config/task-options.js";
import type { Task } from "../loop/task.js";
import type { KeyedRow } from "./row-keys.js";
import { sampleOutputs } from "./stage-outputs.js";
import type { TaskTemplate } from "./task-template.js";

export function taskOfRow({ options }: TaskTemplate, inputs: Record<string, string>): Task {
  const { instruction, startUrl, policy } = options;
  return taskOf({
    instruction,
    startUrl,
    ...(policy?.receipts && { policy }),
    inputs: { ...options.inputs, ...inputs },
  });
}

/** The task of each stage, with a sample in place of each output. @throws UsageError that names the row */
export function sampleTasksOf(
  templates: TaskTemplate[],
  { number, inputs }: Pick<KeyedRow, "number" | "inputs">,
): Task[] {
  try {
    return templates.map((template, stage) =>
      taskOfRow(template, { ...inputs, ...(stage > 0 && sampleOutputs(template)) }),
    );
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`Row ${number}: ${error.message}`) : error;
  }
}
