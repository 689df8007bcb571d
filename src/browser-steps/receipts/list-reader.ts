// Reads a receipts page, and the further pages of its list, in a second tab.
import { setTimeout as sleep } from "node:timers/promises";
import { clip, fingerprint } from "../../base/text.js";
import { BrowserError, CdpError, PageError } from "../../browser/cdp/errors.js";
import type { nextPage } from "../../browser/in-page/next-page.js";
import type { PageRecord } from "../../browser/in-page/page-records.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import { inEachFrame } from "../../browser/page/page-reading.js";
import { within } from "../../system/change-notifier.js";
import type { List } from "./evidence.js";
import type { Page } from "./next-page.js";
import { textOf } from "./matching.js";
import type { SecondTab } from "./second-tab.js";

export const MAX_PAGES = 20;
/** A list that a script draws must stay the same for this long. One with a clock in it never does. */
const REST_MS = 250;
const REST_ROUNDS = 4;
/** An application that has answered may take this long to start and to draw the list's first page. */
const FIRST_PAGE_MS = 30_000;

interface Deadline {
  at: number;
  /** There is no time for any page but the first. */
  onlyFirst?: boolean;
}

/** `problem` says in a sentence why the page tells nothing. `isMissing`: the site has no such page. */
export type Reading = List | { url: string; problem: string; isMissing?: true; mayPass?: true };

/** The records of the tab's page and of its frames, with their secrets taken out. */
export async function readPage(tab: CDPTab) {
  const { redact } = tab.owner.keyring;
  const { values: frames, complete } = await inEachFrame(tab.frames, (frame) => frame.call("pageRecords"));
  const [main] = frames;
  if (!main) throw new CdpError("The page has no frame.");
  const redacted = (record: PageRecord): PageRecord => {
    const cells = record.cells.map((cell) => ({ ...cell, text: redact(cell.text) }));
    // A secret may be drawn in groups, each in a box of its own.
    const whole = cells.map(({ text }) => text).join(" ");
    return { ...record, cells: redact(whole) === whole ? cells : [{ text: redact(whole) }] };
  };
  const page = {
    ...main,
    url: redact(tab.url()),
    records: frames.flatMap(({ records }) => records.map(redacted)),
  } satisfies Page;
  return { ...page, isPartial: !complete || frames.some(({ isPartial }) => isPartial) };
}

/** A list that is too long for `timeMs` is read in part. */
export async function readList(second: SecondTab, url: string, timeMs: number): Promise<Reading> {
  const list: List = { url, records: [], pages: 0, isWhole: false, controls: [], surroundings: "" };
  const began = performance.now();
  const deadline: Deadline = { at: began + Math.max(timeMs, FIRST_PAGE_MS) };
  const unread = (problem: string): Reading =>
    list.pages > 0 ? { ...list, records: [...list.records] } : { url, problem, mayPass: true };
  try {
    const turning = turnPages(second, list, deadline);
    const inTime = await within(timeMs, turning);
    if (inTime) return inTime;
    const isDrawing = list.pages === 0 && second.tabs.front?.activity.navigating === false;
    deadline.onlyFirst = true;
    const late = isDrawing ? await within(deadline.at - performance.now(), turning) : undefined;
    deadline.at = 0;
    return late ?? unread("It took too long to load.");
  } catch (error) {
    if (!(error instanceof PageError || error instanceof CdpError || error instanceof BrowserError)) throw error;
    // A long address must not crowd out the reason that follows it.
    const why = second.redact(error.message).replace(/\S+/g, (word) => clip(word, 100));
    return unread(`It could not be read: ${clip(why, 300)}`);
  }
}

