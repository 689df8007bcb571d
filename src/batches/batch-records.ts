import type { BatchTally } from "../loop/batches.js";
import type { Ref } from "../loop/journal/identity.js";
import type { StoredFile, Task } from "../loop/task.js";
import type { Sheet, SheetRow } from "../sheets/sheet.js";
import { inBatches, type Artifacts, type Store } from "../store/store.js";
import type { BatchSetup } from "./batch-setup.js";
import { FORMAT, known } from "./task-template.js";

const PAGE_ROWS = 200;

export interface PlannedRow extends SheetRow {
  key: string;
  /** The id of the row's latest task, or of the task that it will have. */
  id: string;
  /** The row's place among those that this run works on. Absent if the row had ended before. */
  turn?: number;
  /** What other batches had sent by this time does not hold the row back. */
  acceptedAt?: string;
  /** It has been out of the file, so a row that has run since may be its correction. */
  wasGone?: true;
  /** Those that only this row gets. */
  files?: StoredFile[];
  /** How the row that was found differs from the row that ran. Its `cells` are those that ran. */
  change?: string;
}

/** A row that the batch's latest file lacks. It does not run unless a file brings it back. */
export interface EarlierRow extends Omit<PlannedRow, "turn" | "acceptedAt" | "wasGone" | "change"> {
  /** The name of the last file that had it. */
  file: string;
  /** How it stood when it left. `sent`: one of its tasks may have written something. */
  left: { as: keyof EarlierCounts; sent: boolean };
}

export type EarlierCounts = Record<"succeeded" | "failed" | "pending", number>;

/** All that is needed to start a row. */
export interface RowTurn {
  id: string;
  inputs: Record<string, string>;
  files?: StoredFile[];
  caution?: string;
  /** The failed task whose writes a person has allowed the row to send again. */
  resends?: string;
  /** How many more tries it gets after a fault, if it has used some. */
  retries?: number;
}

/** What a person allows one start of a batch to do. */
export interface Consent {
  retryFailed?: boolean;
  /** Failed tasks whose rows may run again although they sent a write. A row's key stands for its stage's first task. */
  resend?: string[];
  runAgain?: boolean;
}

/** A run that does not have its rows yet. */
export interface Search extends Pick<Task, "lastRun"> {
  /** Of the task that finds them, if one does. */
  id: string;
  consent: Consent;
}

/** A batch is its latest run. Each start makes a new one, of the rows that are not done. */
export interface BatchRun extends BatchSetup {
  format: typeof FORMAT;
  run: string;
  startedAt: string;
  fileName: string;
  columns: string[];
  separator?: Sheet["separator"];
  search?: Search;
  /** The task that found its rows. */
  foundBy?: string;
  /** Why it got no rows from its search. */
  refusal?: string;
  /** The search could not copy its list to the end. */
  mayLackRows?: true;
  /** What a person should know of the rows that were found. */
  notes?: string[];
  /** For a run that a worker made: the run that it was planned after. */
  follows?: string;
  /** The rows `underWay` take the first `turns`. `succeeded` and `failed` count rows that had ended before this run. */
  counts: { rows: number; turns: number; underWay: number; succeeded: number; failed: number };
  rowPages: Ref[];
  turnPages: Ref[];
  /** The rows of earlier files, under columns of their own. */
  earlier?: { columns: string[]; pages: Ref[]; counts: EarlierCounts };
}

interface BatchProgress {
  format: typeof FORMAT;
  tally: BatchTally;
  at: string;
}

export const workflowIdOf = ({ name, run }: Pick<BatchRun, "name" | "run">): string => `${name}/run/${run}`;

/** The store's records about batches. Rows are kept in pages, so that a worker needs only the few that it is at. */
export class BatchRecords {
  constructor(private readonly store: Store) {}

  /** No task's id has a line break, so this folder cannot be a task's. */
  artifacts(name: string): Artifacts {
    return this.store.artifacts(`batch\n${name}`);
  }

  async read(name: string): Promise<BatchRun | undefined> {
    return known(await this.store.read<BatchRun>(this.key(name)));
  }

