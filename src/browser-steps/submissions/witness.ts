import { clip } from "../../base/text.js";
import { unlessChanged } from "../../browser/cdp/errors.js";
import type { TabGroup } from "../../browser/context/tab-group.js";
import { WANTED_SIGN_IN } from "../../browser/gate/gate.js";
import type { InFlightWrite } from "../../browser/gate/in-flight-write.js";
import type { Subject } from "../../browser/in-page/subject.js";
import type { CDPTab } from "../../browser/page/cdp-tab.js";
import type { ReceiptOf } from "../receipts/receipt-watch.js";
import type { SubmissionTracker } from "./submission-tracker.js";

const MAX_FOLLOWED = 400;

/**
 * Reads what the page shows after the answers to a submission's writes. Until that is done, nobody has seen their
 * outcome. Returns whether there were such writes.
 */
export async function witness(tabs: TabGroup, tracker: SubmissionTracker): Promise<boolean> {
  const { gate, keyring } = tabs;
  const writes = gate.unseen();
  if (writes.length === 0 || tabs.fault) return false;
  const { tab } = await tabs.active();
  if (tab.activity.navigating) return false;
  const page = tab.dialog
    ? { text: tab.dialog.message, asksForPassword: false }
    : await unlessChanged(tab.frames.main.call("whatFollowed"));
  if (!page) return false;
  const followed = `${clip(keyring.redact(tab.url()), 200)}: ${clip(keyring.redact(page.text), MAX_FOLLOWED) || "(the page showed nothing new)"}`;
  const described = new Set<string | undefined>();
  const receipts = tab.dialog ? undefined : await receiptsOn(tab, writes, tracker);
  // A dialog that a later action has opened, or that came before the answer, hides what the page says of that answer.
  const isShown = ({ by, answeredBehind }: InFlightWrite) => by === tracker.last?.id && answeredBehind !== tab.dialog;
  for (const write of writes.filter((each) => !tab.dialog || isShown(each))) {
    const { place, subject } = tracker.find(write.by) ?? {};
    const isOpen = write.ending?.outcome === "answered" && !write.ending.refused;
    // Signing out leads to the same page as a session that has expired does, but holds nothing.
    const wantsSignIn = page.asksForPassword && isElsewhere(subject) && write.holds === "values";
    const hasLeft = place !== undefined && tab.documents !== place.documents;
    // A site that asks for a sign-in by a 401, at this endpoint or later for another action, has not asked for one by this answer.
    const isLater = (other: InFlightWrite) =>
      other.holds &&
      other.by !== write.by &&
      (other.since >= write.since || (other.answeredAt ?? 0) > (write.answeredAt ?? Infinity));
    const asksBy401 = () =>
      writes.some(
        (each) => each.status === 401 && (each.endpoint === write.endpoint || (!write.redirected && isLater(each))),
      );
    // The sign-in page may also be the answer to a later form, which then has the doubt.
    const wasSentThere = (other: InFlightWrite) =>
      other.isPage && other.ending?.why === WANTED_SIGN_IN && isLater(other);
    // The page that failed to load may be the answer to a later form, which then has the doubt.
    const hasDoubt = ({ isPage, since, holds, by, ending }: InFlightWrite) =>
      isPage && since > write.since && holds && (by === write.by || !write.holds) && ending?.outcome === "in_doubt";
    if (isOpen && hasLeft && tab.unreachable && !gate.endedSince(0).some(hasDoubt))
      gate.revise(write, { outcome: "in_doubt", why: "the page that followed its answer failed to load" });
    else if (isOpen && wantsSignIn && hasLeft && !asksBy401() && !gate.endedSince(0).some(wasSentThere))
      gate.revise(write, { outcome: "in_doubt", why: WANTED_SIGN_IN });
    else {
      const isCarrying = write.holds !== undefined || !writes.some(({ by, holds }) => by === write.by && holds);
      const receipt = isOpen && isCarrying && !write.mayRead ? receipts?.get(write.by)?.(write.record) : undefined;
      gate.revise(write, { seen: true, ...receipt, ...(!described.has(write.by) && { followed }) });
    }
    described.add(write.by);
  }
  return true;
}

/** By the id of each submission that the site has not refused. */
async function receiptsOn(tab: CDPTab, writes: InFlightWrite[], tracker: SubmissionTracker) {
  const receipts = new Map<string | undefined, ReceiptOf | undefined>();
  for (const { by, redirected } of writes.filter(({ ending, mayRead }) => !ending?.refused && !mayRead)) {
    const { place, postsPage, reloadedAt, subject } = tracker.find(by) ?? {};
    const loads = place?.tab === tab ? tab.documents - (reloadedAt ?? place.documents) : 0;
    const arrival = loads > Number(postsPage === true && !redirected) ? "led on" : loads > 0 ? "answer" : "same page";
    // A later action or another's form may have opened this page, and then it does not follow from these writes.
    const isOthers = tracker.last?.subject !== subject || writes.some((each) => each.isPage && each.by !== by);
    const isElsewhere = loads > 0 && !postsPage && isOthers;
    if (!receipts.has(by) && !isElsewhere) receipts.set(by, await tracker.receiptsOf(by, tab, arrival));
  }
  if (writes.every(({ ending, by }) => ending?.refused && by === tracker.last?.id))
    tracker.noteRefused(tracker.last?.id);
  return receipts;
}

/** A sign-in form that comes back has been refused. It is no sign of a session that ran out. */
const isElsewhere = (subject: Subject | undefined) =>
  subject?.setting?.asksForPassword === false && subject.login !== "password";
