// From a file and options to a run of a batch. All is checked before anything is stored.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { checkStaffing } from "../../src/approvals/controls/staffing.js";
import { ConflictError, UsageError } from "../../src/base/errors.js";
import { foldName } from "../../src/base/text.js";
import { emptyCellNotes, planRows, type RowPlan } from "../../src/batches/batch-plan.js";
import { BatchRecords, type BatchRun } from "../../src/batches/batch-records.js";
import { bindPlaceholders, checkBraces, checkStartPage, isRowFile } from "../../src/batches/placeholders.js";
import { refusalOf, repeatsOfGone } from "../../src/batches/repeated-rows.js";
import { RowFiles } from "../../src/batches/row-files.js";
import { aligner, droppedNotes, readHistory, type History } from "../../src/batches/row-history.js";
import { keyColumnsOf, keyingOf, likelyKeyOf, type Keying } from "../../src/batches/row-keys.js";
import { RowsElsewhere } from "../../src/batches/rows-elsewhere.js";
import { MAX_ROWS_AT_ONCE } from "../../src/batches/sheet-approvals.js";
import { checkName, FORMAT, templateOf, type TaskTemplate } from "../../src/batches/task-template.js";
import { placeholdersOf } from "../../src/base/receipts-address.js";
import { checkAllButTexts, policyOf, taskShape, type TaskOptions } from "../../src/config/task-options.js";
import type { Task } from "../../src/loop/task.js";
import { nameOf, readSheet } from "../../src/sheets/read-sheet.js";
import { quoted, type Sheet } from "../../src/sheets/sheet.js";
import { Tokens } from "../../src/store/tokens.js";
import { checked } from "../../src/system/checked.js";
import { isSameJson } from "../../src/system/json-file.js";
import type { Services } from "../../temporal/services.js";
import { checkAgentName } from "../../worker/agent-config.js";
import { starterOf } from "../people.js";
import { DEFAULT_LIMITS, ownBatchShape, taskOptionsIn, type BatchOptions } from "./batch-options.js";
import { countsOf, dueOf, keptNotes, outlineOf, repeatNotes, those, type BatchPlan } from "./batch-outline.js";
import { withKeptSettings } from "./kept-settings.js";

const optionsSchema = z.object({
  ...ownBatchShape,
  instruction: taskShape.instruction,
  startUrl: z.string().optional(),
});

export interface BatchDraft {
  plan: BatchPlan;
  sheet: Sheet;
  /** What each row of the sheet needs. */
  rows: RowPlan[];
  keyColumn?: string;
  /** The options of the first row that is to run, which can be checked against an agent. */
  sample?: TaskOptions & Pick<Task, "batch">;
  /** Stores the draft as the batch's latest run. */
  publish(): Promise<BatchRun>;
  /** The refusal for a batch with the same rows that was started since the draft was made. */
  rival(): Promise<Error | undefined>;
}

export function batchName({ store }: Services, options: Omit<BatchOptions, "file">): string {
  const { name, instruction, startUrl = "", key = "" } = options;
  if (name !== undefined) return checkName(name, "batch");
  return `batch-${store.cipher.digest(JSON.stringify([instruction.trim(), startUrl, foldName(key)])).slice(0, 12)}`;
}

/**
 * @param read the file's content, if it has been read already
 * @param isResumed the rows are those of the last run, with the files that it has stored for them
 */
