// Finds the rows that are to run, and that may have been done already: by another batch, or under another key.
import { ConflictError } from "../base/errors.js";
import { clip, count } from "../base/text.js";
import { columnIndex, quoted, type Sheet } from "../sheets/sheet.js";
import { inBatches } from "../store/store.js";
import type { TaskRecords } from "../store/task-records.js";
import { taskOfRow, type RowPlan } from "./batch-plan.js";
import type { BatchRecords, BatchRun, EarlierRow } from "./batch-records.js";
import { readHistory, type History } from "./row-history.js";
import { keyColumnsOf, keyingOf, likelyKeyOf, loosely, plainValue, type Keying } from "./row-keys.js";
import { attemptsOf, firstIdIn, mayHaveWritten } from "./row-tasks.js";
import type { TaskTemplate } from "./task-template.js";

const LISTED_ROWS = 10;

/** Rows would do again what has been done, and nobody has said that they should. */
export class RepeatedRowsError extends ConflictError {
  constructor(
    message: string,
    /** The name of the other batch that has them, if it is another. */
    readonly batch?: string,
  ) {
    super(message);
  }
}

export interface Repeat {
  rows: RowPlan[];
  /** What has been found, with no advice. */
  finding: string;
  error: RepeatedRowsError;
}

/** The batch that is about to start. */
export interface Starter extends Keying {
  sheet: Sheet;
  template: TaskTemplate;
  rows: RowPlan[];
}

const whichRow = ({ number, key }: Pick<RowPlan, "number" | "key">) => `${number} (${quoted(key)})`;

/** New rows that may be rows which have left the file, in another spelling or with a corrected cell. */
export function repeatsOfGone({ rows, keyColumn }: Starter, gone: EarlierRow[]): Repeat[] {
  const fresh = rows.filter(({ need, isKnown }) => need === "new" && !isKnown);
  const spellings = new Map(gone.map((row) => [loosely(row.key), row]));
  const repeat = (rows: RowPlan[], finding: string, advice: string) => {
    return { rows, finding, error: new RepeatedRowsError(`${finding} ${advice}`) };
  };
  const respelt = fresh.flatMap((row) => {
    const old = spellings.get(loosely(row.key));
    if (!old) return [];
    const finding = `Row ${row.number} has the key ${quoted(row.key)}, and ${quoted(old.key)} has run and is gone from the file.`;
    return repeat([row], finding, "If they are one row, put the key back. If they are two, use --run-again.");
  });
  const sent = keyColumn === undefined ? gone.filter(({ left }) => left.sent) : [];
  const [first] = fresh;
  if (!first || sent.length === 0) return respelt;
  const shared = ({ cells }: EarlierRow) => cells.filter((cell) => cell && first.cells.includes(cell)).length;
  const old = sent.reduce((best, row) => (shared(row) > shared(best) ? row : best));
  const finding =
    `Row ${whichRow(first)} is new, and row ${whichRow(old)} of ${old.file} has sent something and is gone from the file. ` +
    `The batch has no key column, so the new row may be a correction of that one, whose task is ${old.id}.`;
  const advice =
    "If it is, put the old row back in its place, and make the correction on the site. If the new rows are further work, use --run-again.";
  return [...respelt, repeat(fresh, finding, advice)];
}

/** A value as it stays through a spreadsheet program. */
function markOf(cells: readonly (string | undefined)[]): string {
  const marks = cells.flatMap((cell = "") => {
    const plain = plainValue(cell).replace(/\p{Sc}$/u, "");
    return (/^-?[1-9]\d*\.\d+$/.test(plain) ? plain : loosely(plain)) || [];
  });
  return marks.sort().join("\n");
}

const hostOf = (url: string | undefined) => URL.parse(url ?? "")?.host.replace(/^www\./, "");

/** Compares the rows that a batch is to run with those of the other batches. */
export class RowsElsewhere {
  private readonly due: RowPlan[];
  private readonly likelyKey?: string;
  /** For each choice of columns, the due rows by what they have there. */
  private readonly lookups = new Map<string, Map<string, RowPlan>>();

  constructor(
    private readonly batches: BatchRecords,
    private readonly records: TaskRecords,
    private readonly own: Starter,
  ) {
    this.due = own.rows.filter(({ need, again }) => (need === "new" || need === "retry") && !again);
    if (own.keyColumn === undefined) this.likelyKey = likelyKeyOf(own.sheet, [...own.columns.values()]);
  }

