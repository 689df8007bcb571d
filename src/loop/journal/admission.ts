// How a write enters the journal: it joins its submission, is judged by the rules, and takes its grant.
import { failureOf, noteDroppedCopy, noteFailure } from "./failures.js";
import type { Grants } from "./grants.js";
import { pastOf, type JournalData } from "./journal-data.js";
import { outboxRefusal } from "./outbox-rules.js";
import { stepsRetraced } from "./outcomes.js";
import { JUST_REFUSED, NEVER_RECORDED, refusalOf, RELOAD_REFUSAL, ROWS_IN_COMMON, type Refusal } from "./refusals.js";
import { RULES, STOPPED_PRESSES, type Case, type Rule } from "./rules.js";
import { isRevisit, isSame, offerAsLead, overlaps, repeatedBy } from "./sameness.js";
import { factsOf, firstPollOf, traced } from "./tracing.js";
import { asTryOfUnheard, noteHeard, noteWithdrawn } from "./unheard.js";
import {
  carries,
  isInDoubt,
  mayHaveArrived,
  UNSEEN_ACTION,
  type JournalEntry,
  type PastWrite,
  type SubmissionEntry,
  type Write,
  type WriteVerdict,
} from "./writes.js";

/** How long `send_again` holds. A form that was emptied may take the model a few steps to fill again. */
const ALLOWED_STEPS = 10;
const MAX_STOPS = 20;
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
    const { rule, earlier } = this.ruling(write, submission) ?? {};
    // A copy that no action caused stays a background write, which the model can allow if the page needs it.
    const entry = entryOf(write, rule?.name === "copy" && write !== given ? undefined : submission);
    if (rule?.verdict === "wait" && earlier) {
      earlier.entry.awaitedBy = [...new Set(earlier.entry.awaitedBy).add(submission?.id ?? "")];
      return { do: "wait", until: earlier.entry.id };
    }
    const isUnclaimed = isClaimed && submission && write !== given && submission.id !== given.submission?.id;
    if (!rule && isUnclaimed) return { do: "trace", as: factsOf(write, submission) };
    this.enter(entry);
    if (rule && earlier) return this.stop(entry, submission, rule, earlier, given);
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
    const isMissed = !this.ruling(write, { ...submission });
    data.entries.push({ ...entry, state: "blocked", why, ...(isMissed && { unsent: true }) });
  }

  /** Whether a person would be asked about a write that has not been made. It changes nothing. */
  wouldHold(write: Write): boolean {
    return this.ruling(write, write.submission && { ...write.submission })?.rule.verdict === "hold";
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
      const entry = { ...entryOf(intent, submission), knew: answersBefore(data, submission) };
      data.entries.push(entry);
      return block(entry, refusal);
    }
    const isPlain = sent.every(({ entry }) => entry.state === "answered" && !entry.refused && !entry.settled);
    const first = isPlain ? sent.find((past) => !isRevisit(past, intent, all)) : undefined;
    if (!first) return { do: "send" };
    const { method, url, operation, shape, endpoint, request, opaque, holds, record } = first.entry;
    const write = { ...intent, method, url, operation, shape, endpoint, request, opaque, holds, record };
    const { rule, earlier: repeated } = this.ruling(write, submission) ?? {};
    if (rule?.name !== "answered" || !repeated || !submission) return { do: "send" };
    offerAsLead(submission, write);
    const entry = entryOf(write, submission);
    data.entries.push(entry);
    return this.stop(entry, submission, rule, repeated);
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

  private ruling(write: Write, submission?: SubmissionEntry): { rule: Rule; earlier: PastWrite } | undefined {
    if (write.signIn) return undefined;
    const { data } = this;
    const all = data.entries.filter(({ signIn }) => !signIn).map((entry) => pastOf(data, entry));
    const past = all.filter(({ entry }) => mayHaveArrived(entry));
    // A reload asks for the same again, as a second press would. Unless that is held, it is refused outright.
    if (write.reload) return reloadRuling(write, past);
    const same = submission ? this.repeated(write, submission, all) : [];
    // A retry may have overtaken a write that was held, which is then the second of its submission.
    const isFirst = ({ entry }: PastWrite) => entry.by === submission?.id && entry.request === write.request;
    const failure = write.retry || (write.holds && past.some(isFirst)) ? failureOf(data, write) : undefined;
    const stops = failure ? Object.values(data.submissions).flatMap(({ stoppedBy = [] }) => stoppedBy) : [];
    const isRepeated = ({ entry }: PastWrite) =>
      entry.id === failure?.repeats || (entry.state === "answered" && entry.request === write.request);
    past.unshift(...stops.filter(isRepeated));
    const isPoll = data.polls.includes(write.request);
    const firstTried = data.unheard?.find(({ request }) => request === write.request)?.at;
    const judged: Case = { write, submission, past, same, failure, isPoll, firstTried };
    for (const rule of RULES) {
      const earlier = rule.find(judged);
      if (earlier) return { rule, earlier };
    }
    return undefined;
  }

  private repeated(write: Write, submission: SubmissionEntry, all: PastWrite[]): PastWrite[] {
    const sameAs = new Set(submission.sameAs);
    for (const earlier of all) {
      const { by } = earlier.entry;
      if (by === undefined || by === submission.id || !carries(earlier)) continue;
      // A press whose first request was slow goes on after a later press has been found to be the same as it.
      if (earlier.submission?.sameAs?.includes(submission.id) || isSame(earlier, submission, write)) sameAs.add(by);
    }
    if (sameAs.size > 0) submission.sameAs = [...sameAs];
    const of = (id: string) => all.filter(({ entry }) => entry.by === id);
    const own = of(submission.id);
    const found = new Set([...sameAs].flatMap((id) => repeatedBy(write, of(id), own)));
    const here = found.size > 0 ? all.filter((earlier) => found.has(earlier)) : [];
    const elsewhere = write.elsewhere ?? metElsewhere(this.data, write, submission);
    // What holds nothing leads up to the rows that `send_again` has allowed. Any other row is judged by its own request.
    const allowed = (!write.holds && submission.again && submission.knewRecords) || [];
    const bears = ({ entry: { record } }: PastWrite) =>
      !record || allowed.length === 0 || allowed.some((each) => each.record === record);
    return (elsewhere ? [elsewhere, ...here] : here).filter((past) => bears(past) && !isRevisit(past, write, all));
  }

  private stop(
    entry: JournalEntry,
    submission: SubmissionEntry | undefined,
    rule: Rule,
    earlier: PastWrite,
    given?: Write,
  ) {
    const { data } = this;
    entry.repeats = earlier.entry.id;
    const foreign = earlier.task ? earlier : given?.elsewhere;
    if (foreign && submission) submission.stoppedBy = [...(submission.stoppedBy ?? []), foreign].slice(-MAX_STOPS);
    if (rule.verdict === "hold") {
      entry.state = "held";
      if (earlier.task) entry.elsewhere = earlier;
      return { do: "hold", for: "doubt" } as const;
    }
    delete entry.proposal;
    const isCopy = rule.name === "copy";
    const press = given?.holds && !given.late && !given.typed ? given.submission?.id : undefined;
    if (isCopy && press && press !== earlier.entry.by && !earlier.task)
      earlier.entry.stopped = [...new Set(earlier.entry.stopped).add(press)].slice(-STOPPED_PRESSES);
    // `send_again` cannot free the copy of what an action has sent with its values or record.
    const canBeFreed = isCopy && !(given?.holds && carries(earlier));
    if (canBeFreed) data.copied = [...new Set([...(data.copied ?? []), earlier.entry.id])];
    if (!isCopy && submission && earlier.entry.state === "answered") excuseSteps(data, submission, earlier);
    if (!isCopy && submission) entry.knew = answersBefore(data, submission);
    if (!isCopy && !earlier.entry.holds && !earlier.submission?.lead?.holds) entry.knewBare = true;
    if ((!isCopy || earlier.entry.followsFailure) && !entry.intended) noteFailure(data, entry);
    else if (isCopy) noteDroppedCopy(data, entry, earlier);
    const refusal = refusalOf(rule.name, earlier, submission ? sentBefore(data, submission) : [], canBeFreed);
    const hasSeveral = [earlier.entry, entry].some(({ rows = [] }) => rows.length > 1);
    if (!isCopy && hasSeveral && overlaps(earlier.entry, entry) && earlier.entry.request !== entry.request)
      refusal.advice = `${ROWS_IN_COMMON} ${refusal.advice}`;
    if (entry.late && !isCopy) entry.advice = refusal.advice;
    return block(entry, { ...refusal, ...(isCopy && { copy: true }) });
  }

  private send(entry: JournalEntry, submission: SubmissionEntry | undefined): Extract<WriteVerdict, { do: "send" }> {
    const { data } = this;
    if (!submission) return { do: "send", background: true };
    if (submission.again) delete data.allowed;
    // An approved action stands for its effects only until the request that carries them is seen.
    const standsIn = ({ by, method, unseen }: JournalEntry) => by === entry.by && method === UNSEEN_ACTION && !unseen;
    if (entry.method !== UNSEEN_ACTION) data.entries = data.entries.filter((each) => !standsIn(each));
    return { do: "send", ...(submission.again && { again: true }) };
  }
}

