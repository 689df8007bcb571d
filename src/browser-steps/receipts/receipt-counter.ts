import { unlessChanged } from "../../browser/cdp/errors.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Receipt, Submission } from "../../loop/journal/writes.js";
import type { Action } from "../submissions/submission-tracker.js";
import { countOf, evidenceIn, hadTwins, MAX_COUNTED, type List } from "./evidence.js";
import { readPage, type Reading } from "./list-reader.js";
import { marksOf, namesOf, wantedFor, type Count, type Marks } from "./marks.js";
import { linesLike, receiptOnNextPage } from "./next-page.js";
import type { ReceiptSources } from "./receipt-sources.js";
import type { PageToRead } from "./receipts-pages.js";
import type { SecondTabs } from "./second-tabs.js";

/** How long a write waits while one list is read. */
const READ_MS = 10_000;
/** A page that gave its write up while the list was being read gets its next try through with no second reading. */
const READING_HOLDS_MS = 30_000;

/** The receipt for one of an action's writes, by that write's `record`. */
export type ReceiptOf = (record: string | undefined) => Receipt | undefined;

/** What is done for receipts around every submission: a count before it leaves, and a look at the page that follows it. */
export class ReceiptCounter {
  private readonly described = new WeakMap<Action, Marks>();
  private readonly readings = new Map<string, { reading: Reading; at: number }>();

  constructor(
    private readonly sources: ReceiptSources,
    private readonly secondTabs: SecondTabs,
  ) {}

  /**
   * Stores what identifies a submission. If `counts`, the receipts pages are read first.
   * @param seen the lines of the pages on which the latest actions were made
   */
  async describe(
    action: Action,
    counts: boolean,
    seen: string[],
  ): Promise<Pick<Submission, "marks" | "names" | "counted">> {
    const { sources } = this;
    const { artifacts, redact } = sources.options;
    const marks = marksOf(action, redact, (text) => artifacts.digest(text).slice(0, 16));
    if (wantedFor(marks, undefined).length === 0) return {};
    marks.lines = linesLike(seen, marks).map(redact);
    const pages = counts ? await sources.pagesFor(marks) : [];
    if (pages.length > 0) marks.counts = await this.count(pages, marks);
    this.described.set(action, marks);
    const names = action.typed === undefined ? namesOf(marks).map((name) => artifacts.digest(name).slice(0, 8)) : [];
    return {
      marks: await sources.store(marks, counts),
      ...(names.length > 0 && { names }),
      ...(marks.counts.length > 0 && { counted: true }),
    };
  }

  /** A submission's write has been let go, so what the lists showed is out of date. */
  noteSent(): void {
    this.readings.clear();
  }

  /** @param isLoadedAfter the site led on to the tab's page, so that is not the answer itself */
  async onNextPage(action: Action, tab: CDPTab, isLoadedAfter: boolean): Promise<ReceiptOf | undefined> {
    const marks = this.described.get(action);
    const page = marks && action.typed === undefined ? await unlessChanged(readPage(tab)) : undefined;
    if (!marks || !page) return undefined;
    const before = isLoadedAfter ? marks.counts.find(({ url }) => url === page.url) : undefined;
    const list = { ...page, records: page.records.map((each) => ({ ...each, page: 1 })), pages: 1, isWhole: false };
    return (record) => {
      const evidence = before && evidenceIn(list, before, { marks, record }, []);
      const counted = evidence && "shown" in evidence && !evidence.isLine ? evidence.shown : undefined;
      // If a list had such a record before, only a count can tell the new one from that.
      const text =
        counted ??
        (hadTwins({ marks, record }) ? undefined : receiptOnNextPage(page, { marks, record }, isLoadedAfter));
      return text === undefined ? undefined : { by: "page", url: this.sources.shown(page.url), text };
    };
  }

  private count(pages: PageToRead[], marks: Marks): Promise<Count[]> {
    return this.secondTabs.reading(null, async (read) => {
      const counts: Count[] = [];
      for (const { page, url } of pages) {
        let known = this.readings.get(url);
        if (!known || performance.now() - known.at > READING_HOLDS_MS)
          this.readings.set(url, (known = { reading: await read(url, READ_MS), at: performance.now() }));
        const { reading } = known;
        // A page for one reference is missing until there is such a record.
        const none: List = { url, records: [], pages: 1, isWhole: false, controls: [] };
        const list = "problem" in reading ? reading.isMissing && isOfOneRecord(url, marks) && none : reading;
        if (list) counts.push(countOf(page, list, marks));
      }
      return counts.filter(({ records }) => records.length <= MAX_COUNTED);
    });
  }
}

function isOfOneRecord(url: string, { values }: Marks): boolean {
  return values.some(({ kind, value }) => kind !== "date" && url.split(/[/?&=#]/).includes(encodeURIComponent(value)));
}
