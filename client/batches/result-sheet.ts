// A batch's results as a file: each row's own columns, and then what became of it.
import { receiptWords } from "../../src/approvals/receipt-words.js";
import { foldName, oneLine } from "../../src/base/text.js";
import type { BatchRun } from "../../src/batches/batch-records.js";
import { templatesOf } from "../../src/batches/batch-setup.js";
import { isRecord } from "../../src/batches/stage-outputs.js";
import { changesIn, evidenceIn, isOpenDoubt, type ApprovalGiven, type TaskResult } from "../../src/loop/task.js";
import type { SheetFormat } from "../../src/sheets/sheet.js";
import { writeSheet } from "../../src/sheets/write-sheet.js";
import type { BatchRow } from "./batch-rows.js";
import { columnsOf } from "./batch-status.js";

/** Past this many fields in all, `output` is one column of JSON. */
const MAX_OUTPUT_COLUMNS = 200;

const inWords = ({ decision, by, text }: ApprovalGiven) =>
  `${decision === "approve" ? "approved" : "rejected"}${by ? ` by ${by}` : ""}${text ? `: ${text}` : ""}`;

const resultsOf = ({ earlierStages = [], result }: BatchRow): TaskResult[] => [
  ...earlierStages,
  ...(result ? [result] : []),
];

/** Whether each of its stages that changed something is verified. */
export function isVerified(row: BatchRow): boolean {
  const results = resultsOf(row);
  const hasChanges = ({ writes }: TaskResult) => changesIn(writes).some(({ background }) => !background);
  return results.some(({ verified }) => verified) && results.every((result) => result.verified || !hasChanges(result));
}

/** The fields of all the row's stages. */
function outputOf(row: BatchRow): unknown {
  const outputs = resultsOf(row).flatMap(({ output }) => (output === undefined ? [] : [output]));
  return outputs.length > 1 && outputs.every(isRecord)
    ? Object.fromEntries(outputs.flatMap(Object.entries))
    : outputs.at(-1);
}

export function resultSheet(batch: BatchRun, rows: BatchRow[], format: SheetFormat): Promise<Uint8Array> {
  const options = templatesOf(batch).map((template) => template.options);
  const outputs = rows.map(outputOf).filter((output) => output !== undefined);
  const named = [...options.map(({ outputSchema }) => outputSchema?.properties), ...outputs];
  const all = [...new Set(named.filter(isRecord).flatMap((each) => Object.keys(each)))];
  const fields = all.length <= MAX_OUTPUT_COLUMNS && outputs.every(isRecord) ? all : undefined;
  const occasional: [name: string, isWanted: unknown, cell: (row: BatchRow) => unknown][] = [
    [
      "outcome",
      options.some(({ outcomes }) => outcomes),
      (row) => resultsOf(row).findLast(({ outcome }) => outcome)?.outcome,
    ],
    ["stage", batch.stages, ({ stage }) => stage],
    ["note", batch.source, ({ note }) => note],
    ["earlier_file", batch.earlier, ({ earlierFile }) => earlierFile],
  ];
  const extras = occasional.filter(([, isWanted, cell]) => isWanted ?? rows.some(cell));
  const added = [
    ...["status", "reason", "result", ...(fields?.map((field) => `output.${field}`) ?? ["output"])],
    ...["files", "approvals", "writes", "writes_in_doubt", "task", "verified", "receipts", "errors"],
    ...extras.map(([name]) => name),
  ];
  const listed = <Item>(items: Item[], words: (item: Item) => string) =>
    format.startsWith("json") ? items : items.map(words).join(" | ");
  const lines = rows.map((row) => {
    const { cells, status, id, result } = row;
    const [results, output] = [resultsOf(row), outputOf(row)];
    const writes = results.length > 0 ? results.flatMap((each) => each.writes) : undefined;
    const evidence = results.map((each) => evidenceIn(each.writes));
    const own = (field: string) => (isRecord(output) && Object.hasOwn(output, field) ? output[field] : undefined);
    return [
      ...[...cells, status, result?.status === "maxSteps" ? "max_steps" : result?.reason, result?.result],
      ...(fields?.map(own) ?? [output]),
      listed(
        results.flatMap(({ files }) => files.map(({ path, name }) => path || name)),
        String,
      ),
      listed(
        results.flatMap(({ approvals = [] }) => approvals),
        inWords,
      ),
      writes && changesIn(writes).length,
      writes?.filter(isOpenDoubt).length,
      id,
      result && isVerified(row),
      listed(
        evidence.flatMap(({ receipts }) => receipts),
        receiptWords,
      ),
      listed(
        evidence.flatMap(({ errors }) => errors),
        oneLine,
      ),
      ...extras.map(([, , cell]) => cell(row)),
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
