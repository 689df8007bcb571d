import { clip, oneLine } from "../../base/text.js";

export interface Line {
  line: string;
  children: Item[];
}

/** A run of text, or an element with what is under it. */
export type Item = string | Line;

/** Ends a run of text, and separates the cells of a row. */
export const BREAK = "\n";
export const CELL = "\t";

export const leaf = (line: string): Item => ({ line, children: [] });
export const runsOf = (items: Item[]): string => items.filter((item) => typeof item === "string").join("");

export function render(items: Item[], depth: number, options: { depth: number; interactive: boolean }): string[] {
  const indent = "  ".repeat(depth);
  const lines: string[] = [];
  let run = "";
  const endRun = () => {
    const texts = options.interactive ? [] : run.split(BREAK).map(oneLine).filter(Boolean);
    for (const text of texts) lines.push(`${indent}- text: ${clip(text, 2000)}`);
    run = "";
  };
  for (const item of items) {
    if (typeof item === "string") {
      run += item;
      continue;
    }
    endRun();
    const under = depth + 1 < options.depth ? render(item.children, depth + 1, options) : [];
    const onlyText = under.length === 1 && /^\s*- text: (.*)/.exec(under[0] ?? "")?.[1];
    if (onlyText) lines.push(`${indent}- ${item.line}: ${onlyText}`);
    else if (under.length > 0) lines.push(`${indent}- ${item.line}${item.line.includes("]: ") ? "" : ":"}`, ...under);
    else if (!options.interactive || /\[ref=|^option/.test(item.line)) lines.push(`${indent}- ${item.line}`);
  }
  endRun();
  return lines;
}
