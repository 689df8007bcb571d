import { findRemade, findRepeated, resembles } from "./repeats.js";
import {
  isSignInAddress,
  TOOL_CALL,
  UNSEEN_ACTION,
  type WriteVerdict,
  type RecordWriteInput,
  type Grant,
  type JournalEntry,
  type Proposed,
  type Repeat,
  type Settlement,
  type Write,
  type WriteEnding,
  type WriteReport,
} from "./writes.js";

export interface JournalData {
  /** The lease whose writes are accepted; null between leases. */
  epoch: number | null;
  entries: JournalEntry[];
  grants: Grant[];
  /** By endpoint, the action after which a person last refused a request to it. */
  refused: Record<string, string>;
  /** The endpoints at which something may be sent a second time, once it has its approval. */
  resent?: string[];
}

/** How many settled writes are remembered. This keeps the journal inside one Temporal payload. */
export const REMEMBERED_WRITES = 2000;

export const RELOAD_REFUSAL = "reloading this page would send its form again";

export const BEACON_REFUSAL = "it is a beacon like an earlier one, which may have taken effect";

export const JUST_REFUSED = "a person has just refused such a request";

export function emptyJournal(): JournalData {
  return { epoch: null, entries: [], grants: [], refused: {} };
}

/** Decides which writes may leave the browser. It edits `data` in place, so the owner's state stays plain JSON. */
export class Journal {
  constructor(private readonly data: JournalData) {}

  openEpoch(epoch: number): void {
    this.data.epoch = epoch;
  }

  /** The browser is gone. Whatever it had sent without an answer may or may not have arrived. */
  closeEpoch(endings: readonly WriteEnding[] = []): void {
    this.end(endings);
    this.data.epoch = null;
    for (const entry of this.data.entries) {
      if (entry.method === TOOL_CALL) continue;
      if (entry.state === "sent") move(entry, "in_doubt", "the browser was gone before an answer was recorded");
      if (entry.state === "held")
        move(entry, "blocked", entry.proposal ? "it had no approval yet" : "it may repeat an earlier write");
    }
  }

  /** Records `write`. Asking again about the same write gives the same answer. */
  admit({ write, endings }: RecordWriteInput): WriteVerdict {
    if (write.epoch !== this.data.epoch) return "refuse";
    this.end(endings);
    const entry = this.find(write.id) ?? this.add(write);
    if (entry.state === "sent") return "send";
    if (entry.state !== "held") return entry.proposal ? "declined" : "refuse";
    return entry.proposal ? "ask" : "hold";
  }

  /** Records a call of one of the user's tools, which needs no lease. */
  admitTool(write: Write): JournalEntry {
    return this.add(write);
  }

  wouldHold(write: Write): boolean {
    return findRepeated(this.data.entries, write) !== undefined;
  }

  end(endings: readonly WriteEnding[]): void {
    for (const { id, outcome, status, why, superseded } of endings) {
      const entry = this.find(id);
      if (entry && superseded) entry.review = "replaced";
      if (entry?.state !== "sent" && entry?.state !== "held") continue;
      entry.status = status;
      if (entry.state === "sent" && outcome === "blocked") this.returnGrant(entry);
      move(entry, outcome, why);
      if (entry.method === TOOL_CALL && outcome === "answered") entry.seen = true;
    }
  }

  nextHeld(): JournalEntry | undefined {
    return this.data.entries.find((entry) => entry.state === "held");
  }

  /** A page that sends something as it loads, or on a timer, would have a person asked for ever. It takes a new action to ask again. */
  wasRefused({ endpoint, cause }: Pick<Write, "endpoint" | "cause">): boolean {
    const action = this.data.refused[endpoint];
    return action !== undefined && (!cause || cause.action === action);
  }

  isResent({ endpoint }: Pick<Write, "endpoint">): boolean {
    return this.data.resent?.includes(endpoint) === true;
  }

  /** For when a page is loaded afresh as it once was, filled in and with no sign of what has been sent from it. */
  guardAll(): void {
    for (const entry of this.data.entries) entry.hidden = true;
  }

  revokeGrants(): void {
    this.data.grants = [];
  }

