import { promisify } from "node:util";
import * as xlsx from "@e965/xlsx";
import yauzl from "yauzl";
import { messageOf, UsageError } from "../base/errors.js";
import { foldName, sizeOf } from "../base/text.js";
import { amountIn } from "../base/amounts.js";
import { hiddenValue, isSameNumber, plainNumber } from "./numbers.js";
import { MAX_CELLS, MAX_UNPACKED_BYTES, quoted, tooMany, type Line, type Sheet, type SheetRequest } from "./sheet.js";
import { addsUpRows } from "./sum-formula.js";
import { fitsHeader, tableOf } from "./table.js";

const MAX_ENTRIES = 10_000;
const NO_FORMAT = /^(general|@)$/i;
/** These two formats depend on the reader's region, so the file does not say whether the day comes first. */
const REGIONAL: Record<string, string> = { "m/d/yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm" };
const formats = xlsx.SSF as {
  format(code: string, value: number, options?: { date1904?: boolean }): string;
  is_date(code: string): boolean;
};

/** The sheet that is named, or else the one visible sheet that has the wanted columns. Each cell is the text it shows. */
export async function readWorkbook(data: Buffer | string, request: SheetRequest): Promise<Sheet> {
  const { wanted, sheet: named } = request;
  const book = await open(data);
  const { Sheets: states = [], WBProps: { date1904 } = {} } = book.Workbook ?? {};
  const names = book.SheetNames.filter((name, index) =>
    named === undefined ? !states[index]?.Hidden : foldName(name) === foldName(named),
  );
  const sheets = names.map((name) => ({ name, lines: linesOf(book.Sheets[name] ?? {}, date1904) }));
  const fitting = sheets.filter(({ lines }) => fitsHeader(lines, wanted));
  if (fitting.length > 1) {
    const both = fitting.map(({ name }) => quoted(name)).join(" and ");
    throw new UsageError(`The sheets ${both} each have the columns. Name the one that you mean, with --sheet.`);
  }
  const chosen = fitting[0] ?? sheets.find(({ lines }) => lines.length > 0) ?? sheets[0];
  if (!chosen)
    throw new UsageError(`It has no such sheet. Its sheets are: ${book.SheetNames.map(quoted).join(", ") || "none"}.`);
  const notes = book.SheetNames.length > 1 && named === undefined ? [`The sheet ${quoted(chosen.name)} is used.`] : [];
  const table = tableOf(chosen.lines, request);
  return { ...table, notes: [...notes, ...table.notes] };
}

async function open(data: Buffer | string): Promise<xlsx.WorkBook> {
  try {
    const isText = typeof data === "string";
    if (!isText && data.toString("latin1", 0, 2) === "PK") await checkUnpackedSize(data);
    const book = xlsx.read(data, {
      type: isText ? "string" : "buffer",
      dense: true,
      cellNF: true,
      cellStyles: true,
      cellHTML: false,
    });
    if (!isText && book.bookType === "ods" && hidesRows(data))
      throw new UsageError("It has hidden or filtered rows, which may not be meant to run. Show them or delete them.");
    return book;
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (/password|encrypt/i.test(messageOf(error))) throw new UsageError("It has a password. Save a copy without one.");
    throw new UsageError(`It is damaged, or is no workbook: ${messageOf(error)}`);
  }
}

/** The library does not say which rows of an ods file are hidden. */
function hidesRows(ods: Buffer): boolean {
  const zip = xlsx.CFB as {
    read(data: Buffer, options: object): unknown;
    find(archive: unknown, name: string): { content: Uint8Array };
  };
  const { content } = zip.find(zip.read(ods, { type: "buffer" }), "/content.xml");
  return /<table:table-row\b[^>]*table:visibility="(collapse|filter)"/.test(Buffer.from(content).toString());
}

