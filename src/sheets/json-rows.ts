import { parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";
import { UsageError } from "../base/errors.js";
import { foldName } from "../base/text.js";
import { MAX_COLUMNS, MAX_ROWS, quoted, tooMany, type Line, type Sheet, type SheetRequest } from "./sheet.js";
import { tableOf } from "./table.js";

interface Parsed {
  node: Node;
  text: string;
}

/** A list of objects or of lists, an object around one such list, or an object on each line. */
export function readJsonRows(text: string, request: SheetRequest): Sheet {
  const items = itemsOf(text);
  if (items.length > MAX_ROWS + 1) throw tooMany("rows");
  if (items.every(({ node }) => node.type === "array")) {
    const cellsOf = ({ node, text }: Parsed) => (node.children ?? []).map((child) => cellOf(child, text));
    const lines = items.map((item, index) => ({ number: index + 1, cells: cellsOf(item) }));
    return tableOf(lines, request, { ragged: true });
  }
  const header: Line = { number: 0, cells: [] };
  const places = new Map<string, number>();
  const lines = items.map(({ node, text }, index): Line => {
    if (node.type !== "object") throw new UsageError(`Row ${index + 1} is not an object.`);
    const cells: string[] = [];
    for (const { children: [key, value] = [] } of node.children ?? []) {
      const name = String(key?.value);
      const place = places.get(foldName(name)) ?? header.cells.push(name) - 1;
      if (places.set(foldName(name), place).size > MAX_COLUMNS) throw tooMany("columns");
      if (place in cells) throw new UsageError(`Row ${index + 1} has ${quoted(name)} twice.`);
      cells[place] = value ? cellOf(value, text) : "";
    }
    return { number: index + 1, cells: Array.from(cells, (cell = "") => cell) };
  });
  return tableOf([header, ...lines], request);
}

function itemsOf(text: string): Parsed[] {
  const lines = text.split(/\r\n?|\n/);
  const filled = lines.filter((line) => line.trim());
  if (filled.length > 1 && /^\s*(\{.*\}|\[.*\])\s*$/.test(filled[0] ?? ""))
    return lines.flatMap((line, index) => (line.trim() ? [parsed(line, index)] : []));
  const { node } = parsed(text, 0);
  const isTable = (each: Node | undefined): each is Node =>
    each?.type === "array" && /object|array/.test(each.children?.[0]?.type ?? "");
  const lists =
    node.type === "array" ? [node] : (node.children ?? []).map((each) => each.children?.[1]).filter(isTable);
  if (lists.length > 1) throw new UsageError("It has several lists of rows. Give a file that has one.");
  return (lists[0] ? (lists[0].children ?? []) : [node]).map((each) => ({ node: each, text }));
}

function parsed(text: string, linesBefore: number): Parsed {
  const errors: ParseError[] = [];
  let node: Node | undefined;
  try {
    node = parseTree(text, errors, { allowTrailingComma: true });
  } catch (error) {
    throw error instanceof RangeError ? new UsageError("Its JSON is nested too deeply to be read.") : error;
  }
  const [first] = errors;
  if (node && !first) return { node, text };
  const line = linesBefore + text.slice(0, first?.offset).split(/\r\n?|\n/).length;
  throw new UsageError(`Line ${line} is not JSON${first ? ` (${printParseErrorCode(first.error)})` : ""}.`);
}

/** A number stays as written, so that 1.10 keeps its zero and a long number its digits. */
function cellOf({ type, value, offset, length }: Node, text: string): string {
  return type === "string" ? String(value) : type === "null" ? "" : text.slice(offset, offset + length);
}
