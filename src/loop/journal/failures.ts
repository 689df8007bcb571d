// A page cannot tell a write that was dropped from one that the network lost. After either, it may try again by itself.
import { leads } from "./sameness.js";
import { leftAt, type JournalEntry, type PastWrite, type Write } from "./writes.js";

const REMEMBERED_FAILURES = 300;
/** Once the request has got through, only a timer that the page had already set can still send it. */
const TIMER_MS = 60_000;

/** A request that holds a submission's values or record, and that the page has seen fail. */
export interface Failure
  extends
    Required<Pick<JournalEntry, "request" | "by" | "holds">>,
    Pick<JournalEntry, "record" | "target" | "values" | "mayRead" | "followsFailure"> {
  /** A try that no action caused has another, since the ids in its path are not known to have been shown. */
  endpoint?: string;
  /** The earlier write that it was refused for, or held for. */
  repeats?: string;
  /** The page has been seen to try it again by itself. */
  retried?: boolean;
  /** How many answers there had been by then. */
  after: number;
  /** The first write of this request that has been answered since, and looked at in the same browser. */
  mended?: { epoch: number; at: number };
}

export interface FailuresData {
  /** Oldest first. */
  failures?: Failure[];
  /** How many writes have been answered. */
  answers?: number;
}

export function noteFailure(data: FailuresData, entry: JournalEntry): void {
  const { request, endpoint, by, holds, values, record, target, mayRead, repeats, restored } = entry;
  if (by === undefined || !holds) return;
  const others = (data.failures ?? []).filter((failure) => failure.request !== request);
  const { retried } = data.failures?.find((failure) => failure.request === request) ?? {};
  data.failures = [
    ...others.slice(1 - REMEMBERED_FAILURES),
    {
      request,
      endpoint,
      by,
      holds,
      values,
      retried: retried ?? restored,
      after: data.answers ?? 0,
      ...(record && { record }),
      ...(target && { target }),
      ...(mayRead && { mayRead }),
      ...(repeats && { repeats }),
      ...((entry.followsFailure || entry.mayBeOldTry) && { followsFailure: true }),
    },
  ];
}

/** The page will try a dropped copy again too. That is no poll, and no later press's own, whatever becomes of the first. */
export function noteDroppedCopy(data: FailuresData, copy: JournalEntry, { entry, submission }: PastWrite): void {
  const isUnanswered = entry.state !== "answered" || entry.settled;
  if (!isUnanswered || !submission || !leads(entry, submission) || failureOf(data, copy)) return;
  noteFailure(data, { ...entry, request: copy.request });
  const failure = failureOf(data, copy);
  if (failure) failure.retried = true;
}

/** Until the page has been looked at, the last checkpoint may still have the request in its outbox. */
export function noteSuccess({ failures }: FailuresData, entry: JournalEntry): void {
  const { request, epoch, nth = 0 } = entry;
  const failure = failures?.find((each) => each.request === request);
  if (failure && nth > failure.after) failure.mended ??= { epoch, at: leftAt(entry) };
}

/** The failure of this very request, if the page may still be trying it again. */
export function failureOf({ failures }: FailuresData, write: Write): Failure | undefined {
  const failure = failures?.find(({ request }) => request === write.request);
  const { mended } = failure ?? {};
  const isOver = mended && (mended.epoch !== write.epoch || Date.parse(write.at) - mended.at > TIMER_MS);
  return isOver ? undefined : failure;
}
