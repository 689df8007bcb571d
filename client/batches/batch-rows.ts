import { LRUCache } from "lru-cache";
import { receiptWords } from "../../src/approvals/receipt-words.js";
import { foldName, oneLine } from "../../src/base/text.js";
import { BatchRecords, type BatchRun, type EarlierRow, type PlannedRow } from "../../src/batches/batch-records.js";
import { aligner } from "../../src/batches/row-history.js";
import type { BatchTally } from "../../src/loop/batches.js";
import { isOpenDoubt, changesIn, evidenceIn, type ApprovalGiven, type TaskResult } from "../../src/loop/task.js";
import type { SheetFormat } from "../../src/sheets/sheet.js";
import { writeSheet } from "../../src/sheets/write-sheet.js";
import { inBatches } from "../../src/store/store.js";
import type { Services } from "../../temporal/services.js";
import { readStatus } from "../status.js";
import { columnsOf, tallyOf } from "./batch-status.js";

const CACHED_RESULT_BYTES = 48 * 2 ** 20;
/** Past this many fields in all, `output` is one column of JSON. */
const MAX_OUTPUT_COLUMNS = 200;

export const ROW_STATUSES = ["pending", "running", "waiting", "success", "failure"] as const;

export interface BatchRow {
  /** As a spreadsheet program numbers it. */
  row: number;
  key: string;
  /** One for each of the batch's `columns`. */
  cells: string[];
  status: (typeof ROW_STATUSES)[number];
  /** The id of the row's task, once it has one. */
  id?: string;
  result?: TaskResult;
  /** For a row that the batch's latest file lacks: the name of the last file that had it. */
  earlierFile?: string;
}

export interface RowQuery {
  status?: BatchRow["status"];
  offset?: number;
  limit?: number;
}

type StoredRow = PlannedRow & Partial<EarlierRow>;

/** Joins a batch's rows to the results of their tasks. A result's files have no paths yet. */
export class RowReader {
  /** A result changes only when a doubt of its task is settled, so one with no open doubt can be cached. */
  private readonly results = new LRUCache<string, TaskResult>({
    maxSize: CACHED_RESULT_BYTES,
    sizeCalculation: (result) => JSON.stringify(result).length,
  });

  constructor(private readonly services: Services) {}

  /** In the file's order, and then those of earlier files. `total` counts all that match. */
  async read(batch: BatchRun, query: RowQuery = {}): Promise<{ rows: BatchRow[]; total: number }> {
    const { status, offset = 0, limit = Infinity } = query;
    const { tally } = await tallyOf(this.services, batch);
    const total = Object.values(batch.earlier?.counts ?? {}).reduce((sum, each) => sum + each, batch.counts.rows);
    const join = async (from: number, to: number) =>
      inBatches(await this.stored(batch, from, to), (row) => this.join(row, tally));
    if (!status) return { rows: await join(offset, offset + limit), total };
    const matching = (await join(0, Infinity)).filter((row) => row.status === status);
    return { rows: matching.slice(offset, offset + limit), total: matching.length };
  }

  private async stored(batch: BatchRun, from: number, to: number): Promise<StoredRow[]> {
    const batches = new BatchRecords(this.services.store);
    const past = (place: number) => Math.max(0, place - batch.counts.rows);
    const under = (columns: string[], rows: StoredRow[]) => {
      const align = aligner(columns, columnsOf(batch));
      return rows.map((row) => ({ ...row, cells: align(row.cells) }));
    };
    return [
      ...under(batch.columns, await batches.rows(batch, from, to)),
      ...under(batch.earlier?.columns ?? [], await batches.earlierRows(batch, past(from), past(to))),
    ];
  }

  private async join({ number, key, cells, id, turn, file, left }: StoredRow, tally: BatchTally): Promise<BatchRow> {
    const row = { row: number, key, cells, ...(file !== undefined && { earlierFile: file }) };
    if (left?.as === "pending" || (turn !== undefined && turn >= tally.next)) return { ...row, status: "pending" };
    const open = tally.working.includes(turn ?? -1) ? "running" : tally.resting.includes(turn ?? -1) && "waiting";
    const result =
      this.results.get(id) ??
      (open ? (await this.services.records.readConclusion(id))?.result : (await readStatus(this.services, id)).result);
    if (!result) return { ...row, id, status: open || "failure" };
    if (!this.results.has(id) && !result.writes.some(isOpenDoubt)) this.results.set(id, result);
    return { ...row, id, status: result.status === "success" ? "success" : "failure", result };
  }
}

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const inWords = ({ decision, by, text }: ApprovalGiven) =>
  `${decision === "approve" ? "approved" : "rejected"}${by ? ` by ${by}` : ""}${text ? `: ${text}` : ""}`;

/** Each row's own columns, and then what became of it. */
export function resultSheet(batch: BatchRun, rows: BatchRow[], format: SheetFormat): Promise<Uint8Array> {
  const { properties } = batch.template.options.outputSchema ?? {};
  const outputs = rows.map(({ result }) => result?.output).filter((output) => output !== undefined);
  const all = [...new Set([properties, ...outputs].filter(isRecord).flatMap((each) => Object.keys(each)))];
  const fields = all.length <= MAX_OUTPUT_COLUMNS && outputs.every(isRecord) ? all : undefined;
  const added = [
    ...["status", "reason", "result", ...(fields?.map((field) => `output.${field}`) ?? ["output"])],
    ...["files", "approvals", "writes", "writes_in_doubt", "task", "verified", "receipts", "errors"],
    ...(batch.earlier ? ["earlier_file"] : []),
  ];
  const lines = rows.map(({ cells, status, id, result, earlierFile }) => {
    const { output, writes, files = [], approvals = [] } = result ?? {};
    const { receipts, errors } = evidenceIn(writes ?? []);
    const paths = files.map(({ path, name }) => path || name);
    const own = (field: string) => (isRecord(output) && Object.hasOwn(output, field) ? output[field] : undefined);
    return [
      ...[...cells, status, result?.status === "maxSteps" ? "max_steps" : result?.reason, result?.result],
      ...(fields?.map(own) ?? [output]),
      format.startsWith("json") ? paths : paths.join(" | "),
      format.startsWith("json") ? approvals : approvals.map(inWords).join(" | "),
      writes && changesIn(writes).length,
      writes?.filter(isOpenDoubt).length,
      id,
      result?.verified,
      format.startsWith("json") ? receipts : receipts.map(receiptWords).join(" | "),
      format.startsWith("json") ? errors : errors.map(oneLine).join(" | "),
      ...(batch.earlier ? [earlierFile] : []),
    ];
  });
  return writeSheet(distinct([...columnsOf(batch), ...added]), lines, format, batch.separator);
}

/** The sheet's own `Status` keeps its name, and ours becomes `status_2`. */
function distinct(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let copy = 2; taken.has(foldName(free)); copy++) free = `${name}_${copy}`;
    taken.add(foldName(free));
    return free;
  });
}
