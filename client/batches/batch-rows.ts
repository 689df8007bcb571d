import { LRUCache } from "lru-cache";
import { BatchRecords, type BatchRun, type EarlierRow, type PlannedRow } from "../../src/batches/batch-records.js";
import { stageCountOf } from "../../src/batches/batch-setup.js";
import { aligner } from "../../src/batches/row-history.js";
import { idAt, isFault, placeOf } from "../../src/batches/row-tasks.js";
import type { BatchTally } from "../../src/loop/batches.js";
import { isOpenDoubt, type TaskResult } from "../../src/loop/task.js";
import { inBatches } from "../../src/store/store.js";
import type { Services } from "../../temporal/services.js";
import { readStatus } from "../status.js";
import { columnsOf, tallyOf } from "./batch-status.js";

const CACHED_RESULT_BYTES = 48 * 2 ** 20;

export const ROW_STATUSES = ["pending", "running", "waiting", "success", "failure"] as const;

export interface BatchRow {
  /** As a spreadsheet program numbers it. */
  row: number;
  key: string;
  /** One for each of the batch's `columns`. */
  cells: string[];
  status: (typeof ROW_STATUSES)[number];
  /** The id of the row's latest task, once it has one. */
  id?: string;
  result?: TaskResult;
  /** In a batch with stages: the stage of that task, counted from 1, and the results of the stages before it. */
  stage?: number;
  earlierStages?: TaskResult[];
  /** For a row that was found again: how it has changed since it ran. */
  note?: string;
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
      inBatches(await this.stored(batch, from, to), (row) => this.join(batch, row, tally));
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

  /** The row's latest task, going on from one of its tasks. @param isOneStage it stays in that task's stage */
  async latestId(batch: BatchRun, from: string, isOneStage = false): Promise<string> {
    for (let id = from; ;) {
      const { first, stage, attempt } = placeOf(batch.name, id);
      const result = await this.resultOf(id);
      const hasNextStage = !isOneStage && stage + 1 < stageCountOf(batch);
      const next =
        result?.status === "success"
          ? hasNextStage && idAt(first, stage + 1)
          : result && idAt(first, stage, attempt + 1);
      if (!next || !(await this.services.records.readClaim(next))) return id;
      id = next;
    }
  }

  private async join(batch: BatchRun, stored: StoredRow, tally: BatchTally): Promise<BatchRow> {
    const { number, key, cells, turn, file, left, change } = stored;
    const row = {
      row: number,
      key,
      cells,
      ...(file !== undefined && { earlierFile: file }),
      ...(change && { note: `It ${change}` }),
    };
    if (left?.as === "pending" || (turn !== undefined && turn >= tally.next)) return { ...row, status: "pending" };
    const open = tally.working.includes(turn ?? -1) ? "running" : tally.resting.includes(turn ?? -1) && "waiting";
    const id = await this.latestId(batch, stored.id);
    const { first, stage } = placeOf(batch.name, id);
    const before = await inBatches([...Array(stage).keys()], async (each) =>
      this.resultOf(await this.latestId(batch, idAt(first, each), true)),
    );
    const begun = {
      ...row,
      id,
      ...((batch.stages ?? stage > 0) && { stage: stage + 1, earlierStages: before.flatMap((each) => each ?? []) }),
    };
    const result = (await this.resultOf(id)) ?? (open ? undefined : (await readStatus(this.services, id)).result);
    // A task that has ended may be about to be followed by another.
    const isLast =
      result?.status === "success" ? stage + 1 >= stageCountOf(batch) : !batch.retries || !isFault(result?.reason);
    if (!result || (open && !isLast)) return { ...begun, status: open || "failure" };
    return { ...begun, status: result.status === "success" ? "success" : "failure", result };
  }

  private async resultOf(id: string): Promise<TaskResult | undefined> {
    const result = this.results.get(id) ?? (await this.services.records.readConclusion(id))?.result;
    if (result && !this.results.has(id) && !result.writes.some(isOpenDoubt)) this.results.set(id, result);
    return result;
  }
}
