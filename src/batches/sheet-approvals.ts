// With `approveOnce`, the first row's approver sees all the rows, and their answer covers each row that does as the first did.
import type { RowValues } from "../approvals/controls/holdings.js";
import { currencyIn, moneyIn, numbersOf, sumOf } from "../approvals/controls/numbers.js";
import { computedIn, departureOf, patternOf, type RowPattern } from "../approvals/controls/row-pattern.js";
import type { Ref } from "../loop/journal/identity.js";
import type { Money, Person } from "../loop/policy/controls.js";
import type { Proposal, SheetToApprove } from "../loop/requests.js";
import type { Task } from "../loop/task.js";
import { CapTotal } from "../store/cap-totals.js";
import { inBatches, type Store } from "../store/store.js";
import { BatchRecords, type RowTurn } from "./batch-records.js";
import { bindingOf, templatesOf, type BatchSetup } from "./batch-setup.js";
import { firstIdIn } from "./row-tasks.js";
import { FORMAT, known } from "./task-template.js";

/** Nobody reads more. */
export const MAX_ROWS_AT_ONCE = 1000;

/** What an answer would cover. Rows are known by a digest of their id and their text, so a changed cell is not covered. */
interface Offer {
  format: typeof FORMAT;
  run: string;
  action: string;
  pattern: RowPattern;
  /** By the row's number. */
  rows: Record<number, string>;
}

export interface SheetAnswer {
  /** The request that was answered, and its task. */
  request: string;
  task: string;
  by: string;
  people: Person[];
}

type Approved = SheetAnswer & Pick<Offer, "format" | "pattern"> & { rows: string[] };

export type Coverage = { coveredBy: SheetAnswer } | { departure: string };

/** It covers the texts of all the row's stages and the values that they use. */
export const rowDigestOf = (store: Store, batch: BatchSetup, turn: Pick<RowTurn, "id" | "inputs">): string =>
  digester(store, batch)(turn);

function digester({ cipher }: Store, batch: BatchSetup) {
  const texts = templatesOf(batch).map(({ options }) => [options.instruction, options.startUrl, options.inputs]);
  const used = [...bindingOf(batch).columns.keys()];
  return ({ id, inputs }: Pick<RowTurn, "id" | "inputs">) =>
    cipher.digest(JSON.stringify([id, texts, used.map((name) => inputs[name])]));
}

/** One row's view of the approvals of its sheet. */
export class SheetApprovals {
  private readonly batches: BatchRecords;
  private readonly folder: string;
  private readonly own: string;

  constructor(
    private readonly store: Store,
    private readonly row: { id: string; batch: string; task: Task },
  ) {
    this.batches = new BatchRecords(store);
    this.folder = `sheet-approvals/${store.cipher.digest(row.batch)}`;
    this.own = row.task.batch?.listedAs ?? "";
  }

  /** Who has struck this row out, if anybody has. */
  async struckBy(): Promise<string | undefined> {
    return known(await this.store.read<{ format: number; by: string }>(`${this.folder}/struck/${this.own}`))?.by;
  }

  /** Undefined if no answer for this action has listed the row. */
  async coverage(action: string, proposal: Proposal, request: string): Promise<Coverage | undefined> {
    const approved = (await this.approvalsOf(action)).find(({ rows }) => rows.includes(this.own));
    if (!approved) return undefined;
    const departure = departureOf(approved.pattern, proposal, {
      ...this.row.task.spareInputs,
      ...this.row.task.template?.inputs,
    });
    if (departure) return { departure };
    return (await this.use(action, request))
      ? { coveredBy: approved }
      : { departure: "It is the row's second such request." };
  }

