// Works out what each row of a sheet still needs, from what the store says of it. It changes nothing.
import { ConflictError, UsageError } from "../base/errors.js";
import { count, oneLine } from "../base/text.js";
import { taskOf } from "../config/task-options.js";
import { restrictionsOf } from "../loop/policy/policy-options.js";
import type { Task, TaskResult } from "../loop/task.js";
import { columnIndex, quoted, type Sheet } from "../sheets/sheet.js";
import { inBatches, type Store } from "../store/store.js";
import type { Claim, TaskRecords } from "../store/task-records.js";
import { isSameJson } from "../system/json-file.js";
import type { Consent, EarlierRow, PlannedRow, RowTurn } from "./batch-records.js";
import { sampleTasksOf } from "./row-template.js";
import { keptOf, type History } from "./row-history.js";
import {
  keyColumnsOf,
  keyedRows,
  likelyKeyOf,
  loosely,
  plainValues,
  sameTask,
  type KeyedRow,
  type Keying,
} from "./row-keys.js";
import { asItRan, changedValue, changeIn } from "./row-changes.js";
import {
  courseOf,
  firstIdIn,
  firstIdOf,
  idAt,
  isRetried,
  mayHaveWritten,
  type Attempt,
  type Course,
} from "./row-tasks.js";
import type { TaskTemplate } from "./task-template.js";

/**
 * `next_stage`: a stage has succeeded, and the next has not begun. `held`: the row failed and is to be tried again, but it had
 * sent a write, and nobody has allowed a resend.
 */
export const NEEDS = ["new", "under_way", "next_stage", "retry", "held", "succeeded", "failed"] as const;
export type Need = (typeof NEEDS)[number];

export interface RowPlan extends PlannedRow, Pick<RowTurn, "caution" | "resends" | "retries"> {
  need: Need;
  inputs: Record<string, string>;
  /** The batch's last file had it. */
  isKnown: boolean;
  /** The result of the row's latest task, if that task has ended. */
  result?: TaskResult;
}

interface PlanRequest extends Keying, Required<Omit<Consent, "runAgain">> {
  name: string;
  sheet: Sheet;
  /** One for each stage. */
  templates: [TaskTemplate, ...TaskTemplate[]];
  /** Nobody is there to be refused, so a row that has changed since it ran is only reported. */
  isUnattended?: boolean;
  history: History;
  /** What the last run was to start, by id. A retry that it did not come to is still wanted. */
  planned: Map<string, RowTurn>;
}

type Row = Omit<RowPlan, "need">;

export const those = (rows: RowPlan[], ...needs: Need[]): RowPlan[] => rows.filter(({ need }) => needs.includes(need));

/** The rows that a run works on, in the order of their turns. */
export const dueOf = (rows: RowPlan[]): RowPlan[] => [
  ...those(rows, "under_way"),
  ...those(rows, "next_stage"),
  ...those(rows, "new", "retry"),
];

