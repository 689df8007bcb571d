import { JUST_REFUSED } from "../../loop/journal/refusals.js";
import type { Proposed, WriteVerdict } from "../../loop/journal/writes.js";
import type { InFlightWrite } from "./in-flight-write.js";

/** A page on a timer could pile up requests for approval without end. */
const MAX_PROPOSED = 10;

export type Drop = Extract<WriteVerdict, { do: "drop" }>;

/**
 * What has been refused since the last action: endpoints that a person rejected, and requests that were dropped as
 * copies. The journal knows too, but each word with it is an event, and a page may try every second for days.
 */
export class KnownVerdicts {
  private readonly refused = new Map<string, Drop>();

  add({ endpoint, request, by }: InFlightWrite, verdict: Drop): void {
    if (verdict.advice) this.refused.set(`${by} ${request}`, verdict);
    if (verdict.why === JUST_REFUSED) this.refused.set(endpoint, verdict);
  }

  clear(): void {
    this.refused.clear();
  }

  /** Undefined if the journal must be asked. @param open the writes that are under way */
  of(write: InFlightWrite, proposal: Proposed | undefined, open: Iterable<InFlightWrite>): Drop | undefined {
    const known = this.refused.get(`${write.by} ${write.request}`) ?? (proposal && this.refused.get(write.endpoint));
    if (known || !proposal) return known && { ...known, unrecorded: true };
    const waiting = [...open].filter(({ proposed, stopWatching }) => proposed && !stopWatching);
    const drop = (why: string): Drop => ({ do: "drop", why, unrecorded: true });
    if (waiting.some(({ proposed }) => proposed === proposal.digest))
      return drop("the same is waiting for approval already");
    return waiting.length >= MAX_PROPOSED ? drop(`${MAX_PROPOSED} others are waiting for approval`) : undefined;
  }
}
