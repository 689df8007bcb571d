// Goes through the pages of a list, and copies each row once.
import { setTimeout as sleep } from "node:timers/promises";
import { fingerprint } from "../../base/text.js";
import { CdpError, DialogOpenError, PageError } from "../../browser/cdp/errors.js";
import type { TableView } from "../../browser/in-page/tables/view.js";
import { messages } from "../../loop/messages.js";
import type { ActionContext } from "../handler.js";
import { statementIn, type Statement } from "./stated-totals.js";
import { emptyCopy, TableCopy, type CopyState } from "./table-copy.js";
import { isBlank, rowsAfter, textOfRow, type TableReader } from "./table-reader.js";

export const MAX_PAGES = 5000;
export const MAX_MINUTES = 45;
/** How long a page that has not changed is watched, in case its rows come by a way that no wait can see. */
const LATE_ROWS = { ms: 5000, everyMs: 100 };
/** And how long while a request that the press has caused is still out. */
const SLOW_ROWS_MS = 60_000;

/** All that is known of whether the copy is whole. */
export interface Findings {
  /** Why it ended before the last row. */
  obstacle?: string;
  /** Calling again would go on from there. */
  mayGoOn?: true;
  /** If the control was still there to press at the end: what that did. */
  lastPress?: string;
  /** What the first page said, and the last. */
  opening?: Statement;
  closing?: Statement;
  texts: string[];
  rowCount?: number;
  /** An earlier call had copied so many of the rows. */
  resumedAt?: number;
  /** An earlier call had begun with other rows, so this one may have begun in the middle of the list. */
  beganElsewhere?: true;
  /** How many rows were on the page before their own as well. */
  twice: number;
}

export class Extraction {
  readonly findings: Findings = { texts: [], twice: 0 };
  copy: TableCopy;
  private readonly deadline = performance.now() + MAX_MINUTES * 60_000;
  /** The control has been seen to turn a page, so pressing it again repeats nothing. */
  private hasTurned = false;
  private readonly seenPages = new Set<string>();
  private lastRows = new Set<string>();

  constructor(
    private readonly context: ActionContext,
    private readonly reader: TableReader,
    private readonly name: string,
  ) {
    this.copy = this.copyFrom(emptyCopy("", ""));
  }

  async run(): Promise<void> {
    const { findings } = this;
    try {
      for (let view: TableView | undefined = await this.begin(); view; view = await this.turn(view))
        await this.read(view);
    } catch (error) {
      if (!(error instanceof PageError || error instanceof CdpError || error instanceof DialogOpenError)) throw error;
      Object.assign(findings, { obstacle: error.message, mayGoOn: true });
    }
    await this.copy.save();
  }

  /** Goes on where an earlier call ended, if the page there is as it was. Otherwise the copy begins anew. */
  private async begin(): Promise<TableView> {
    const { context, reader, findings } = this;
    const earlier = await TableCopy.unfinished(context.files.artifacts, this.name);
    const start = context.tab.url();
    let view = await this.table();
    // Another filter may give a list that begins with the same row.
    const beginningOf = ({ head }: TableView) => context.files.artifacts.digest(`${start} ${head}`);
    if (earlier?.anchor) {
      const { head, beginning, url, anchor, pages, rows } = earlier;
      const isAtFirst = beginningOf(view) === beginning;
      this.hasTurned = pages > 1 && (isAtFirst || this.headOf(view) === head);
      const jumps = url !== undefined && isAtFirst && (await context.execute({ type: "goto", url }, { paging: {} })).ok;
      const there = jumps ? await reader.top() : view;
      if (there && this.headOf(there) === head && (await reader.seek(anchor, there))) {
        if (jumps) reader.noteTurns(pages - 1);
        this.copy = this.copyFrom(earlier);
        findings.resumedAt = rows;
        return there;
      }
      if (jumps) await context.execute({ type: "goto", url: start }, { paging: {} });
      view = await this.table();
      if (!isAtFirst && pages > 1) findings.beganElsewhere = true;
    }
    this.copy = this.copyFrom(emptyCopy(beginningOf(view), this.headOf(view)));
    return view;
  }

  private async read(first: TableView): Promise<void> {
    const { context, reader, copy, findings } = this;
    const { state } = copy;
    const { redact } = context.tabs.keyring;
    const [before, now] = [this.lastRows, new Set<string>()];
    const take = ({ headings, rowCount }: TableView) => {
      for (const [at, name] of headings.entries()) state.headings[at] ||= redact(name ?? "");
      findings.rowCount = rowCount;
    };
    take(first);
    for await (const [rows, view] of reader.rows(first)) {
      take(view);
      for (const row of rows.filter((each) => !isBlank(each))) {
        copy.add({ ...row, cells: row.cells.map((cell) => cell && redact(cell)) });
        if (!row.isAside && before.has(textOfRow(row))) findings.twice++;
        if (now.size < 1000) now.add(textOfRow(row));
      }
      const { anchor } = reader;
      // The store gets no secret, even at the price of beginning anew.
      state.anchor = anchor && redact(anchor.text) === anchor.text ? anchor : undefined;
      if (copy.isDue) await copy.save();
      this.checkTime();
    }
    this.lastRows = now;
    const asides = first.rows.flatMap(({ isAside, cells }) => (isAside ? cells.join(" ") : []));
    findings.texts = [...(await reader.textsNearby()), ...asides].map(redact);
    findings.closing = statementIn(findings.texts, state);
    if (state.pages === 1) findings.opening = findings.closing;
    if (state.pages === 2) await copy.save();
  }