export function countsOf(rows: RowPlan[]): Record<"rows" | "succeeded" | "failed", number> {
  return {
    rows: rows.length,
    succeeded: those(rows, "succeeded").length,
    failed: those(rows, "failed", "held").length,
  };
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
  const { name, sheet, templates, history, resend } = request;
  const rows = withIds(store, request, keyedRows(sheet, request, templates[0].options.inputs));
  const [keys, ids] = [new Set(rows.map(({ key }) => key)), new Set(rows.map(({ id }) => id))];
  const stranger = resend.find((it) => !keys.has(it) && !ids.has(firstIdIn(name, it)));
  if (stranger !== undefined)
    throw new UsageError(`No row has the key or the task ${quoted(stranger)}, so it cannot be resent.`);
  const plans = await inBatches(rows, (row) => planRow(records, request, row));
  const gone = history.rows.filter(({ id }) => !ids.has(firstIdIn(name, id)));
  return { rows: plans, gone: await keptOf(records, name, templates.length, gone) };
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

async function planRow(records: TaskRecords, request: PlanRequest, given: Row): Promise<RowPlan> {
  const { templates, isUnattended } = request;
  sampleTasksOf(templates, given);
  const course = await courseOf(records, given.id, templates.length);
  const { done, last, nextId } = course;
  if (!last && done.length === 0) return { ...given, need: "new" };

  const result = last?.conclusion?.result;
  const hasFailed = result !== undefined && result.status !== "success";
  const standing = last && !hasFailed ? [...done, last] : done;
  const row = isUnattended ? asItRan(request, given, standing) : given;
  const which = `Row ${row.number} (${quoted(row.key)})`;
  const change = isUnattended
    ? undefined
    : standing.map((_, stage) => changeIn(templates, row, standing.slice(0, stage + 1))).find(Boolean);
  if (change)
    throw new ConflictError(
      `${which} ${change} Put it back${!last ? "" : result ? ", or take it out of the file: the batch keeps its result. A correction must be made on the site" : `, or cancel its task, ${last.claim.id}`}.`,
    );
  if (!last) return { ...row, id: nextId, need: "next_stage" };
  const { claim } = last;
  const ran = { ...row, id: claim.id, result };
  if (hasFailed) return planFailed(request, ran, { ...course, last }, result);
  if (result) return { ...ran, need: "succeeded" };
  const { agent, options } = templates[done.length] ?? templates[0];
  if (!isUnattended && (claim.agent !== agent || (restrictionsOf(options.policy) && !sameRules(options.policy, claim))))
    throw new ConflictError(
      `${which} is under way with ${claim.agent === agent ? "other rules" : "another agent"}, which cannot be changed. Let it finish, or cancel its task, ${claim.id}.`,
    );
  return { ...ran, need: "under_way" };
}

function planFailed(
  request: PlanRequest,
  row: Row,
  { done, last, nextId }: Course & { last: Attempt },
  result: TaskResult,
): RowPlan {
  const { name, templates, isUnattended, retryFailed } = request;
  const { claim } = last;
  const which = `Row ${row.number} (${quoted(row.key)})`;
  const refused = (problem: string): RowPlan => {
    if (!isUnattended) throw new ConflictError(`${which} ${problem}`);
    return { ...row, need: "failed", change: problem };
  };
  const first = firstIdIn(name, row.id);
  const planned = request.planned.get(nextId);
  const isPlanned = planned !== undefined && isSameJson(planned.inputs, row.inputs);
  // Consent is for the task whose writes somebody has seen, so the same command twice does not use it twice.
  const allowed = request.resend.map((given) => (given === row.key ? idAt(first, done.length) : given));
  const isAllowed = allowed.includes(claim.id) || (isPlanned && planned.resends === claim.id);
  const isAsked = isAllowed || ((retryFailed || isPlanned) && !mayHaveWritten(last));
  if (isAsked || isRetried(last)) {
    const caution = cautionAfter(claim, result);
    const { agent, options } = templates[done.length] ?? templates[0];
    if (caution && !isAllowed && (claim.agent !== agent || !sameRules(options.policy, claim)))
      return refused(
        `was rejected, and would now run under other rules or another agent. Give the same ones, or use --resend=${claim.id}.`,
      );
    const retries = isAsked ? planned?.retries : (claim.task.batch?.retries ?? 1) - 1;
    return { ...row, id: nextId, need: "retry", caution, retries, ...(isAllowed && { resends: claim.id }) };
  }
  // The row may have been corrected in the sheet since. It is still held until a person allows the resend.
  const change = isUnattended ? changedValue(request, row, [last]) : changeIn(templates, row, [...done, last]);
  const isWanted = retryFailed || change !== undefined || allowed.some((id) => id.startsWith(first));
  if (isWanted && mayHaveWritten(last)) return { ...row, need: "held", ...(isUnattended && change && { change }) };
  return change ? refused(`${change} It failed, so --retry-failed runs it as it is now.`) : { ...row, need: "failed" };
}

/** `taskOf` puts the lists in one order. */
const sameRules = (policy: Task["policy"], claim: Claim) =>
  JSON.stringify(taskOf({ instruction: "-", policy: restrictionsOf(policy) }).policy) ===
  JSON.stringify(restrictionsOf(claim.task.policy));

/** For a person to check before the rows run. */
export function emptyCellNotes(plans: RowPlan[], columns: Map<string, string>): string[] {
  return [...columns].flatMap(([input, column]) => {
    const empty = plans.filter(({ inputs, need }) => !inputs[input] && (need === "new" || need === "retry"));
    const [first] = empty;
    return first ? [`${quoted(column)} is empty in ${count(empty.length, "row")}, first in row ${first.number}.`] : [];
  });
}