  /**
   * This row and those after it, for a person to see. Undefined if the batch has been started again without this row.
   * @param money what this row would pay
   */
  async offer(action: string, proposal: Proposal, money: Money | undefined) {
    const batch = await this.batches.read(this.row.batch);
    const all = batch?.approveOnce ? await this.batches.rows(batch) : [];
    const own = all.find(({ id }) => firstIdIn(this.row.batch, id) === firstIdIn(this.row.batch, this.row.id));
    if (!batch || own?.turn === undefined) return undefined;
    const listed = new Set((await this.approvalsOf(action)).flatMap(({ rows }) => rows));
    const struck = new Set(
      (await this.store.backend.list(`${this.folder}/struck`)).map((key) => key.replace(/^.*\//, "")),
    );
    const later = all.filter(({ turn = -1 }) => turn >= (own.turn ?? 0)).sort((a, b) => (a.turn ?? 0) - (b.turn ?? 0));
    const turns = await this.batches.turns(
      batch,
      later.flatMap(({ turn }) => turn ?? []),
    );
    const digestOf = digester(this.store, batch);
    const rows = later
      .map(({ number, id, turn = -1 }) => {
        const values: RowValues = turns.get(turn)?.inputs ?? {};
        return { number, values, digest: digestOf({ id, inputs: values }) };
      })
      .filter(({ digest }) => !listed.has(digest) && !struck.has(digest));
    if (rows[0]?.digest !== this.own) return undefined;
    const columns = [...bindingOf({ ...batch, rowFiles: [] }).columns];
    const pattern = patternOf(
      proposal,
      Object.fromEntries(columns.map(([input]) => [input, rows[0]?.values[input] ?? ""])),
    );
    const cells = rows.map(({ values }) => columns.map(([input]) => values[input] ?? ""));
    const totals = columns.flatMap(([, name], column) => {
      const amounts = name === batch.keyColumn ? undefined : numbersOf(cells.map((row) => row[column] || "0"));
      return amounts ? { column, amounts } : [];
    });
    const sheet: SheetToApprove = {
      columns: columns.map(([, name]) => name),
      rows: rows.map(({ number }, at) => ({ row: number, cells: cells[at] ?? [] })),
      totals,
      computed: computedIn(pattern),
      unchecked: columns.flatMap(([input, name]) => (Object.hasOwn(pattern.unfound, input) ? name : [])),
    };
    const digests = Object.fromEntries(rows.map(({ number, digest }) => [number, digest]));
    const offer: Offer = { format: FORMAT, run: batch.run, action, pattern, rows: digests };
    return { sheet, offer: await this.store.artifacts(this.row.id).putJson(offer), total: totalOf(sheet, money) };
  }

  /** Returns whether this row itself has been struck out. */
  async approve(ref: Ref, answer: SheetAnswer, struck: readonly number[]): Promise<boolean> {
    const { store, folder } = this;
    const { action, pattern, rows } = await store.artifacts(this.row.id).getJson<Offer>(ref);
    const left = struck.flatMap((row) => rows[row] ?? []);
    await inBatches(left, (row) => store.write(`${folder}/struck/${row}`, { format: FORMAT, by: answer.by }));
    await this.use(action, answer.request);
    const approved: Approved = {
      format: FORMAT,
      ...answer,
      pattern,
      rows: Object.values(rows).filter((row) => !left.includes(row)),
    };
    await store.write(`${this.folderOf(action)}/${store.cipher.digest(`${answer.request} ${answer.task}`)}`, approved);
    return left.includes(this.own);
  }

  /** The next row would only ask the same again. */
  async reject(ref: Ref, by: string): Promise<void> {
    await this.batches.stop((await this.store.artifacts(this.row.id).getJson<Offer>(ref)).run, by);
  }

  /** Adds what this row pays to what an answer has covered, and returns that in all. */
  async count({ request, task }: Pick<SheetAnswer, "request" | "task">, money: Money): Promise<Money> {
    const total = new CapTotal(this.store, JSON.stringify(["sheet", request, task, money.currency]));
    await total.add(this.row.id, money.amount);
    return { ...money, amount: await total.read() };
  }

  /** A row is covered once for each action. */
  private async use(action: string, request: string): Promise<boolean> {
    const key = `${this.folder}/used/${this.store.cipher.digest(`${this.own} ${action}`)}`;
    return (await this.store.writeOnce(key, { format: FORMAT, request })).request === request;
  }

  private async approvalsOf(action: string): Promise<Approved[]> {
    const keys = await this.store.backend.list(this.folderOf(action));
    return (await inBatches(keys, (key) => this.store.read<Approved>(key))).flatMap((each) => known(each) ?? []);
  }

  private folderOf(action: string): string {
    return `${this.folder}/actions/${this.store.cipher.digest(action)}`;
  }
}

/** Undefined unless one column of numbers varies at most, that has the first row's amount, and there is one currency. */
function totalOf({ rows, totals }: SheetToApprove, money: Money | undefined): Money | undefined {
  const isAmount = ({ column }: (typeof totals)[number]) =>
    moneyIn(rows[0]?.cells[column] ?? "")?.amount === money?.amount;
  const [own] = totals.filter(isAmount);
  const hasOther = totals.some((each) => each !== own && new Set(each.amounts).size > 1);
  const currencies = new Set(rows.flatMap(({ cells }) => cells.flatMap((cell) => currencyIn(cell) ?? [])));
  return money && own && !hasOther && currencies.size <= 1
    ? { ...money, amount: sumOf(own.amounts.map(Math.abs)) }
    : undefined;
}
