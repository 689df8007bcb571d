import { LRUCache } from "lru-cache";
import { ignoreErrors } from "../../base/ignore-errors.js";
import { entryOf } from "../../loop/journal/admission.js";
import { emptyJournal } from "../../loop/journal/journal-data.js";
import { Journal } from "../../loop/journal/journal.js";
import { NOT_OUR_BROWSER } from "../../loop/journal/refusals.js";
import { offerAsLead } from "../../loop/journal/sameness.js";
import {
  carries,
  isInDoubt,
  judgedAt,
  TOOL_CALL,
  UNSEEN_ACTION,
  type JournalEntry,
  type PastWrite,
  type RecordWriteInput,
  type SubmissionEntry,
  type Write,
  type WriteEnding,
  type WriteVerdict,
} from "../../loop/journal/writes.js";
import { FORMAT } from "./settlements.js";
import { isOut, isUnknown } from "./standing.js";
import type { SubmissionMemory } from "./submission-memory.js";
import type { SubmissionRecord } from "./submission-records.js";
import { findTwins, type Seeker, type Twin } from "./twins.js";

/** An answer can still be put in doubt after it was seen, so the latest submissions are kept when they are over. */
const KEPT = { submissions: 50, writes: 1000 };
const PAUSE_MS = { least: 20, most: 400 };

/** One submission of this browser. */
interface Claim {
  submission: SubmissionEntry;
  /** Its writes that have been let go, or are about to be. */
  entries: JournalEntry[];
  /** Its writes that were dropped as repeats. */
  dropped: JournalEntry[];
  sameAs: Set<string>;
  /** The names of the records that it sends again on purpose. */
  repeats: Set<string>;
  /** What the store may have of it. `gist` is absent unless the store is known to have it whole. */
  stored?: { record: SubmissionRecord; gist?: string };
}

/** `before` is what its claim was taken for before it applied. */
type Applicant = Seeker & {
  claim: Claim;
  entry: JournalEntry;
  twins: Twin[];
  before: { sameAs: Set<string>; lead: SubmissionEntry["lead"] };
};

/**
 * Stands between one browser's gate and its task's journal. A submission is in the store before it is sent, and until
 * its outcome is known, and the journal is told if another task has made the same one.
 *
 * A task first writes its claim and then looks for others. So of two that claim at once, at least one sees the other.
 * Whoever sees a claim steps back, and waits for that outcome.
 */
export class Claims {
  private readonly claims = new Map<string, Claim>();
  /** The writes that have not had their verdict. */
  private readonly applying = new Set<string>();
  /** A page may give a write up while it waits here, or in line behind one that does. The journal must not take it as sent. */
  private readonly ended = new LRUCache<string, true>({ max: KEPT.writes });
  private saving: Promise<unknown> = Promise.resolve();
  /** How often a claim has been written. */
  private saves = 0;
  private isClosed = false;

  constructor(
    private readonly memory: SubmissionMemory,
    private readonly task: string,
  ) {}

  /** @throws if the store fails, and then none of the writes has reached the journal */
  async admit(
    { writes, endings }: RecordWriteInput,
    journal: (input: RecordWriteInput) => Promise<WriteVerdict[]>,
  ): Promise<WriteVerdict[]> {
    for (const { id } of writes) this.applying.add(id);
    const applicants = writes.flatMap((write) => this.applicantOf(write) ?? []);
    const verdicts = new Map<string, WriteVerdict | undefined>();
    try {
      await this.end(endings);
      const elsewhere = await this.stake(applicants);
      const going = writes.filter(({ id }) => !this.isClosed && !this.ended.has(id));
      const told = going.map((write) => withTwin(judgedAt(write, this.memory.clock.now()), elsewhere.get(write.id)));
      const given = await journal({ writes: told, endings, claimed: true });
      going.forEach(({ id }, index) => verdicts.set(id, given[index]));
      return writes.map(({ id }) => verdicts.get(id) ?? { do: "drop", why: NOT_OUR_BROWSER, unrecorded: true });
    } finally {
      for (const { id } of writes) this.applying.delete(id);
      for (const applicant of applicants) this.apply(applicant, verdicts.get(applicant.write.id));
      await ignoreErrors(this.save());
    }
  }

