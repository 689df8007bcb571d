// One task: the real loop and life cycle, with steps that do what the task workflow's activities do.
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { finishTask, runToEnding } from "../../dist/src/loop/life-cycle.js";
import { PerceptionLoop } from "../../dist/src/loop/perception-loop.js";
import { initialState } from "../../dist/src/loop/state.js";
import { ticketFor } from "../../dist/src/model-steps/tool-steps.js";
import { Claims } from "../../dist/src/store/submissions/claims.js";
import { Browser } from "./browser.js";
import { carried } from "./carried.js";
import { sleep } from "./clock.js";
import { lookFor } from "./looker.js";
import { artifacts } from "./memory.js";
import { Model } from "./model.js";
import { startOf } from "./page.js";

const SETTINGS = { maxSteps: 80, repeatDetector: false };
const PERSON_MS = 20_000;
const NO_USAGE = { inputTokens: 0, outputTokens: 0 };

export class Task {
  state = initialState();
  /** The last report of each write, as the task's result lists them. */
  reports = new Map();
  #browser;
  #epoch = 0;
  #alignedIn = 1;

  constructor(world, id, model, bills) {
    Object.assign(this, { world, id, thinksMs: model.thinksMs });
    this.startUrl = startOf(world.site.traits, bills[0]);
    this.model = new Model(model, world.site.traits, bills);
  }