async function turnPages(second: SecondTab, list: List, deadline: Deadline): Promise<Reading> {
  const { url } = list;
  const seen = new Set<string>();
  let isSettled = await second.load(url);
  for (let [isPartial, hasScrolled] = [false, false]; ;) {
    const { tab } = await second.tabs.active();
    const page = await readAtRest(second, tab, deadline);
    const problem = problemOf(page, url, isSettled && !tab.unreachable);
    if (problem || performance.now() > deadline.at) return list.pages > 0 || !problem ? list : { url, ...problem };
    const content = contentOf(page);
    // The last page's link leads to itself, or its button does nothing.
    if (seen.has(content) && !hasScrolled) return { ...list, isWhole: !isPartial };
    if (seen.has(content)) return endOf(list, isPartial, await tab.frames.main.call("nextPage", list.pages, false));
    seen.add(content);
    list.pages++;
    noteRequests(list, tab);
    isPartial ||= page.isPartial;
    // A button for more keeps the records that were there.
    const texts = new Set(page.records.map(textOf));
    const earlier = list.records.filter(({ listed }) => listed);
    const hasGrown =
      earlier.length > 0 &&
      page.records.length > list.records.length &&
      earlier.every((record) => texts.has(textOf(record)));
    // What scrolling brings overlaps with what was in view.
    const known = new Set(hasScrolled && !hasGrown ? list.records.map(textOf) : []);
    const fresh = page.records.filter((record) => !known.has(textOf(record)));
    list.records = [...(hasGrown ? [] : list.records), ...fresh.map((record) => ({ ...record, page: list.pages }))];
    list.surroundings += page.surroundings;
    Object.assign(list, { language: page.language, controls: [...new Set([...list.controls, ...page.controls])] });
    const mayPress = list.pages < MAX_PAGES && !deadline.onlyFirst && !tab.activity.hasWebSocket;
    const since = performance.now();
    const next = await tab.frames.main.call("nextPage", list.pages, mayPress);
    if ("unfollowed" in next) return endOf(list, isPartial, next);
    if (list.pages === MAX_PAGES || deadline.onlyFirst || (!("url" in next) && !mayPress)) return list;
    hasScrolled = "by" in next && next.by === "scrolling";
    isSettled = await ("url" in next ? second.load(next.url) : second.settle(since));
  }
}

function noteRequests(list: List, { activity }: CDPTab): void {
  list.unanswered = [...(list.unanswered ?? []), ...[...activity.overdue.values()].map(({ key }) => fingerprint(key))];
  list.answered = [...(list.answered ?? []), ...[...activity.ended].map((key) => fingerprint(key))];
}

function endOf(list: List, isPartial: boolean, next: ReturnType<typeof nextPage>): List {
  return { ...list, isWhole: !isPartial && "unfollowed" in next && next.unfollowed === 0 };
}

/** A button that moves the selection changes only a counter, such as "2 / 7", so lines with no letter are left out. */
function contentOf({ records }: Page): string {
  return records
    .filter((each) => each.listed || /\p{L}/u.test(textOf(each)))
    .map(textOf)
    .join("\n");
}

/** A list that was counted half drawn would make its old records look new. */
async function readAtRest(second: SecondTab, tab: CDPTab, deadline: Deadline) {
  let page = await readPage(tab);
  for (let round = 0; page.fetches && round < REST_ROUNDS && performance.now() < deadline.at; round++) {
    const [earlier, since] = [page, performance.now()];
    await sleep(REST_MS);
    await second.settle(since);
    page = await readPage(tab);
    if (contentOf(page) === contentOf(earlier)) break;
  }
  return page;
}

function problemOf(page: Awaited<ReturnType<typeof readPage>>, url: string, isLoaded: boolean) {
  const { status, asksForPassword } = page;
  const now = URL.parse(page.url);
  if (asksForPassword || status === 401) return { problem: "It needs a sign-in." };
  if (status === 404 || status === 410) return { problem: `It is missing (${status}).`, isMissing: true as const };
  if (status >= 400)
    return {
      problem: `The site answered ${status}.`,
      ...((status >= 500 || status === 429) && { mayPass: true as const }),
    };
  if (!isLoaded) return { problem: "It did not finish loading.", mayPass: true as const };
  if (now?.protocol === "about:") return { problem: "It is a download, and not a page." };
  return now?.hostname === new URL(url).hostname
    ? undefined
    : { problem: `It leads to another site, ${now?.origin}, perhaps for a sign-in.` };
}
