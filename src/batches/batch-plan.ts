// Works out what each row of a sheet still needs, from what the store says of it. It changes nothing.
import { ConflictError, UsageError } from "../base/errors.js";
import { clip, count, foldName, oneLine } from "../base/text.js";
import { placeholdersIn } from "../browser/secrets/keyring.js";
import { taskOf } from "../config/task-options.js";
import { restrictionsOf } from "../loop/policy/policy-options.js";
import { changesIn, type Task, type TaskResult } from "../loop/task.js";
import { columnIndex, quoted, type Sheet } from "../sheets/sheet.js";
import { inBatches, type Store } from "../store/store.js";
import type { Claim, Conclusion, TaskRecords } from "../store/task-records.js";
import type { PlannedRow } from "./batch-records.js";
import type { TaskTemplate } from "./task-template.js";

/** `held`: the row failed and is to be tried again, but it had sent a write, and nobody has allowed a resend. */
export type Need = "new" | "under_way" | "retry" | "held" | "succeeded" | "failed";

export interface RowPlan extends PlannedRow {
  need: Need;
  inputs: Record<string, string>;
  /** The result of the row's latest task, if that task has ended. */
  result?: TaskResult;
  /** A warning for whoever approves the row's next task. */
  caution?: string;
  /** The failed task whose writes a person has allowed the row to send again. */
  resends?: string;
}

interface PlanRequest {
  name: string;
  sheet: Sheet;
  template: TaskTemplate;
  /** The column for each input. */
  columns: Map<string, string>;
  keyColumn?: string;
  retryFailed: boolean;
  /** Failed tasks whose rows may run again although they sent a write. A row's key stands for its first task. */
  resend: string[];
  /** The rows of the batch's last run. */
  earlier: PlannedRow[];
}

export function taskOfRow({ options }: TaskTemplate, inputs: Record<string, string>): Task {
  const { instruction, startUrl, policy } = options;
  return taskOf({
    instruction,
    startUrl,
    ...(policy?.receipts && { policy }),
    inputs: { ...options.inputs, ...inputs },
  });
}

function mayHaveWritten({ result, mayLackWrites }: Conclusion): boolean {
  const changes = changesIn(result.writes);
  const submitted = changes.filter(({ background }) => !background);
  const allRefused =
    result.reason === "refused" &&
    submitted.length > 0 &&
    submitted.every(({ outcome, refused, receipt }) => outcome === "answered" && refused && !receipt);
  return (changes.length > 0 && !allRefused) || result.reason === "in_doubt" || mayLackWrites;
}

/** Whoever approves a row's next try must be told that the last try was rejected. */
function cautionAfter({ task }: Claim, { approvals }: TaskResult): string | undefined {
  const { decision, by, text } = approvals?.at(-1) ?? {};
  if (decision !== "reject") return decision ? undefined : task.caution;
  return oneLine(`${by ?? "A person"} rejected an earlier try of this row${text ? `: ${text}` : "."}`);
}

/** @throws UsageError that names the first row at fault */
export async function planRows(store: Store, records: TaskRecords, request: PlanRequest): Promise<RowPlan[]> {
  const rows = keyed(request);
  const keys = new Set(rows.map(({ key }) => key));
  // A key may be a customer's name, and Temporal sees ids in the clear.
  const idOf = (key: string) => `${request.name}-${store.cipher.digest(`row\n${request.name}\n${key}`).slice(0, 16)}`;
  const ids = new Set(request.resend.length > 0 ? rows.map(({ key }) => idOf(key)) : []);
  const stranger = request.resend.find((it) => !keys.has(it) && !ids.has(it) && !ids.has(it.replace(/-\d+$/, "")));
  if (stranger !== undefined)
    throw new UsageError(`No row has the key or the task ${quoted(stranger)}, so it cannot be resent.`);
  const plans = await inBatches(rows, (row) => planRow(records, request, { ...row, id: idOf(row.key) }));
  const dropped = request.earlier.filter(({ key }) => !keys.has(key));
  await checkDropped(records, dropped, plans, idOf);
  return plans;
}

function keyed({ sheet, template, columns, keyColumn }: PlanRequest): Omit<RowPlan, "id" | "need">[] {
  const places = [...columns].map(([input, column]) => [input, columnIndex(sheet.columns, column)] as const);
  // Key columns are sorted by name, so that moving a column changes no key.
  const keyPlaces =
    keyColumn === undefined
      ? [...new Set([...columns.values()].map(foldName))].sort().map((name) => columnIndex(sheet.columns, name))
      : [columnIndex(sheet.columns, keyColumn)];
  // The address of a receipts page may name any column. That makes the column no part of the key.
  const given = template.options.inputs ?? {};
  const spare = [...sheet.columns.entries()].filter(([, name]) => name && !Object.hasOwn(given, name));
  const seen = new Map<string, number>();
  return sheet.rows.map(({ number, cells }) => {
    const parts = keyPlaces.map((place) => cells[place] ?? "");
    const key = parts.length === 1 ? parts.join() : parts.map((part) => part.replace(/[\\|]/g, "\\$&")).join("|");
    if (!parts.some(Boolean)) {
      const names = keyPlaces.map((place) => quoted(sheet.columns[place] ?? "")).join(" or ");
      throw new UsageError(`Row ${number} has nothing in ${names}, so it has no key.`);
    }
    const twin = seen.get(key);
    if (twin !== undefined)
      throw new UsageError(
        keyColumn === undefined
          ? `Rows ${twin} and ${number} would give the same task. Delete one, or name a column that tells them apart with --key.`
          : `Rows ${twin} and ${number} have the same key, ${quoted(key)}, in the column ${quoted(keyColumn)}.`,
      );
    seen.set(key, number);
    const inputs = Object.fromEntries(places.map(([input, place]) => [input, cells[place] ?? ""]));
    if (Object.values(inputs).some((value) => placeholdersIn(value).length > 0))
      throw new UsageError(`Row ${number} names a secret, which only the instruction may do.`);
    const others = Object.fromEntries(spare.map(([place, name]) => [name, cells[place] ?? ""]));
    return { number, cells, key, inputs: { ...others, ...inputs } };
  });
}

