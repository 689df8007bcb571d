import { UsageError } from "../loop/errors.js";
import { encodingOf } from "../tools/file-text.js";
import { quoted, type Sheet, type SheetRequest } from "./sheet.js";

/** The first bytes of a zip archive, and of Excel's older files. */
export const isWorkbook = (data: Buffer): boolean => /^(504b0304|d0cf11e0)/.test(data.toString("hex", 0, 4));

/** Goes by the content, since many a .csv has tabs and many a .xls is text. */
export async function parseSheet(bytes: Uint8Array, request: SheetRequest): Promise<Sheet> {
  const data = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (isWorkbook(data)) return (await import("./workbook.js")).readWorkbook(data, request);
  if (request.sheet !== undefined) throw new UsageError("It is no workbook, so it has no sheets to choose from.");
  const encoding = request.encoding ?? (await encodingOf(data));
  // Exports of a fixed width pad their fields with NUL.
  const text = decode(data, encoding).replaceAll("\0", "");
  if (/[\cA-\cH]|^%PDF|^\s*<(!doctype|html|\?xml|table)/i.test(text.slice(0, 4000)))
    throw new UsageError("It is not CSV, TSV, xlsx, JSON or JSONL. Save it as one of those.");
  const sheet = /^\s*(\{\s*["}]|\[\s*[[{\]])/.test(text)
    ? (await import("./json-rows.js")).readJsonRows(text, request.wanted)
    : (await import("./delimited.js")).readDelimited(text, request.wanted);
  if (request.encoding !== undefined || encoding.startsWith("utf")) return sheet;
  const sample = quoted(/[^\s,;|"]*[^\0-~][^\s,;|"]*/.exec(text)?.[0] ?? "");
  return { ...sheet, notes: [`It is read as ${encoding}, which gives ${sample}. If that is wrong, give --encoding.`] };
}

function decode(data: Buffer, encoding: string): string {
  let decoder: TextDecoder;
  try {
    decoder = new TextDecoder(encoding);
  } catch {
    throw new UsageError(`${quoted(encoding)} is not an encoding. Give one such as utf-8, windows-1250 or shift_jis.`);
  }
  // Streaming makes Node 20 use the true windows-1252. Old programs end a file with Ctrl-Z.
  const text = decoder.decode(data, { stream: true }) + decoder.decode();
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}
