// How a write enters the journal: it joins its submission, is judged by the rules, and takes its grant.
import { failureOf } from "./failures.js";
import type { Grants } from "./grants.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { outboxRefusal } from "./outbox-rules.js";
import { JUST_REFUSED, NEVER_RECORDED, RELOAD_REFUSAL, type Refusal } from "./refusals.js";
import { rulingOn } from "./ruling.js";
import { isRevisit, isSame, offerAsLead } from "./sameness.js";
import { answersBeforeTwins, block, forgetLapsedStops, stop } from "./stops.js";
import { factsOf, firstPollOf, traced } from "./tracing.js";
import { asTryOfUnheard, noteHeard, noteWithdrawn } from "./unheard.js";
import {
  carries,
  UNSEEN_ACTION,
  type JournalEntry,
  type SubmissionEntry,
  type Write,
  type WriteVerdict,
} from "./writes.js";

/** How long `send_again` holds. A form that was emptied may take the model a few steps to fill again. */
const ALLOWED_STEPS = 10;
const MAX_BARE_SHAPES = 5;

export class Admission {
  constructor(
    private readonly data: JournalData,
    private readonly grants: Grants,
  ) {}

  /** @param isClaimed the store has been asked about the write, under the submission that it names */
  admit(applying: Write, isClaimed = false): WriteVerdict {
    if (applying.intended) return this.foresee(applying);
    const given = this.wasTriedBefore(applying) ? asPagesOwn(applying) : { ...applying };
    const write = applying.traced ? given : traced(this.data, given);
    const isKnown = failureOf(this.data, write) || this.data.polls.includes(write.request);
    const retried = isKnown ? {} : asTryOfUnheard(this.data, write);
    if (retried === "orphan") return block(this.enter(entryOf(write, undefined)), { why: NEVER_RECORDED, copy: true });
    Object.assign(write, retried);
    const firstPoll = firstPollOf(this.data, write);
    if (firstPoll) firstPoll.reissued = (firstPoll.reissued ?? 0) + 1;
    const submission = firstPoll ? undefined : this.submissionOf(write);
    const { rule, earlier } = rulingOn(this.data, write, submission) ?? {};
    // A copy that no action caused stays a background write, which the model can allow if the page needs it.
    const entry = entryOf(write, rule?.name === "copy" && write !== given ? undefined : submission);
    if (rule?.verdict === "wait" && earlier) {
      earlier.entry.awaitedBy = [...new Set(earlier.entry.awaitedBy).add(submission?.id ?? "")];
      return { do: "wait", until: earlier.entry.id };
    }
    const isUnclaimed = isClaimed && submission && write !== given && submission.id !== given.submission?.id;
    if (!rule && isUnclaimed) return { do: "trace", as: factsOf(write, submission) };
    this.enter(entry);
    if (rule && earlier) return stop(this.data, entry, submission, rule, earlier, given);
    const refusal = outboxRefusal(write, submission);
    if (refusal) return this.refuseList(entry, refusal);
    if (write.reload && !this.wasAbsent(entry)) return block(entry, { why: RELOAD_REFUSAL });
    const grant = write.proposal && this.grants.take(write.proposal);
    if (write.proposal && !grant) {
      if (this.grants.wasRefused(entry)) return block(entry, { why: JUST_REFUSED });
      entry.state = "held";
      return { do: "hold", for: "approval" };
    }
    delete entry.proposal;
    if (grant) entry.grant = grant;
    if (grant && submission && write.method === UNSEEN_ACTION) submission.grant = grant;
    const verdict = this.send(entry, submission);
    return write === given ? verdict : { ...verdict, traced: { by: entry.by, holds: entry.holds } };
  }

  /** Lists a write that a fault kept from the journal, and so from the site. If it would have been sent, it is missed. */
  enterUnrecorded(write: Write, why: string | undefined): void {
    const { data } = this;
    const { submission: given } = write;
    if (!given || failureOf(data, write) || data.polls.includes(write.request)) return;
    if (data.entries.some(({ by, request }) => by === given.id && request === write.request)) return;
    const submission = (data.submissions[given.id] ??= { ...given });
    const entry = entryOf(write, submission);
    noteWithdrawn(data, entry);
    const isMissed = !rulingOn(this.data, write, { ...submission });
    data.entries.push({ ...entry, state: "blocked", why, ...(isMissed && { unsent: true }) });
  }

  /** Whether a person would be asked about a write that has not been made. It changes nothing. */
  wouldHold(write: Write): boolean {
    return rulingOn(this.data, write, write.submission && { ...write.submission })?.rule.verdict === "hold";
  }

  /** Whether the last write to this endpoint was in doubt, and may be taken as not having arrived. */
  wasAbsent(entry: JournalEntry): boolean {
    const isEarlier = (each: JournalEntry) =>
      each !== entry && each.endpoint === entry.endpoint && each.state !== "blocked" && each.state !== "held";
    return this.data.entries.findLast(isEarlier)?.settled === "absent";
  }

  /** What a restored page sends is its press's first try only if the lost browser had made none. Otherwise it is a copy. */
  private wasTriedBefore(write: Write): boolean {
    if (!write.restored || write.traced) return false;
    const { entries, unheard = [] } = this.data;
    const isTry = ({ request, at }: Pick<Write, "request" | "at">) => request === write.request && at !== write.at;
    const isLostBrowsers = (entry: JournalEntry) => entry.epoch < write.epoch && isTry(entry);
    return failureOf(this.data, write) !== undefined || entries.some(isLostBrowsers) || unheard.some(isTry);
  }

