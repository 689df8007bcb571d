// One run of a scenario: the site, its faults, a truthful person, and the story of what happened.
import { labelOf } from "../../dist/src/loop/journal/writes.js";
import { writeLine } from "../../dist/src/prompts/prompts.js";
import { onSimulatedTime, sleep } from "./clock.js";
import { isKin, Judge } from "./judge.js";
import { Ledger, LEDGER } from "./ledger.js";
import { newMemory, newReceiptStores } from "./memory.js";
import { coherent } from "./scenario.js";
import { Site, TURNED_DOWN } from "./site.js";
import { Task } from "./task.js";

const RECORD_FAULT = /record|verdict/;
/** After these, nobody can tell from the answer what the site did. */
const CLEAR_FAULTS = ["none", "slow", "422", "turned down"];
/** These only lead up to a payment that another control makes. */
const STEPS = ["draft", "update", "read"];

class World {
  /** Each request that reached the site. */
  delivered = [];
  /** The request of each write that the journal was told of, by the write's id. */
  requests = new Map();
  /** The requests whose outcome no report has shown. */
  unseen = new Set();
  story = [];
  counts = {
    faults: 0,
    questions: 0,
    payments: 0,
    steps: 0,
    found: 0,
    quoted: 0,
    resent: 0,
    verified: 0,
    unproven: 0,
    stuck: 0,
  };

  constructor(scenario, switches) {
    Object.assign(this, { scenario, switches, job: scenario.job, site: new Site(scenario.site) });
    this.left = structuredClone({
      faults: scenario.faults,
      noise: scenario.noise,
      kills: scenario.kills,
      late: scenario.late,
    });
    // A single task has no use for the memory, and runs faster without it.
    this.memory = scenario.tasks === "one" ? undefined : switches.memory();
    this.judge = new Judge(this);
  }

  async run() {
    this.#openLedger();
    const { job, judge } = this;
    const { model, tasks } = this.scenario;
    const run = (id, bills, style = model.style) => new Task(this, id, { ...model, style }, bills).run();
    const later = (ms, bills) => sleep(ms).then(() => run("second", bills));
    const running =
      tasks === "a batch"
        ? [run("first", job.slice(0, 1)), later(0, job.slice(1))]
        : tasks === "twins"
          ? [run("first", job), later(this.scenario.twinAfterMs, job)]
          : [run("first", job)];
    const ended = await Promise.all(running);
    for (const task of ended) judge.checkReports(task);
    if (tasks === "run again" && ended[0].ending.status !== "success" && !judge.broken) {
      ended[0] = await run("second", job, this.scenario.againStyle);
      judge.checkReports(ended[0]);
    }
    for (const task of ended) judge.checkEnd(task);
    this.counts.payments = this.site.books.length;
    this.counts.verified = ended.filter(({ verified }) => verified).length;
  }