/** An archive may lie about its sizes, so each part is unpacked and dropped. yauzl stops at the size that was claimed. */
async function checkUnpackedSize(data: Buffer): Promise<void> {
  const zip = await promisify<Buffer, yauzl.Options, yauzl.ZipFile>(yauzl.fromBuffer)(data, { lazyEntries: true });
  if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has over ${MAX_ENTRIES} parts`);
  let total = 0;
  await new Promise((resolve, reject) => {
    zip.on("error", reject).on("end", resolve);
    zip.on("entry", (entry: yauzl.Entry) => {
      if ((total += entry.uncompressedSize) > MAX_UNPACKED_BYTES)
        return reject(new UsageError(`Unpacked, it has over ${sizeOf(MAX_UNPACKED_BYTES)}, which is the limit.`));
      zip.openReadStream(entry, (error, stream) => {
        if (error) return reject(error);
        stream.on("error", reject).on("end", () => zip.readEntry());
        stream.resume();
      });
    });
    zip.readEntry();
  });
}

function linesOf(sheet: xlsx.WorkSheet, date1904: boolean | undefined): Line[] {
  const grid = (sheet["!data"] ?? []) as ((xlsx.CellObject | undefined)[] | undefined)[];
  // A cell that is merged down a column shows its value beside each of those rows.
  for (const { s: first, e: last } of sheet["!merges"] ?? []) {
    for (const row of grid.slice(first.r + 1, last.r + 1))
      if (row?.some(isFilled)) row[first.c] = grid[first.r]?.[first.c];
  }
  return grid.flatMap((row = [], index): Line[] => {
    const filled = row.slice(0, row.findLastIndex(isFilled) + 1);
    if (filled.length === 0) return [];
    if (filled.length > MAX_CELLS) throw tooMany("columns");
    const flaws: Line["flaws"] = {};
    let total: string | undefined;
    const cells = Array.from(filled, (cell, place) => {
      const text = cell ? shownText(cell, date1904) : "";
      const flaw = cell && flawOf(cell, text);
      const address = () => xlsx.utils.encode_cell({ r: index, c: place });
      const hides =
        cell && text !== undefined && hidesValue(cell, text) && `in ${address()}, ${hiddenValue(text, Number(cell.v))}`;
      if (flaw || hides) flaws[place] = flaw || hides || "";
      if (cell?.f && addsUpRows(cell.f, place, index + 1)) total ??= `has the formula =${cell.f} in ${address()}`;
      return text ?? String(cell?.v);
    });
    return [{ number: index + 1, cells, flaws, total, hidden: sheet["!rows"]?.[index]?.hidden }];
  });
}

function isFilled(cell: xlsx.CellObject | undefined): boolean {
  return cell !== undefined && (cell.f !== undefined || (cell.v ?? "") !== "");
}

function flawOf({ t: type, v: value, f: formula, z: format }: xlsx.CellObject, text?: string): string | undefined {
  if (formula && (type === "z" || value === undefined))
    return "its formula has never been worked out. Open the file in a spreadsheet program, and save it";
  if (type === "n" && Math.abs(Number(value)) >= 1e15)
    return "a number of over 15 digits has lost the last of them. Format the column as text";
  return text === undefined
    ? `its format, ${quoted(String(format))}, is not understood. Choose a usual one`
    : undefined;
}

/** A format without its literal text, colours and padding. */
const bareOf = (format: string) => format.replace(/"[^"]*"|[\\_*].|\[[^\]<>=]*\]/g, "");

/** An ISO format to replace a date format that depends on the region or uses another calendar. */
function isoFormatFor(format: string): string | undefined {
  const bare = bareOf(format);
  const isDate = /^[^0#]*[dmy][^0#]*$/i.test(bare) && !/general/i.test(bare);
  // The letters g, e and b stand for an era and its years. A long locale code names a calendar, of which 1 and 2 are Gregorian.
  const hasOtherYears = /[geb]/i.test(bare) || /\[\$-\w*(0[3-9a-f]|1\w)\w{4}\]/i.test(format);
  return isDate && hasOtherYears ? `yyyy-mm-dd${/h/i.test(bare) ? " hh:mm" : ""}` : REGIONAL[format];
}

/** Whether a number's format rounds it, scales it or drops its sign. */
function hidesValue({ t: type, v: value, z: given = "General" }: xlsx.CellObject, text: string): boolean {
  const format = String(given);
  if (type !== "n" || typeof value !== "number" || NO_FORMAT.test(format) || formats.is_date(format)) return false;
  // An ods file has its own text for each cell, which need not follow the format.
  if (amountIn(text, ".") === value) return false;
  const bare = bareOf(format);
  const digits = formats.format(bare, value).trim();
  const [, whole = "0", above, below] = /(?:(\d+)\s+)?(\d+)\s*\/\s*(\d+)/.exec(bare.includes("?/") ? digits : "") ?? [];
  const size = below
    ? Number(whole) + Number(above) / Number(below)
    : Number(digits.replace(/(?<!E)[+-]|[^\d.E+-]/g, ""));
  const losesSign = value < 0 && formats.format(format, value).trim() === formats.format(format, -value).trim();
  return losesSign || !isSameNumber(digits.includes("%") ? size / 100 : size, Math.abs(value));
}

/** Undefined if the cell's format is not understood. */
function shownText(cell: xlsx.CellObject, date1904?: boolean): string | undefined {
  const { t: type, v: value, w: text } = cell;
  const format = String(cell.z ?? "General");
  if (type === "z") return "";
  if (type !== "n" || typeof value !== "number") return text ?? String(value ?? "");
  // The library would shorten an unformatted number, as in 1.23457E+11.
  if (NO_FORMAT.test(format)) return plainNumber(value);
  const iso = isoFormatFor(format);
  if (text !== undefined && !iso) return text;
  try {
    // The library fails on the unescaped dots of dd.mm.yyyy.
    return formats.format(iso ?? format.replace(/(?<=[dmy])\./gi, "\\."), value, { date1904 });
  } catch {
    return undefined;
  }
}