  private enter(entry: JournalEntry): JournalEntry {
    this.data.entries.push(entry);
    noteHeard(this.data, entry);
    return entry;
  }

  /**
   * Refuses an action before it is made if all that it sent last time was answered, or it still waits in an outbox. A page
   * whose request is dropped may show an error, and an outbox may send both in one request. Any other case is left to the
   * requests, which are judged one by one.
   */
  private foresee(intent: Write): WriteVerdict {
    const { data } = this;
    const submission = this.submissionOf(intent);
    // `send_again` has allowed some of the chosen rows, and only the requests can tell which are sent now.
    if (submission?.knewRecords?.length) return { do: "send" };
    const all = data.entries.map((entry) => pastOf(data, entry));
    const earlier = all.filter((past) => submission && carries(past) && isSame(past, submission, intent));
    const sent = earlier.filter(({ entry }) => entry.state !== "blocked");
    const refusal = outboxRefusal(intent, submission, sent);
    if (refusal && submission) {
      const entry = { ...entryOf(intent, submission), knew: answersBeforeTwins(data, submission) };
      data.entries.push(entry);
      return block(entry, refusal);
    }
    const isPlain = sent.every(({ entry }) => entry.state === "answered" && !entry.refused && !entry.settled);
    const first = isPlain ? sent.find((past) => !isRevisit(past, intent, all)) : undefined;
    if (!first) return { do: "send" };
    const { method, url, operation, shape, endpoint, request, opaque, holds, record } = first.entry;
    const write = { ...intent, method, url, operation, shape, endpoint, request, opaque, holds, record };
    const { rule, earlier: repeated } = rulingOn(this.data, write, submission) ?? {};
    if (rule?.name !== "answered" || !repeated || !submission) return { do: "send" };
    offerAsLead(submission, write);
    const entry = entryOf(write, submission);
    data.entries.push(entry);
    return stop(this.data, entry, submission, rule, repeated);
  }

  /** An entry that has been tried before has the outcome of that try. Any other is missed. */
  private refuseList(entry: JournalEntry, refusal: Refusal): WriteVerdict {
    const tried = this.data.entries.filter((each) => each !== entry && (each.state !== "blocked" || each.unsent));
    if (entry.rows?.some((row) => !tried.some(({ rows }) => rows?.includes(row)))) entry.unsent = true;
    if (entry.late) entry.advice = refusal.advice;
    // Only a `send_again` that answers this refusal can lift it.
    entry.knew = this.data.answers ?? 0;
    delete this.data.allowed;
    return block(entry, refusal);
  }

  private submissionOf(write: Write): SubmissionEntry | undefined {
    const { data } = this;
    const { submission: given, holds, request, signIn, step } = write;
    if (!given || signIn || (holds !== "values" && data.polls.includes(request))) return undefined;
    const submission = (data.submissions[given.id] ??= { ...given });
    if (!submission.subject) Object.assign(submission, given);
    for (const unheard of data.unheard ?? []) if (unheard.by === given.id) offerAsLead(submission, unheard);
    if (write.method !== UNSEEN_ACTION) offerAsLead(submission, write);
    if (write.method !== UNSEEN_ACTION && !holds)
      submission.bareShapes = [...new Set(submission.bareShapes).add(write.shape)].slice(0, MAX_BARE_SHAPES);
    const { allowed } = data;
    // An earlier press may still have a request on a timer, and that is not what the model has asked for.
    const steps = (given.step ?? step) - (allowed?.step ?? Infinity);
    if (allowed?.site !== given.site || steps < 0 || steps > ALLOWED_STEPS) return submission;
    const isAboutSame = allowed.about === given.about;
    const { knew, knewBare, knewRecords } = allowed;
    if ((isAboutSame && allowed.control === given.control) || (holds && allowed.request === request))
      Object.assign(submission, { again: true, knew, knewBare, knewRecords }, !isAboutSame && { againOnly: request });
    return submission;
  }

  private send(entry: JournalEntry, submission: SubmissionEntry | undefined): Extract<WriteVerdict, { do: "send" }> {
    const { data } = this;
    if (!submission) return { do: "send", background: true };
    if (submission.again) delete data.allowed;
    else if (entry.holds) forgetLapsedStops(data, entry);
    // An approved action stands for its effects only until the request that carries them is seen.
    const standsIn = ({ by, method, unseen }: JournalEntry) => by === entry.by && method === UNSEEN_ACTION && !unseen;
    if (entry.method !== UNSEEN_ACTION) data.entries = data.entries.filter((each) => !standsIn(each));
    return { do: "send", ...(submission.again && { again: true }) };
  }
}

function asPagesOwn(write: Write): Write {
  const own = { ...write };
  for (const key of ["submission", "elsewhere", "holds", "values", "record", "retry", "late"] as const) delete own[key];
  return own;
}

export function entryOf(write: Write, submission: SubmissionEntry | undefined): JournalEntry {
  const entry: JournalEntry & Partial<Write> = { ...write, state: "sent", status: null };
  for (const key of ["submission", "elsewhere", "waited", "typed", "traced", "queued", "doubled"] as const)
    delete entry[key];
  if (submission) entry.by = submission.id;
  else delete entry.holds;
  return entry;
}
