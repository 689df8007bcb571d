import { clip } from "../base/text.js";

const MAX_ENTRIES = 200;
const MAX_CHARACTERS = 20_000;

interface OutlineDiff {
  added: number;
  removed: number;
  /** Each is a line after `+` or `-`. There may be fewer than the counts say. */
  entries: string[];
}

/** The added and removed lines, ignoring refs, order and depth. An added line keeps its ref. */
export function diffOutlines(before: string, after: string): OutlineDiff {
  const [added, removed] = [surplus(after, before), surplus(before, after).map(bare)];
  const entries: string[] = [];
  let room = MAX_CHARACTERS;
  for (const entry of [...added.map((line) => `+ ${line}`), ...removed.map((line) => `- ${line}`)]) {
    const shown = clip(entry, 500);
    if (entries.length === MAX_ENTRIES || (room -= shown.length + 1) < 0) break;
    entries.push(shown);
  }
  return { added: added.length, removed: removed.length, entries };
}

function surplus(outline: string, other: string): string[] {
  const spare = new Map<string, number>();
  for (const line of linesOf(other).map(bare)) spare.set(line, (spare.get(line) ?? 0) + 1);
  return linesOf(outline).filter((line) => {
    const left = spare.get(bare(line)) ?? 0;
    spare.set(bare(line), left - 1);
    return left <= 0;
  });
}

const linesOf = (outline: string) => (outline ? outline.split("\n") : []).map((line) => line.replace(/^\s*- /, ""));
const bare = (line: string) => line.replace(/ \[(ref=e\d+|active)\]/g, "").replace(/:$/, "");
