// Finds the rows that are to run, and that another batch has sent to the same site.
import { count, foldName } from "../base/text.js";
import { columnIndex, quoted } from "../sheets/sheet.js";
import { inBatches } from "../store/store.js";
import type { TaskRecords } from "../store/task-records.js";
import type { RowPlan } from "./batch-plan.js";
import type { BatchRecords, BatchRun } from "./batch-records.js";
import { stageCountOf } from "./batch-setup.js";
import { whichRow, type Repeat, type Starter } from "./repeated-rows.js";
import { readHistory, type History } from "./row-history.js";
import { keyColumnsOf, keyingOf, likelyKeyOf, loosely, plainValue, type Keying } from "./row-keys.js";
import { courseOf, firstIdIn, mayHaveWritten } from "./row-tasks.js";
import { sampleTasksOf } from "./row-template.js";

const LISTED_ROWS = 10;
/** With more columns than this, rows that differ in one cell are not looked for. */
const MAX_VARIED = 12;

type TheirRow = History["rows"][number];

/** A repeat that is `meant` is only mentioned: the batch has a name of its own, and the row has been given to it knowingly. */
export type RepeatElsewhere = Repeat & { meant: boolean };

/** The same for cells in any order, and after a spreadsheet program has saved them. */
function markOf(cells: readonly (string | undefined)[]): string {
  const marks = cells.flatMap((cell = "") => {
    const plain = plainValue(cell).replace(/\p{Sc}$/u, "");
    return (/^(-\d+|-?\d+\.\d+)$/.test(plain) ? plain : loosely(plain)) || [];
  });
  return marks.sort().join("\n");
}

const hostOf = (url: string | undefined) => URL.parse(url ?? "")?.host.replace(/^www\./, "");

const usedBy = ({ columns, keyColumn }: Keying) => [
  ...new Set([...columns.values(), ...(keyColumn === undefined ? [] : [keyColumn])].map(foldName)),
];

export class RowsElsewhere {
  private readonly due: RowPlan[];
  /** For each choice of columns, the due rows by what they have there. */
  private readonly lookups = new Map<string, Map<string, RowPlan[]>>();

  /** @param checksOthers whether even a row that is new to the batch is refused */
  constructor(
    private readonly batches: BatchRecords,
    private readonly records: TaskRecords,
    private readonly own: Starter,
    private readonly checksOthers: boolean,
  ) {
    this.due = own.rows.filter(({ need }) => need === "new" || need === "retry");
  }

  async repeatsIn(others: BatchRun[]): Promise<RepeatElsewhere[]> {
    const repeats: RepeatElsewhere[] = [];
    for (const other of this.due.length > 0 ? others : []) {
      const pairs = this.pairsWith(other, await readHistory(this.batches, other));
      const isOpen = pairs.length > 0 && (await this.batches.mayStartRows(other));
      const found = await inBatches(pairs, async ([row, theirs]) => {
        const state = await this.stateOf(other, theirs, row, isOpen);
        return state ? [{ row, theirs, state, meant: this.isMeant(row, other) }] : [];
      });
      const all = found.flat().sort((a, b) => a.row.number - b.row.number);
      for (const meant of [false, true]) {
        const these = all.filter((each) => each.meant === meant);
        const [first] = these;
        if (!first) continue;
        const rows = [...new Set(these.map(({ row }) => row))];
        const listed = [...rows.slice(0, LISTED_ROWS).map(({ number }) => number), ...(rows[LISTED_ROWS] ? "…" : "")];
        const verb = these.every(({ state }) => state === "sent")
          ? "has already sent"
          : "has sent, or is about to send,";
        const finding =
          `The batch ${other.name} ${verb} ${count(rows.length, "row")} of this file to that site: ${listed.join(", ")}. ` +
          `Row ${whichRow(first.row)} is like its row ${whichRow(first.theirs)} of ${first.theirs.file}.`;
        repeats.push({ rows, finding, advice: adviceFor(other), batch: other.name, meant });
      }
    }
    return repeats;
  }

  /**
   * Two named batches may enter and pay the same invoices, night after night. But another batch may also have taken over a row
   * that had failed or was left over here.
   */
  private isMeant({ need, isKnown }: RowPlan, other: BatchRun): boolean {
    return !this.checksOthers && need === "new" && !(isKnown && other.checksOthers);
  }

