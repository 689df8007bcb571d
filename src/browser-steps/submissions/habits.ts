import { LRUCache } from "lru-cache";
import { callsIn } from "../../base/pattern-writing.js";
import type { RequestIdentity } from "../../browser/gate/request-identity.js";
import type { Write } from "../../loop/journal/writes.js";
import { idsOf } from "./new-records.js";

const REMEMBERED = 500;
const REMEMBERED_IDS = 5000;

/** What the pages of one browser have been seen to send when nobody gave them a command. */
export class Habits {
  private readonly ownRequests = new LRUCache<string, true>({ max: REMEMBERED });
  /** The origins to which pages make RPC calls by themselves, as an application does that reads by POST. */
  private readonly callingSites = new Set<string>();
  private readonly passiveCalls = new LRUCache<string, true>({ max: REMEMBERED });
  /** The ids in the requests that held no value or record, such as the user's own. They name no new record. */
  readonly usualIds = new LRUCache<string, true>({ max: REMEMBERED_IDS });

  noteIds(request: RequestIdentity): void {
    for (const { value } of idsOf(request)) this.usualIds.set(value, true);
  }

  /** A poll may also fall into the time of an action. */
  isPagesOwn(key: string): boolean {
    return this.ownRequests.has(key);
  }

  notePagesOwn(request: RequestIdentity, key: string): void {
    this.ownRequests.set(key, true);
    if (callsIn(request.operation).length > 0) this.callingSites.add(request.url.origin);
  }

  /** Call this before `mayRead`. It returns a function that takes back what that learns from the request. */
  undoerOf({ url, operation }: RequestIdentity): () => void {
    const call = `${url.origin} ${operation}`;
    const wasKnown = this.passiveCalls.has(call);
    return () => void (wasKnown || this.passiveCalls.delete(call));
  }

  /** Whether this is a call to a site that reads by such calls. */
  isUsualCall({ url, operation }: RequestIdentity): boolean {
    return callsIn(operation).length > 0 && this.callingSites.has(url.origin);
  }

  /** Takes note of a request that an action has caused, and says whether it may be a read. */
  mayRead(request: RequestIdentity, isPassive: boolean, holds: Write["holds"]): Write["mayRead"] {
    if (!this.isUsualCall(request)) return undefined;
    const call = `${request.url.origin} ${request.operation}`;
    if (isPassive) this.passiveCalls.set(call, true);
    return this.passiveCalls.has(call) ? "passive" : holds ? undefined : "bare";
  }
}
