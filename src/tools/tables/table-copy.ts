// The rows that have been copied so far. They go to the store as they come, so that a crash loses few and memory holds few.
import { foldName, sizeOf } from "../../base/text.js";
import { PageError } from "../../browser/cdp/errors.js";
import type { RowView } from "../../browser/in-page/tables/view.js";
import type { Ref } from "../../loop/journal/identity.js";
import type { CopiedTable } from "../../loop/task.js";
import { delimitedText, withByteOrderMark } from "../../sheets/format-sheet.js";
import { MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS } from "../../sheets/sheet.js";
import type { Artifacts } from "../../store/store.js";
import type { Anchor } from "./table-reader.js";

const FORMAT = 1;
const SAVE_MS = 1000;
const SHOWN_ROWS = 3;
/** What a cell takes in a file besides its text. */
const CELL_BYTES = 3;

/** Where the copy stands on the site. */
export interface Position {
  /** A digest of the first page's address and first row. */
  beginning: string;
  /** A digest of the present page's first row. */
  head: string;
  anchor?: Anchor;
  /** The page's own address, if it has one that can be opened again. */
  url?: string;
  pages: number;
  onPage: number;
}

export interface CopyState extends Position {
  format: typeof FORMAT;
  headings: string[];
  /** The columns that have any text. */
  filled: number[];
  /** Those with a cell that spans rows. */
  spanned: number[];
  parts: Ref[];
  rows: number;
  bytes: number;
  first: string[][];
  /** The rows that were left out, since they are no records. */
  asides: { count: number; sample?: string };
}

export const emptyCopy = (beginning: string, head: string): CopyState => ({
  ...{ format: FORMAT, beginning, head, pages: 1, onPage: 0 },
  ...{ headings: [], filled: [], spanned: [], parts: [], rows: 0, bytes: 0, first: [], asides: { count: 0 } },
});

const noteFor = (name: string) => `copy of ${name}`;

export class TableCopy {
  private unsaved: string[][] = [];
  private savedAt = performance.now();

  constructor(
    private readonly artifacts: Artifacts,
    private readonly name: string,
    readonly state: CopyState,
  ) {}

  /** What an earlier call left unfinished. */
  static async unfinished(artifacts: Artifacts, name: string): Promise<CopyState | undefined> {
    const state = await artifacts.readNote<CopyState>(noteFor(name));
    return state?.format === FORMAT ? state : undefined;
  }

  /** @throws PageError at a limit */
  add({ cells: drawn, isAside, fromAbove }: RowView): void {
    const { state } = this;
    const cells = drawn.map((cell) => cell ?? "");
    if (isAside)
      return void (state.asides = { count: state.asides.count + 1, sample: state.asides.sample ?? cells.join(" ") });
    const bytes = state.bytes + Buffer.byteLength(cells.join("")) + cells.length * CELL_BYTES;
    if (state.rows >= MAX_ROWS || cells.length > MAX_COLUMNS || bytes > MAX_FILE_BYTES * 0.95)
      throw new PageError(
        `A table may have ${MAX_ROWS} rows, ${MAX_COLUMNS} columns and ${sizeOf(MAX_FILE_BYTES)}. Narrow the list on the site.`,
      );
    Object.assign(state, { bytes, rows: state.rows + 1, onPage: state.onPage + 1 });
    for (const [column, cell] of cells.entries()) if (cell && !state.filled.includes(column)) state.filled.push(column);
    if (fromAbove) state.spanned = [...new Set([...state.spanned, ...fromAbove])];
    if (state.first.length < SHOWN_ROWS) state.first.push(cells);
    this.unsaved.push(cells);
  }

  get isDue(): boolean {
    return performance.now() - this.savedAt >= SAVE_MS;
  }

  async save(): Promise<void> {
    if (this.unsaved.length > 0) this.state.parts.push(await this.artifacts.putJson(this.unsaved, { cached: false }));
    [this.unsaved, this.savedAt] = [[], performance.now()];
    await this.artifacts.writeNote(noteFor(this.name), this.state);
  }

  forget(): Promise<void> {
    return this.artifacts.deleteNote(noteFor(this.name));
  }

  /** A column with neither a heading nor any text is left out. Each other gets a name of its own. */
  layout(): Pick<CopiedTable, "columns" | "places" | "spanned"> {
    const { headings, filled, spanned } = this.state;
    const places = [...new Set([...filled, ...[...headings.keys()].filter((at) => headings[at])])].sort(
      (a, b) => a - b,
    );
    const columns: string[] = [];
    for (const place of places) {
      const wanted = headings[place] || `Column ${columns.length + 1}`;
      let name = wanted;
      for (let copy = 2; columns.some((each) => foldName(each) === foldName(name)); copy++) name = `${wanted} ${copy}`;
      columns.push(name);
    }
    return { columns, places, spanned: columns.filter((_, at) => spanned.includes(places[at] ?? -1)) };
  }

  /** Call `save` first. */
  async csv(): Promise<Buffer> {
    const { columns, places } = this.layout();
    const pieces = [Buffer.from(await delimitedText([columns]))];
    for (const part of this.state.parts)
      pieces.push(Buffer.from(await delimitedText(await rowsOfPart(this.artifacts, part, places))));
    return withByteOrderMark(Buffer.concat(pieces));
  }
}

export async function rowsOfPart(artifacts: Artifacts, part: Ref, places: number[]): Promise<string[][]> {
  const rows = await artifacts.getJson<string[][]>(part, { cached: false });
  return rows.map((cells) => places.map((place) => cells[place] ?? ""));
}
