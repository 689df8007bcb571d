// One task: the real loop and life cycle, with steps that do what the task workflow's activities do.
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { finishTask, runToEnding } from "../../dist/src/loop/life-cycle.js";
import { PerceptionLoop } from "../../dist/src/loop/perception-loop.js";
import { initialState } from "../../dist/src/loop/state.js";
import { Claims } from "../../dist/src/store/submissions/claims.js";
import { Browser } from "./browser.js";
import { sleep } from "./clock.js";
import { Model } from "./model.js";
import { startOf } from "./page.js";

const SETTINGS = { maxSteps: 80, repeatDetector: false };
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
      conclude: async ({ briefing, carrying, ending }) => {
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
    const steps = {
      observe: (input) => this.#observe(input),
      act: (input) => this.#act(input),
      decide: (briefing) => this.#decide(briefing),
      ask: (repeat) => this.#ask(repeat),
      runTool: (input) => this.world.runTool(input, this.state.journal.entries.at(-1), this),
      memory: memory && { claim: (write) => new Claims(memory, this.id).claim(write), align: () => this.#align() },
      verify: async () => ({ pass: true }),
      audit: async () => undefined,
    };
    for (let loop; ;) {
      loop ??= new PerceptionLoop({ ...SETTINGS, state: this.state, steps });
      const ending = await loop.step();
      if (ending) return ending;
      this.world.judge.checkSize(this.state.journal);
      if (this.world.judge.broken) return { status: "failure", result: "It was stopped." };
      if (!this.world.scenario.continuesAsNew) continue;
      [this.state, loop] = [JSON.parse(JSON.stringify(this.state)), undefined];
    }
  }

  async #observe(input) {
    for (;;) {
      if (this.#browser?.isGone !== false) {
        await this.#browser?.ended;
        this.#journal.openEpoch(++this.#epoch);
        this.#browser = new Browser(this.world, this, this.#epoch);
      }
      const observed = await this.#browser.call("observe", input);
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
    world.tellStep(this, briefing, actions);
    for (const { afterMs } of world.takeKills(step))
      setTimeout(() => this.#browser.kill("at a random moment"), afterMs);
    await sleep(this.thinksMs);
    const ticketOf = ({ name, input }) => ({
      id: `${this.id}.${step}`,
      write: { endpoint: name, subject: JSON.stringify(input), at: new Date().toISOString() },
    });
    const calls = actions.map((action) => ({ action, ...(action.type === "tool" && { ticket: ticketOf(action) }) }));
    return { transcript: `reply ${step + 1}`, calls, usage: NO_USAGE };
  }

  async #ask(repeat) {
    const { world } = this;
    const { earlier } = repeat;
    let settlement = (await world.memory?.arrival(this.id, earlier))?.answer;
    if (!settlement) {
      world.judge.checkQuestion(repeat, this);
      await sleep(20_000);
      if (world.isAnswerLate()) await this.#browser.giveBack();
      settlement = world.answer(repeat);
    }
    await world.memory?.answer(this.id, { earlier, settlement, by: "a clerk" });
    return settlement;
  }

  #noteReports({ writes }) {
    for (const write of writes) this.reports.set(write.id, write);
  }
}
