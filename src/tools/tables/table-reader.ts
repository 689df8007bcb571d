// Reads all the rows of the page that a table is on, scrolling through a grid that draws only those in view.
import { setTimeout as sleep } from "node:timers/promises";
import { PageError } from "../../browser/cdp/errors.js";
import type { NextMark, TableMark } from "../../browser/in-page/tables/finding.js";
import type { RowView, TableView } from "../../browser/in-page/tables/view.js";
import type { Frame } from "../../browser/page/frame.js";
import { isLive } from "../../browser/page/frames.js";
import type { ActionContext } from "../handler.js";

/** A grid whose cells keep changing is taken as it is after this many frames. */
const STEADY_FRAMES = 10;
/** A grid gets this many frames to draw its next rows, before it is given time to load them. */
const DRAWING_LOOKS = 2;
const LOADING_MS = 8000;
const LOADING_LOOK_MS = 50;

/** The last row that has been read. */
export type Anchor = Pick<RowView, "index" | "y"> & { text: string };

export const textOfRow = ({ cells }: Pick<RowView, "cells">): string => JSON.stringify(cells.map((cell) => cell ?? ""));
export const isBlank = ({ cells }: RowView): boolean => !cells.some(Boolean);
const anchorAt = (row: RowView): Anchor => ({ index: row.index, y: row.y, text: textOfRow(row) });

/** The rows below the anchor. Undefined if the anchor is not among the rows. */
export function rowsAfter(rows: RowView[], anchor: Anchor | undefined): RowView[] | undefined {
  if (!anchor) return rows;
  const distance = ({ y }: RowView) => Math.abs(y - anchor.y);
  const [same] = rows
    .filter((row) => row.index === anchor.index && textOfRow(row) === anchor.text)
    .sort((a, b) => distance(a) - distance(b));
  return same && rows.slice(rows.indexOf(same) + 1);
}

export class TableReader {
  /** The last row that `rows` has given. */
  anchor: Anchor | undefined;
  private mark: TableMark | null = null;
  private next: { mark: NextMark; turns: number } | undefined;

  private constructor(
    private readonly context: ActionContext,
    private frame: Frame,
  ) {}

  static async open(context: ActionContext, ref: string, next: string | undefined): Promise<TableReader> {
    const frame = context.tab.frames.of(ref);
    if (next !== undefined && context.tab.frames.of(next) !== frame)
      throw new PageError(`${next} is in another frame than the table, so it cannot be followed.`);
    const reader = new TableReader(context, frame);
    await frame.call("holdTable", ref);
    if (next !== undefined) reader.next = { mark: await frame.call("markNext", next), turns: 0 };
    await reader.top();
    reader.mark = await frame.call("markTable");
    return reader;
  }

  /** The table's first rows on this page. Undefined if the page has no such table. */
  async top(): Promise<TableView | undefined> {
    const view = await this.view(0);
    if (!view || !(view.mayHideRows || view.across)) return view;
    const moved = [await this.scroll("down", 0), await this.scroll("across", 0)].includes(true);
    return moved ? this.steadyView(0) : view;
  }

  /** Whether the page has this row, as it was. If so, reading goes on after it. */
  async seek(anchor: Anchor, view: TableView): Promise<boolean> {
    if (view.mayHideRows && (await this.scroll("down", anchor.y))) await this.context.settle(performance.now());
    const there = await this.wholeView(anchor.y, view);
    this.anchor = there && rowsAfter(there.rows, anchor) && anchor;
    return this.anchor !== undefined;
  }

  /**
   * Gives the page's rows after the anchor, a few at a time, with the view that they came from.
   * @throws PageError if it cannot get to the last row
   */
  async *rows(first: TableView): AsyncGenerator<[RowView[], TableView]> {
    const { tab, settle } = this.context;
    // A list with no paging control may add rows when it is scrolled to its end.
    const scrolls = first.mayHideRows || !this.next;
    const { overruns } = tab.activity;
    let view = first.across || this.anchor ? await this.wholeView(this.anchor?.y ?? 0, first) : first;
    for (let [idle, movedAt] = [0, performance.now()]; view; view = await this.wholeView(this.anchor?.y ?? 0, view)) {
      const isOverdue = performance.now() - movedAt > LOADING_MS && tab.activity.pendingRequests === 0;
      const wait =
        !view.mayHideRows || (isOverdue && idle > DRAWING_LOOKS)
          ? "over"
          : idle > DRAWING_LOOKS
            ? "loading"
            : "drawing";
      const fresh = this.freshIn(view, wait);
      const last = fresh?.findLast((row) => !isBlank(row));
      if (fresh && last) {
        this.anchor = anchorAt(last);
        yield [fresh.slice(0, fresh.indexOf(last) + 1), view];
        if (!scrolls && !view.isCut) return;
        [idle, movedAt] = [0, performance.now()];
        if (!view.isCut) await this.scroll("down", last.y);
      } else if (idle <= DRAWING_LOOKS) {
        // A grid asks for its next rows a little before they come into view.
        if (++idle > DRAWING_LOOKS) await settle(movedAt - 1000);
      } else if (!fresh) {
        throw new PageError("The rows changed while they were being scrolled through.");
      } else if (this.hasLaterRows(view) && view.mayHideRows) {
        if (isOverdue) throw new PageError("The table did not load its next rows.");
        await sleep(LOADING_LOOK_MS);
      } else if (await this.scroll("down", view.down.at + view.down.shown / 2)) {
        if (view.down.at + view.down.shown * 1.5 >= view.down.whole) [idle, movedAt] = [0, performance.now()];
      } else if (tab.activity.overruns > overruns && performance.now() - movedAt > LOADING_MS / 2) {
        throw new PageError("The page is still loading something, which may be more rows.");
      } else return;
    }
    throw new PageError("The table left the page.");
  }