/**
 * Another task's write that the store no longer names. It is not asked about what an outbox sends, and it forgets a
 * doubt that a running task has settled itself.
 */
function metElsewhere(data: JournalData, write: Write, submission: SubmissionEntry): PastWrite | undefined {
  const { site, about, arrivedElsewhere: told, stoppedBy = [] } = submission;
  if (told?.request === write.request) return told.earlier;
  const equals = Object.values(data.submissions).filter((each) => each.site === site && each.about === about);
  const arrivals = equals.flatMap(({ arrivedElsewhere }) => arrivedElsewhere?.earlier ?? []);
  // An outbox's try for another payment may have been stopped in the time of this press.
  const isMet = ({ entry, submission: other }: PastWrite) =>
    entry.state === "answered" &&
    (write.retry || (entry.settled && (other?.about === about || entry.record !== undefined))) &&
    entry.shape === write.shape &&
    entry.record === write.record;
  return [...stoppedBy, ...arrivals].findLast(isMet);
}

function asPagesOwn(write: Write): Write {
  const own = { ...write };
  for (const key of ["submission", "elsewhere", "holds", "values", "record", "retry", "late"] as const) delete own[key];
  return own;
}

/** What the model must know of before it calls `send_again`. A slow press's request may be put down to another control. */
function sentBefore(data: JournalData, { id, site, about, sameAs = [] }: SubmissionEntry): PastWrite[] {
  const bears = ({ entry: { by = "", holds, forNewRecord }, submission: other }: PastWrite) =>
    sameAs.includes(by) ||
    (by !== id &&
      (holds === "values" || forNewRecord) &&
      other?.site === site &&
      other.about === about &&
      !other.typed);
  return data.entries.map((entry) => pastOf(data, entry)).filter((past) => carries(past) && bears(past));
}

