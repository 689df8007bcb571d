import { isHeldUp } from "../directions.js";
import type { Journal } from "../journal/journal.js";
import { unprovenIn } from "../journal/outcomes.js";
import { carries, isInDoubt, mayHaveArrived, type PastWrite, type Repeat } from "../journal/writes.js";
import type { Looked } from "../requests.js";
import type { LoopSettings } from "../settings.js";
import type { LoopState } from "../state.js";
import type { CallResult } from "../call-result.js";
import type { Steps } from "../steps.js";
import { receiptMessages } from "./messages.js";
import { ModelLook } from "./model-look.js";
import { SETTLERS, type Finding, type ReceiptSteps, type Settled, type Sought, type Wait } from "./receipt-steps.js";
import { kindOf, soughtOf } from "./sought.js";

const PAUSE_MS = { first: 250, longest: 10_000 };
/** While a person thinks, the receipts pages are read at growing intervals, for a day. */
const WATCH_MS = { first: 2000, longest: 3_600_000, total: 86_400_000 };
/** Nobody is asked while Perdure waits this long or less for the owner's `resendIfAbsentMs` to pass. */
const SILENT_WAIT_MS = 300_000;
const MAX_SOUGHT = 50;

/** The search for one write's record on the receipts pages. `ms` is how long it has lasted. */
interface Search {
  sought: Sought[];
  ms: number;
  /** How many writes its submission had sent when the search began. */
  sent: number;
  /** How long it is worth going on before anybody else is asked. */
  patienceMs: number;
  finding?: Finding;
}

/** Finds out what a site did with a write: from the hook, a receipts page, the model or a person, in that order. */
export class Inquiry {
  /** The questions that were put off to see whether they still stand, by the write in doubt. */
  private readonly putOff = new Map<
    string,
    { ask: (repeat: Repeat) => Promise<Settled | "withdrawn" | "stale">; since: number }
  >();
  /** How many searches and questions there have been. Each may take minutes, in which another task goes on. */
  private delays = 0;

  constructor(
    private readonly state: LoopState,
    private readonly journal: Journal,
    private readonly steps: Steps,
    private readonly settings: Partial<LoopSettings> = {},
  ) {}

  /**
   * `withdrawn`: a person took the browser over, so no answer is needed. `stale`: the doubt may have ceased to matter
   * during the search, so the caller must see whether it still has this question.
   */
  async settle(repeat: Repeat): Promise<Settled | "withdrawn" | "stale"> {
    const { receipts } = this.steps;
    const { earlier } = repeat;
    // A write that is known to have arrived is no doubt. Only a person can allow a second one.
    if (!receipts || earlier.entry.settled) return this.askPerson(repeat, []);
    const about = `${earlier.task} ${earlier.entry.id}`;
    const putOff = this.putOff.get(about);
    if (putOff && earlier.task && putOff.since < this.delays) {
      putOff.since = this.delays;
      return "stale";
    }
    this.delays++;
    this.putOff.delete(about);
    // A workflow that has moved to a new run must search again, but may not put the question off for ever.
    const wasPutOff = this.state.putOff === about;
    if (wasPutOff) delete this.state.putOff;
    if (putOff) return putOff.ask(repeat);
    const sentAtFirst = this.countSentWith(earlier);
    const known = await receipts.reconcile(repeat);
    if ("settlement" in known) return known;
    const sought = soughtOf(earlier, this.journal.all());
    if (!sought || this.state.directions.takenOver) return this.askPerson(repeat, known.looked);
    const search: Search = { sought: [...this.sampleFor(earlier), sought], ms: 0, patienceMs: 0, sent: sentAtFirst };
    const onPage = await this.searchPages(receipts, search, earlier);
    if (onPage) return this.record(receipts, earlier, onPage);
    const looked = [...known.looked, ...(search.finding?.looked ?? [])];
    if (!search.finding?.contested) {
      const current = () => this.withRivals(sought, earlier);
      const outcome = await new ModelLook(this.state, { ...this.steps, receipts }, this.settings, current).run(earlier);
      if ("receipt" in outcome) return this.record(receipts, earlier, { settlement: "arrived", ...outcome });
      looked.push(outcome.looked);
    }
    const ask = async (standing: Repeat) =>
      earlier.entry.overdue && (await this.steps.memory?.hasOutcome(earlier))
        ? "stale"
        : this.askPerson(standing, looked, search.finding?.mayCome && search);
    // A request that holds nothing stands for its submission only until one with the values has followed it. What has
    // become of another task's write shows only when the held write applies again. A slow submission may have gone on.
    const { write } = repeat;
    const mayBeStale = earlier.task
      ? write && (write.entry.state === "held" || !write.entry.holds)
      : !carries(earlier) || this.countSentWith(earlier) > sentAtFirst;
    if (!mayBeStale || wasPutOff) return ask(repeat);
    this.state.putOff = about;
    this.putOff.set(about, { ask, since: this.delays });
    return "stale";
  }

