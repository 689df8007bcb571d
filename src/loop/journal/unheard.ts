// A request whose recording failed, or was still to come at the last checkpoint, may be in the page's outbox all the same.
import type { JournalEntry, Unheard, Write } from "./writes.js";

export const REMEMBERED_UNHEARD = 200;

export interface UnheardData {
  entries: JournalEntry[];
  /** Oldest first. `retried`: the page has been seen to try it again by itself. */
  unheard?: (Unheard & { retried?: true })[];
}

const isSameTry = (one: Pick<Write, "request" | "at">, other: Pick<Write, "request" | "at">) =>
  one.request === other.request && one.at === other.at;

export function noteUnheard(data: UnheardData, write: Unheard): void {
  const { entries, unheard = [] } = data;
  if ([...entries, ...unheard].some((each) => isSameTry(each, write))) return;
  data.unheard = [...unheard.slice(1 - REMEMBERED_UNHEARD), write];
}

export function noteHeard(data: UnheardData, entry: JournalEntry): void {
  if (data.unheard) data.unheard = data.unheard.filter((each) => !isSameTry(each, entry));
}

/**
 * Compares a write with the requests that the journal has no entry for. It is an `orphan` if it is another try of one,
 * and the action that it is put down to, if any, cannot have made it. No rule could judge that, so it must not go.
 */
export function asTryOfUnheard(
  data: UnheardData,
  write: Write,
): "orphan" | Pick<Write, "followsFailure" | "mayBeOldTry"> {
  const first = data.unheard?.findLast(({ request, at }) => request === write.request && at !== write.at);
  if (!first || write.reload || (write.holds && first.by === write.submission?.id)) return {};
  const holdsAsMuch = write.holds !== undefined && (write.values ?? 0) >= (first.values ?? 0);
  if (holdsAsMuch && (first.typed || !write.typed))
    return { followsFailure: true, ...(first.retried && { mayBeOldTry: true }) };
  first.retried = true;
  return "orphan";
}