  get #journal() {
    return new Journal(this.state.journal);
  }

  admit(input) {
    return this.#journal.admit(this.world.switches.input(input));
  }

  closeEpoch(endings) {
    this.#journal.end(endings);
    this.world.switches.beforeClose(this.state.journal);
    this.#journal.closeEpoch();
  }

  async run() {
    const ending = await runToEnding(
      () => this.#loop(),
      () => undefined,
    );
    this.ending = await finishTask(this.state, ending, {
      releaseBrowser: async () => (await this.#browser?.giveBack(), {}),
      conclude: async ({ briefing, carrying, ending, verified }) => {
        this.verified = verified;
        this.#noteReports(briefing);
        await this.world.memory?.conclude(this.id, carrying, ending.status === "success");
        return ending;
      },
    });
    this.world.tell(`The task "${this.id}" ends: ${this.ending.status}. ${this.ending.result}`);
    return this;
  }

  async #loop() {
    const { memory } = this.world;
    const resends = this.world.receipts.resendIfAbsentMs !== undefined;
    const steps = {
      observe: (input) => this.#observe(input),
      act: (input) => this.#act(input),
      decide: (briefing) => (briefing.looks ? this.#look(briefing) : this.#decide(briefing)),
      ask: (repeat, inquired) => this.#ask(repeat, inquired),
      receipts: {
        reconcile: (repeat) => this.#reconcile(repeat),
        seek: async (input) => (await this.#lease()).find("seek", input),
        browse: async (input) => (await this.#lease()).find("browse", input),
        checkQuote: async (input) => (this.#browser.isGone ? undefined : this.#browser.find("checkQuote", input)),
        record: (settled) => this.#record(settled),
        wait: sleep,
      },
      runTool: (input) => this.world.runTool(input, this.state.journal.entries.at(-1), this),
      memory: memory && {
        claim: (write) => new Claims(memory, this.id).claim(write),
        align: () => this.#align(),
        hasOutcome: (write) => memory.hasOutcome(this.id, write),
      },
      verify: async () => ({ pass: true }),
      audit: async () => undefined,
    };
    for (let loop; ;) {
      loop ??= new PerceptionLoop({ ...SETTINGS, resends, state: this.state, steps });
      const ending = await loop.step();
      if (ending) return ending;
      this.world.judge.checkSize(this.state.journal);
      if (this.world.judge.broken) return { status: "failure", result: "It was stopped." };
      if (!this.world.scenario.continuesAsNew) continue;
      [this.state, loop] = [carried(this.state), undefined];
    }
  }

  async #lease() {
    if (this.#browser?.isGone === false) return this.#browser;
    const lost = this.#browser;
    await lost?.ended;
    if (this.#browser !== lost) return this.#lease();
    this.#journal.openEpoch(++this.#epoch);
    return (this.#browser = new Browser(this.world, this, this.#epoch));
  }

  async #observe(input) {
    for (;;) {
      const observed = await (await this.#lease()).call("observe", input);
      if (!observed) continue;
      if (this.#alignedIn < this.#epoch) await this.#align();
      this.#alignedIn = this.#epoch;
      return observed;
    }
  }

  async #align() {
    await this.world.memory?.align(this.id, structuredClone(this.#journal.unsettled()));
  }

  async #act(input) {
    const browser = this.#browser;
    const dispatched = !browser.isGone && browser.epoch === input.epoch;
    const acted = dispatched ? await browser.call("act", input) : await (browser.isGone && browser.ended);
    return acted || { kind: "lost", dispatched };
  }

  async #decide(briefing) {
    const { world } = this;
    const { step } = briefing;
    this.#noteReports(briefing);
    const actions = this.model.reply(briefing);
    this.repliedAt = Date.now();
    world.tellStep(this, briefing, actions);
    for (const { afterMs } of world.takeKills(step))
      setTimeout(() => this.#browser.kill("at a random moment"), afterMs);
    await sleep(this.thinksMs);
    const calls = [];
    for (const action of actions) {
      const ticket = action.type === "tool" && (await ticketFor(action, { callerTool() {} }, artifacts));
      calls.push({ action, ...(ticket && { ticket: { ...ticket, id: `${this.id}.${step}.` } }) });
    }
    return { transcript: `reply ${step + 1}`, calls, usage: NO_USAGE };
  }

  async #look(briefing) {
    const actions = lookFor(this.world.scenario.receipts.look, briefing);
    this.world.tell(
      () => `The model of "${this.id}" looks: ${JSON.stringify(actions)} ${briefing.results[0]?.text ?? ""}`,
    );
    await sleep(this.thinksMs);
    return { transcript: "look", calls: actions.map((action) => ({ action })), usage: NO_USAGE };
  }

  async #reconcile({ earlier }) {
    const stored = await this.world.memory?.arrival(this.id, earlier);
    return stored ? { settlement: "arrived", receipt: stored.receipt ?? { by: "person" } } : { looked: [] };
  }

  async #record(settled) {
    this.world.noteSettled(settled);
    await this.world.memory?.answer(this.id, settled);
  }

  async #ask(repeat, { looked, meanwhile }) {
    const { world } = this;
    const { earlier } = repeat;
    let settlement = (await world.memory?.arrival(this.id, earlier))?.answer;
    if (!settlement) {
      world.tell(() => ["A question is put.", ...looked.map(({ by, found }) => `Looked (${by}): ${found}`)].join("\n"));
      world.judge.checkQuestion(repeat, this);
      if (await this.#isFoundMeanwhile(meanwhile)) return "withdrawn";
      if (world.isAnswerLate()) await this.#browser.giveBack();
      settlement = world.answer(repeat);
    }
    await world.memory?.answer(this.id, { earlier, settlement, by: "a clerk" });
    return settlement;
  }

  /** Lasts while the person thinks. A reading that has begun by the end of that time is waited for. */
  async #isFoundMeanwhile(meanwhile) {
    const until = Date.now() + PERSON_MS;
    const over = new Error("The request is over.");
    const wait = (ms) => (Date.now() + ms < until ? sleep(ms) : Promise.reject(over));
    const found = await meanwhile?.(wait).catch((error) => (error === over ? undefined : Promise.reject(error)));
    if (!found) await sleep(Math.max(0, until - Date.now()));
    return Boolean(found);
  }

  #noteReports({ writes }) {
    for (const write of writes) this.reports.set(write.id, write);
    for (const { id, receipt } of writes) if (receipt) this.world.judge.checkReceipt(id, receipt);
  }
}
