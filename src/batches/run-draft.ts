// From a batch's setup and a sheet to a run. All is checked before anything is stored.
import { randomUUID } from "node:crypto";
import { ConflictError, UsageError } from "../base/errors.js";
import { quoted, type Sheet } from "../sheets/sheet.js";
import { isSameJson } from "../system/json-file.js";
import { countsOf, dueOf, emptyCellNotes, planRows, those, type RowPlan } from "./batch-plan.js";
import { BatchRecords, type BatchRun, type Consent, type EarlierRow, type RowTurn } from "./batch-records.js";
import { bindingOf, templatesOf, type BatchSetup } from "./batch-setup.js";
import { refusalOf, repeatsOfOwn, type Repeat } from "./repeated-rows.js";
import { RowFiles, type FileSource } from "./row-files.js";
import { aligner, droppedNotes, readHistory, type History } from "./row-history.js";
import { keyColumnsOf, keyingOf, type Keying } from "./row-keys.js";
import { RowsElsewhere } from "./rows-elsewhere.js";
import { MAX_ROWS_AT_ONCE } from "./sheet-approvals.js";
import { FORMAT, type TaskStartContext } from "./task-template.js";
import { withUnfinished } from "./unfinished-rows.js";

const NOTED_REPEATS = 5;
const KEPT_NOTES = 50;

type Context = Pick<TaskStartContext, "store" | "records">;

export interface RunOrder
  extends Consent, Pick<BatchRun, "fileName" | "search" | "foundBy" | "refusal" | "mayLackRows"> {
  setup: BatchSetup;
  sheet: Sheet;
  /** Where the rows' own files are. Absent if they have those that the last run stored for them. */
  files?: FileSource;
  /** The run's id, where a worker makes the run and may do so twice. */
  run?: string;
}

/** What the batch has from before. */
interface Past {
  last: BatchRun | undefined;
  history: History;
  planned: Map<string, RowTurn>;
  carried: Set<string>;
}

export class RunDraft {
  rows: RowPlan[] = [];
  notes: string[] = [];
  private gone: EarlierRow[] = [];
  private readonly batches: BatchRecords;
  private readonly keying: Keying;
  private readonly rowFiles: RowFiles | undefined;
  /** The runs of other batches that the rows have been compared with. */
  private readonly compared = new Set<string>();

  private constructor(
    private readonly context: Context,
    readonly order: RunOrder,
    private readonly past: Past,
  ) {
    const { setup, files } = order;
    this.batches = new BatchRecords(context.store);
    this.keying = keyingOf(setup);
    this.rowFiles = files && new RowFiles(bindingOf(setup).paths, files, setup, this.batches.artifacts(setup.name));
  }

  /** @throws UsageError that names the first row at fault */
  static async of(context: Context, order: RunOrder): Promise<RunDraft> {
    const { setup } = order;
    const batches = new BatchRecords(context.store);
    const last = await batches.read(setup.name);
    if (last) checkKeying(last, setup);
    const [history, planned] = await Promise.all([readHistory(batches, last), batches.plannedBy(last)]);
    const isLastOpen = last !== undefined && (await batches.mayStartRows(last));
    const { sheet, carried } = setup.source
      ? await withUnfinished(context.records, order.sheet, { ...order, history, isLastOpen })
      : { sheet: order.sheet, carried: new Set<string>() };
    const draft = new RunDraft(context, { ...order, sheet }, { last, history, planned, carried });
    await draft.plan();
    await draft.rowFiles?.check(draft.withOwnFiles);
    const { length } = dueOf(draft.rows);
    if (setup.approveOnce && length > MAX_ROWS_AT_ONCE)
      throw new UsageError(
        `One approval covers at most ${MAX_ROWS_AT_ONCE} rows, and ${length} are to run. Split the file.`,
      );
    return draft;
  }

  get last(): BatchRun | undefined {
    return this.past.last;
  }

  /** Stores the draft as the batch's latest run. */
  async publish(): Promise<BatchRun> {
    const { batches, order, last } = this;
    const { setup, sheet, fileName, search, foundBy, refusal, mayLackRows, run = randomUUID() } = order;
    // The rows of a search complete its own run, and never replace a newer one.
    const follows = order.run !== undefined && !search ? run : last?.run;
    if (last && follows !== run && this.changes(last) && !(await batches.readTally(last.run, "ending"))) {
      // The last run could start a row, as it was, between the planning and now.
      await batches.stop(last.run, "a newer run");
      await this.plan();
    }
    await this.rowFiles?.keep(this.withOwnFiles);
    const { rows, gone, notes } = this;
    const turns = new Map(dueOf(rows).map((row, turn) => [row, turn]));
    const startedAt = last?.run === run ? last.startedAt : new Date().toISOString();
    const whole = await batches.prepare(
      {
        ...{ ...setup, format: FORMAT, run, startedAt, search, foundBy, refusal, mayLackRows },
        ...{ fileName, columns: sheet.columns, separator: sheet.separator },
        notes: setup.source && notes.length > 0 ? notes.slice(0, KEPT_NOTES) : undefined,
        counts: { ...countsOf(rows), turns: turns.size, underWay: those(rows, "under_way").length },
      },
      rows.map((row) => {
        const { number, cells, key, id, acceptedAt, wasGone, files, change } = row;
        return { number, cells, key, id, acceptedAt, wasGone, files, change, turn: turns.get(row) };
      }),
      [...turns.keys()].map(({ id, inputs, files, caution, resends, retries }) => ({
        id,
        inputs,
        files,
        caution,
        resends,
        retries,
      })),
      { columns: this.past.history.columns, rows: gone },
    );
    return order.run === undefined ? batches.publish(whole) : batches.publishOnce({ ...whole, follows });
  }

