// Whether a row is still what it was when it ran.
import { UsageError } from "../base/errors.js";
import { clip } from "../base/text.js";
import type { Task } from "../loop/task.js";
import { columnIndex, quoted, type Sheet } from "../sheets/sheet.js";
import { isSameJson } from "../system/json-file.js";
import { aligner, type History } from "./row-history.js";
import { plainValue, type KeyedRow, type Keying } from "./row-keys.js";
import type { Attempt } from "./row-tasks.js";
import { taskOfRow } from "./row-template.js";
import { outputInputs } from "./stage-outputs.js";
import type { TaskTemplate } from "./task-template.js";

/** Only the columns count, since a schedule's own inputs and its wording change from night to night. */
export function changedValue({ columns }: Keying, { inputs }: KeyedRow, attempts: Attempt[]): string | undefined {
  const used = attempts.flatMap(({ claim }) => Object.entries(claim.task.template?.inputs ?? {}));
  const [name = "", was = ""] =
    used.find(([name, was]) => columns.has(name) && plainValue(was) !== plainValue(inputs[name] ?? "")) ?? [];
  return name
    ? `has changed since it ran: ${quoted(columns.get(name) ?? name)} was ${quoted(was)}, and is now ${quoted(inputs[name] ?? "")}.`
    : undefined;
}

/** A row that has begun keeps the values that it began with, also for the stages that it has left. */
export function asItRan<Row extends KeyedRow>(
  request: Keying & { history: History; sheet: Sheet },
  row: Row,
  attempts: Attempt[],
): Row & { change?: string } {
  const change = changedValue(request, row, attempts);
  if (!change) return row;
  const { history, sheet, columns } = request;
  const old = history.rows.find(({ key }) => key === row.key);
  const cells = old ? aligner(history.columns, sheet.columns)(old.cells) : row.cells;
  const inputs = Object.fromEntries(
    [...columns].map(([input, column]) => [input, cells[columnIndex(sheet.columns, column)] ?? ""]),
  );
  return { ...row, cells, inputs: { ...row.inputs, ...inputs }, change: `${change} The change was not made.` };
}

/** How the last of these tasks, one for each stage so far, would differ if it were made now. */
export function changeIn(templates: TaskTemplate[], { inputs }: KeyedRow, attempts: Attempt[]): string | undefined {
  const [template, before] = [templates[attempts.length - 1], attempts.at(-1)?.claim.task];
  if (!template || !before || before.foregone) return undefined;
  try {
    return changeOf(before, taskOfRow(template, { ...inputs, ...outputInputs(template, attempts.slice(0, -1)) }));
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return `has changed since it ran. ${error.message}`;
  }
}

/** How a row's task would differ from the one that it has had, in words. Numbers are compared as numbers. */
function changeOf(before: Task, now: Task): string | undefined {
  const valuesOf = ({ template }: Task) => Object.values(template?.inputs ?? {}).map(plainValue);
  const hasSameValues = isSameJson(valuesOf(before), valuesOf(now));
  const tidy = (text = "") => text.replace(/\/$/, "");
  const part = (["instruction", "startUrl"] as const).find(
    (part) =>
      tidy(before[part]) !== tidy(now[part]) &&
      !(hasSameValues && before.template && tidy(before.template[part]) === tidy(now.template?.[part])),
  );
  if (!part) return undefined;
  const [was = "", is = ""] = [before[part], now[part]];
  let from = 0;
  while (from < was.length && was[from] === is[from]) from++;
  const shown = (text: string) => clip(from > 150 ? `…${text.slice(from - 100)}` : text, 200);
  return `has changed since it ran. It was "${shown(was)}", and is now "${shown(is)}".`;
}
