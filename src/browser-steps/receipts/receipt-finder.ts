import { asPageContent, clip } from "../../base/text.js";
import { BrowserError, CdpError, PageError, unlessChanged } from "../../browser/cdp/errors.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import type { PageRecord } from "../../browser/in-page/page-records.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { Ref } from "../../loop/journal/identity.js";
import type {
  Browsed,
  BrowseInput,
  Finding,
  Findings,
  QuoteInput,
  QuoteVerdict,
  SeekInput,
  Sought,
} from "../../loop/receipts/receipt-steps.js";
import type { SubmissionTracker } from "../submissions/submission-tracker.js";
import type { Claimant } from "./evidence.js";
import { readPage } from "./list-reader.js";
import { wantedFor, type Marks } from "./marks.js";
import { PageSearch, READ_MS } from "./page-search.js";
import { checkQuote } from "./quotes.js";
import type { ReceiptSources } from "./receipt-sources.js";
import { addressToLearn } from "./receipts-pages.js";
import type { SecondTab } from "./second-tab.js";
import type { SecondTabs } from "./second-tabs.js";

const MAX_DESCRIBED = 30;
const FLEETING =
  "it is gone when this address is loaded afresh, so it is only a message, or something that the page drew by " +
  "itself. Open the site's own list of such records";

export interface ReceiptFinderOptions {
  sources: ReceiptSources;
  secondTabs: SecondTabs;
  /** The task's own tabs, and its actions in them. */
  tabs: TabGroup;
  tracker: SubmissionTracker;
  epoch: number;
}

/** A record that the model has quoted, and where. */
interface Quoted {
  quote: string;
  record: PageRecord;
  url: string;
  own: Claimant;
  look: SecondTab | undefined;
}

/** The browser's steps for finding a write's record: on the receipts pages, by the model's look, and in its quote. */
export class ReceiptFinder {
  constructor(private readonly options: ReceiptFinderOptions) {}

  async seek({ sought, checkpoint }: SeekInput): Promise<Findings> {
    const { sources, secondTabs } = this.options;
    const began = performance.now();
    const findings = await secondTabs.reading(checkpoint, async (read) => {
      const [search, found] = [new PageSearch(sources, read), [] as Finding[]];
      for (const each of sought) found.push(await search.find(each));
      return found;
    });
    const { receiptWaitMs: waitMs, resendIfAbsentMs } = sources.options;
    return { findings, tookMs: Math.round(performance.now() - began), waitMs, resendIfAbsentMs };
  }

  /** Null if the second tab has been closed, or has crashed. */
  async browse({ step, opens, actions, checkpoint }: BrowseInput): Promise<Browsed | null> {
    const { secondTabs, sources, tabs } = this.options;
    try {
      const about = opens && (await this.beginLook(opens, checkpoint));
      const browsed = await secondTabs.look?.browse(step, actions);
      return browsed ? { ...browsed, url: sources.shown(browsed.url), ...(about && { about }) } : null;
    } catch (error) {
      if (tabs.fault || !(error instanceof BrowserError)) throw error;
      return null;
    }
  }

  async checkQuote({ quote, sought, aside }: QuoteInput): Promise<QuoteVerdict> {
    const { sources, secondTabs, tabs } = this.options;
    const look = aside && secondTabs.look;
    const tab = (aside ? look?.tabs : tabs)?.front;
    const page = tab && (await unlessChanged(readPage(tab)));
    if (!page) return refused("the page could not be read. Look at it, and quote again");
    const refusals: { refusal: string; isOfAnother?: true }[] = [];
    for (const each of sought) {
      const { own, rivals } = await sources.claimantsOf(each);
      // A review shows what an answered step has led to. For a write in doubt, the button is any other, such as Watch.
      const awaitsConfirmation = page.awaitsConfirmation && each.answered;
      const evidence = checkQuote(quote, { ...page, awaitsConfirmation }, own, rivals);
      if ("refusal" in evidence) {
        refusals.push(evidence);
        continue;
      }
      const quoted = { quote, record: evidence.record, url: tab.url(), own, look };
      // A row counts on any page that was loaded after the write. Anything else must outlast a fresh load.
      const isSure = quoted.record.listed && (aside || this.isLoadedAfter(each, tab));
      if (!isSure && !(await this.showsAfresh(quoted))) return refused(FLEETING);
      if (!each.answered) await this.learn(quoted, !isSure);
      return { id: each.id, receipt: { by: "model", url: sources.shown(page.url), text: evidence.text } };
    }
    return refused((refusals.find(({ isOfAnother }) => !isOfAnother) ?? refusals[0])?.refusal ?? "");
  }

  private isLoadedAfter({ by, epoch }: Sought, tab: CDPTab): boolean {
    if (epoch !== this.options.epoch) return true;
    const action = this.options.tracker.find(by);
    // The answer to a form is a page too.
    return (
      action?.place.tab === tab &&
      tab.documents > (action.reloadedAt ?? action.place.documents) + Number(action.postsPage ?? false)
    );
  }

  private async showsAfresh({ quote, url, own, look }: Quoted): Promise<boolean> {
    const { secondTabs } = this.options;
    const reading = await (look
      ? secondTabs.read(look, url, READ_MS)
      : secondTabs.reading(null, (read) => read(url, READ_MS)));
    if ("problem" in reading) return false;
    return "record" in checkQuote(quote, { ...reading, fields: [] }, own, []);
  }

  /** Keeps the page as a receipts page, if its address alone leads to the record and holds no secret. */
  private async learn(quoted: Quoted, isShownAfresh: boolean): Promise<void> {
    const { sources } = this.options;
    const { url, record, own } = quoted;
    const address = sources.options.redact(url) === url ? addressToLearn(url, record, own.marks) : undefined;
    if (!address || (await sources.pagesFor(own.marks)).some((page) => page.url === url)) return;
    if (isShownAfresh || (await this.showsAfresh(quoted))) await sources.learn(address, own.marks);
  }

  /** Opens the start page in the second tab, and returns what the model is told of the write. */
  private async beginLook({ marks: ref, record }: Sought, checkpoint: Ref | null): Promise<string> {
    const { sources, secondTabs } = this.options;
    const [marks, task] = await Promise.all([sources.options.artifacts.getJson<Marks>(ref), sources.task()]);
    const look = await secondTabs.beginLook(checkpoint);
    const start = URL.parse(task.startUrl ?? "")?.origin === marks.site ? task.startUrl : undefined;
    await look.load(start ?? `${marks.site}/`).catch((error: unknown) => {
      if (!(error instanceof PageError || error instanceof CdpError)) throw error;
      look.tabs.note(error.message);
    });
    const values = wantedFor(marks, record).flat().slice(0, MAX_DESCRIBED);
    const pages = (await sources.pagesFor(marks)).map(({ url }) => sources.shown(url));
    return [
      `It was sent by ${marks.control} on ${sources.shown(marks.address)}, at ${marks.at.slice(0, 16).replace("T", " ")} UTC, with these values:`,
      asPageContent(
        values.map(({ label, name, value }) => `${label || name || "Record"}: ${clip(value, 200)}`).join("\n"),
      ),
      ...(pages.length > 0 ? [`Perdure itself has found no proof on ${pages.join(" or ")}.`] : []),
      `The larger task, which is not yours to do, is: ${clip(task.instruction, 1000)}`,
    ].join("\n");
  }
}

const refused = (why: string) => ({ refusal: `Not confirmed: ${why}.` });
