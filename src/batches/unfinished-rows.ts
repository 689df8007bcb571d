// A search does not find a row that is half done, if its first stage took it off the site's list. It is finished all the same.
import type { Sheet } from "../sheets/sheet.js";
import { inBatches } from "../store/store.js";
import type { TaskRecords } from "../store/task-records.js";
import type { Consent } from "./batch-records.js";
import { stageCountOf, type BatchSetup } from "./batch-setup.js";
import { aligner, mergedColumns, type History } from "./row-history.js";
import { keyedRows, keyingOf } from "./row-keys.js";
import { courseOf, firstIdIn, isUnfinished } from "./row-tasks.js";

interface Carrying extends Consent {
  setup: BatchSetup;
  history: History;
  /** The last run would still have started its other rows. */
  isLastOpen: boolean;
}

/** The sheet with the earlier rows that are to go on, and those rows' keys. */
export async function withUnfinished(
  records: TaskRecords,
  sheet: Sheet,
  { setup, history, isLastOpen, retryFailed, resend = [] }: Carrying,
): Promise<{ sheet: Sheet; carried: Set<string> }> {
  const found = new Set(keyedRows(sheet, keyingOf(setup), setup.template.options.inputs).map(({ key }) => key));
  const resent = new Set(resend.flatMap((given) => [given, firstIdIn(setup.name, given)]));
  const absent = history.rows.filter(({ key, left }) => !found.has(key) && (!left || left.as === "failed"));
  const wanted = await inBatches(absent, async ({ key, id, turn, left }) => {
    const first = firstIdIn(setup.name, id);
    if (resent.has(key) || resent.has(first)) return true;
    if (turn === undefined && !retryFailed) return false;
    const course = await courseOf(records, first, stageCountOf(setup));
    const { done, last } = course;
    if (isUnfinished(course) || (!last && isLastOpen && !left)) return true;
    return retryFailed === true && done.length > 0 && last?.conclusion?.result.status !== "success";
  });
  const carried = absent.filter((_, at) => wanted[at]);
  if (carried.length === 0) return { sheet, carried: new Set() };
  const columns = mergedColumns(sheet.columns, history.columns);
  const [own, old] = [aligner(sheet.columns, columns), aligner(history.columns, columns)];
  const next = (sheet.rows.at(-1)?.number ?? 0) + 1;
  const rows = [
    ...sheet.rows.map((row) => ({ ...row, cells: own(row.cells) })),
    ...carried.map(({ cells }, at) => ({ number: next + at, cells: old(cells) })),
  ];
  return { sheet: { ...sheet, columns, rows }, carried: new Set(carried.map(({ key }) => key)) };
}