  /** The model's `confirm_write`, in the task's own tab. */
  async confirm(quote: string): Promise<CallResult> {
    const { journal } = this;
    const { receipts } = this.steps;
    const all = journal.all();
    const open = [...journal.unknown(), ...journal.unmet().filter(({ entry }) => !entry.unsent)];
    const sought = [...open, ...unprovenIn(all).reverse()]
      .slice(0, MAX_SOUGHT)
      .flatMap((past) => soughtOf(past, all) ?? []);
    if (!receipts || sought.length === 0) {
      if (open.length > 0) return { ok: false, text: receiptMessages.unconfirmable };
      const [unsent] = journal.unmet();
      return unsent
        ? { ok: false, text: receiptMessages.neverLeft(unsent) }
        : { ok: true, text: receiptMessages.nothingToConfirm };
    }
    const verdict = (await receipts.checkQuote({ quote, sought })) ?? { refusal: receiptMessages.lostAtQuote };
    if ("refusal" in verdict) return { ok: false, text: verdict.refusal };
    const past = all.find(({ entry }) => entry.id === verdict.id);
    if (!past) return { ok: false, text: receiptMessages.lostAtQuote };
    if (isInDoubt(past.entry) || past.entry.state === "sent") {
      await this.record(receipts, past, { settlement: "arrived", receipt: verdict.receipt });
      journal.settle(journal.doubtAbout(past), "arrived", verdict.receipt);
    } else journal.addReceipt(past.entry, verdict.receipt);
    return { ok: true, text: receiptMessages.confirmed(past) };
  }

  /** Reads the receipts pages once, for the answered submissions that have no receipt yet. */
  async verify(): Promise<void> {
    const all = this.journal.all();
    const unproven = unprovenIn(all).filter(({ submission }) => submission?.counted);
    const latest = all.findLast(({ entry, submission }) => submission?.counted && entry.receipt && !entry.settled);
    const sought = [
      ...unproven.slice(-MAX_SOUGHT).flatMap((past) => soughtOf(past, all) ?? []),
      ...(latest && this.settings.resends ? asSample(soughtOf(latest, all), "unless proven") : []),
    ];
    if (sought.length > 0 && this.steps.receipts) await this.read(this.steps.receipts, sought);
  }

  private countSentWith({ entry: { by } }: PastWrite): number {
    return this.journal.all().filter(({ entry }) => entry.by === by && entry.holds && mayHaveArrived(entry)).length;
  }

  /** A page proves that it lists a kind of submission by showing the last one of that kind that was answered. */
  private sampleFor(doubt: PastWrite): Sought[] {
    const all = this.journal.all();
    const isSample = (past: PastWrite) =>
      past.submission?.counted &&
      past.entry.by !== doubt.entry.by &&
      past.entry.state === "answered" &&
      carries(past) &&
      mayHaveArrived(past.entry) &&
      kindOf(past) === kindOf(doubt);
    const sample = this.settings.resends ? all.findLast(isSample) : undefined;
    return sample ? asSample(soughtOf(sample, all), "always") : [];
  }

