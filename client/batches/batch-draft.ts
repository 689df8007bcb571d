// From a file and options to a run of a batch. All is checked before anything is stored.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { checkStaffing } from "../../src/approvals/controls/staffing.js";
import { ConflictError, UsageError } from "../../src/base/errors.js";
import { foldName } from "../../src/base/text.js";
import { emptyCellNotes, planRows, taskOfRow, type Need, type RowPlan } from "../../src/batches/batch-plan.js";
import { BatchRecords, type BatchRun, type PlannedRow } from "../../src/batches/batch-records.js";
import { bindPlaceholders } from "../../src/batches/placeholders.js";
import { MAX_ROWS_AT_ONCE } from "../../src/batches/sheet-approvals.js";
import { checkName, FORMAT, templateOf, type TaskTemplate } from "../../src/batches/task-template.js";
import { placeholdersOf } from "../../src/base/receipts-address.js";
import { checkAllButTexts, policyOf, taskShape, type TaskOptions } from "../../src/config/task-options.js";
import type { TaskResult } from "../../src/loop/task.js";
import { nameOf, readSheet } from "../../src/sheets/read-sheet.js";
import { quoted, type Sheet } from "../../src/sheets/sheet.js";
import { Tokens } from "../../src/store/tokens.js";
import { checked } from "../../src/system/checked.js";
import { isSameJson } from "../../src/system/json-file.js";
import type { Services } from "../../temporal/services.js";
import { checkAgentName } from "../../worker/agent-config.js";
import { starterOf } from "../people.js";
import { ownBatchShape, taskOptionsIn, type BatchOptions } from "./batch-options.js";

const SHOWN_ROWS = 5;

const optionsSchema = z.object({
  ...ownBatchShape,
  instruction: taskShape.instruction,
  startUrl: z.string().optional(),
});

/** What a batch will do, as `preview`, `start` and `resume` return it. */
export interface BatchPlan {
  name: string;
  rows: number;
  /** How many rows are to run, those under way and those tried again included. */
  toRun: number;
  /** How many rows had already succeeded. Like the rows counted in `failed`, they are not run again. */
  succeeded: number;
  failed: number;
  /** The first few rows that are to run. */
  first: { row: number; key: string; instruction: string; startUrl?: string }[];
  /** Failed rows that `retryFailed` leaves alone, because they may have sent a write. */
  held: ({ row: number; key: string; id: string } & Pick<TaskResult, "result" | "writes">)[];
  /** What was assumed in reading the file, or looks odd in it. */
  notes: string[];
}

export interface BatchDraft {
  plan: BatchPlan;
  sheet: Sheet;
  /** The options of the first row that is to run, which can be checked against an agent. */
  sample?: TaskOptions;
  /** Stores the draft as the batch's latest run. */
  publish(): Promise<BatchRun>;
}

export function batchName({ store }: Services, options: Omit<BatchOptions, "file">): string {
  const { name, instruction, startUrl = "", key = "" } = options;
  if (name !== undefined) return checkName(name, "batch");
  return `batch-${store.cipher.digest(JSON.stringify([instruction.trim(), startUrl, foldName(key)])).slice(0, 12)}`;
}

