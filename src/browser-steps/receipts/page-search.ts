// Looks for the records of some writes on their receipts pages, once.
import type { Finding, Sought } from "../../loop/receipts/receipt-steps.js";
import type { Looked } from "../../loop/requests.js";
import { evidenceIn, type Evidence } from "./evidence.js";
import type { Count } from "./marks.js";
import type { Claimants, ReceiptSources } from "./receipt-sources.js";
import type { ReadList } from "./second-tabs.js";

export const READ_MS = 30_000;

const NO_COUNT = "It had not been read before the write was sent, so nothing tells a new record from an old one.";
const UNPROVEN =
  "No receipts page has shown an earlier submission of this kind, so Perdure does not send it again by itself.";
const ANSWERED =
  "This doubt has been answered meanwhile, and another task may have sent the same since. The page may not show that yet.";

type Read = Awaited<ReturnType<ReadList>>;

export class PageSearch {
  private readonly readings = new Map<string, Read>();

  constructor(
    private readonly sources: ReceiptSources,
    private readonly readList: ReadList,
  ) {}

  async find(sought: Sought): Promise<Finding> {
    const { sources } = this;
    const { id, kind, answered, sample } = sought;
    const { resendIfAbsentMs } = sources.options;
    const claimants = await sources.claimantsOf(sought);
    const { marks } = claimants.own;
    const named = answered ? [] : await sources.pagesFor(marks);
    const pages = [...marks.counts, ...named.filter(({ url }) => !marks.counts.some((count) => count.url === url))];
    const finding: Finding = { id, looked: [] };
    const unchanged: string[] = [];
    for (const { page, url } of pages) {
      // At the end of a task, a page that has shown this kind before is not read just to see that again.
      if (sample === "unless proven" && (await sources.hasShown(page, kind))) continue;
      const before = marks.counts.find((count) => count.url === url);
      const { reading, evidence } = await this.judge(url, before, claimants);
      if (evidence && "shown" in evidence) {
        await sources.noteShown(page, kind, true);
        return {
          id,
          looked: [],
          receipt: { by: "page", url: sources.shown(url), text: evidence.shown },
          listedBy: sources.namesIn(marks, evidence.shown),
        };
      }
      const isOverdue = Date.now() - Date.parse(marks.at) > (resendIfAbsentMs ?? Infinity);
      if (answered && evidence && isOverdue) await sources.noteShown(page, kind, false);
      const problem = "problem" in reading ? reading : undefined;
      finding.looked.push(lookedAt(sources.shown(url), evidence?.lacking ?? problem?.problem ?? NO_COUNT, reading));
      if (before && (!problem || problem.mayPass || (problem.isMissing && !before.isWhole))) finding.mayCome = true;
      if (evidence?.contested) finding.contested = true;
      if (evidence?.unchanged) unchanged.push(page);
    }
    if (answered || resendIfAbsentMs === undefined || pages.length === 0 || unchanged.length < pages.length)
      return finding;
    const proofs = await Promise.all(unchanged.map((page) => sources.hasShown(page, kind)));
    const obstacle = !proofs.includes(true) ? UNPROVEN : (await sources.isAnswered(sought)) && ANSWERED;
    if (!obstacle) return { ...finding, absent: true };
    return { ...finding, looked: [...finding.looked, { by: "page", found: obstacle }] };
  }

  private async judge(
    url: string,
    before: Count | undefined,
    { own, rivals }: Claimants,
  ): Promise<{ reading: Read; evidence?: Evidence }> {
    for (let again = false; ; again = true) {
      const reading = (!again && this.readings.get(url)) || (await this.readList(url, READ_MS));
      this.readings.set(url, reading);
      if ("problem" in reading || !before) return { reading };
      const evidence = evidenceIn(reading, before, own, rivals);
      // A message that is shown once, such as an error about this very write, is gone at the next load.
      if (again || !("shown" in evidence) || !evidence.isLine) return { reading, evidence };
    }
  }
}

function lookedAt(url: string, found: string, { blocked }: Read): Looked {
  const more = blocked
    ? ` The page tried to send ${blocked}, which was blocked. If that only reads, name it in safeToRepeat.`
    : "";
  return { by: "page", url, found: found + more };
}
