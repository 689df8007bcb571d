// Works out what each row of a sheet still needs, from what the store says of it. It changes nothing.
import { ConflictError, UsageError } from "../base/errors.js";
import { clip, count, oneLine } from "../base/text.js";
import { taskOf } from "../config/task-options.js";
import { restrictionsOf } from "../loop/policy/policy-options.js";
import type { Task, TaskResult } from "../loop/task.js";
import { columnIndex, quoted, type Sheet } from "../sheets/sheet.js";
import { inBatches, type Store } from "../store/store.js";
import type { Claim, TaskRecords } from "../store/task-records.js";
import { isSameJson } from "../system/json-file.js";
import type { EarlierRow, PlannedRow, RowTurn } from "./batch-records.js";
import { keptOf, type History } from "./row-history.js";
import {
  keyColumnsOf,
  keyedRows,
  likelyKeyOf,
  loosely,
  plainValue,
  plainValues,
  sameTask,
  type KeyedRow,
  type Keying,
} from "./row-keys.js";
import { attemptsOf, firstIdIn, firstIdOf, mayHaveWritten } from "./row-tasks.js";
import type { TaskTemplate } from "./task-template.js";

/** `held`: the row failed and is to be tried again, but it had sent a write, and nobody has allowed a resend. */
export const NEEDS = ["new", "under_way", "retry", "held", "succeeded", "failed"] as const;
export type Need = (typeof NEEDS)[number];

export interface RowPlan extends PlannedRow {
  need: Need;
  inputs: Record<string, string>;
  /** The batch's last file had it. */
  isKnown: boolean;
  /** The result of the row's latest task, if that task has ended. */
  result?: TaskResult;
  /** A warning for whoever approves the row's next task. */
  caution?: string;
  /** The failed task whose writes a person has allowed the row to send again. */
  resends?: string;
}

interface PlanRequest extends Keying {
  name: string;
  sheet: Sheet;
  template: TaskTemplate;
  retryFailed: boolean;
  /** Failed tasks whose rows may run again although they sent a write. A row's key stands for its first task. */
  resend: string[];
  history: History;
  /** What the last run was to start, by id. A retry that it did not come to is still wanted. */
  planned: Map<string, RowTurn>;
}

type Row = Omit<RowPlan, "need">;

export function taskOfRow({ options }: TaskTemplate, inputs: Record<string, string>): Task {
  const { instruction, startUrl, policy } = options;
  return taskOf({
    instruction,
    startUrl,
    ...(policy?.receipts && { policy }),
    inputs: { ...options.inputs, ...inputs },
  });
}

/** Whoever approves a row's next try must be told that the last try was rejected. */
function cautionAfter({ task }: Claim, { approvals }: TaskResult): string | undefined {
  const { decision, by, text } = approvals?.at(-1) ?? {};
  if (decision !== "reject") return decision ? undefined : task.caution;
  return oneLine(`${by ?? "A person"} rejected an earlier try of this row${text ? `: ${text}` : "."}`);
}

/** `gone` has the rows that the sheet lacks. @throws UsageError that names the first row at fault */
export async function planRows(
  store: Store,
  records: TaskRecords,
  request: PlanRequest,
): Promise<{ rows: RowPlan[]; gone: EarlierRow[] }> {
  const { name, sheet, template, history, resend } = request;
  const rows = withIds(store, request, keyedRows(sheet, request, template.options.inputs));
  const [keys, ids] = [new Set(rows.map(({ key }) => key)), new Set(rows.map(({ id }) => id))];
  const stranger = resend.find((it) => !keys.has(it) && !ids.has(firstIdIn(name, it)));
  if (stranger !== undefined)
    throw new UsageError(`No row has the key or the task ${quoted(stranger)}, so it cannot be resent.`);
  const plans = await inBatches(rows, (row) => planRow(records, request, row));
  const gone = history.rows.filter(({ id }) => !ids.has(firstIdIn(name, id)));
  return { rows: plans, gone: await keptOf(records, name, gone) };
}

/** Gives each row the id of its first task. With no key column, a row that the batch knows keeps its id however its numbers are written. */
function withIds(store: Store, request: PlanRequest, rows: KeyedRow[]): Row[] {
  const { name, sheet, history, keyColumn } = request;
  const used = keyColumnsOf(request).sort((a, b) => columnIndex(sheet.columns, a) - columnIndex(sheet.columns, b));
  const plainKeys = (columns: string[]) => {
    const places = used.map((column) => columnIndex(columns, column));
    return ({ cells, key }: Pick<Row, "cells" | "key">) =>
      keyColumn === undefined ? JSON.stringify(plainValues(places.map((place) => cells[place] ?? ""))) : key;
  };
  const [plainKeyOf, oldPlainKeyOf] = [plainKeys(sheet.columns), plainKeys(history.columns)];
  const checkSameRecord = keyColumn === undefined && history.rows.length > 0 ? recordCheck(request, used) : undefined;
  const exact = new Map(history.rows.map((row) => [row.key, row]));
  const alike = new Map(history.rows.map((row) => [oldPlainKeyOf(row), row]));
  const seen = new Map<string, KeyedRow>();
  return rows.map((row) => {
    const plainKey = plainKeyOf(row);
    const twin = seen.get(plainKey);
    if (twin && !(exact.has(twin.key) && exact.has(row.key))) throw sameTask(twin.number, row.number);
    seen.set(plainKey, row);
    const known = exact.get(row.key) ?? alike.get(plainKey);
    const id = known ? firstIdIn(name, known.id) : firstIdOf(store, name, row.key);
    if (known && known.left?.as !== "pending") checkSameRecord?.(row, known.cells);
    const wasGone = known?.wasGone ?? (known?.left && true);
    const { acceptedAt, files } = known ?? {};
    return { ...row, id, isKnown: known !== undefined && !known.left, acceptedAt, files, wasGone };
  });
}

