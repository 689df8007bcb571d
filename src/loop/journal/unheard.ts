// A request whose recording failed, or was still to come at the last checkpoint, may be in the page's outbox all the same.
import { offerAsLead } from "./sameness.js";
import type { JournalEntry, SubmissionEntry, Unheard, Write } from "./writes.js";

export const REMEMBERED_UNHEARD = 200;

export interface UnheardData {
  entries: JournalEntry[];
  submissions: Record<string, SubmissionEntry>;
  /** Oldest first. `retried`: the page has been seen to try it again by itself. */
  unheard?: (Unheard & { retried?: true })[];
}

const isSameTry = (one: Pick<Write, "request" | "at">, other: Pick<Write, "request" | "at">) =>
  one.request === other.request && one.at === other.at;

export function noteUnheard(data: UnheardData, write: Unheard): void {
  const { entries, unheard = [] } = data;
  if ([...entries, ...unheard].some((each) => isSameTry(each, write))) return;
  // The action's other requests, such as a count of clicks, do not carry it just because this one is missing.
  const submission = data.submissions[write.by];
  if (submission) offerAsLead(submission, write);
  data.unheard = [...unheard.slice(1 - REMEMBERED_UNHEARD), write];
}

/** For a write that has had no verdict that stands, such as one that was held and is to apply again. */
export function noteWithdrawn(data: UnheardData, entry: JournalEntry): void {
  const { shape, endpoint, request, opaque, record, at, holds, values, by } = entry;
  if (!holds || by === undefined) return;
  const { typed, control } = data.submissions[by] ?? {};
  noteUnheard(data, {
    shape,
    endpoint,
    request,
    opaque,
    record,
    at,
    holds,
    values,
    typed: typed && "whole",
    by,
    control,
  });
}

export function noteHeard(data: UnheardData, entry: JournalEntry): void {
  if (data.unheard) data.unheard = data.unheard.filter((each) => !isSameTry(each, entry));
}

/**
 * Compares a write with the requests that the journal has no entry for. It is an `orphan` if it is another try of one,
 * and the action that it is put down to, if any, cannot have made it or has made it already. No rule could judge that, so it must not go.
 */
export function asTryOfUnheard(
  data: UnheardData,
  write: Write,
): "orphan" | Pick<Write, "followsFailure" | "mayBeOldTry"> {
  const first = data.unheard?.findLast(({ request, at }) => request === write.request && at !== write.at);
  if (!first || write.reload || (write.holds && first.by === write.submission?.id)) return {};
  // To tick a row holds that row's id just as the press that pays it does.
  const mayHaveMade = write.holds === "values" || (write.holds && write.submission?.control === first.control);
  const holdsAsMuch = mayHaveMade && (write.values ?? 0) >= (first.values ?? 0);
  if (holdsAsMuch && !write.retry && (first.typed || !write.typed))
    return { followsFailure: true, ...(first.retried && { mayBeOldTry: true }) };
  first.retried = true;
  return "orphan";
}