  /** Presses the paging control as the model would. Undefined if there is no further page. */
  private async turn(before: TableView): Promise<TableView | undefined> {
    const { context, reader, findings } = this;
    const { state } = this.copy;
    const ref = await reader.nextRef();
    if (ref === undefined) return undefined;
    if (state.pages >= MAX_PAGES) return void (findings.obstacle = `A table may have ${MAX_PAGES} pages.`);
    this.checkTime();
    const [since, from] = [performance.now(), context.tab.url()];
    const pressed = await context.execute({ type: "click", ref }, { paging: { isProven: this.hasTurned } });
    if (!pressed.ok) throw new PageError(`The page could not be turned. ${pressed.text}`);
    const sent = context.tabs.gate.endedSince(since).filter(({ by }) => by !== undefined);
    if (sent.some(({ ending }) => ending?.refused)) throw new PageError("The site refused to turn the page.");
    const view = await this.changedView(before, since);
    if (!view) return this.endAt(`${pressed.control} brought no further rows.`);
    const url = context.tab.url();
    reader.noteTurns(1);
    if (!reader.anchor) {
      const records = recordsIn(view).map(textOfRow);
      this.seenPages.add(pageOf(before));
      // Some pagers go from the last page to the first.
      if (this.seenPages.has(pageOf(view)))
        return this.endAt(`${pressed.control} led to rows that were copied before.`);
      if (records.length === 0) return this.endAt(`${pressed.control} led to a page with no rows.`);
      if (!hasSameColumns(before, view))
        return void (findings.obstacle = `Page ${state.pages + 1} has other columns than the one before it.`);
      if (records.filter((row) => this.lastRows.has(row)).length * 2 > records.length && !this.saysMore())
        return void (findings.obstacle = `${pressed.control} changed some rows, but did not turn the page.`);
      const isLink = url !== from && sent.length === 0 && context.tabs.keyring.redact(url) === url;
      Object.assign(state, { head: this.headOf(view), onPage: 0, url: isLink ? url : undefined, anchor: undefined });
    }
    state.pages++;
    this.hasTurned = true;
    return view;
  }

  /** A press that brings no rows has found the end of the list, unless the site failed to give them. */
  private endAt(lastPress: string): undefined {
    const { failure } = this.context.tab.activity;
    if (failure !== undefined && !this.saysEnd())
      throw new PageError(
        `The next page did not load: the site ${failure ? `answered ${failure}` : "gave no answer"}.`,
      );
    this.findings.lastPress = `It ended because ${lastPress}`;
  }

  /** The table after a press. The reader keeps its anchor if rows were added below it. Undefined if nothing changed. */
  private async changedView(before: TableView, since: number): Promise<TableView | undefined> {
    const { reader } = this;
    const { anchor } = reader;
    const { activity } = this.context.tab;
    const patienceMs = this.saysEnd() ? 0 : LATE_ROWS.ms;
    for (let quietSince = performance.now(); ; await sleep(LATE_ROWS.everyMs)) {
      this.checkTime();
      if (patienceMs > 0 && activity.isLoading(since)) {
        if (performance.now() - since > SLOW_ROWS_MS) throw new PageError("The next page is still loading.");
        quietSince = performance.now();
      }
      const isLast = performance.now() - quietSince >= patienceMs;
      const view = await (isLast ? this.table() : reader.top());
      // A row that says "Loading" is not the next page.
      if (!view || (recordsIn(view).length === 0 && !isLast)) continue;
      const isSameList = anchor && view.head === before.head && (await reader.seek(anchor, view));
      if (!isSameList) return ((reader.anchor = undefined), view);
      if (view.mayHideRows ? view.down.whole > before.down.whole : view.isCut || rowsAfter(view.rows, anchor)?.length)
        return view;
      if (isLast) return undefined;
    }
  }

  private saysEnd(): boolean {
    return this.findings.closing !== undefined && !this.saysMore();
  }

  private saysMore(): boolean {
    const { closing } = this.findings;
    return closing !== undefined && closing.reached < closing.total;
  }

  private async table(): Promise<TableView> {
    const view = await this.reader.top();
    if (!view) throw new PageError("The page that came has no such table.");
    return view;
  }

  private checkTime(): void {
    if (this.context.isHalted()) throw new PageError(messages.steppedIn);
    if (performance.now() > this.deadline) throw new PageError(`One call may take ${MAX_MINUTES} minutes.`);
  }

  private headOf({ head }: TableView): string {
    return this.context.files.artifacts.digest(head);
  }

  private copyFrom(state: CopyState): TableCopy {
    return new TableCopy(this.context.files.artifacts, this.name, state);
  }
}

const pageOf = ({ rows }: TableView) => fingerprint(rows.flatMap((row) => (row.isAside ? [] : textOfRow(row))).join());

const recordsIn = ({ rows }: TableView) => rows.filter((row) => !row.isAside && !isBlank(row));

/** Digits are left out, since a heading may count its page's rows. A grid may draw only some of its columns. */
function hasSameColumns(one: TableView, other: TableView): boolean {
  const plain = (heading: string | null | undefined) => heading?.replace(/\P{L}/gu, "");
  return one.headings.every(
    (own, at) => !plain(own) || !plain(other.headings[at]) || plain(own) === plain(other.headings[at]),
  );
}