  /** Claims a write that no gate holds, such as a tool's call. The task's next `align` ends the claim. */
  async claim(write: Write): Promise<PastWrite | undefined> {
    return (await this.stake([this.applicantOf(write) ?? []].flat())).get(write.id);
  }

  /** If the store fails now, a claim stays too long, which is safe. It is tried again with the next news. */
  async end(endings: readonly WriteEnding[]): Promise<void> {
    if (this.isClosed || endings.length === 0) return;
    for (const { id } of endings) this.ended.set(id, true);
    this.journal().end(endings);
    await ignoreErrors(this.save());
  }

  /** The browser is gone, so whatever is still out is in doubt. */
  async close(endings: readonly WriteEnding[]): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.journal().closeEpoch(endings);
    await ignoreErrors(this.save());
  }

  /** Resolves when the writes are claimed, and no other task has the same out. Gives what each would repeat, by id. */
  private async stake(applicants: Applicant[]): Promise<Map<string, PastWrite>> {
    const { memory, task } = this;
    const mustWait = (twins: Twin[][]) => twins.some(([first]) => first?.entry.state === "sent");
    for (let round = 0; applicants.length > 0 && !this.isClosed; round++) {
      let twins = await findTwins(memory, task, applicants);
      if (!mustWait(twins) && !this.isClosed) {
        applicants.forEach((applicant, index) => enter(applicant, twins[index] ?? []));
        const { saves } = this;
        await this.save();
        if (this.saves > saves) twins = await findTwins(memory, task, applicants);
        if (!mustWait(twins)) return this.introduce(applicants, twins);
        for (const applicant of applicants) withdraw(applicant);
        await this.save();
      }
      // Each task pauses for a time of its own, so that two that have both stepped back do not meet again.
      const share = parseInt(memory.store.cipher.digest(`${task} ${round}`).slice(0, 2), 16) / 256;
      await memory.clock.sleep(Math.min(PAUSE_MS.least * (round + 1), PAUSE_MS.most) * (0.5 + share));
    }
    return new Map();
  }

  /** The other task may have been pruned, so what a person may be shown of its write is copied to this task. */
  private async introduce(applicants: Applicant[], twins: Twin[][]): Promise<Map<string, PastWrite>> {
    const artifacts = this.memory.store.artifacts(this.task);
    const elsewhere = new Map<string, PastWrite>();
    for (const [index, { write }] of applicants.entries()) {
      const [twin] = twins[index] ?? [];
      if (!twin) continue;
      const { entry, submission, task, shown, alike } = twin;
      const { id, site, control, about, lead, followed } = submission;
      const subject = await artifacts.put(Buffer.from(shown.subject));
      const details = shown.details && (await artifacts.put(Buffer.from(shown.details)));
      const marks = shown.marks && (await artifacts.put(Buffer.from(shown.marks)));
      const earlier = { id, site, control, about, lead, followed, subject, details, marks };
      elsewhere.set(write.id, { entry, submission: earlier, task, ...(alike && { alike }) });
    }
    return elsewhere;
  }

  private applicantOf(write: Write): Applicant | undefined {
    const { submission: given, signIn, method } = write;
    if (!given || signIn || write.intended) return undefined;
    // The store may have a doubt of the same submission from an earlier browser, which this claim must not replace.
    const id =
      (write.traced || write.restored) && !this.claims.has(given.id) ? `${given.id} in ${write.epoch}` : given.id;
    const fresh = { submission: { ...given, id }, entries: [], dropped: [] };
    const claim: Claim = this.claims.get(id) ?? { ...fresh, sameAs: new Set<string>(), repeats: new Set<string>() };
    this.claims.set(id, claim);
    const { submission, sameAs } = claim;
    const before = { sameAs: new Set(sameAs), lead: submission.lead };
    if (method !== UNSEEN_ACTION) {
      offerAsLead(submission, write);
      // As in the journal, an approved action stands for its effects only until the request that carries them is seen.
      claim.entries = claim.entries.filter((entry) => entry.method !== UNSEEN_ACTION || entry.unseen);
    }
    const own = [...claim.entries, ...claim.dropped].map((entry) => ({ entry }));
    const entry = entryOf({ ...write, proposal: undefined }, submission);
    return { write, submission: { ...submission }, own, sameAs, claim, entry, twins: [], before };
  }

  private apply(applicant: Applicant, verdict: WriteVerdict | undefined): void {
    const { claim, entry } = applicant;
    if (verdict?.do === "send" && (verdict.again || claim.submission.byPerson)) noteRepeated(applicant);
    if (verdict?.do === "send" && !verdict.background) return;
    withdraw(applicant);
    if (verdict?.do === "drop") claim.dropped = [...claim.dropped.slice(-KEPT.writes), { ...entry, state: "blocked" }];
    const isOnly = !claim.entries.some(({ request }) => request === entry.request);
    // What the page has sent by itself says nothing of the action in whose time it fell.
    const isPages = verdict?.do === "send" || verdict?.do === "trace" || (verdict?.do === "drop" && verdict.copy);
    if (!isPages || !isOnly || (applicant.write.retry && verdict.do !== "send")) return;
    const { submission, entries, sameAs } = claim;
    if (submission.lead?.request === entry.request) submission.lead = applicant.before.lead;
    for (const each of entries) if (each.method !== UNSEEN_ACTION) offerAsLead(submission, each);
    for (const name of sameAs) if (!applicant.before.sameAs.has(name)) sameAs.delete(name);
  }

  /** The journal's own code applies the endings, so that the two cannot differ on what an ending means. */
  private journal(): Journal {
    const claims = [...this.claims.values()];
    const submissions = Object.fromEntries(claims.map(({ submission }) => [submission.id, submission]));
    return new Journal({ ...emptyJournal(), submissions, entries: claims.flatMap(({ entries }) => entries) });
  }

  /** Brings the store in line with the claims, one call after another. */
  private save(): Promise<void> {
    const saved = this.saving.then(async () => {
      for (const claim of [...this.claims.values()]) await this.saveOne(claim);
      this.forgetOld();
    });
    this.saving = ignoreErrors(saved);
    return saved;
  }

  private async saveOne(claim: Claim): Promise<void> {
    const { memory, task } = this;
    const { submission, stored } = claim;
    const carrying = claim.entries.filter((entry) => entry.state !== "blocked" && carries({ entry, submission }));
    const gist = carrying.some(isUnknown) ? gistOf(carrying) : undefined;
    if (gist ? gist === stored?.gist : !stored) return;
    const copy = structuredClone({ submission, entries: carrying });
    const shown = stored?.record.shown ?? (await memory.records.shownOf(task, submission));
    const at = new Date(memory.clock.now()).toISOString();
    const record: SubmissionRecord = { format: FORMAT, task, ...copy, shown, at, repeats: [...claim.repeats] };
    claim.stored = { record: gist ? record : (stored?.record ?? record) };
    if (gist) await memory.records.put("open", record, stored?.gist ? stored.record : undefined);
    await memory.supersede(record);
    if (!gist) await memory.records.delete("open", claim.stored.record);
    claim.stored = gist ? { record, gist } : undefined;
    this.saves++;
  }

  private forgetOld(): void {
    if (this.applying.size > 0) return;
    const over = [...this.claims].filter(([, { stored }]) => !stored);
    for (const [id] of over.slice(0, -KEPT.submissions)) this.claims.delete(id);
    for (const [, claim] of over) claim.entries = claim.entries.slice(-KEPT.writes);
  }
}

function enter(applicant: Applicant, twins: Twin[]): void {
  applicant.twins = twins;
  applicant.claim.entries.push(applicant.entry);
  // No verdict on a tool's call comes back here. Its record is emptied if the call is not made.
  if (applicant.entry.method === TOOL_CALL) noteRepeated(applicant);
}

function noteRepeated({ claim, twins }: Applicant): void {
  for (const { name, alike } of twins) if (!alike) claim.repeats.add(name);
}

function withdraw({ claim, entry }: Applicant): void {
  claim.entries = claim.entries.filter((each) => each !== entry);
}

const withTwin = (write: Write, elsewhere: PastWrite | undefined): Write =>
  elsewhere ? { ...write, elsewhere } : write;

/** What other tasks must know of an open submission. A page's many reads do not change it, and so cost no write. */
function gistOf(entries: JournalEntry[]): string {
  const telling = entries.filter((entry, index) => index === 0 || entry.holds || isInDoubt(entry));
  return telling.map((entry) => `${entry.id} ${isOut(entry) ? "out" : entry.state}`).join();
}
