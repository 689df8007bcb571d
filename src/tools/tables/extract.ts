import { z } from "zod";
import { asPageContent, clip, count, oneLine } from "../../base/text.js";
import { PageError } from "../../browser/cdp/errors.js";
import { StoreError } from "../../store/backend.js";
import { safeName, type TaskFiles } from "../../store/task-files.js";
import type { Handler } from "../handler.js";
import { refArgument, tabTool } from "../tool.js";
import { Extraction, type Findings } from "./extraction.js";
import { hintsIn } from "./stated-totals.js";
import type { CopyState } from "./table-copy.js";
import { TableReader } from "./table-reader.js";

export const tableName = z.string().trim().min(1).max(200);

export const csvName = (name: string): string => safeName(/\.csv$/i.test(name) ? name : `${name}.csv`);

/** A table replaces an earlier table of its name, and no other file. */
export function checkTableName(name: string, files: TaskFiles): void {
  const refusal = files.whyNotTable(name);
  if (refusal) throw new PageError(refusal);
}

export const browserExtract = tabTool({
  name: "browser_extract",
  description:
    "Copy a whole table or grid exactly into a CSV file of the task, also its rows that are out of view. " +
    "Use this rather than retyping rows. For a list in pages, begin on the first and give next.",
  effect: "input",
  shape: () => ({
    ref: refArgument.describe("The table, or anything in it."),
    name: tableName,
    next: refArgument.optional().describe("The control that turns the page or loads more."),
  }),
  toAction: (input) => ({ type: "extract", ...input, name: csvName(input.name) }),
});

export const extract: Handler<"extract"> = async ({ ref, name, next }, context) => {
  const { files } = context;
  checkTableName(name, files);
  const extraction = new Extraction(context, await TableReader.open(context, ref, next), name);
  try {
    await extraction.run();
    const { copy, findings } = extraction;
    const { rows, parts, pages, first, asides } = copy.state;
    const { columns, places, spanned } = copy.layout();
    const { shortfall, assurance } = judged(copy.state, findings, next !== undefined);
    await files.keepTable(name, await copy.csv(), { columns, places, spanned, parts, rows, shortfall });
    if (!findings.mayGoOn) await copy.forget();
    const lines = [
      `${shortfall ? "INCOMPLETE. " : ""}Copied ${count(rows, "row")}${pages > 1 ? ` from ${pages} pages` : ""} into ${JSON.stringify(name)}.`,
      shortfall ?? assurance,
      !shortfall && !findings.closing && findings.lastPress,
      findings.mayGoOn && "Once the page is in order, call again with the same name to go on.",
      findings.resumedAt && `An earlier call had copied ${findings.resumedAt} of them.`,
      findings.twice > 0 && `${count(findings.twice, "row")} stood on two pages in a row, and both are in the file.`,
      asides.count > 0 &&
        `Left out: ${count(asides.count, "row")} with no record, such as ${quote(asides.sample ?? "")}.`,
    ];
    const sample = first.map((cells) => places.map((place) => cells[place] ?? ""));
    return { ok: !shortfall, text: `${lines.filter(Boolean).join(" ")}\n${tableText(columns, sample)}` };
  } catch (error) {
    throw error instanceof StoreError ? new PageError("The store failed. Call again with the same name.") : error;
  }
};

export function tableText(columns: string[], rows: string[][]): string {
  const line = (cells: string[]) => clip(JSON.stringify(cells.map((cell) => clip(cell, 200))), 2000);
  return asPageContent([`Columns: ${line(columns)}`, ...rows.map(line)].join("\n"));
}

const quote = (text: string) => JSON.stringify(clip(oneLine(text), 100));

/** Compares the copy with what the page says of its list. */
function judged(state: CopyState, findings: Findings, isPaged: boolean): { shortfall?: string; assurance?: string } {
  const { rows, pages, asides } = state;
  const { obstacle, opening, closing = opening, rowCount = 0, texts, beganElsewhere } = findings;
  const says = closing && `The page says ${quote(closing.text)}.`;
  if (obstacle) return { shortfall: ["It could not reach the end.", obstacle, says].filter(Boolean).join(" ") };
  const advice = isPaged ? "" : " If the list has pages, go to the first, and give next.";
  const copied = closing?.of === "pages" ? pages : rows;
  // A first page that says "10 of more than 10" has stated no total.
  if (closing && opening?.of === closing.of && opening.total > opening.reached && opening.total !== closing.total)
    return {
      shortfall: `The list changed meanwhile: its first page said ${quote(opening.text)}. ${says} Copy it again.`,
    };
  if (closing && closing.reached > copied)
    return { shortfall: `${says} The copy did not begin on the first page, or a page was skipped.${advice}` };
  if (closing && closing.total !== copied)
    return {
      shortfall: `${says} ${closing.total > copied ? `It could not reach the end.${advice}` : "Some rows came twice."}`,
    };
  if (closing) return { assurance: `That is all: the page says ${quote(closing.text)}.` };
  if (rows + asides.count < rowCount)
    return { shortfall: `The grid says that it has ${rowCount} rows. It could not reach the end.${advice}` };
  const { agreeing, others } = hintsIn(texts, state);
  if (rows === rowCount) return { assurance: "That is all, by the grid's own count." };
  if (agreeing && others.length === 0) return { assurance: `The page says ${quote(agreeing)}.` };
  if (beganElsewhere)
    return {
      shortfall: "An earlier call began with other rows, so this may not be the first page. Go there, and call again.",
    };
  if (others.length === 0) return { assurance: "The page states no total to check that against." };
  return {
    assurance: `Check that: the page says ${[...others, agreeing ?? []].flat().map(quote).join(" and ")}. If that counts this list, rows are missing.${advice}`,
  };
}