  /** One for each of `others` that has any of the rows. */
  async repeatsIn(others: BatchRun[]): Promise<Repeat[]> {
    const repeats: Repeat[] = [];
    for (const other of this.due.length > 0 ? others : []) {
      const pairs = this.pairsWith(other, await readHistory(this.batches, other));
      const isOpen = pairs.length > 0 && (await this.batches.mayStartRows(other));
      const found = await inBatches(pairs, async ([row, theirs]) => {
        const state = await this.stateOf(other, theirs, row, isOpen);
        return state ? [{ row, theirs, state }] : [];
      });
      const all = found.flat().sort((a, b) => a.row.number - b.row.number);
      const [first] = all;
      if (!first) continue;
      const rows = [...new Set(all.map(({ row }) => row))];
      const numbers = rows.slice(0, LISTED_ROWS).map(({ number }) => number);
      const listed = `${numbers.join(", ")}${rows.length > LISTED_ROWS ? ", …" : ""}`;
      const verb = all.every(({ state }) => state === "sent") ? "has already sent" : "has sent, or is about to send,";
      const finding =
        `The batch ${other.name} ${verb} ${count(rows.length, "row")} of this file to that site: ${listed}. ` +
        `Row ${whichRow(first.row)} is its row ${first.theirs.number} of ${first.theirs.file}.`;
      const advice =
        `To go on with that batch, give ${JSON.stringify(other.name)} as --id, and its instruction: ${JSON.stringify(clip(other.given.instruction, 300))} ` +
        "Or take those rows out of the file. Only if they are meant to be done a second time, use --run-again.";
      repeats.push({ rows, finding, error: new RepeatedRowsError(`${finding} ${advice}`, other.name) });
    }
    return repeats;
  }

  /** Whole rows and keys are compared whatever their columns are called. Sheets of one kind are also compared by each other's keys. */
  private pairsWith(other: BatchRun, { columns, rows }: History): [RowPlan, History["rows"][number]][] {
    const { sheet } = this.own;
    const [ownKey, theirKey] = [keyColumnsOf(this.own), keyColumnsOf(keyingOf(other))];
    const placesOf = (all: string[], names: string[]) => names.map((name) => columnIndex(all, name));
    const ways = [
      [[...sheet.columns.keys()], [...columns.keys()]],
      [placesOf(sheet.columns, ownKey), placesOf(columns, theirKey)],
    ];
    const inBoth = (names: string[]) => [placesOf(sheet.columns, names), placesOf(columns, names)];
    const isShared = (names: string[]) => !inBoth(names).flat().includes(-1);
    if (isShared(ownKey) && isShared(theirKey))
      ways.push(...[ownKey, theirKey, ...(this.likelyKey ? [[this.likelyKey]] : [])].filter(isShared).map(inBoth));
    const distinct = [...new Map(ways.map((way) => [JSON.stringify(way), way])).values()];
    const lookups = distinct.map(([own = [], theirs = []]) => ({ byMark: this.lookupBy(own), theirs }));
    return rows.flatMap((row) => {
      const found = lookups.flatMap(
        ({ byMark, theirs }) => byMark.get(markOf(theirs.map((at) => row.cells[at]))) ?? [],
      );
      return [...new Set(found)].map((own): [RowPlan, typeof row] => [own, row]);
    });
  }

  private lookupBy(places: number[]): Map<string, RowPlan> {
    const made =
      this.lookups.get(places.join()) ??
      new Map(this.due.map((row) => [markOf(places.map((place) => row.cells[place])), row]));
    made.delete("");
    this.lookups.set(places.join(), made);
    return made;
  }

  /** Undefined if the other batch's row has done nothing at the site of `own`, and is not going to. */
  private async stateOf(other: BatchRun, theirs: History["rows"][number], own: RowPlan, isOpen: boolean) {
    const host = hostOf(taskOfRow(this.own.template, own.inputs).startUrl);
    const isSameSite = (urls: (string | undefined)[]) => {
      const hosts = urls.flatMap((url) => hostOf(url) ?? []);
      return host === undefined || hosts.length === 0 || hosts.includes(host);
    };
    const { all, nextId } = await attemptsOf(this.records, firstIdIn(other.name, theirs.id));
    const attempt = all.find(
      (each) =>
        mayHaveWritten(each) &&
        isSameSite([each.claim.task.startUrl, ...(each.conclusion?.result.writes ?? []).map(({ url }) => url)]),
    );
    if (attempt) return attempt.conclusion ? "sent" : "due";
    const { startUrl } = other.given;
    const isDue = isOpen && theirs.turn !== undefined && theirs.id === nextId;
    return isDue && isSameSite([hostOf(startUrl)?.includes("{") ? undefined : startUrl]) ? "due" : undefined;
  }
}
