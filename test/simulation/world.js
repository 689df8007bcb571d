// One run of a scenario: the site, its faults, a truthful person, and the story of what happened.
import { labelOf } from "../../dist/src/loop/journal/writes.js";
import { writeLine } from "../../dist/src/prompts/prompts.js";
import { onSimulatedTime, sleep } from "./clock.js";
import { Judge } from "./judge.js";
import { coherent } from "./scenario.js";
import { Site, TURNED_DOWN } from "./site.js";
import { Task } from "./task.js";

const RECORD_FAULT = /record|verdict/;
/** After these, nobody can tell from the answer what the site did. */
const CLEAR_FAULTS = ["none", "slow", "422", "turned down"];
/** An outcome is taken as seen once the page has had this long to show it. */
const SEEING_MS = 20_000;

class World {
  /** Each request that reached the site. */
  delivered = [];
  /** The request of each write that the journal was told of, by the write's id. */
  requests = new Map();
  story = [];
  counts = { faults: 0, questions: 0, payments: 0, steps: 0 };

  constructor(scenario, switches) {
    Object.assign(this, { scenario, switches, job: scenario.job, site: new Site(scenario.site) });
    this.left = structuredClone({ faults: scenario.faults, noise: scenario.noise, kills: scenario.kills, late: scenario.late });
    this.judge = new Judge(this);
  }

  async run() {
    const { model } = this.scenario;
    const task = await new Task(this, "first", model).run();
    this.judge.checkReports(task);
    if (model.style !== "gives up" || task.ending.status === "success") this.judge.checkEnd(task);
    this.counts.payments = this.site.books.length;
  }

  /** @param words is called only if the story is printed */
  tell(words) {
    this.story.push([performance.now(), words]);
  }

  tellStep({ step, results, notes, writes, observation }, actions) {
    this.counts.steps++;
    this.tell(() => {
      const { url, text } = JSON.parse(observation);
      const told = [...results.map(({ text, full }) => full ?? text).filter((text) => text !== "Done."), ...notes, ...writes.map(writeLine)];
      const calls = actions.map((action) => Object.values(action).filter(Boolean).map(plain).join(" "));
      return [`The model sees ${url} ${text}`, ...told, `Step ${step + 1}: ${calls.join(", ")}`].join("\n");
    });
  }

  noteFault(words) {
    this.counts.faults++;
    this.tell(words);
    return words;
  }

  noteWrite(id, request) {
    if (request) this.requests.set(id, Object.assign(request, { write: id }));
    return request;
  }

  noteVerdict(write, request, verdict) {
    const { submission, holds = "nothing" } = write;
    const cause = submission ? `${submission.id} ${submission.control}, holds ${holds}` : "background";
    this.tell(() => `Journal: ${verdict.do} ${labelOf(write)} for ${request?.bill?.ref ?? "no bill"} [${cause}] ${verdict.why ?? ""}`);
    if (request) request.submission = submission?.id;
    if (request && verdict.do === "send") request.lastHeardOf = Date.now();
  }

  noteBrowserLost() {
    for (const request of this.requests.values())
      if (Date.now() - request.lastHeardOf < SEEING_MS || request.isLong) request.isUncertain = true;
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
    this.delivered.push(request);
    request.isLong = fault === "slow";
    if (!CLEAR_FAULTS.includes(fault) || answer.signIn) request.isUncertain = true;
    if (fault !== "none") this.noteFault(`The ${request.kind} meets the fault "${fault}".`);
    if (this.site.books.length > before) this.tell(`THE SITE BOOKS ${request.bill.ref}.`);
    this.judge.checkBooks();
    return answer;
  }

  async runTool({ input }, entry) {
    const request = this.noteWrite(entry.id, { kind: "payment", bill: this.job.find(({ id }) => id === input.bill) });
    this.site.signedIn = true;
    const fault = this.siteFaultFor(request);
    const { text = TURNED_DOWN } = this.deliver(request, fault);
    await sleep(100);
    if (request.isUncertain) return { result: { ok: false, text: "It timed out." }, doubt: "it timed out" };
    return { result: { ok: text !== TURNED_DOWN, text }, ...(text === TURNED_DOWN && { idle: true }) };
  }

  isAnswerLate() {
    const isLate = this.left.late.shift() === true;
    if (isLate) this.noteFault("The person is slow, so the browser is given back.");
    return isLate;
  }

  /** The person looks in the books for the payment that the earlier write was about. */
  answer({ earlier: { entry } }) {
    const { bill } = this.requests.get(entry.id) ?? {};
    const payments = this.site.paymentsOf(bill);
    // About one that is known to have arrived, the question is whether a second is wanted.
    const isThere = entry.settled ? payments.length >= bill?.times : payments.some(({ at }) => at >= Date.parse(entry.at));
    this.counts.questions++;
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
