import { carries, mayHaveArrived, type PastWrite } from "../journal/writes.js";
import type { Sought } from "./receipt-steps.js";

const MAX_RIVALS = 20;

/**
 * A write as the browser is told to look for it. Undefined if its submission has no values that a page could show.
 * @param all the task's own writes, oldest first
 */
export function soughtOf({ entry, submission, task }: PastWrite, all: readonly PastWrite[]): Sought | undefined {
  if (!submission?.marks) return undefined;
  const { id, record, epoch, state, refused, settled } = entry;
  const cameBeforeTyping = (other: PastWrite) =>
    submission.typed && !other.submission?.typed && other.entry.at < entry.at;
  // What a form reports as it is filled in leads up to its submission, and has no record of its own.
  const ledUp = (other: PastWrite) =>
    !submission.typed && other.submission?.typed && other.entry.state === "answered" && other.entry.at < entry.at;
  // Another control of the form may only check or update it. A write that holds nothing is no likelier to have saved it.
  const mayHaveOwnRecord = (other: PastWrite) =>
    other.entry.receipt !== undefined || (other.entry.holds === "values" && !entry.holds);
  // A wizard may be begun again when its last step has been sent, and is not listed yet.
  const hasEndedWizard = ({ entry: { holds, at }, submission: other }: PastWrite) =>
    state === "answered" &&
    holds === "record" &&
    at < entry.at &&
    submission.amounts !== undefined &&
    other?.amounts === submission.amounts &&
    other.names?.join() === submission.names?.join();
  // A poll may fall into the time of any action, such as the ticking of a row that has been paid.
  const hasItsRow = ({ entry: { receipt, holds }, submission: other }: PastWrite) =>
    !submission.lead?.holds &&
    receipt &&
    holds === "record" &&
    other?.names?.some((name) => submission.names?.includes(name));
  const isRival = (other: PastWrite) =>
    !ledUp(other) &&
    (task !== undefined || other.entry.by !== submission.id) &&
    other.submission?.site === submission.site &&
    (other.submission.control === submission.control ||
      other.entry.endpoint === entry.endpoint ||
      (other.submission.about === submission.about && mayHaveOwnRecord(other)) ||
      hasEndedWizard(other) ||
      hasItsRow(other) ||
      cameBeforeTyping(other)) &&
    carries(other) &&
    mayHaveArrived(other.entry);
  const rivals = new Map<string, Sought["rivals"][number]>();
  for (const other of all.filter(isRival)) {
    const [{ by, record }, { marks } = {}] = [other.entry, other.submission];
    if (marks) rivals.set(`${by} ${record}`, { marks, record, ...(hasEndedWizard(other) && { isLastStep: true }) });
  }
  return {
    ...{ id, marks: submission.marks, record, by: submission.id, task, typed: submission.typed },
    ...(!entry.holds && { holdsNothing: true }),
    // Another task's write was made before any browser of this task.
    epoch: task === undefined ? epoch : 0,
    kind: kindOf({ entry, submission }),
    ...(state === "answered" && !refused && !settled && { answered: true }),
    rivals: [...rivals.values()].slice(-MAX_RIVALS),
  };
}

export const kindOf = ({ entry, submission }: PastWrite): string =>
  `${submission?.control} ${submission?.lead?.shape ?? entry.shape}`;