  /** Newest first. */
  async list(): Promise<BatchRun[]> {
    const runs = await inBatches(await this.store.backend.list("batches"), (key) => this.store.read<BatchRun>(key));
    return runs.flatMap((run) => known(run) ?? []).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  /** Stores a run's rows. */
  async prepare(
    run: Omit<BatchRun, "rowPages" | "turnPages" | "earlier">,
    rows: PlannedRow[],
    turns: RowTurn[],
    gone: { columns: string[]; rows: EarlierRow[] },
  ): Promise<BatchRun> {
    const paged = (items: unknown[]) => {
      const starts = Array.from({ length: Math.ceil(items.length / PAGE_ROWS) }, (_, page) => page * PAGE_ROWS);
      return inBatches(starts, (start) => this.artifacts(run.name).putJson(items.slice(start, start + PAGE_ROWS)));
    };
    const whole: BatchRun = { ...run, rowPages: await paged(rows), turnPages: await paged(turns) };
    const counts = { succeeded: 0, failed: 0, pending: 0 };
    for (const { left } of gone.rows) counts[left.as]++;
    if (gone.rows.length > 0) whole.earlier = { columns: gone.columns, pages: await paged(gone.rows), counts };
    return whole;
  }

  /** From here on, an earlier run of that name starts no row. */
  async publish(run: BatchRun): Promise<BatchRun> {
    await this.store.write(this.key(run.name), run);
    return run;
  }

  /** For a worker, which may plan a run twice. The first plan counts, and only while no other run has come between. */
  async publishOnce(planned: BatchRun): Promise<BatchRun> {
    const run = known(
      await this.store.writeOnce(`batch-runs/${planned.run}/${planned.search ? "search" : "plan"}`, planned),
    );
    const latest = await this.read(run.name);
    return latest?.run === run.follows && (latest?.run !== run.run || latest.search) ? this.publish(run) : run;
  }

  /** A run that a worker made, as it last stood. It can be read after a newer run has taken its place. */
  async readPlan(run: string): Promise<BatchRun | undefined> {
    const read = (phase: string) => this.store.read<BatchRun>(`batch-runs/${run}/${phase}`);
    return known((await read("plan")) ?? (await read("search")));
  }

  rows({ name, rowPages }: BatchRun, from = 0, to = Infinity): Promise<PlannedRow[]> {
    return this.slice(name, rowPages, from, to);
  }

  earlierRows({ name, earlier }: BatchRun, from = 0, to = Infinity): Promise<EarlierRow[]> {
    return this.slice(name, earlier?.pages ?? [], from, to);
  }

  /** All that a run was to start, by id. Consent to a resend lapses when the run is stopped. */
  async plannedBy(batch: BatchRun | undefined): Promise<Map<string, RowTurn>> {
    if (!batch) return new Map();
    const isStopped = (await this.stoppedBy(batch.run)) !== undefined;
    const turns = await this.slice<RowTurn>(batch.name, batch.turnPages, 0, Infinity);
    return new Map(turns.filter(({ resends }) => !(resends && isStopped)).map((turn) => [turn.id, turn]));
  }

  async mayStartRows({ run }: BatchRun): Promise<boolean> {
    return !(await this.readTally(run, "ending")) && (await this.stoppedBy(run)) === undefined;
  }

  /** The rows that have the `wanted` turns, by turn. */
  async turns({ name, turnPages }: BatchRun, wanted: number[]): Promise<Map<number, RowTurn>> {
    const found = new Map<number, RowTurn>();
    for (const page of new Set(wanted.map((turn) => Math.floor(turn / PAGE_ROWS)))) {
      const turns = await this.artifacts(name).getJson<RowTurn[]>(turnPages[page] ?? "");
      for (const turn of wanted) {
        const entry = turns[turn - page * PAGE_ROWS];
        if (entry) found.set(turn, entry);
      }
    }
    return found;
  }

  /** The last tally has a record of its own, which a worker that wakes up late cannot write over. */
  writeTally(run: string, kind: "progress" | "ending", tally: BatchTally): Promise<void> {
    const progress: BatchProgress = { format: FORMAT, tally, at: new Date().toISOString() };
    return this.store.write(`batch-runs/${run}/${kind}`, progress);
  }

  async readTally(run: string, kind: "progress" | "ending"): Promise<BatchProgress | undefined> {
    return known(await this.store.read<BatchProgress>(`batch-runs/${run}/${kind}`));
  }

  async stop(run: string, by: string): Promise<void> {
    await this.store.writeOnce(`batch-runs/${run}/stop`, { format: FORMAT, by });
  }

  /** A row that is under way then begins no further task. */
  cancel(run: string): Promise<void> {
    return this.store.write(`batch-runs/${run}/cancel`, { format: FORMAT });
  }

  async isCancelled(run: string): Promise<boolean> {
    return (await this.store.read(`batch-runs/${run}/cancel`)) !== undefined;
  }

  async stoppedBy(run: string): Promise<string | undefined> {
    return known(await this.store.read<{ format: number; by: string }>(`batch-runs/${run}/stop`))?.by;
  }

  private async slice<Item>(name: string, pages: Ref[], from: number, to: number): Promise<Item[]> {
    const first = Math.floor(from / PAGE_ROWS);
    const read = await inBatches(pages.slice(first, Math.ceil(to / PAGE_ROWS)), (ref) =>
      this.artifacts(name).getJson<Item[]>(ref),
    );
    return read.flat().slice(from - first * PAGE_ROWS, to - first * PAGE_ROWS);
  }

  private key(name: string): string {
    return `batches/${this.store.cipher.digest(name)}`;
  }
}