async function planRow(records: TaskRecords, request: PlanRequest, row: Omit<RowPlan, "need">): Promise<RowPlan> {
  const task = checkedTask(request.template, row);
  let claim: Claim | undefined;
  let nextId = row.id;
  for (let attempt = 2, found; (found = await records.readClaim(nextId)); nextId = `${row.id}-${attempt++}`)
    claim = found;
  if (!claim) return { ...row, need: "new" };

  const conclusion = await records.readConclusion(claim.id);
  const result = conclusion?.result;
  const failed = conclusion !== undefined && conclusion.result.status !== "success";
  const which = `Row ${row.number} (${quoted(row.key)})`;
  // Consent is for the task whose writes somebody has seen, so the same command twice does not use it twice.
  const allowed = request.resend.map((given) => (given === row.key ? row.id : given));
  if (failed && (allowed.includes(claim.id) || (request.retryFailed && !mayHaveWritten(conclusion)))) {
    const caution = cautionAfter(claim, conclusion.result);
    if (caution && !allowed.includes(claim.id) && !sameRules(request.template.options.policy, claim))
      throw new ConflictError(
        `${which} was rejected, and would now run under other rules. Give the same ones, or add --resend=${claim.id}.`,
      );
    return {
      ...row,
      id: nextId,
      need: "retry",
      result,
      caution,
      ...(allowed.includes(claim.id) && { resends: claim.id }),
    };
  }
  const ran = { ...row, id: claim.id, result };
  // A failed row may have been corrected in the sheet since. It is still held until a person allows the resend.
  if (failed && (request.retryFailed || allowed.some((id) => id.startsWith(row.id)))) return { ...ran, need: "held" };
  if (claim.task.instruction !== task.instruction || claim.task.startUrl !== task.startUrl) {
    const [was, is] =
      claim.task.instruction === task.instruction
        ? [claim.task.startUrl, task.startUrl]
        : [claim.task.instruction, task.instruction];
    const remedy = failed
      ? "It failed, so --retry-failed runs it as it is now"
      : "Put it back, or else give it a new key or the batch a new --id, to run it afresh";
    throw new ConflictError(
      `${which} has changed since it ran. It was "${clip(was ?? "", 200)}", and is now "${clip(is ?? "", 200)}". ${remedy}.`,
    );
  }
  if (result) return { ...ran, need: failed ? "failed" : "succeeded" };
  const { agent, options } = request.template;
  if (claim.agent !== agent || (restrictionsOf(options.policy) && !sameRules(options.policy, claim)))
    throw new ConflictError(
      `${which} is under way with ${claim.agent === agent ? "other rules" : "another agent"}, which cannot be changed. Let it finish, or cancel its task, ${claim.id}.`,
    );
  return { ...ran, need: "under_way" };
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

/** A spreadsheet program drops a number's zeros and separators when it saves, and a person may change a letter's case. */
const loosely = (key: string) =>
  foldName(key)
    .replace(/(\.\d*?)0+\b/g, "$1")
    .replace(/\b0+(?=\d)|[\s.,']/g, "");

/** Leaving a row out does not stop its task, and spelling its key another way must not run it a second time. */
async function checkDropped(
  records: TaskRecords,
  dropped: PlannedRow[],
  plans: RowPlan[],
  idOf: (key: string) => string,
): Promise<void> {
  if (dropped.length === 0) return;
  const fresh = new Map(plans.filter(({ need }) => need === "new").map((row) => [loosely(row.key), row]));
  await inBatches(dropped, async ({ key, id }) => {
    const respelt = fresh.get(loosely(key));
    if (respelt && (await records.readClaim(idOf(key))))
      throw new ConflictError(
        `Row ${respelt.number} has the key ${quoted(respelt.key)}, and ${quoted(key)} has run and is gone from the file. If they are one row, put the key back. If not, keep both in the file.`,
      );
    if ((await records.readClaim(id)) && !(await records.readConclusion(id)))
      throw new ConflictError(
        `The row ${quoted(key)} is under way, and is gone from the file. Put it back, or cancel its task, ${id}.`,
      );
  });
}

/** For a person to check before the rows run. */
export function emptyCellNotes(plans: RowPlan[], columns: Map<string, string>): string[] {
  return [...columns].flatMap(([input, column]) => {
    const empty = plans.filter(({ inputs, need }) => !inputs[input] && (need === "new" || need === "retry"));
    const [first] = empty;
    return first ? [`${quoted(column)} is empty in ${count(empty.length, "row")}, first in row ${first.number}.`] : [];
  });
}