  /** The ref of the control that turns the page, or undefined on the last page. */
  async nextRef(): Promise<string | undefined> {
    const { next } = this;
    return (next && (await (await this.liveFrame()).call("nextRef", next.mark, next.turns))) ?? undefined;
  }

  noteTurns(turns: number): void {
    if (this.next) this.next.turns += turns;
  }

  async textsNearby(): Promise<string[]> {
    return (await this.liveFrame()).call("textsNearTable", this.mark);
  }

  /** The rows after the anchor, up to the first that may be a placeholder. The longer the wait, the fewer count as one. */
  private freshIn(
    { rows, headings, mayHideRows }: TableView,
    wait: "drawing" | "loading" | "over",
  ): RowView[] | undefined {
    const { anchor } = this;
    const after = anchor?.index ? rows.filter(({ index = 0 }) => index > (anchor.index ?? 0)) : rowsAfter(rows, anchor);
    const isUnready = (row: RowView, at: number) => {
      const [before = anchor, neighbour] = [after?.[at - 1], after?.[at + 1]];
      // A grid also keeps rows that are far from the view, such as the one with the focus.
      if (mayHideRows && before?.index && row.index !== before.index + 1) return true;
      if (wait === "over") return mayHideRows && row.isBusy === true;
      if (wait === "loading") return row.isBusy === true || (row.index !== undefined && isBlank(row));
      const isShort = !row.isAside && row.cells.filter((cell) => cell !== null).length < headings.length;
      const isCopy = neighbour !== undefined && textOfRow(neighbour) === textOfRow(row);
      return row.isBusy === true || isShort || isCopy || !/[\p{L}\p{N}]/u.test(row.cells.join(""));
    };
    const end = after?.findIndex(isUnready) ?? -1;
    return end < 0 ? after : after?.slice(0, end);
  }

  private hasLaterRows({ rows }: TableView): boolean {
    const last = this.anchor?.index ?? Infinity;
    return rows.some((row) => (row.index ?? 0) > last);
  }

  /** With every column, also of a grid that draws only those in view. */
  private async wholeView(from: number, before: TableView): Promise<TableView | undefined> {
    if (this.context.tab.activity.pendingRequests > 0) await this.context.settle(performance.now());
    if (before.across) await this.scroll("across", 0);
    const view = await (before.mayHideRows || before.across ? this.steadyView(from) : this.nextView(from));
    const merged = (cells: RowView["cells"], more: RowView["cells"] = []) =>
      Array.from({ length: Math.max(cells.length, more.length) }, (_, at) => cells[at] ?? more[at] ?? null);
    for (
      let part = view;
      view && part?.across && (await this.scroll("across", part.across.at + part.across.shown * 0.7));
    ) {
      part = await this.steadyView(from);
      const parts = new Map(part?.rows.map((row) => [row.index, row.cells]));
      view.headings = merged(view.headings, part?.headings);
      view.rows = view.rows.flatMap((row) =>
        parts.has(row.index) ? { ...row, cells: merged(row.cells, parts.get(row.index)) } : [],
      );
    }
    return view;
  }

  /** A grid that reuses its rows may give one its new number a frame before its new cells. */
  private async steadyView(from: number): Promise<TableView | undefined> {
    let view = await this.nextView(from);
    for (let [frames, before] = [0, ""]; frames < STEADY_FRAMES && before !== (before = JSON.stringify(view)); frames++)
      view = await this.nextView(from);
    return view;
  }

  private async nextView(from: number): Promise<TableView | undefined> {
    await (await this.liveFrame()).wait("nextFrame");
    return this.view(from);
  }

  private async view(from: number): Promise<TableView | undefined> {
    return (await (await this.liveFrame()).call("viewTable", this.mark, from)) ?? undefined;
  }

  private async scroll(side: "down" | "across", to: number): Promise<boolean> {
    return (await this.liveFrame()).call("scrollTable", side, to);
  }

  /** Turning a page may replace the frame's document. */
  private async liveFrame(): Promise<Frame> {
    const { frames } = this.context.tab;
    const { parent } = this.frame;
    if (isLive(this.frame)) return this.frame;
    return (this.frame =
      (parent && isLive(parent.frame) && (await frames.child(parent.frame, parent.ref))) || frames.main);
  }
}