  #openLedger() {
    const { receipts } = this.scenario;
    const { exists, lagMs } = (this.ledger = new Ledger(this.site, this.job, receipts));
    this.receipts = {
      ...newReceiptStores(),
      settlements: (this.memory ?? newMemory()).settlements,
      pagesOf: () => (exists && !receipts.unnamed ? [LEDGER] : []),
      receiptWaitMs: 60_000,
      resendIfAbsentMs: receipts.resends ? lagMs + 1000 : undefined,
    };
  }

  /** A doubt has been settled with no person. */
  noteSettled({ earlier: { entry }, settlement, receipt, by }) {
    this.tell(`${labelOf(entry)} of step ${entry.step} is settled by ${by}: ${settlement}. ${receipt?.text ?? ""}`);
    this.counts[!receipt ? "resent" : receipt.by === "model" ? "quoted" : "found"]++;
    if (!receipt) return this.judge.checkAbsence(entry.id);
    this.judge.checkReceipt(entry.id, receipt);
    for (const { request } of this.site.paymentsOf(this.requests.get(entry.id).bill)) request.isSpoilt = false;
  }

  /** @param words is called only if the story is printed */
  tell(words) {
    this.story.push([performance.now(), words]);
  }

  tellStep({ id }, { step, results, notes, writes, observation }, actions) {
    this.counts.steps++;
    this.tell(() => {
      const { url, text } = JSON.parse(observation);
      const told = [
        ...results.map(({ text, full }) => full ?? text).filter((text) => text !== "Done."),
        ...notes,
        ...writes.map(writeLine),
      ];
      const calls = actions.map((action) => Object.values(action).filter(Boolean).map(plain).join(" "));
      return [`The model sees ${url} ${text}`, ...told, `Step ${step + 1} of "${id}": ${calls.join(", ")}`].join("\n");
    });
  }

  noteFault(words) {
    this.counts.faults++;
    this.tell(words);
    return words;
  }

  noteWrite(id, request, task) {
    if (request) this.requests.set(id, Object.assign(request, { write: id, task, notedAt: Date.now() }));
    if (request) this.unseen.add(request);
    return request;
  }

  noteVerdict(write, request, verdict) {
    const { submission, holds = "nothing" } = write;
    const cause = submission ? `${submission.id} ${submission.control}, holds ${holds}` : "background";
    this.tell(
      () =>
        `Journal: ${verdict.do} ${labelOf(write)} for ${request?.bill?.ref ?? "no bill"} [${cause}] ${verdict.why ?? ""}`,
    );
    if (request && verdict.do === "send") request.wasLetGo = true;
    if (request) request.submission = verdict.traced?.by ?? submission?.id;
  }

  /** A page that was looked at after these requests had ended has been reported. */
  noteSeen(requests) {
    for (const request of requests) this.unseen.delete(request);
  }

  noteBrowserLost(task) {
    for (const request of this.unseen) if (request.task === task) request.isUncertain = true;
  }

  /** A fault in recording a request, if it is the next one's turn to have one. */
  recordFaultFor(request) {
    const [next] = this.left.faults;
    if (!request?.bill || !RECORD_FAULT.test(next?.worker)) return undefined;
    const { worker } = next;
    next.worker = "none";
    return worker;
  }

  siteFaultFor(request) {
    if (request.kind === "sign-in") return "none";
    if (request.bill) request.faults = this.left.faults.shift();
    return (request.bill ? request.faults?.site : this.left.noise.shift()) ?? "none";
  }

  takeKills(step) {
    const kills = this.left.kills.filter((kill) => kill.step === step);
    this.left.kills = this.left.kills.filter((kill) => kill.step !== step);
    return kills;
  }

  deliver(request, fault) {
    const before = this.site.books.length;
    const answer = this.site.receive(request, fault);
    this.delivered.push(Object.assign(request, { sentAt: Date.now(), fault }));
    if (!CLEAR_FAULTS.includes(fault) || answer.signIn) request.isUncertain = true;
    if (fault !== "none") this.noteFault(`The ${request.kind} meets the fault "${fault}".`);
    request.isSpoilt = /^(504|dropped)$/.test(fault);
    if (this.site.books.length > before) {
      this.tell(`THE SITE BOOKS ${request.bill.ref}.`);
      this.judge.checkPayment(request);
    }
    return answer;
  }

  async runTool({ input }, entry, task) {
    const request = this.noteWrite(
      entry.id,
      { kind: "payment", submission: entry.id, bill: this.job.find(({ ref }) => ref === input.bill) },
      task,
    );
    this.site.signedIn = true;
    const fault = this.siteFaultFor(request);
    const { text = TURNED_DOWN, status } = this.deliver(request, fault);
    await sleep(100);
    if (request.isUncertain) return { result: { ok: false, text: "It timed out." }, doubt: "it timed out" };
    const ok = text !== TURNED_DOWN && status < 400;
    return { result: { ok, text }, ...(!ok && { idle: true }) };
  }

  isAnswerLate() {
    const isLate = this.left.late.shift() === true;
    if (isLate) this.noteFault("The person is slow, so the browser is given back.");
    return isLate;
  }

  /** The person looks in the books for the payment that the earlier write was about, or that came of its draft. */
  answer({ earlier: { entry }, write }) {
    const asked = this.requests.get(entry.id);
    const payments = this.site.paymentsOf(asked.bill);
    const isOwn = ({ request }) => isKin(request, asked) || (asked.made !== undefined && request.from === asked.made);
    // A draft that is to be made again does no harm. At the finish, the only question is whether it arrived.
    const isDraftThere = asked.made !== undefined && !write;
    // About one that is known to have arrived, the question is whether a second is wanted. A step may always be repeated,
    // and so may a request that is for no bill.
    const isThere = entry.settled
      ? asked.bill && !STEPS.includes(asked.kind) && payments.length >= asked.bill.times
      : payments.some(isOwn) || isDraftThere;
    this.counts.questions++;
    for (const { request } of payments) request.isSpoilt = false;
    this.tell(`The person is asked about ${labelOf(entry)} of step ${entry.step}: ${isThere ? "arrived" : "resend"}.`);
    return isThere ? "arrived" : "resend";
  }
}

const plain = (value) => (typeof value === "object" ? JSON.stringify(value) : value);

/** Returns `counts`, and `broken`: what the first broken invariant was, if any. `story()` tells what happened. */
export async function play(scenario, switches) {
  const world = new World(coherent(scenario), switches);
  await onSimulatedTime(() => world.run()).catch((error) => (world.judge.broken ??= `error: ${error.stack}`));
  const line = ([ms, words]) =>
    `${(ms / 1000).toFixed(1).padStart(7)}s  ${(words.call?.() ?? words).replaceAll("\n", `\n${" ".repeat(10)}`)}`;
  return { counts: world.counts, broken: world.judge.broken, story: () => world.story.map(line).join("\n") };
}
