// Many an ERP's "Excel export" is a web page with a table, under a name that ends in .xls.
import { Parser } from "htmlparser2";
import { UsageError } from "../loop/errors.js";
import { differsFromShown } from "./numbers.js";
import { HEADER_ROWS, MAX_COLUMNS, MAX_ROWS, NO_SHEET, tooMany, type Line, type Sheet } from "./sheet.js";
import { fitsHeader, tableOf } from "./table.js";
import { addsUpRows } from "./totals.js";

type Attributes = Record<string, string | undefined>;

const UNSHOWN = /^(script|style|title|xml|template)$/;
const BLOCK = /^(br|p|div|li)$/;

const isHidden = ({ hidden, style = "" }: Attributes) => hidden !== undefined || /display\s*:\s*none/i.test(style);

/** The one table that has the wanted columns. Each cell is the text that a browser would show. */
export function readHtmlTable(html: string, wanted: string[]): Sheet {
  const tables = tablesIn(html).filter((lines) => lines.length > 0);
  const fitting = tables.filter((lines) => fitsHeader(lines, wanted));
  if (fitting.length > 1)
    throw new UsageError(`It has ${fitting.length} tables with the columns. Give a file that has one.`);
  const chosen = fitting[0] ?? tables.toSorted((a, b) => b.length - a.length)[0];
  if (!chosen) throw new UsageError(NO_SHEET);
  return tableOf(chosen, wanted, { ragged: true });
}

/** Puts one table's cells where they are drawn. */
class Grid {
  readonly lines: Line[] = [];
  private number = 0;
  private line: Line | undefined;
  private cell: { text: string; attributes: Attributes } | undefined;
  /** By column, a cell that reaches down from an earlier row. */
  private readonly spans = new Map<number, { text: string; lastRow: number }>();

  beginRow(hidden: boolean): void {
    this.endRow();
    this.line = { number: ++this.number, cells: [], flaws: {}, hidden };
  }

  beginCell(attributes: Attributes): void {
    this.endCell();
    if (!this.line) this.beginRow(false);
    this.cell = { text: "", attributes };
  }

  write(text: string): void {
    if (this.cell) this.cell.text += text;
  }

  endCell(): void {
    const { cell, line } = this;
    this.cell = undefined;
    if (!cell || !line) return;
    const { colspan, rowspan, "x:num": value, "x:fmla": formula } = cell.attributes;
    const text = cell.text
      .replace(/ +/g, " ")
      .replace(/ ?\n[\n ]*/g, "\n")
      .trim();
    this.takeSpans(line);
    const [place, width] = [line.cells.length, Number(colspan) > 1 ? Math.floor(Number(colspan)) : 1];
    if (place + width > MAX_COLUMNS * 5) throw tooMany("columns");
    // Excel's own pages keep the number beside the text that its format has made of it.
    const flaw = value && differsFromShown(text, Number(value));
    if (flaw && line.flaws) line.flaws[place] = flaw;
    if (formula && addsUpRows(formula, place, line.number)) line.sum = formula;
    for (const each of [text, ...Array<string>(width - 1).fill("")]) {
      if (Number(rowspan) > 1)
        this.spans.set(line.cells.length, { text: each, lastRow: line.number + Number(rowspan) - 1 });
      line.cells.push(each);
    }
  }

  endRow(): void {
    this.endCell();
    const { line } = this;
    this.line = undefined;
    if (!line?.cells.some(Boolean)) return;
    this.takeSpans(line);
    if (this.lines.push(line) > MAX_ROWS + HEADER_ROWS) throw tooMany("rows");
  }

  private takeSpans({ cells, number }: Line): void {
    for (let span; (span = this.spans.get(cells.length)) && span.lastRow >= number;) cells.push(span.text);
  }
}

function tablesIn(html: string): Line[][] {
  const [tables, open]: [Line[][], Grid[]] = [[], []];
  /** For each open element, whether it or one around it is not shown. */
  const unshown: boolean[] = [];
  const parser = new Parser({
    onopentag(name, attributes) {
      unshown.push(unshown.at(-1) === true || UNSHOWN.test(name) || isHidden(attributes));
      if (name === "table") open.push(new Grid());
      else if (name === "tr") open.at(-1)?.beginRow(unshown.at(-1) === true);
      else if (name === "td" || name === "th") open.at(-1)?.beginCell(attributes);
      else if (BLOCK.test(name)) open.at(-1)?.write("\n");
      // A hidden row is read, so that it can be refused, and so is a hidden column, as in a workbook.
      if (/^(tr|td|th)$/.test(name)) unshown.splice(-1, 1, false);
    },
    ontext(text) {
      if (!unshown.at(-1)) for (const grid of open.slice(-2)) grid.write(text.replace(/[\t\r\n]/g, " "));
    },
    onclosetag(name) {
      unshown.pop();
      if (name === "td" || name === "th") open.at(-1)?.endCell();
      if (name === "tr" || name === "table") open.at(-1)?.endRow();
      if (name === "table") tables.push(open.pop()?.lines ?? []);
    },
  });
  parser.end(html);
  return tables;
}