export async function draftBatch(
  services: Services,
  asked: BatchOptions,
  read?: Sheet,
  isResumed = false,
): Promise<BatchDraft> {
  const { store, records } = services;
  const batches = new BatchRecords(store);
  checked(optionsSchema, asked, "The batch");
  const name = batchName(services, asked);
  const last = await batches.read(name);
  const { options, kept } = await withKeptSettings(batches, last, asked);
  const own = checked(optionsSchema, options, "The batch");
  const { key: keyColumn, agent = "default", retryFailed, resend, runAgain, holdBrowserMs, perMinute } = own;
  const { concurrency = DEFAULT_LIMITS.concurrency, maxFailures = DEFAULT_LIMITS.maxFailures } = own;
  const approveOnce = own.approveOnce || undefined;
  const firstAlone = approveOnce ?? own.firstAlone ?? options.routine !== undefined;
  const isUnnamed = name === batchName(services, { ...options, name: undefined });
  const checksOthers = (own.checkOthers ?? last?.checksOthers ?? isUnnamed) || undefined;
  const given = taskOptionsIn(options, ownBatchShape);
  checkAllButTexts(given);
  checkBraces(given);
  checkStartPage(given.startUrl);
  const ownFiles = rowFilesOf(options, last, isResumed);
  const { texts, paths, columns } = bindPlaceholders(given, ownFiles);
  if (columns.size === 0)
    throw new UsageError("The instruction names no column, so every row would do the same. Name one as {{Column}}.");
  const files = given.files?.filter((file) => !isRowFile(file));
  const who = { agent: checkAgentName(agent), by: await starterOf(services, own.by) };
  await checkStaffing(policyOf(given.policy).controls, new Tokens(store), who.by);
  const { template, keep } = await templateOf({ ...given, ...texts, files }, who, batches.artifacts(name));
  const inAddresses = (given.policy?.receipts ?? [])
    .flatMap(placeholdersOf)
    .filter((name) => !Object.hasOwn(given.inputs ?? {}, name));
  const wanted = [...new Set([...columns.values(), ...inAddresses, ...(keyColumn === undefined ? [] : [keyColumn])])];
  const sheet = read ?? (await readSheet(options.file, { wanted, sheet: own.sheet, encoding: own.encoding }));
  checkBraces(given, sheet.columns);

  if (last) checkKeying(last, { keyColumn, columns });
  const [history, planned] = await Promise.all([readHistory(batches, last), batches.plannedBy(last)]);
  const request = { name, sheet, template, columns, keyColumn, retryFailed, resend, history, planned };
  const seen = new Set<string>();
  const inOthers = async (rows: RowPlan[]) => {
    const others = (await batches.list()).filter((other) => other.name !== name && !seen.has(other.run));
    for (const { run } of others) seen.add(run);
    return new RowsElsewhere(batches, records, { ...request, rows }, checksOthers === true).repeatsIn(others);
  };
  const makePlan = async () => {
    const { rows, gone } = await planRows(store, records, request);
    seen.clear();
    const checkedAt = new Date().toISOString();
    const elsewhere = await inOthers(rows);
    const own = repeatsOfGone({ ...request, rows }, gone);
    const refusal = refusalOf([...elsewhere.filter(({ meant }) => !meant), ...own]);
    if (refusal && !runAgain) throw refusal;
    for (const row of elsewhere.flatMap(({ rows }) => rows)) row.acceptedAt = checkedAt;
    for (const row of dueOf(rows)) row.wasGone = undefined;
    return { rows, gone, notes: [...repeatNotes([...elsewhere, ...own]), ...droppedNotes(history, gone)] };
  };
  let made = await makePlan();
  const due = () => dueOf(made.rows);
  const rowFiles = new RowFiles(paths, template, batches.artifacts(name));
  if (!isResumed) await rowFiles.check(made.rows, keyColumn === undefined);
  if (approveOnce && due().length > MAX_ROWS_AT_ONCE)
    throw new UsageError(
      `One approval covers at most ${MAX_ROWS_AT_ONCE} rows, and ${due().length} are to run. Split the file.`,
    );

  const publish = async () => {
    const settingsOf = ({ agent, options }: TaskTemplate) => [agent, options];
    const isChanged =
      last && (differs(history, sheet, made.rows) || !isSameJson(settingsOf(last.template), settingsOf(template)));
    if (isChanged && !(await batches.readTally(last.run, "ending"))) {
      // The last run could start a row, as it was, between the planning and now.
      await batches.stop(last.run, "a newer run");
      made = await makePlan();
    }
    await keep();
    const { rows, gone } = made;
    if (!isResumed) await rowFiles.keep(rows);
    const turns = new Map(due().map((row, turn) => [row, turn]));
    const run = {
      format: FORMAT,
      ...{ name, run: randomUUID(), startedAt: new Date().toISOString() },
      ...{ fileName: nameOf(options.file), columns: sheet.columns, separator: sheet.separator },
      ...{ keyColumn, template, holdBrowserMs, approveOnce, checksOthers },
      given: { instruction: given.instruction, startUrl: given.startUrl },
      limits: { concurrency, perMinute, maxFailures, firstAlone },
      rowFiles: ownFiles.length > 0 ? ownFiles : undefined,
      counts: { ...countsOf(rows), turns: turns.size, underWay: those(rows, "under_way").length },
    } as const;
    return batches.publish(
      run,
      rows.map((row) => {
        const { number, cells, key, id, acceptedAt, wasGone, files } = row;
        return { number, cells, key, id, acceptedAt, wasGone, files, turn: turns.get(row) };
      }),
      [...turns.keys()].map(({ id, inputs, files, caution, resends }) => ({ id, inputs, files, caution, resends })),
      { columns: history.columns, rows: gone },
    );
  };
  const likelyKey = last || keyColumn !== undefined ? undefined : likelyKeyOf(sheet, [...columns.values()]);
  const notes = [...sheet.notes, ...emptyCellNotes(made.rows, columns), ...made.notes, ...keptNotes(kept)];
  const plan = { ...outlineOf(name, made.rows, template), notes, ...(likelyKey && { likelyKey }) };
  const [first] = due();
  const inputs = { ...template.options.inputs, ...first?.inputs };
  const sample = first && { ...template.options, inputs, batch: { name, approveOnce } };
  const rival = async () => (checksOthers && !runAgain ? refusalOf(await inOthers(made.rows)) : undefined);
  return { plan, sheet, rows: made.rows, keyColumn, sample, publish, rival };
}

/** Paths are read only for the caller who gives them, so that an upload to the console cannot choose among this machine's files. */
function rowFilesOf({ files = [], resetSettings }: BatchOptions, last: BatchRun | undefined, isResumed: boolean) {
  const given = isResumed ? (last?.rowFiles ?? []) : files.filter(isRowFile);
  if (given.length > 0 || !last?.rowFiles || resetSettings) return given;
  throw new UsageError(
    `Each row of the batch ${last.name} has files of its own, from ${last.rowFiles.map(quoted).join(" and ")}. Run its command with that --file again. If the rows now go without, use --reset-settings.`,
  );
}

/** Whether a row of the last file is gone, or would do something else. */
function differs(history: History, { columns }: Sheet, rows: RowPlan[]): boolean {
  const align = aligner(columns, history.columns);
  const now = new Map(rows.map(({ key, cells }) => [key, align(cells)]));
  return history.rows.some(({ key, cells, left }) => !left && !isSameJson(now.get(key), cells));
}

/** Under other keys, every row that has run would look new. */
function checkKeying(last: BatchRun, keying: Keying): void {
  const [was, is] = [keyingOf(last), keying].map((each) => keyColumnsOf(each).map(quoted).join(" and "));
  if (was === is) return;
  throw new ConflictError(
    `The batch ${last.name} tells its rows apart by ${was}, not by ${is}. Keep to that${last.keyColumn === undefined ? ", with no --key" : ""}, or no row would be known to have run.`,
  );
}