  hasGrantAt(endpoint: string): boolean {
    return this.data.grants.some((grant) => grant.endpoint === endpoint);
  }

  /**
   * Applies a person's word on a proposal, which replaces any that they gave on an earlier one at its endpoint. What
   * is approved must apply again, and then finds its grant. Returns whether it is still paused in its browser.
   */
  decide(entry: JournalEntry, refusal: string | undefined): boolean {
    const { data } = this;
    const { id: request, endpoint, proposal, state } = entry;
    const action = this.approvedActionOf(entry);
    if (action?.state === "in_doubt" && (refusal === undefined || !action.unseen))
      move(Object.assign(action, { seen: true }), "answered");
    data.grants = data.grants.filter((grant) => grant.endpoint !== endpoint);
    if (refusal !== undefined || !proposal) {
      move(entry, "blocked", refusal);
      this.forgetResent(endpoint);
      if (entry.method !== UNSEEN_ACTION) data.refused[endpoint] = entry.cause?.action ?? "";
    } else {
      data.grants.push({ request, endpoint, digest: proposal.digest, context: proposal.context });
      data.entries = data.entries.filter((other) => other !== entry);
      delete data.refused[endpoint];
      // If the request cannot be kept waiting, the approved action that made it must be done again.
      if (action?.grant) data.grants.push({ ...action.grant, serves: request });
    }
    return state === "held";
  }

  repeatOf(write: JournalEntry): Repeat | undefined {
    const earlier = this.find(write.repeats);
    return earlier && { earlier, write };
  }

  /** Applies a person's answer. Returns whether the write is still paused in its browser. */
  settle({ earlier, write }: Repeat, settlement: Settlement): boolean {
    const paused = write.state === "held";
    // What is said of a request holds for the approved action that made it, unless that may have done more.
    const action = this.approvedActionOf(earlier);
    const isDecisive = settlement === "arrived" || (settlement === "resend" && earlier.state === "in_doubt");
    if (action && !action.unseen && isDecisive) {
      move(Object.assign(action, { seen: true }), "answered");
      action.review = "replaced";
    }
    if (settlement === "resend") {
      earlier.review = resembles(earlier, write) ? "replaced" : "narrowed";
      if (write.proposal && earlier.review === "replaced")
        this.data.resent = [...new Set([...(this.data.resent ?? []), earlier.endpoint, write.endpoint])];
      if (!paused) this.returnGrant(write);
      // It applies again, and is then put to a person for its approval.
      else if (write.proposal) this.data.entries = this.data.entries.filter((other) => other !== write);
      else move(write, "sent");
    } else if (settlement === "arrived") {
      move(earlier, "answered", "confirmed to have arrived");
      earlier.review = "narrowed";
      earlier.seen = true;
      move(write, "blocked", "it repeats a write that had already arrived");
    } else {
      move(write, "blocked", "it may repeat an earlier write");
    }
    return paused;
  }

  /** The writes whose present state the model has not heard of. */
  news(): WriteReport[] {
    return this.data.entries.filter((entry) => !entry.told && isNewsworthy(entry)).map(report);
  }

  /** The answered writes whose effect a page observed now, under `epoch`, would show. */
  answeredIn(epoch: number): string[] {
    return this.data.entries
      .filter((entry) => entry.state === "answered" && entry.epoch === epoch && !entry.seen)
      .map((entry) => entry.id);
  }

  /** The model has read `news`, and has looked at a page that came after the answers to `seen`. */
  acknowledge(news: readonly WriteReport[], seen: readonly string[]): void {
    for (const { id, outcome } of news) {
      const entry = this.find(id);
      if (entry && report(entry).outcome === outcome) entry.told = true;
    }
    for (const entry of this.data.entries) if (seen.includes(entry.id)) entry.seen = true;
    this.forgetSettled();
  }