/** A refusal names the writes of earlier presses. What this press itself has sent is not among them. */
function answersBefore({ entries, answers = 0 }: JournalData, { id }: SubmissionEntry): number {
  const first = entries.find(({ by, holds, nth, refused }) => by === id && holds && nth && !refused);
  return first?.nth ? first.nth - 1 : answers;
}

/** A form that turns out to have arrived already makes up for the steps that led to it again, as it would if it arrived now. */
export function excuseSteps(data: JournalData, { site, typed }: SubmissionEntry, earlier: PastWrite): void {
  const all = typed ? [] : data.entries.map((entry) => pastOf(data, entry));
  const typing = all.filter(({ submission }) => submission?.typed && submission.site === site);
  for (const { entry } of [...typing, ...stepsRetraced(earlier, all)]) entry.mended = true;
}

export function noteRefused(
  data: JournalData,
  submission: SubmissionEntry,
  { request, step, knew, knewBare, shape, record, repeats }: JournalEntry,
): void {
  const { site, control, about, lead } = submission;
  const { lastRefused: last } = data;
  const isSamePress = last?.step === step && last.control === control && last.about === about;
  const knewRecords = [...((isSamePress && last.knewRecords) || []), ...(record ? [{ shape, record }] : [])];
  const earlier = data.entries.find(({ id }) => id === repeats)?.by;
  const named = [...new Set([...((isSamePress && last.named) || []), ...(earlier ? [earlier] : [])])];
  const knowledge = { knew, knewBare, knewRecords, named };
  data.lastRefused = { site, control, about, request: lead?.request ?? request, step, ...knowledge };
}

function reloadRuling(write: Write, past: PastWrite[]): { rule: Rule; earlier: PastWrite } | undefined {
  const earlier = past.findLast(({ entry }) => entry.shape === write.shape);
  const rule = RULES.find(({ name }) => name === "doubt");
  return rule && earlier && carries(earlier) && isInDoubt(earlier.entry) ? { rule, earlier } : undefined;
}

export function entryOf(write: Write, submission: SubmissionEntry | undefined): JournalEntry {
  const entry: JournalEntry & Partial<Write> = { ...write, state: "sent", status: null };
  for (const key of ["submission", "elsewhere", "waited", "typed", "traced", "queued", "doubled"] as const)
    delete entry[key];
  if (submission) entry.by = submission.id;
  else delete entry.holds;
  return entry;
}

function block(entry: JournalEntry, refusal: Omit<Extract<WriteVerdict, { do: "drop" }>, "do">): WriteVerdict {
  Object.assign(entry, { state: "blocked", why: refusal.why });
  return { do: "drop", ...refusal };
}
