// What the model and the result say about submissions that are in doubt or were refused.
import { asPageContent, clip } from "../../base/text.js";
import { labelOf, stepOf, TOOL_CALL, type PastWrite } from "../journal/writes.js";

const LISTED = 5;

export const nameOf = (past: PastWrite): string =>
  `${labelOf(past.entry)} from ${past.task ? `the task ${past.task}` : `step ${stepOf(past)}`}`;

function listOf(writes: readonly PastWrite[], lineOf: (past: PastWrite) => string, separator: string): string {
  const more = writes.length - LISTED;
  return [...writes.slice(-LISTED).map(lineOf), ...(more > 0 ? [`And ${more} earlier ones.`] : [])].join(separator);
}

function fateOf(past: PastWrite): string {
  const { refused, status } = past.entry;
  const control = past.submission?.control ? ` (${past.submission.control})` : "";
  if (refused && past.entry.method === TOOL_CALL) return `${nameOf(past)} failed, and changed nothing`;
  const fate = refused
    ? `was refused by the site${status && status >= 400 ? ` with ${status}` : ""}`
    : "did not arrive";
  return `${nameOf(past)}${control} ${fate}`;
}

const acceptanceOf = (past: PastWrite): string =>
  `${nameOf(past)} ${past.entry.settled ? "is confirmed to have arrived" : "was answered"}.`;

export const receiptMessages = {
  /** @param accepted what did go through for the same records */
  unmet: (writes: readonly PastWrite[], accepted: readonly PastWrite[]) =>
    [
      "The task is not accepted as done, since something that you sent did not take effect:",
      listOf(
        writes,
        (past) => `- ${fateOf(past)}${past.entry.error ? `. It said:\n${asPageContent(past.entry.error)}` : "."}`,
        "\n",
      ),
      ...(accepted.length > 0
        ? [
            `With the same values or record, ${listOf(accepted, acceptanceOf, " ")} ` +
              "If that has done the job, do not send it again, not even with other values.",
          ]
        : []),
      "Mend the cause and send it again. If the site shows that it took effect after all, open that page and call " +
        "confirm_write. Otherwise call finish with failure, and say why. Another finish with success fails the task.",
    ].join("\n"),
  acceptedSince: "As the task ended, the page sent that again and the site accepted it. Do not send it once more.",
  refused: (writes: readonly PastWrite[], said: string) =>
    `${listOf(writes, (past) => `${fateOf(past)}${past.entry.error ? `: ${JSON.stringify(past.entry.error)}` : ""}.`, " ")} ` +
    `The model reported success all the same: ${clip(said, 1000)}`,
  unsettled: (writes: readonly PastWrite[], said: string) =>
    `${listOf(writes, (past) => `Nobody knows whether ${nameOf(past)} arrived.`, " ")} Check on the site. ` +
    `The model reported success: ${clip(said, 1000)}`,
  nothingToConfirm: "No write is in doubt or was refused, so there is nothing to confirm.",
  unconfirmable:
    "Not confirmed: no values were entered or chosen for that write, so no page can show which record is its own.",
  neverLeft: (past: PastWrite) =>
    `Not confirmed: ${nameOf(past)} never left the browser, so no record can be its own. ` +
    "If somebody else has done the job, call finish with failure and say so.",
  lostAtQuote: "Not confirmed: the browser was lost before the quote could be checked.",
  confirmed: (past: PastWrite) => `${nameOf(past)} is confirmed to have arrived. Do not send it again.`,
  look: (past: PastWrite, about: string, steps: number) =>
    [
      `Find out whether one earlier write took effect: ${nameOf(past)}. Nobody saw its outcome.`,
      about,
      "You are in a second tab, where all writes are blocked. Do not fill in or send the form again. Open the page " +
        "where the site lists such records, such as its list, history or search. If the record of this write is " +
        "there, call confirm_write with the text of its row. A draft, a failed record, the bill that was to be paid, or an older record with the same " +
        "values does not count. If you do not find it, call finish with failure and say what you saw.",
      `You have ${steps} steps, and a quote that is accepted ends your part. Quote from a list if you can, and not ` +
        "from the record's own page, since that list is then used for later writes of this kind.",
    ].join("\n"),
  onlyLooking: "Not run: here you can only look at the site, and call confirm_write or finish.",
};