/** Next month's invoice may have the same payee and amount, and differ only in a column that the instruction does not use. */
function recordCheck({ name, sheet, history }: PlanRequest, used: string[]) {
  const column = likelyKeyOf(sheet, used) ?? "";
  const [place, oldPlace] = [columnIndex(sheet.columns, column), columnIndex(history.columns, column)];
  if (!column || columnIndex(used, column) >= 0) return undefined;
  return ({ number, cells }: KeyedRow, old: string[]) => {
    const [was = "", is = ""] = [old[oldPlace], cells[place]];
    // A results file has the ids of the batch's own tasks.
    if (!was || loosely(was) === loosely(is) || is.startsWith(`${name}-`)) return;
    throw new ConflictError(
      `Row ${number} would give the same task as a row that the batch knows, but has ${quoted(is)} under ${quoted(column)}, where that had ${quoted(was)}. If it is further work, start a new batch with that column as --key. If not, put the value back.`,
    );
  };
}

async function planRow(records: TaskRecords, request: PlanRequest, row: Row): Promise<RowPlan> {
  const task = checkedTask(request.template, row);
  const { all, nextId } = await attemptsOf(records, row.id);
  const last = all.at(-1);
  if (!last) return { ...row, need: "new" };

  const { claim, conclusion } = last;
  const result = conclusion?.result;
  const which = `Row ${row.number} (${quoted(row.key)})`;
  const ran = { ...row, id: claim.id, result };
  const change = changeOf(claim.task, task);
  if (result && result.status !== "success") {
    const planned = request.planned.get(nextId);
    const isPlanned = planned !== undefined && isSameJson(planned.inputs, row.inputs);
    // Consent is for the task whose writes somebody has seen, so the same command twice does not use it twice.
    const allowed = request.resend.map((given) => (given === row.key ? row.id : given));
    const isAllowed = allowed.includes(claim.id) || (isPlanned && planned.resends === claim.id);
    if (isAllowed || ((request.retryFailed || isPlanned) && !mayHaveWritten(last))) {
      const caution = cautionAfter(claim, result);
      const { agent, options } = request.template;
      if (caution && !isAllowed && (claim.agent !== agent || !sameRules(options.policy, claim)))
        throw new ConflictError(
          `${which} was rejected, and would now run under other rules or another agent. Give the same ones, or use --resend=${claim.id}.`,
        );
      return { ...ran, id: nextId, need: "retry", caution, ...(isAllowed && { resends: claim.id }) };
    }
    // The row may have been corrected in the sheet since. It is still held until a person allows the resend.
    const isWanted = request.retryFailed || change !== undefined || allowed.some((id) => id.startsWith(row.id));
    if (isWanted && mayHaveWritten(last)) return { ...ran, need: "held" };
    if (!change) return { ...ran, need: "failed" };
    throw new ConflictError(`${which} ${change} It failed, so --retry-failed runs it as it is now.`);
  }
  if (change)
    throw new ConflictError(
      `${which} ${change} Put it back, ${result ? "or take it out of the file: the batch keeps its result. A correction must be made on the site" : `or cancel its task, ${claim.id}`}.`,
    );
  if (result) return { ...ran, need: "succeeded" };
  const { agent, options } = request.template;
  if (claim.agent !== agent || (restrictionsOf(options.policy) && !sameRules(options.policy, claim)))
    throw new ConflictError(
      `${which} is under way with ${claim.agent === agent ? "other rules" : "another agent"}, which cannot be changed. Let it finish, or cancel its task, ${claim.id}.`,
    );
  return { ...ran, need: "under_way" };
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

/** `taskOf` puts the lists in one order. */
const sameRules = (policy: Task["policy"], claim: Claim) =>
  JSON.stringify(taskOf({ instruction: "-", policy: restrictionsOf(policy) }).policy) ===
  JSON.stringify(restrictionsOf(claim.task.policy));

function checkedTask(template: TaskTemplate, { number, inputs }: Pick<RowPlan, "number" | "inputs">): Task {
  try {
    return taskOfRow(template, inputs);
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`Row ${number}: ${error.message}`) : error;
  }
}

/** For a person to check before the rows run. */
export function emptyCellNotes(plans: RowPlan[], columns: Map<string, string>): string[] {
  return [...columns].flatMap(([input, column]) => {
    const empty = plans.filter(({ inputs, need }) => !inputs[input] && (need === "new" || need === "retry"));
    const [first] = empty;
    return first ? [`${quoted(column)} is empty in ${count(empty.length, "row")}, first in row ${first.number}.`] : [];
  });
}