  /** Whole rows and keys are compared whatever their columns are called. */
  private pairsWith(other: BatchRun, { columns, rows }: History): [RowPlan, TheirRow][] {
    const own = this.own.sheet.columns;
    const placesOf = (all: string[], names: string[]) => names.map((name) => columnIndex(all, name));
    const inBoth = (names: string[]) => [placesOf(own, names), placesOf(columns, names)];
    const theirs = keyingOf(other);
    const ways = [
      [[...own.keys()], [...columns.keys()]],
      [placesOf(own, keyColumnsOf(this.own)), placesOf(columns, keyColumnsOf(theirs))],
      ...this.sharedKeys(theirs, (names) => !inBoth(names).flat().includes(-1)).map(inBoth),
    ];
    const distinct = [...new Map(ways.map((way) => [JSON.stringify(way), way])).values()];
    const lookups = distinct.map(([ours = [], places = []]) => ({ byMark: this.lookupBy(ours), places }));
    return rows.flatMap((row) => {
      const found = lookups.flatMap(
        ({ byMark, places }) => byMark.get(markOf(places.map((at) => row.cells[at]))) ?? [],
      );
      return [...new Set(found)].map((each): [RowPlan, TheirRow] => [each, row]);
    });
  }

  /** The further choices of columns by which sheets of one kind are compared. One column in common, such as the payee, does not make them so. */
  private sharedKeys(theirs: Keying, isShared: (names: string[]) => boolean): string[][] {
    const sides = [this.own, theirs];
    const areOfOneKind = sides.every((side) => isShared(keyColumnsOf(side)));
    const fitting = sides.filter((side) => areOfOneKind || (usedBy(side).length > 1 && isShared(usedBy(side))));
    const keys = fitting.map(keyColumnsOf);
    if (!fitting.includes(this.own) || sides.some(({ keyColumn }) => keyColumn !== undefined)) return keys;
    // Neither has a key column, so a row that differs in one cell may be a correction.
    const used = usedBy(this.own);
    if (used.length > MAX_VARIED) return keys;
    if (used.length > 2) return [...keys, ...used.map((left) => used.filter((name) => name !== left))];
    const likely = likelyKeyOf(this.own.sheet, used);
    return likely !== undefined && isShared([likely]) ? [...keys, [likely]] : keys;
  }

  private lookupBy(places: number[]): Map<string, RowPlan[]> {
    const known = this.lookups.get(places.join());
    if (known) return known;
    const made = new Map<string, RowPlan[]>();
    for (const row of this.due) {
      const mark = markOf(places.map((place) => row.cells[place]));
      const alike = made.get(mark) ?? [];
      if (mark && alike.length < LISTED_ROWS) made.set(mark, [...alike, row]);
    }
    this.lookups.set(places.join(), made);
    return made;
  }

  /** Undefined if the other batch's row has done nothing at the site of `own` since that was accepted, and is not going to. */
  private async stateOf(other: BatchRun, theirs: TheirRow, own: RowPlan, isOpen: boolean) {
    const ours = sampleTasksOf(this.own.templates, own).map(({ startUrl }) => hostOf(startUrl));
    const isSameSite = (urls: (string | undefined)[]) => {
      const hosts = urls.flatMap((url) => hostOf(url) ?? []);
      return hosts.length === 0 || ours.some((host) => host === undefined || hosts.includes(host));
    };
    const { all, nextId } = await courseOf(this.records, firstIdIn(other.name, theirs.id), stageCountOf(other));
    const attempt = all.find(
      (each) =>
        each.claim.createdAt > (own.acceptedAt ?? "") &&
        mayHaveWritten(each) &&
        isSameSite([each.claim.task.startUrl, ...(each.conclusion?.result.writes ?? []).map(({ url }) => url)]),
    );
    if (attempt) return attempt.conclusion ? "sent" : "due";
    const { startUrl } = other.given;
    const isDue =
      isOpen && theirs.turn !== undefined && theirs.id === nextId && other.startedAt > (own.acceptedAt ?? "");
    return isDue && isSameSite([hostOf(startUrl)?.includes("{") ? undefined : startUrl]) ? "due" : undefined;
  }
}

function adviceFor({ name, keyColumn, given }: BatchRun): string {
  const key = keyColumn === undefined ? "no --key" : `${quoted(keyColumn)} as --key`;
  return `Take those rows out of the file. Or go on with that batch: give ${JSON.stringify(name)} as --id, ${key}, and the instruction ${JSON.stringify(given.instruction)}.`;
}