  private async searchPages(receipts: ReceiptSteps, search: Search, write: PastWrite): Promise<Settled | undefined> {
    for (let pause = PAUSE_MS.first; ; pause = Math.min(pause * 2, PAUSE_MS.longest)) {
      const settled = await this.readAgain(receipts, search, write);
      const left = search.patienceMs - search.ms;
      const isWorthWaiting = search.finding?.mayCome === true && !isHeldUp(this.state.directions);
      if (settled || !isWorthWaiting || left <= 0) return settled;
      search.ms += Math.min(pause, left);
      await receipts.wait(Math.min(pause, left));
      if (pause >= left) return this.readAgain(receipts, search, write);
    }
  }

  /** The page goes on while its write is looked for, and whatever it sends meanwhile may make a record too. */
  private withRivals(sought: Sought, write: PastWrite): Sought {
    return { ...sought, rivals: soughtOf(write, this.journal.all())?.rivals ?? sought.rivals };
  }

  private async readAgain(receipts: ReceiptSteps, search: Search, write: PastWrite): Promise<Settled | undefined> {
    const { entry } = write;
    const began = search.ms;
    const current = () => search.sought.map((each) => (each.sample ? each : this.withRivals(each, write)));
    const read = async () => {
      const sought = current();
      const seen = await this.read(receipts, sought);
      return JSON.stringify(sought) === JSON.stringify(current()) ? seen : undefined;
    };
    // A reading is void if its browser was lost, or a rival was sent during it.
    const seen = (await read()) ?? (await read());
    const finding = seen?.findings.at(-1);
    if (!seen || !finding) return undefined;
    const { tookMs, waitMs, resendIfAbsentMs: lateMs = Infinity } = seen;
    // The owner's time says nothing of a write that is out or answered, or of one that its submission has sent since.
    const isOver = entry.state === "in_doubt" && !entry.overdue && this.countSentWith(write) <= search.sent;
    const isAbsent = finding.absent === true && isOver;
    const resendsSoon = isAbsent && lateMs <= SILENT_WAIT_MS;
    search.finding = finding;
    search.ms += tookMs;
    // One more reading is due if the owner's time ran out during this one.
    search.patienceMs = resendsSoon ? Math.max(lateMs, search.ms + 1) : waitMs;
    if (finding.receipt) return { settlement: "arrived", receipt: finding.receipt };
    return isAbsent && began >= lateMs ? { settlement: "resend" } : undefined;
  }

  /** A receipt for a write that was answered goes into the journal at once. */
  private async read(receipts: ReceiptSteps, sought: Sought[]) {
    const seen = await receipts.seek({ sought, checkpoint: this.state.sight?.checkpoint ?? null });
    for (const { id, receipt, listedBy } of seen?.findings ?? []) {
      const entry = sought.some((each) => each.id === id && each.answered) && this.journal.find(id);
      if (entry && receipt) this.journal.addReceipt(Object.assign(entry, { listedBy }), receipt);
    }
    return seen;
  }

  private async askPerson(repeat: Repeat, looked: Looked[], search?: Search): Promise<Settled | "withdrawn"> {
    const { receipts } = this.steps;
    let found: Settled | undefined;
    const watch = async (wait: Wait) => {
      for (let ms = WATCH_MS.first; receipts && search && !found && search.ms < WATCH_MS.total;) {
        await wait(ms);
        search.ms += ms;
        found = await this.readAgain(receipts, search, repeat.earlier);
        ms = Math.min(ms * 2, WATCH_MS.longest);
      }
      return found;
    };
    const answer = await this.steps.ask(repeat, { looked, ...(search && { meanwhile: watch }) });
    if (answer === "withdrawn") return found && receipts ? this.record(receipts, repeat.earlier, found) : answer;
    if (answer === "savesNothing") {
      this.journal.excuse(repeat.earlier);
      return { settlement: "resend" };
    }
    return { settlement: answer, ...(answer === "arrived" && { receipt: { by: "person" } }) };
  }

  private async record(receipts: ReceiptSteps, earlier: PastWrite, settled: Settled): Promise<Settled> {
    const { settlement, receipt } = settled;
    const by = SETTLERS[receipt?.by === "model" ? "model" : "page"];
    if (settlement !== "stop") await receipts.record({ earlier, settlement, receipt, by });
    return settled;
  }
}

function asSample(sought: Sought | undefined, sample: Sought["sample"]): Sought[] {
  return sought ? [{ ...sought, answered: true, sample }] : [];
}
