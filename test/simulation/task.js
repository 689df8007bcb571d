// One task: the real loop and life cycle, with steps that do what the task workflow's activities do.
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { finishTask, runToEnding } from "../../dist/src/loop/life-cycle.js";
import { PerceptionLoop } from "../../dist/src/loop/perception-loop.js";
import { initialState } from "../../dist/src/loop/state.js";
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

  constructor(world, id, model) {
    Object.assign(this, { world, id, thinksMs: model.thinksMs });
    this.startUrl = startOf(world.site.traits, world.job[0]);
    this.model = new Model(model, world.site.traits, world.job);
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
      conclude: async (finished) => (this.#noteReports(finished.briefing), finished.ending),
    });
    this.world.tell(`The task ends: ${this.ending.status}. ${this.ending.result}`);
    return this;
  }

  async #loop() {
    const steps = {
      observe: (input) => this.#observe(input),
      act: (input) => this.#act(input),
      decide: (briefing) => this.#decide(briefing),
      ask: (repeat) => this.#ask(repeat),
      runTool: (input) => this.world.runTool(input, this.state.journal.entries.at(-1)),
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
      if (observed) return observed;
    }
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
    world.tellStep(briefing, actions);
    for (const { afterMs } of world.takeKills(step)) setTimeout(() => this.#browser.kill("at a random moment"), afterMs);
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
    world.judge.checkQuestion(repeat);
    await sleep(20_000);
    if (world.isAnswerLate()) await this.#browser.giveBack();
    return world.answer(repeat);
  }

  #noteReports({ writes }) {
    for (const write of writes) this.reports.set(write.id, write);
  }
}
