// What the journal of loop 1 held, rebuilt from the verdicts and endings in a history. Nothing is judged again here.
import { TOOL_CALL, UNSEEN_ACTION } from "../../src/loop/journal/writes.js";
import type { OldEntry, OldGrant, OldJournalData, OldProposal, OldWrite } from "../../workflows/old-writes.js";

export interface OldEnding {
  id: string;
  outcome: "answered" | "in_doubt" | "blocked";
  status: number | null;
  why?: string;
  superseded?: true;
}

export interface OldReport {
  id: string;
  outcome: OldEnding["outcome"] | "pending";
}

export type OldVerdict = "send" | "hold" | "ask" | "declined" | "refuse";

const STATES = { send: "sent", hold: "held", ask: "held", declined: "blocked", refuse: "blocked" } as const;

export class OldJournal {
  constructor(readonly data: OldJournalData) {}

  find(id: string | undefined): OldEntry | undefined {
    return this.data.entries.findLast((entry) => entry.id === id);
  }

  record({ proposal, ...write }: OldWrite, verdict: OldVerdict): OldEntry {
    const known = this.find(write.id);
    if (known) return known;
    const grant = proposal && verdict !== "ask" ? this.takeGrant(proposal) : undefined;
    const entry: OldEntry = { ...write, ...(grant ? { grant } : { proposal }), state: STATES[verdict], status: null };
    const action = this.data.entries.findLast(({ method, state }) => method === UNSEEN_ACTION && state === "sent");
    if (write.cause && action?.grant) entry.cause = { ...write.cause, approval: action.grant.request };
    this.data.entries.push(entry);
    return entry;
  }

  end(endings: readonly OldEnding[] = []): void {
    for (const { id, outcome, status, why, superseded } of endings) {
      const entry = this.find(id);
      if (entry && superseded) Object.assign(entry, { review: "replaced", superseded });
      if (entry?.state !== "sent" && entry?.state !== "held") continue;
      if (entry.state === "sent" && outcome === "blocked") this.returnGrant(entry);
      move(Object.assign(entry, { status }), outcome, why);
      if (entry.method === TOOL_CALL && outcome === "answered") entry.seen = true;
    }
  }

  /** The browser is gone, so a write with no ending is in doubt, and one that was held has not left. */
  loseBrowser(): void {
    for (const entry of this.data.entries) {
      if (entry.method === TOOL_CALL) continue;
      if (entry.state === "sent") move(entry, "in_doubt", "the browser was gone before an answer was recorded");
      if (entry.state === "held")
        move(entry, "blocked", entry.proposal ? "it had no approval yet" : "it may repeat an earlier write");
    }
  }

  /** A person's word on the write's proposal. */
  decide(entry: OldEntry, refusal: string | undefined): void {
    const { data } = this;
    const { id: request, endpoint, proposal, method, url, operation } = entry;
    const action = this.approvedActionOf(entry);
    // The action got no further than this request, which was held.
    if (action?.state === "in_doubt" && (refusal === undefined || !action.unseen)) close(action);
    data.grants = data.grants.filter((grant) => grant.endpoint !== endpoint);
    if (refusal !== undefined || !proposal) return move(entry, "blocked", refusal);
    const { digest, context } = proposal;
    data.grants.push({ request, endpoint, digest, context, write: { method, url, operation } });
    if (action?.grant) data.grants.push({ ...action.grant, serves: request });
    this.forget(entry);
  }

  /** A person's word, or the hook's, on a write that was held as a repeat. */
  settle(write: OldEntry, settlement: string | undefined): void {
    const earlier = this.find(write.repeats);
    if (!earlier || (settlement !== "arrived" && settlement !== "resend"))
      return move(write, "blocked", "it may repeat an earlier write");
    const action = this.approvedActionOf(earlier);
    if (action && !action.unseen && (settlement === "arrived" || earlier.state === "in_doubt"))
      close(Object.assign(action, { review: "replaced" }));
    if (settlement === "arrived") {
      close(Object.assign(earlier, { review: "narrowed", arrived: true }), "confirmed to have arrived");
      return move(write, "blocked", "it repeats a write that had already arrived");
    }
    earlier.review = isCopyOf(earlier, write) ? "replaced" : "narrowed";
    if (write.state !== "held") this.returnGrant(write);
    else if (write.proposal) this.forget(write);
    else move(write, "sent");
  }

  /** A page has been read in that browser, after the answers that it has had. */
  look(epoch: number): void {
    for (const entry of this.data.entries) if (entry.state === "answered" && entry.epoch === epoch) entry.seen = true;
  }

  /** The model has read `news`. */
  acknowledge(news: readonly OldReport[]): void {
    const told = new Map(news.map(({ id, outcome }) => [id, outcome === "pending" ? "sent" : outcome]));
    for (const entry of this.data.entries) if (told.get(entry.id) === entry.state) entry.told = true;
  }

  private forget(entry: OldEntry): void {
    this.data.entries = this.data.entries.filter((other) => other !== entry);
  }

  private approvedActionOf({ cause }: OldEntry): OldEntry | undefined {
    return this.data.entries.findLast(({ grant }) => grant && grant.request === cause?.approval);
  }

  private takeGrant({ digest, context }: OldProposal): OldGrant | undefined {
    const { data } = this;
    const taken = data.grants.find((grant) => grant.digest === digest && grant.context === context);
    if (taken) data.grants = data.grants.filter((grant) => grant !== taken && grant.serves !== taken.request);
    return taken;
  }

  private returnGrant(entry: OldEntry): void {
    const { grants } = this.data;
    if (entry.grant && grants.every(({ endpoint }) => endpoint !== entry.endpoint)) grants.push(entry.grant);
    delete entry.grant;
  }
}

/** Whether "resend" meant that `write` takes the place of `earlier`, and not that it is something else. */
function isCopyOf(earlier: OldWrite, { reload, request, cause }: OldWrite): boolean {
  if (reload || !cause || request === earlier.request) return true;
  return cause.subject === earlier.cause?.subject || (!!cause.values && cause.values === earlier.cause?.values);
}

function close(entry: OldEntry, why?: string): void {
  move(Object.assign(entry, { seen: true }), "answered", why);
}

function move(entry: OldEntry, state: OldEntry["state"], why?: string): void {
  Object.assign(entry, { state, why });
  delete entry.told;
}
