import { UsageError } from "../base/errors.js";
import type { Sheet, SheetRequest } from "./sheet.js";

/**
 * Detects the format from the content, since a .csv may have tabs and a .xls may be text.
 * @param content the bytes of a workbook, or the text of any other file
 */
export async function parseSheet(content: Uint8Array | string, request: SheetRequest): Promise<Sheet> {
  if (typeof content !== "string") return (await import("./workbook.js")).readWorkbook(Buffer.from(content), request);
  // Exports of a fixed width pad their fields with NUL, and old programs end a file with Ctrl-Z.
  const text = content.replace(/\0|\cZ$/g, "");
  // A CSV file may begin with a name in angle brackets too, but then it has no table.
  const isMarkup =
    /^\s*<(!doctype|!--|\?xml|html|head|meta|style|body|div)\b/i.test(text) ||
    (/^\s*</.test(text) && /<table\b/i.test(text));
  if (isMarkup && text.includes("urn:schemas-microsoft-com:office:spreadsheet") && /<(\w+:)?Worksheet\b/.test(text))
    return (await import("./workbook.js")).readWorkbook(text, request);
  if (request.sheet !== undefined) throw new UsageError("It is no workbook, so it has no sheets to choose from.");
  if (isMarkup) return (await import("./html-table.js")).readHtmlTable(text, request);
  return /^\s*(\{\s*["}]|\[\s*[[{\]])/.test(text)
    ? (await import("./json-rows.js")).readJsonRows(text, request)
    : (await import("./delimited.js")).readDelimited(text, request);
}
