import { ignoreErrors } from "../../base/ignore-errors.js";
import { comparable } from "../../base/text.js";
import { unlessChanged } from "../../browser/cdp/errors.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import { within } from "../../system/change-notifier.js";
import type { Action } from "../submissions/action.js";
import { countOf, evidenceIn, hadTwins, MAX_COUNTED, receiptText, type List } from "./evidence.js";
import { readPage, type Reading } from "./list-reader.js";
import { marksOf, wantedFor, wordsOf, type Count, type Marks } from "./marks.js";
import { linesLike, receiptOnNextPage, type Arrival } from "./next-page.js";
import type { ReceiptSources } from "./receipt-sources.js";
import type { Described, Identity, ReceiptOf, ReceiptWatch } from "./receipt-watch.js";
import type { PageToRead } from "./receipts-pages.js";
import type { SecondTabs } from "./second-tabs.js";

/** How long a write waits while one list is read. */
const READ_MS = 10_000;
/** A page that gave its write up while the list was being read gets its next try through with no second reading. */
const READING_HOLDS_MS = 30_000;
const REFUSED_HOLDS_MS = 300_000;
/** A page that waits for its request cannot be read, and cannot draw anything either. */
const OWN_PAGE_MS = 500;

/** What is done for receipts around every submission: a count before it leaves, and a look at the page that follows it. */
export class ReceiptCounter implements ReceiptWatch {
  private readonly described = new WeakMap<Action, Marks>();
  /** The rows that its own page had when an action's request was about to leave. */
  private readonly drawnBefore = new WeakMap<Action, Set<string>>();
  private readonly readings = new Map<string, { reading: Reading; until: number }>();
  private readonly readFor = new WeakMap<Action, Map<string, Reading>>();

  constructor(
    private readonly sources: ReceiptSources,
    private readonly secondTabs: SecondTabs,
  ) {}

  /** The digests by which the journal knows a submission's record and amounts. */
  identify(action: Action): Identity {
    const { sources } = this;
    const { artifacts } = sources.options;
    const marks = this.marksOf(action);
    if (wantedFor(marks, undefined).length === 0) return {};
    const names = action.typed === undefined ? sources.namesIn(marks) : [];
    const amounts = marks.values.filter(({ kind }) => kind === "number").map(({ value }) => comparable(value));
    const words = amounts.length > 0 ? wordsOf(marks).map((word) => artifacts.digest(word).slice(0, 8)) : [];
    return {
      ...(words.length > 0 && { words }),
      ...(names.length > 0 && { names }),
      ...(amounts.length > 0 && { amounts: artifacts.digest(amounts.sort().join()).slice(0, 8) }),
    };
  }

  /**
   * Stores what identifies a submission. If `counts`, the receipts pages are read first.
   * @param seen the lines of the pages on which the latest actions were made
   */
  async describe(action: Action, counts: boolean, seen: string[]): Promise<Described> {
    const { sources } = this;
    const marks = this.marksOf(action);
    if (wantedFor(marks, undefined).length === 0) return {};
    marks.lines = linesLike(seen, marks).map(sources.options.redact);
    const [pages] = counts ? await Promise.all([sources.pagesFor(marks), this.noteDrawn(action)]) : [[]];
    if (pages.length > 0) marks.counts = await this.count(action, pages, marks);
    this.described.set(action, marks);
    return { marks: await sources.store(marks, counts), ...(marks.counts.length > 0 && { counted: true }) };
  }

  /** A submission's write has been let go, so what the lists showed is out of date. */
  noteSent(): void {
    this.readings.clear();
  }

  /**
   * The site has refused an action, so the lists are as they were, and its next try needs no reading. That matters
   * where each page that is loaded makes the token of an open form void.
   */
  noteRefused(action: Action): void {
    const until = performance.now() + REFUSED_HOLDS_MS;
    for (const [url, reading] of this.readFor.get(action) ?? [])
      if (!("problem" in reading)) this.readings.set(url, { reading, until });
  }

  async onNextPage(action: Action, tab: CDPTab, arrival: Arrival): Promise<ReceiptOf | undefined> {
    const marks = this.described.get(action);
    const page = marks && action.typed === undefined ? await unlessChanged(readPage(tab)) : undefined;
    if (!marks || !page) return undefined;
    const before = arrival === "led on" ? marks.counts.find(({ url }) => url === page.url) : undefined;
    const list = { ...page, records: page.records.map((each) => ({ ...each, page: 1 })), pages: 1, isWhole: false };
    return (record) => {
      const evidence = before && evidenceIn(list, before, { marks, record }, []);
      const counted = evidence && "shown" in evidence && !evidence.isLine ? evidence.shown : undefined;
      // If a list had such a record before, only a count can tell the new one from that.
      const text =
        counted ?? (hadTwins({ marks, record }) ? undefined : receiptOnNextPage(page, { marks, record }, arrival));
      if (text === undefined || (arrival === "same page" && this.drawnBefore.get(action)?.has(text))) return undefined;
      return {
        receipt: { by: "page", url: this.sources.shown(page.url), text },
        listedBy: this.sources.namesIn(marks, text),
      };
    };
  }

  private marksOf(action: Action): Marks {
    const { artifacts, redact } = this.sources.options;
    return marksOf(action, redact, (text) => artifacts.digest(text).slice(0, 16));
  }

  /** Many pages draw a record at once, in the hope that the site will take it. */
  private async noteDrawn(action: Action): Promise<void> {
    const { tab } = action.place;
    if (action.postsPage || tab.dialog || tab.activity.navigating) return;
    const page = await within(OWN_PAGE_MS, ignoreErrors(readPage(tab)));
    this.drawnBefore.set(action, new Set(page?.records.map((record) => receiptText([record]))));
  }

  private count(action: Action, pages: PageToRead[], marks: Marks): Promise<Count[]> {
    return this.secondTabs.reading(null, async (read) => {
      const counts: Count[] = [];
      for (const { page, url } of pages) {
        let known = this.readings.get(url);
        if (!known || performance.now() > known.until)
          this.readings.set(
            url,
            (known = { reading: await read(url, READ_MS), until: performance.now() + READING_HOLDS_MS }),
          );
        const { reading } = known;
        this.readFor.set(action, new Map(this.readFor.get(action)).set(url, reading));
        // A page for one reference is missing until there is such a record.
        const none: List = { url, records: [], pages: 1, isWhole: false, controls: [], surroundings: "" };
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