/** @param read the file's content, if it has been read already */
export async function draftBatch(services: Services, options: BatchOptions, read?: Sheet): Promise<BatchDraft> {
  const { store, records } = services;
  const batches = new BatchRecords(store);
  const own = checked(optionsSchema, options, "The batch");
  const { key: keyColumn, agent = "default", retryFailed, resend, holdBrowserMs } = own;
  const { concurrency, perMinute, maxFailures } = own;
  const approveOnce = own.approveOnce || undefined;
  const firstAlone = approveOnce ?? own.firstAlone ?? options.routine !== undefined;
  const name = batchName(services, options);
  const given = taskOptionsIn(options, ownBatchShape);
  checkAllButTexts(given);
  const { texts, columns } = bindPlaceholders(given);
  const who = { agent: checkAgentName(agent), by: await starterOf(services, own.by) };
  await checkStaffing(policyOf(given.policy).controls, new Tokens(store), who.by);
  const { template, keep } = await templateOf({ ...given, ...texts }, who, batches.artifacts(name));
  const inAddresses = (given.policy?.receipts ?? [])
    .flatMap(placeholdersOf)
    .filter((name) => !Object.hasOwn(given.inputs ?? {}, name));
  const wanted = [...new Set([...columns.values(), ...inAddresses, ...(keyColumn === undefined ? [] : [keyColumn])])];
  const sheet = read ?? (await readSheet(options.file, { wanted, sheet: own.sheet, encoding: own.encoding }));

  const last = await batches.read(name);
  const earlier = last ? await batches.rows(last) : [];
  const request = { name, sheet, template, columns, keyColumn, retryFailed, resend, earlier };
  if (last) checkKeying(last, keyColumn, columns);
  let rows = await planRows(store, records, request);
  const those = (...needs: Need[]) => rows.filter(({ need }) => needs.includes(need));
  const due = () => [...those("under_way"), ...those("new", "retry")];
  const ended = () => ({ succeeded: those("succeeded").length, failed: those("failed", "held").length });
  if (approveOnce && due().length > MAX_ROWS_AT_ONCE)
    throw new UsageError(
      `One approval covers at most ${MAX_ROWS_AT_ONCE} rows, and ${due().length} are to run. Split the file.`,
    );

  const publish = async () => {
    const settingsOf = ({ agent, options }: TaskTemplate) => [agent, options];
    const isChanged = last && (differs(earlier, rows) || !isSameJson(settingsOf(last.template), settingsOf(template)));
    if (isChanged && !(await batches.readTally(last.run, "ending"))) {
      // The last run could start a row, as it was, between the planning and now.
      await batches.stop(last.run, "a newer run");
      rows = await planRows(store, records, request);
    }
    await keep();
    const turns = new Map(due().map((row, turn) => [row, turn]));
    const run = {
      format: FORMAT,
      ...{ name, run: randomUUID(), startedAt: new Date().toISOString() },
      ...{ fileName: nameOf(options.file), columns: sheet.columns, separator: sheet.separator },
      ...{ keyColumn, template, holdBrowserMs, approveOnce },
      given: { instruction: given.instruction, startUrl: given.startUrl },
      limits: { concurrency, perMinute, maxFailures, firstAlone },
      counts: { rows: rows.length, turns: turns.size, underWay: those("under_way").length, ...ended() },
    } as const;
    return batches.publish(
      run,
      rows.map((row) => ({ number: row.number, cells: row.cells, key: row.key, id: row.id, turn: turns.get(row) })),
      [...turns.keys()].map(({ id, inputs, caution, resends }) => ({ id, inputs, caution, resends })),
    );
  };
  const plan: BatchPlan = {
    ...{ name, rows: rows.length, toRun: due().length, ...ended() },
    first: due()
      .slice(0, SHOWN_ROWS)
      .map(({ number: row, key, inputs }) => {
        const { instruction, startUrl } = taskOfRow(template, inputs);
        return { row, key, instruction, startUrl };
      }),
    held: those("held").map(({ number: row, key, id, result }) => {
      return { row, key, id, result: result?.result ?? "", writes: result?.writes ?? [] };
    }),
    notes: [...sheet.notes, ...emptyCellNotes(rows, columns), ...(last ? [] : await namesakes(batches, options))],
  };
  const [first] = due();
  const sample = first && { ...template.options, inputs: { ...template.options.inputs, ...first.inputs } };
  return { plan, sheet, sample, publish };
}

function differs(earlier: PlannedRow[], rows: RowPlan[]): boolean {
  const now = new Map(rows.map(({ key, cells }) => [key, JSON.stringify(cells)]));
  return earlier.some(({ key, cells }) => now.get(key) !== JSON.stringify(cells));
}

/** Under other keys, every row that has run would look new. */
function checkKeying(last: BatchRun, keyColumn: string | undefined, columns: Map<string, string>): void {
  const keying = (key: string | undefined, filled: Map<string, string>) =>
    [...new Set((key === undefined ? [...filled.values()] : [key]).map(foldName))].sort().map(quoted).join(" and ");
  const was = keying(last.keyColumn, bindPlaceholders({ ...last.template.options, ...last.given }).columns);
  if (was === keying(keyColumn, columns)) return;
  throw new ConflictError(
    `The batch ${last.name} tells its rows apart by ${was}, not by ${keying(keyColumn, columns)}. Keep to that, or no row would be known to have run.`,
  );
}

/** A reworded instruction makes a new batch, in which no row has run. That should not come as a surprise. */
async function namesakes(batches: BatchRecords, { file, name }: BatchOptions): Promise<string[]> {
  const other = name === undefined && (await batches.list()).find(({ fileName }) => fileName === nameOf(file));
  if (!other) return [];
  return [
    `This is a new batch, so all its rows run. A file of that name ran before as ${other.name}, with another instruction, URL or key.`,
  ];
}
