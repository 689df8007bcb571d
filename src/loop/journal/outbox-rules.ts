// The rules about what a page keeps in its outbox. Unlike those in rules.ts, they need no earlier write.
import { DOUBLED, queuedRefusal, type Refusal } from "./refusals.js";
import { mayHaveArrived, type PastWrite, type SubmissionEntry, type Write } from "./writes.js";

export interface OutboxRule {
  name: "queued" | "doubled";
  /** @param sent for an action that is about to be made, the writes of the same submission that have left */
  refusal(write: Write, submission: SubmissionEntry | undefined, sent: readonly PastWrite[]): Refusal | undefined;
}

export const OUTBOX_RULES: OutboxRule[] = [
  {
    name: "queued",
    refusal({ queued }, submission, sent) {
      // The table has more to tell of an earlier write. But a request that lists both presses could never be let go.
      const isForTable = ({ entry }: PastWrite) =>
        mayHaveArrived(entry) && (!queued?.isListed || entry.state === "answered");
      return queued && !submission?.again && !sent.some(isForTable)
        ? queuedRefusal(queued.step, queued.isListed)
        : undefined;
    },
  },
  {
    name: "doubled",
    refusal: ({ doubled }, submission) =>
      doubled === "as before" && submission?.again ? undefined : doubled && DOUBLED,
  },
];

export function outboxRefusal(write: Write, submission: SubmissionEntry | undefined, sent: readonly PastWrite[] = []) {
  return OUTBOX_RULES.map((rule) => rule.refusal(write, submission, sent)).find(Boolean);
}
