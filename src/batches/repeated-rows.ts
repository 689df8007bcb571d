// Finds the rows that are to run, and that their own batch may have done already under another key.
import { ConflictError } from "../base/errors.js";
import { count } from "../base/text.js";
import { quoted, type Sheet } from "../sheets/sheet.js";
import type { RowPlan } from "./batch-plan.js";
import type { EarlierRow } from "./batch-records.js";
import { loosely, plainValue, type Keying } from "./row-keys.js";
import type { TaskTemplate } from "./task-template.js";

/** Rows would do again what has been done, and nobody has said that they should. */
export class RepeatedRowsError extends ConflictError {
  constructor(
    message: string,
    /** The name of the other batch that has them, if one has them all. */
    readonly batch?: string,
  ) {
    super(message);
  }
}

export interface Repeat {
  rows: RowPlan[];
  finding: string;
  /** How to go on, short of running the rows. */
  advice: string;
  /** The other batch, if it is one. */
  batch?: string;
}

/** The batch that is about to start. */
export interface Starter extends Keying {
  sheet: Sheet;
  templates: TaskTemplate[];
  rows: RowPlan[];
}

const TOLD_FINDINGS = 5;

export const whichRow = ({ number, key }: Pick<RowPlan, "number" | "key">): string => `${number} (${quoted(key)})`;

/** Consent covers every repeat, so the refusal must not hide one behind another. Nor may its advice lead into another. */
export function refusalOf(repeats: Repeat[]): RepeatedRowsError | undefined {
  const [first, second] = repeats;
  if (!first) return undefined;
  const findings = repeats.slice(0, TOLD_FINDINGS).map(({ finding }) => finding);
  const more = repeats.length > TOLD_FINDINGS ? [`There are ${repeats.length - TOLD_FINDINGS} more such cases.`] : [];
  const advice = second ? "Take those rows out of the file." : first.advice;
  const consent = "Only if none of them would repeat anything by mistake, use --run-again.";
  return new RepeatedRowsError([...findings, ...more, advice, consent].join(" "), second ? undefined : first.batch);
}

/** Rows that may be rows which have run, in another spelling or with a corrected cell. */
export function repeatsOfOwn({ rows, keyColumn, columns }: Starter, gone: EarlierRow[]): Repeat[] {
  const fresh = rows.filter(({ need, isKnown }) => need === "new" && !isKnown);
  const spellings = new Map(gone.flatMap((row) => (row.left.as === "pending" ? [] : [[loosely(row.key), row]])));
  // With both spellings in one file, as 1-11 and 11-1, they are two rows unless nothing else tells them apart.
  const markOf = ({ key, inputs }: RowPlan) =>
    [key, ...[...columns.keys()].map((name) => plainValue(inputs[name] ?? ""))].map(loosely).join("\n");
  const twins = new Map(
    (fresh.length > 0 && columns.size > 1 ? rows : []).flatMap((row) =>
      row.need === "new" ? [] : [[markOf(row), row]],
    ),
  );
  const respelt = fresh.flatMap((row) => {
    const [old, twin] = [spellings.get(loosely(row.key)), twins.get(markOf(row))];
    if (twin && keyColumn !== undefined) {
      const finding = `Row ${whichRow(row)} differs from row ${whichRow(twin)}, which has run, only in how its key is written.`;
      return { rows: [row], finding, advice: "If they are one row, take it out of the file." };
    }
    if (!old) return [];
    const finding = `Row ${row.number} has the key ${quoted(row.key)}, and ${quoted(old.key)} has run and is gone from the file.`;
    return { rows: [row], finding, advice: "If they are one row, put the key back." };
  });
  if (keyColumn !== undefined) return respelt;
  const others = fresh.filter((row) => !spellings.has(loosely(row.key)));
  return [...respelt, ...corrections(others, gone), ...replaced(rows, gone)];
}

function corrections(fresh: RowPlan[], gone: EarlierRow[]): Repeat[] {
  const sent = gone.filter(({ left }) => left.sent);
  const [first, last] = [fresh[0], sent.at(-1)];
  if (!first || !last) return [];
  // The likeliest pair shares a cell that few rows have, and that is not just a number.
  const having = new Map<string, { row: EarlierRow; times: number }>();
  for (const row of sent)
    for (const cell of row.cells) having.set(cell, { row, times: (having.get(cell)?.times ?? 0) + 1 });
  let best = { row: first, old: last, score: 0 };
  for (const row of fresh)
    for (const cell of row.cells.filter(Boolean)) {
      const { row: old, times = Infinity } = having.get(cell) ?? {};
      const score = ((/\p{L}/u.test(cell) ? 2 : 0) + (/\d/.test(cell) ? 1 : 0)) / times;
      if (old && score > best.score) best = { row, old, score };
    }
  const finding =
    `Row ${whichRow(best.row)} is new, and row ${whichRow(best.old)} of ${best.old.file} has sent something and is gone from the file. ` +
    `The batch has no key column, so the new row may be a correction of that one, whose task is ${best.old.id}.` +
    (fresh.length > 1 ? ` The same may be so for ${count(fresh.length - 1, "other new row")}.` : "");
  return [{ rows: fresh, finding, advice: "Put a corrected row back as it was, and make the correction on the site." }];
}

/** A row fails, its correction is paid, and an old file or the results bring the first back. */
function replaced(rows: RowPlan[], gone: EarlierRow[]): Repeat[] {
  const back = rows.filter(
    ({ need, wasGone, isKnown }) => wasGone && (need === "retry" || (need === "new" && isKnown)),
  );
  const hasOthersRun =
    gone.some(({ left }) => left.sent) ||
    rows.some(({ need, wasGone }) => need !== "new" && !(wasGone && need === "retry"));
  const [first] = back;
  if (!first || !hasOthersRun) return [];
  const finding =
    `${count(back.length, "row")} had left the file and would now run, first row ${whichRow(first)}. ` +
    "The batch has no key column, so a row that has run since may be its correction.";
  return [{ rows: back, finding, advice: "If so, take it out of the file." }];
}