  private add({ proposal, ...write }: Write): JournalEntry {
    const grant = proposal && this.takeGrant(proposal);
    const remade = proposal && !grant ? findRemade(this.data.entries, write) : undefined;
    const earlier = remade ?? findRepeated(this.data.entries, write);
    const entry: JournalEntry = { ...write, ...(grant && { grant }), state: "sent", status: null };
    const approved = this.data.entries.findLast((each) => each.method === UNSEEN_ACTION && each.state === "sent");
    if (write.cause && approved?.grant) entry.cause = { ...write.cause, approval: approved.grant.request };
    if (proposal && !grant && this.wasRefused(write)) move(Object.assign(entry, { proposal }), "blocked", JUST_REFUSED);
    // Whoever is asked to approve must not be left to think that this is its first time, so a repeat is settled first.
    else if (proposal && !grant) Object.assign(entry, { state: "held", proposal }, earlier && { repeats: earlier.id });
    // Most beacons only count visits, which is nothing to stop a task for.
    else if (earlier && write.beacon && !grant) move(entry, "blocked", BEACON_REFUSAL);
    else if (earlier) Object.assign(entry, { state: "held", repeats: earlier.id });
    // It repeats something, by its nature, but nothing that a person could be shown.
    else if (write.reload && !write.cause?.signIn && !this.isResent(write)) move(entry, "blocked", RELOAD_REFUSAL);
    else this.forgetResent(write.endpoint);
    this.data.entries.push(entry);
    return entry;
  }

  private forgetResent(endpoint: string): void {
    this.data.resent &&= this.data.resent.filter((each) => each !== endpoint);
  }

  private approvedActionOf({ cause }: JournalEntry): JournalEntry | undefined {
    return this.data.entries.findLast(({ grant }) => grant && grant.request === cause?.approval);
  }

  private takeGrant({ digest, context }: Proposed): Grant | undefined {
    const fits = (grant: Grant) => grant.digest === digest && grant.context === context;
    const taken = this.data.grants.find(fits);
    if (taken) this.data.grants = this.data.grants.filter((grant) => grant !== taken && grant.serves !== taken.request);
    return taken;
  }

  /** What never left has not used its approval. */
  private returnGrant(entry: JournalEntry): void {
    if (entry.grant && !this.hasGrantAt(entry.endpoint)) this.data.grants.push(entry.grant);
    delete entry.grant;
  }

  /** Drops the entries that no rule can need again. The transcript keeps the whole list. */
  private forgetSettled(): void {
    const awaited = new Set(this.data.entries.filter(({ state }) => state === "held").map((entry) => entry.repeats));
    const remembered = new Set<string>();
    const keep = (entry: JournalEntry): boolean => {
      if (awaited.has(entry.id) || (!entry.told && isNewsworthy(entry))) return true;
      if (entry.state === "blocked" || (entry.review === "replaced" && entry.state !== "sent")) return false;
      if (entry.state !== "answered" || !entry.seen || entry.review) return true;
      if (entry.method === UNSEEN_ACTION) return false;
      const key = `${entry.endpoint} ${entry.cause?.subject}`;
      if (remembered.has(key) || remembered.size >= REMEMBERED_WRITES) return false;
      remembered.add(key);
      delete entry.cause?.picture;
      return true;
    };
    this.data.entries = this.data.entries.toReversed().filter(keep).reverse();
  }

  private find(id: string | undefined): JournalEntry | undefined {
    return this.data.entries.findLast((entry) => entry.id === id);
  }
}

function move(entry: JournalEntry, state: JournalEntry["state"], why?: string): void {
  entry.state = state;
  delete entry.told;
  if (why === undefined) delete entry.why;
  else entry.why = why;
}

/** An action that was journaled only as a precaution is worth mentioning once something went wrong with it. */
function isNewsworthy(entry: JournalEntry): boolean {
  if (entry.state === "held") return false;
  return entry.method !== UNSEEN_ACTION || (entry.why !== undefined && !entry.proposal);
}

export function report(entry: JournalEntry): WriteReport {
  const { id, step, at, method, url, operation, status, state, why, cause, grant } = entry;
  const approval = grant?.request ?? cause?.approval;
  const outcome = state === "sent" || state === "held" ? "pending" : state;
  const control = state === "in_doubt" && method !== TOOL_CALL && cause?.control;
  const particulars = { ...(operation && { operation }), ...(why && { why }), ...(control && { control }) };
  const standing = approval ? { approval } : cause?.signIn && isSignInAddress(url) && { signIn: true as const };
  return { id, step, at, method, url, status, outcome, ...particulars, ...standing };
}
