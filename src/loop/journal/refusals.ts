// What the model is told of a write that the journal does not let go.
import { asPageContent } from "../../base/text.js";
import type { RuleName } from "./rules.js";
import { isSettledWith } from "./sameness.js";
import { carries, isInDoubt, labelOf, mayHaveArrived, stepOf, type JournalEntry, type PastWrite } from "./writes.js";

export const RELOAD_REFUSAL = "reloading this page would send its form again";
export const JUST_REFUSED = "a person has just refused such a request";
export const NOT_OUR_BROWSER = "this browser no longer belongs to the task";
export const TOO_MANY = "the page has made too many writes since the model last saw it";
export const NEVER_RECORDED = "the page sent it by itself, as another try of a request that was never recorded or sent";
export const ROWS_IN_COMMON =
  "The two have rows in common. Untick those, or take them out of the outbox, and send only the others.";
export const ARRIVED = "confirmed to have arrived";
export const HIDDEN_BY_DIALOG = "(a dialog hid the page, so look on the site for whether this worked)";

export const NOT_READ_YET = "(that was before this request's answer, so look on the site for whether this one worked)";

export const LISTED_OTHERS = 5;
const THEN = "call send_again with your reason, and then do the action again.";

/**
 * `why` completes "not sent:". `advice` says what the model can do about it.
 * @param others the writes that carry the submissions which this one repeats, or that sent its values, oldest first
 * @param canBeFreed it is a page's copy that `send_again` can allow
 */
export function refusalOf(rule: RuleName, earlier: PastWrite, others: PastWrite[], canBeFreed = false): Refusal {
  const [first, rest, followed] = [described(earlier), restOf(earlier, others), followedOf(earlier, others)];
  if (rule === "copy")
    return {
      why: `it is a copy of ${first}, which ${fateOf(earlier)}`,
      advice:
        carries(earlier) && earlier.entry.state !== "answered"
          ? "Look on the site for whether that arrived."
          : earlier.entry.settled || !canBeFreed
            ? "The page sent it by itself."
            : `The page sent it by itself. If it changes nothing and the page needs it, ${THEN}`,
    };
  if (rule === "reworded")
    return {
      why: `it may be a reworded repeat of ${first}, which ${fateOf(earlier)}`,
      advice: `${earlier.entry.settled ? "" : followed}Only that earlier one arrived. If this one is a different one that the task also needs, ${THEN}`,
    };
  if (earlier.entry.settled === "arrived")
    return {
      why: `it repeats a write that had already arrived`,
      advice: `${first} is ${ARRIVED}, so go on with the task. ${rest}${rest && followed}Only if the task needs it twice, ${THEN} A person is then asked.`,
    };
  return {
    why: `it repeats ${first}, which was answered`,
    advice: [
      followed,
      rest,
      "A page may show nothing although it worked, so look on the site if you are not sure. ",
      `If this is for another record, or the earlier one saved nothing (as with a search or an Update), or the task needs it twice, ${THEN}`,
    ].join(""),
  };
}

export interface Refusal {
  why: string;
  advice: string;
}

export const queuedRefusal = (step: number, isListed: boolean): Refusal => ({
  why: `it repeats the press of step ${step}, which the page has stored and may still send`,
  advice: isListed
    ? `Another press would put it in the page's outbox twice. Wait, or load the page again, to have the stored one sent. Only if the page has no outbox, or you have taken that one out of it, ${THEN}`
    : `Wait, or load the page again, to have that one sent. If that press had nothing to send (as with Next or a search), or the task needs it twice, ${THEN}`,
});

export const DOUBLED: Refusal = {
  why: "it may have the same entry twice, since the page kept an earlier press in its outbox",
  advice: `Take one of the two out of the page's outbox, and have the rest sent. Only if the task needs both, as with two equal lines, ${THEN}`,
};

/** A page that checks a form before it saves it stops at the check. The model must hear what became of the save too. */
function restOf(earlier: PastWrite, others: PastWrite[]): string {
  const { rest = [], state, settled } = earlier.entry;
  // The answer about the first write has settled these too, since they were stored.
  const isCovered = (entry: JournalEntry) => settled && isInDoubt(entry) && isSettledWith(earlier.entry, entry);
  const elsewhere = rest.map((entry) => ({
    ...earlier,
    entry: isCovered(entry) ? { ...entry, state, settled } : entry,
  }));
  const left = [...elsewhere, ...others].filter(({ entry }) => entry.state !== "held" && entry.state !== "blocked");
  const inOrder = [
    ...left.filter(({ entry }) => !mayHaveArrived(entry)),
    ...left.filter(({ entry }) => mayHaveArrived(entry)),
  ];
  const latest = new Map(inOrder.map((past) => [past.entry.endpoint, past]));
  latest.delete(earlier.entry.endpoint);
  if (latest.size === 0) return "";
  const listed = [...latest.values()].slice(-LISTED_OTHERS).map((past) => `${described(past)}, which ${fateOf(past)}`);
  const more = latest.size > LISTED_OTHERS ? `; and ${latest.size - LISTED_OTHERS} more` : "";
  const isOwn = ({ submission }: PastWrite) => submission?.control === earlier.submission?.control;
  return `That action${[...latest.values()].every(isOwn) ? "" : ", or another with its values,"} also sent ${listed.join("; ")}${more}. `;
}

function followedOf(earlier: PastWrite, others: PastWrite[]): string {
  // What followed a count of clicks matters less than what followed the payment that is listed beside it.
  const isMain = ({ entry }: PastWrite) => entry.holds && entry.state === "answered" && mayHaveArrived(entry);
  const { entry, submission } = (!earlier.submission?.lead?.holds && others.findLast(isMain)) || earlier;
  const own = [entry, ...(entry.rest ?? []), ...others.map((past) => past.entry)].filter(({ by }) => by === entry.by);
  const missed = [...new Set(own.flatMap((each) => each.missed ?? []))].slice(0, LISTED_OTHERS);
  // What followed the answer for one row says nothing of a later row, whose page nobody has read yet.
  const unread = entry.record && entry.state === "answered" && !entry.seen && !entry.settled ? [NOT_READ_YET] : [];
  const texts = [...missed, ...(submission?.followed ? [submission.followed, ...unread] : [])];
  return texts.length > 0 ? `What followed it:\n${asPageContent(texts.join("\n"))}\n` : "";
}

function fateOf({ entry }: PastWrite): string {
  if (!mayHaveArrived(entry)) return "did not take effect";
  if (entry.state !== "answered") return "may have taken effect";
  return entry.settled ? `is ${ARRIVED}` : "was answered";
}

function described(past: PastWrite): string {
  const { entry, task } = past;
  const when = `${entry.at.slice(0, 19).replace("T", " ")} UTC`;
  return `${labelOf(entry)} from ${task ? `the earlier task ${JSON.stringify(task)}` : `step ${stepOf(past)}`} (${when})`;
}