  /** The refusal for a batch with the same rows that was started since the draft was made. */
  async rival(): Promise<Error | undefined> {
    const { setup, runAgain } = this.order;
    return setup.checksOthers && !runAgain ? refusalOf(await this.repeatsElsewhere(this.rows)) : undefined;
  }

  private get withOwnFiles(): RowPlan[] {
    return this.rows.filter(({ key }) => !this.past.carried.has(key));
  }

  private async plan(): Promise<void> {
    const { context, order, keying, past } = this;
    const { setup, sheet, retryFailed = false, resend = [], runAgain } = order;
    const { name, source } = setup;
    const request = { ...keying, ...past, name, sheet, retryFailed, resend, templates: templatesOf(setup) };
    const { rows, gone } = await planRows(context.store, context.records, {
      ...request,
      isUnattended: source !== undefined,
    });
    this.compared.clear();
    const checkedAt = new Date().toISOString();
    const elsewhere = await this.repeatsElsewhere(rows);
    const own = repeatsOfOwn({ ...request, rows }, gone);
    const refused = runAgain ? [] : [...elsewhere.filter(({ meant }) => !meant), ...own];
    const refusal = refusalOf(refused);
    // With no key, every new row may be a correction, and a run that left them all out would seem to have gone well.
    if (refusal && !(source && keying.keyColumn !== undefined)) throw refusal;
    const leftOut = new Set(refused.flatMap(({ rows }) => rows));
    for (const row of elsewhere.flatMap((each) => each.rows)) if (!leftOut.has(row)) row.acceptedAt = checkedAt;
    for (const row of dueOf(rows)) row.wasGone = undefined;
    const told = (repeats: Repeat[], words: string) =>
      repeats.slice(0, NOTED_REPEATS).map(({ finding }) => `${finding} ${words}`);
    const goingOn = rows.filter((row) => !leftOut.has(row));
    // A row that the batch knows stays in its history.
    const kept =
      leftOut.size > 0
        ? await planRows(context.store, context.records, {
            ...request,
            isUnattended: true,
            resend: [],
            sheet: { ...sheet, rows: goingOn },
          })
        : { gone };
    [this.rows, this.gone] = [goingOn, kept.gone];
    this.notes = [
      ...sheet.notes,
      ...emptyCellNotes(goingOn, keying.columns),
      ...told(refused, "That was left out. If it is meant to run, use --run-again."),
      ...told(
        [...elsewhere, ...own].filter((repeat) => !refused.includes(repeat)),
        "This batch runs them all the same.",
      ),
      ...(source ? goingOn.flatMap(noteOn) : []),
      ...(order.search ? [] : droppedNotes(past.history, this.gone)),
    ];
  }

  private async repeatsElsewhere(rows: RowPlan[]) {
    const { setup, sheet } = this.order;
    const others = (await this.batches.list()).filter(
      ({ name, run }) => name !== setup.name && !this.compared.has(run),
    );
    for (const { run } of others) this.compared.add(run);
    const own = { ...this.keying, sheet, templates: templatesOf(setup), rows };
    return new RowsElsewhere(this.batches, this.context.records, own, setup.checksOthers === true).repeatsIn(others);
  }

  /** Whether a row of the last run is gone, or would do something else. */
  private changes(last: BatchRun): boolean {
    const { history } = this.past;
    const settingsOf = ({ template, stages }: BatchSetup) => [template.agent, template.options, stages];
    const align = aligner(this.order.sheet.columns, history.columns);
    const now = new Map(this.rows.map(({ key, cells }) => [key, align(cells)]));
    return (
      !isSameJson(settingsOf(last), settingsOf(this.order.setup)) ||
      history.rows.some(({ key, cells, left }) => !left && !isSameJson(now.get(key), cells))
    );
  }
}

/** Nobody is there to be refused or asked, so what they would have been told is kept with the run. */
function noteOn({ number, key, id, change, need }: RowPlan): string[] {
  const which = `Row ${number} (${quoted(key)})`;
  return [
    ...(change ? [`${which} ${change}`] : []),
    ...(need === "held"
      ? [`${which} failed, but may have taken effect. Check the site, and if it should run again, use --resend=${id}.`]
      : []),
  ];
}

/** Under other keys, every row that has run would look new. @throws ConflictError */
export function checkKeying(last: BatchSetup, setup: BatchSetup): void {
  const [was, is] = [last, setup].map((each) => keyColumnsOf(keyingOf(each)).map(quoted).join(" and "));
  if (was === is) return;
  throw new ConflictError(
    `The batch ${last.name} tells its rows apart by ${was}, not by ${is}. Keep to that${last.keyColumn === undefined ? ", with no --key" : ""}, or no row would be known to have run.`,
  );
}
