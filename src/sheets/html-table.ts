// The "Excel export" of many ERPs is an HTML table named .xls.
import { Parser } from "htmlparser2";
import { UsageError } from "../base/errors.js";
import { styleOf, namesOf, rulesIn, type Attributes, type Names } from "./html-styles.js";
import { differsFromShown, hasDigit } from "./numbers.js";
import {
  HEADER_ROWS,
  MAX_CELLS,
  MAX_ROWS,
  NO_SHEET,
  quoted,
  tooMany,
  type Line,
  type Sheet,
  type SheetRequest,
} from "./sheet.js";
import { addsUpRows } from "./sum-formula.js";
import { fitsHeader, tableOf, widthOf } from "./table.js";

const UNSHOWN = /^(script|style|title|xml|template)$/;
const BLOCK = /^(br|p|div|li)$/;
const STRUCK = /^(s|del|strike)$/;
const RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const RAISED_IN_NUMBER = new RegExp(`\\d[., ]?[${RAISED_DIGITS}]`);

/** The one table that has the wanted columns. Each cell is the text that a browser would show. */
export function readHtmlTable(html: string, request: SheetRequest): Sheet {
  const { wanted } = request;
  const tables = tablesIn(html).filter(({ lines }) => lines.length > 0);
  const fitting = tables.filter(({ lines }) => fitsHeader(lines, wanted));
  if (fitting.length > 1)
    throw new UsageError(`It has ${fitting.length} tables with the columns. Give a file that has one.`);
  const chosen = fitting[0] ?? tables.toSorted((a, b) => b.lines.length - a.lines.length)[0];
  if (!chosen) throw new UsageError(NO_SHEET);
  const sheet = tableOf(chosen.lines, request, { ragged: true });
  const rows = chosen.lines.filter(({ number }) => number >= (sheet.rows[0]?.number ?? 0));
  for (const { lines, start } of tables) {
    const first = lines.find((line) => widthOf(line) >= Math.min(sheet.columns.length, 2));
    if (start > chosen.end && first && rows.some((row) => isLike(first, row)))
      throw new UsageError(
        `Its table seems to go on in another that has no header, at ${quoted(first.cells.find(Boolean) ?? "")}. ` +
          "Open it in a spreadsheet program, and save the rows that are to run as one table.",
      );
  }
  return sheet;
}

/** Whether a line looks like the data row: as many cells, and digits in a same column. A header has no digits. */
function isLike({ cells }: Line, row: Line): boolean {
  const sharesDigits = row.cells.some((cell, place) => hasDigit(cell) && hasDigit(cells[place]));
  return cells.length === row.cells.length && (sharesDigits || ![...cells, ...row.cells].some(hasDigit));
}

/** Puts one table's cells where they are drawn. */
class Grid {
  readonly lines: Line[] = [];
  /** The table's end offset in the HTML. */
  end = Infinity;
  private number = 0;
  private line: Line | undefined;
  private cell: { text: string; attributes: Attributes; struck?: boolean } | undefined;
  /** By column, a cell that reaches down from an earlier row. */
  private readonly spans = new Map<number, { text: string; lastRow: number }>();

  constructor(readonly start: number) {}

  beginRow(hidden: boolean, isFooter = false): void {
    this.endRow();
    this.line = { number: ++this.number, cells: [], flaws: {}, hidden };
    if (isFooter) this.line.total = "is in the table's footer";
  }

  beginCell(attributes: Attributes): void {
    this.endCell();
    if (!this.line) this.beginRow(false);
    this.cell = { text: "", attributes };
  }

  write(text: string, struck = false): void {
    if (!this.cell) return;
    this.cell.text += text;
    this.cell.struck ||= struck && text.trim() !== "";
  }

  endCell(): void {
    const { cell, line } = this;
    this.cell = undefined;
    if (!cell || !line) return;
    const { colspan, rowspan, "x:fmla": formula } = cell.attributes;
    const text = cell.text
      .replace(/ +/g, " ")
      .replace(/ ?\n[\n ]*/g, "\n")
      .trim();
    this.takeSpans(line);
    const [place, width] = [line.cells.length, Number(colspan) > 1 ? Math.floor(Number(colspan)) : 1];
    if (place + width > MAX_CELLS) throw tooMany("columns");
    const flaw = cell.struck
      ? "it has text that is struck out. Delete that text, or the row"
      : flawOf(text, cell.attributes);
    if (flaw && line.flaws) line.flaws[place] = flaw;
    if (formula && addsUpRows(formula, place, line.number)) line.total = `has the formula ${formula}`;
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

function flawOf(text: string, { "x:num": excel, sdval, sdnum = "" }: Attributes): string | undefined {
  if (RAISED_IN_NUMBER.test(text))
    return `${quoted(text)} has raised digits, which may be cents or a footnote. Write the number plainly`;
  // Excel and LibreOffice store the number beside its formatted text. A date's number counts days, so it is skipped.
  const value = excel ?? (/MM|YY/.test(sdnum) ? undefined : sdval);
  return value ? differsFromShown(text, Number(value)) : undefined;
}

function tablesIn(html: string): Grid[] {
  const rules = rulesIn(html);
  const [tables, open]: [Grid[], Grid[]] = [[], []];
  const elements: Names[] = [];
  /** Each open element's style, including what it inherits. */
  const styles: { hidden?: boolean; struck?: boolean; raised?: boolean }[] = [];
  const parser: Parser = new Parser({
    onopentag(name, attributes) {
      const outer = styles.at(-1) ?? {};
      const isFooter = elements.at(-1)?.[0] === "tfoot";
      elements.push(namesOf(name, attributes));
      const own = styleOf(rules, elements, attributes.style);
      const hidden = outer.hidden || own.hidden || UNSHOWN.test(name) || "hidden" in attributes;
      if (name === "table") open.push(new Grid(parser.startIndex));
      else if (name === "tr") open.at(-1)?.beginRow(hidden, isFooter);
      else if (name === "td" || name === "th") open.at(-1)?.beginCell(attributes);
      else if (BLOCK.test(name)) open.at(-1)?.write("\n");
      styles.push({
        // Hidden rows are read so that they can be refused. Hidden columns are read as in a workbook.
        hidden: hidden && !/^(tr|td|th)$/.test(name),
        struck: outer.struck || own.struck || STRUCK.test(name),
        raised: outer.raised || name === "sup",
      });
    },
    ontext(text) {
      const { hidden, struck, raised } = styles.at(-1) ?? {};
      const shown = raised ? text.replace(/\d/g, (digit) => RAISED_DIGITS.charAt(Number(digit))) : text;
      if (!hidden) for (const grid of open.slice(-2)) grid.write(shown.replace(/[\t\r\n]/g, " "), struck);
    },
    onclosetag(name) {
      elements.pop();
      styles.pop();
      if (name === "td" || name === "th") open.at(-1)?.endCell();
      if (name === "tr" || name === "table") open.at(-1)?.endRow();
      const table = name === "table" && open.pop();
      if (!table) return;
      table.end = parser.startIndex;
      tables.push(table);
    },
  });
  parser.end(html);
  return tables;
}
