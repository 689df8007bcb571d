// Filters, counts and sums a table file, so that the model need not read it.
import { z } from "zod";
import { amountIn } from "../../base/amounts.js";
import { UsageError } from "../../base/errors.js";
import { count, foldName } from "../../base/text.js";
import { PageError } from "../../browser/cdp/errors.js";
import { COMPARISONS, type RowCondition } from "../../loop/actions.js";
import { delimitedText, withByteOrderMark } from "../../sheets/format-sheet.js";
import { columnIndex, quoted, type Sheet, type SheetRow } from "../../sheets/sheet.js";
import { encodingArgument } from "../file-text.js";
import { fileNamed } from "../files.js";
import type { Handler } from "../handler.js";
import { tool } from "../tool.js";
import { checkTableName, csvName, tableName, tableText } from "./extract.js";
import { sheetOfFile } from "./table-files.js";

const SHOWN_ROWS = 20;
const SHOWN_GROUPS = 100;
/** Such as ▲, which is a minus in Japan and a rise elsewhere. */
const UNKNOWN_SIGN = /[\p{So}<>±~]/u;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;

const column = z.string().min(1).max(200);

export const browserQueryFile = tool({
  name: "browser_query_file",
  description: `Count, filter and sum the rows of a table file. Gives the count and the first ${SHOWN_ROWS} rows that meet all of where.`,
  effect: "read",
  shape: () => ({
    file: z.string().min(1).max(1000),
    where: z
      .array(z.strictObject({ column, is: z.enum(COMPARISONS), value: z.string().max(1000) }))
      .max(20)
      .optional()
      .describe("Write numbers as -1234.5."),
    sum: column.optional(),
    group_by: column.optional(),
    save_as: tableName.optional().describe("A new file for all those rows."),
    keep_totals: z.boolean().optional().describe("Count a row that was wrongly left out as a total."),
    decimal_mark: z.enum([".", ","]).optional(),
    encoding: encodingArgument,
  }),
  toAction: ({ group_by: groupBy, save_as: saveAs, keep_totals: keepsTotals, decimal_mark: mark, ...input }) => ({
    ...{ type: "queryFile", ...input, groupBy, keepsTotals, mark },
    saveAs: saveAs && csvName(saveAs),
  }),
});

export const queryFile: Handler<"queryFile"> = async (action, { files, tabs }) => {
  const { where = [], sum, groupBy, saveAs, keepsTotals, mark, encoding } = action;
  const file = fileNamed(action.file, files);
  const wanted = [...where.map((each) => each.column), sum ?? [], groupBy ?? []].flat();
  const request = { wanted, encoding, mayBeEmpty: true, totals: keepsTotals ? "keep" : "drop" } as const;
  const sheet = await sheetOfFile(file, files.artifacts, request).catch((error: unknown) => {
    throw error instanceof UsageError ? new PageError(error.message) : error;
  });
  const { columns, notes } = sheet;
  const spanned = file.table?.spanned;
  if (sum !== undefined && spanned && columnIndex(spanned, sum) >= 0)
    throw new PageError(`Some cells under ${quoted(sum)} span several rows, so a sum would count them more than once.`);
  const tests = where.map((condition) => testOf(condition, sheet, mark));
  const rows = sheet.rows.filter((row) => tests.every((test) => test(row)));
  const shortfall = file.table?.shortfall;
  const lines = [
    `${rows.length} of ${count(sheet.rows.length, "row")}.`,
    ...(sum === undefined ? [] : [`The sum of ${quoted(sum)} is ${sumOf(rows, amountsIn(sheet, sum, mark))}.`]),
    ...notes,
    ...(shortfall ? [`The file is an incomplete copy. ${shortfall}`] : []),
  ];
  if (saveAs !== undefined) {
    checkTableName(saveAs, files);
    const cells = rows.map((row) => row.cells.map(tabs.keyring.redact));
    const parts = [await files.artifacts.putJson(cells, { cached: false })];
    const csv = withByteOrderMark(Buffer.from(await delimitedText([columns, ...cells])));
    await files.keepTable(saveAs, csv, {
      columns,
      places: [...columns.keys()],
      parts,
      rows: rows.length,
      shortfall,
      spanned,
    });
    lines.push(`They are saved as ${JSON.stringify(saveAs)}.`);
  }
  if (groupBy === undefined)
    return `${lines.join(" ")}\n${tableText(
      columns,
      rows.slice(0, SHOWN_ROWS).map(({ cells }) => cells),
    )}`;
  const groups = new Map<string, SheetRow[]>();
  for (const row of rows) {
    const name = row.cells[columnIndex(columns, groupBy)] ?? "";
    groups
      .set(name, groups.get(name) ?? [])
      .get(name)
      ?.push(row);
  }
  const amounts = sum === undefined ? undefined : amountsIn(sheet, sum, mark);
  const shown = [...groups]
    .slice(0, SHOWN_GROUPS)
    .map(([name, own]) => [name, `${own.length}`, ...(amounts ? [sumOf(own, amounts)] : [])]);
  lines.push(
    `They are in ${count(groups.size, "group")}${groups.size > SHOWN_GROUPS ? `, of which these are the first ${SHOWN_GROUPS}` : ""}.`,
  );
  return `${lines.join(" ")}\n${tableText([groupBy, "rows", ...(amounts ? ["sum"] : [])], shown)}`;
};

type Mark = "." | ",";
type AmountOf = (row: SheetRow) => { amount: number; unit: string } | undefined;

/** Reads a column's cells as numbers. One with no digit has none. @throws PageError unless they have one reading */
function amountsIn({ columns, rows }: Sheet, name: string, given: Mark | undefined): AmountOf {
  const cellOf = ({ cells }: SheetRow) => (cells[columnIndex(columns, name)] ?? "").normalize("NFKC");
  const filled = rows.filter((row) => /\p{Nd}/u.test(cellOf(row)));
  const isNumber = (cell: string, mark: Mark) => amountIn(cell, mark) !== undefined && !UNKNOWN_SIGN.test(cell);
  const marks: Mark[] = given ? [given] : [".", ","];
  const strangers = marks.map((mark) => filled.find((row) => !isNumber(cellOf(row), mark)));
  const [mark, other] = marks.filter((_, at) => !strangers[at]);
  const stranger = strangers.toSorted((a, b) => (b?.number ?? 0) - (a?.number ?? 0))[0];
  if (!mark)
    throw new PageError(
      `Row ${stranger?.number} has ${quoted(stranger ? cellOf(stranger) : "")} under ${quoted(name)}, which is no number like the others.`,
    );
  const unclear = other && filled.find((row) => amountIn(cellOf(row), mark) !== amountIn(cellOf(row), other));
  if (unclear)
    throw new PageError(`${quoted(cellOf(unclear))} under ${quoted(name)} can be read in two ways. Give decimal_mark.`);
  return (row) => {
    const amount = amountIn(cellOf(row), mark);
    return amount === undefined ? undefined : { amount, unit: cellOf(row).replace(/[^\p{L}\p{Sc}%]/gu, "") };
  };
}

/** Each currency has a sum of its own. */
function sumOf(rows: SheetRow[], amountOf: AmountOf): string {
  const millionths = new Map<string, bigint>();
  for (const { amount, unit } of rows.flatMap((row) => amountOf(row) ?? []))
    millionths.set(
      unit,
      (millionths.get(unit) ?? 0n) + BigInt(amount.toLocaleString("en", SIX_PLACES).replace(".", "")),
    );
  const written = (sum: bigint) =>
    `${sum < 0n ? "-" : ""}${`${sum < 0n ? -sum : sum}`
      .padStart(7, "0")
      .replace(/\d{6}$/, ".$&")
      .replace(/\.?0{1,6}$/, "")}`;
  return [...millionths].map(([unit, sum]) => `${written(sum)} ${unit}`.trim()).join(" and ") || "0";
}

const SIX_PLACES = { useGrouping: false, minimumFractionDigits: 6, maximumFractionDigits: 6 };

function testOf(
  { column: name, is, value }: RowCondition,
  sheet: Sheet,
  mark: Mark | undefined,
): (row: SheetRow) => boolean {
  const [place, wanted] = [columnIndex(sheet.columns, name), foldName(value)];
  const textOf = ({ cells }: SheetRow) => foldName(cells[place] ?? "");
  const number = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(wanted) ? Number(wanted) : undefined;
  if (is === "contains") return (row) => textOf(row).includes(wanted);
  if (is === "=" || is === "!=") {
    const amountOf = number === undefined ? undefined : numbersIfAny(sheet, name, mark);
    return (row) =>
      (textOf(row) === wanted || (amountOf !== undefined && amountOf(row)?.amount === number)) === (is === "=");
  }
  const holds = (order: number) => ({ "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0 })[is];
  if (number !== undefined) {
    const amountOf = amountsIn(sheet, name, mark);
    return (row) => holds((amountOf(row)?.amount ?? NaN) - number);
  }
  if (!ISO_DATE.test(wanted) || sheet.rows.some((row) => textOf(row) && !ISO_DATE.test(textOf(row))))
    throw new PageError(`${is} compares only numbers, and dates that the file and you both write as 2027-01-31.`);
  return (row) => textOf(row) !== "" && holds(textOf(row).slice(0, wanted.length).localeCompare(wanted, "en"));
}

/** A column of codes, such as 007 and A-1, is compared as text. */
function numbersIfAny(sheet: Sheet, name: string, mark: Mark | undefined): AmountOf | undefined {
  const cells = sheet.rows
    .map((row) => row.cells[columnIndex(sheet.columns, name)] ?? "")
    .filter((cell) => /\d/.test(cell));
  const isNumber = (cell: string) =>
    !/^0\d|\p{L}[-_/#]?\d/u.test(cell) && (amountIn(cell, ".") ?? amountIn(cell, ",")) !== undefined;
  return cells.every(isNumber) ? amountsIn(sheet, name, mark) : undefined;
}
