// Runs the real loop and life cycle on fake steps: no browser, no model, no Temporal and no clock.
import { approvalOf } from "../../dist/src/loop/approval.js";
import { hasSteppedIn, receive } from "../../dist/src/loop/directions.js";
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { finishTask, interrupted, runToEnding } from "../../dist/src/loop/life-cycle.js";
import { PerceptionLoop } from "../../dist/src/loop/perception-loop.js";
import { initialState } from "../../dist/src/loop/state.js";
import { FakeBrowser, FakeSite } from "./fake-browser.js";

export const fill = (text) => ({ type: "type", text });
export const click = (ref) => ({ type: "click", ref });
export const goto = (url) => ({ type: "goto", url });
export const sendAgain = (reason = "It is needed.") => ({ type: "sendAgain", reason });
export const finish = (result = "Done.") => ({ type: "terminate", status: "success", result });
export const giveUp = (result = "Could not.") => ({ type: "terminate", status: "failure", result });
export const pay = (invoice) => [fill(invoice), click("pay")];
export const setback = (kind, more) => ({ setback: { kind, message: "Down.", tookMs: 0, ...more } });

/** A model that gives these replies in turn, and then repeats the last. A reply may be a function of the briefing. */
export function inTurn(...replies) {
  return (briefing, task) => {
    const reply = replies.length > 1 ? replies.shift() : replies[0];
    return typeof reply === "function" ? reply(briefing, task) : reply;
  };
}

/** A model that pays A-1 again and again, until the page or a person says that it is paid. */
export function stubbornPayer({ observation, writes }) {
  const isPaid = observation.includes("Paid A-1") || writes.some(({ outcome }) => outcome === "answered");
  return isPaid ? [finish()] : pay("A-1");
}

/** All the words in a briefing, other than the page. */
export function wordsOf({ results, resumes, notes, steering }) {
  return [...(resumes?.results ?? results).map(({ text }) => text), ...notes, ...steering].join("\n");
}

export const outcomesOf = ({ writes }) => writes.map(({ outcome }) => outcome);

/** Stands for the error with which Temporal or an abort signal interrupts a step. */
class Interruption extends Error {}

class FakeTask {
  /** Each briefing that a model was given, with the `model` that it went to. */
  briefings = [];
  /** Each request that was put to the person, with its `kind`. */
  asked = [];
  compactions = [];
  /** The length of each wait for a model, in milliseconds. */
  waits = [];
  toolKeys = [];
  audited = [];
  #writes = new Map();
  #interruption;

  constructor({ model, person = [], faults, askBefore, steps, finishSteps, ...settings }) {
    this.state = initialState();
    this.site = new FakeSite(faults?.map((fault) => (typeof fault === "function" ? () => fault(this) : fault)));
    const halted = () => hasSteppedIn(this.state.directions) || this.#interruption !== undefined;
    this.browser = new FakeBrowser(new Journal(this.state.journal), this.site, { askBefore, halted });
    Object.assign(this, { model, answers: [...person], ownSteps: steps, finishSteps, settings });
  }

  get received() {
    return this.site.received;
  }

  /** All that the model has been told. */
  get told() {
    return this.briefings.map(wordsOf).join("\n");
  }

  steer(text, options) {
    receive(this.state.directions, { text, ...options });
  }

  pause() {
    this.state.directions.paused = true;
  }

  /** The next step throws. @param reason "cancelled" or "timeout" */
  interrupt(reason) {
    this.#interruption = reason;
  }

  async run() {
    const { state, settings, browser } = this;
    const loop = new PerceptionLoop({ maxSteps: 30, ...settings, state, steps: this.#steps() });
    const failureOf = (error) => (error instanceof Interruption ? interrupted(this.#interruption) : undefined);
    this.result = await finishTask(state, await runToEnding(() => loop.run(), failureOf), {
      releaseBrowser: async () => ({ endings: browser.release() }),
      conclude: async ({ ending, briefing, ...rest }) => {
        this.#noteWrites(briefing);
        const writes = [...this.#writes.values()];
        return { ...ending, ...rest, ...briefing.tally, steps: briefing.step, notes: briefing.notes, writes };
      },
      ...this.finishSteps,
    });
    return this;
  }

  #steps() {
    const steps = {
      observe: (input) => this.browser.observe(input),
      act: (input) => this.browser.act(input),
      decide: (briefing, model) => this.#decide(structuredClone(briefing), model),
      compact: (input) => {
        this.compactions.push(structuredClone(input));
        this.#noteWrites(input);
        return { transcript: "summary", usage: { inputTokens: 10, outputTokens: 0 } };
      },
      runTool: ({ input, key }) => {
        this.toolKeys.push(key);
        const doubt = this.site.receive(input);
        return { result: { ok: !doubt, text: doubt ?? "Paid." }, doubt };
      },
      audit: (entry) => void this.audited.push(entry),
      verify: () => ({ pass: true }),
      pause: ({ ms }) => void this.waits.push(ms),
      approve: (request) => approvalOf(this.#ask("approval", request), "Nobody answered in time."),
      question: (request) => this.#ask("question", request)?.text,
      ask: (repeat) => this.#ask("repeat", repeat)?.decision ?? "stop",
      awaitResume: () => {
        this.#ask("pause", { received: [...this.received] });
        this.state.directions.paused = false;
      },
      ...this.ownSteps,
    };
    const interruptible =
      (step) =>
      async (...input) => {
        if (this.#interruption) throw new Interruption();
        return step(...input);
      };
    const { receipts, ...plain } = steps;
    return {
      ...Object.fromEntries(Object.entries(plain).map(([name, step]) => [name, interruptible(step)])),
      receipts,
    };
  }

  #decide(briefing, model) {
    this.briefings.push({ ...briefing, model });
    const given = this.model(briefing, this);
    const { actions = [], ...reply } = Array.isArray(given) ? { actions: given } : given;
    if (reply.setback) return { ...reply, usage: { inputTokens: 0, outputTokens: 0 } };
    this.#noteWrites(briefing);
    const ticketOf = ({ name, input }, index) => ({
      id: `t${briefing.step}.${index}`,
      write: { endpoint: name, subject: input, at: "" },
    });
    const calls = actions.map((action, index) => ({
      action,
      ...(action.type === "tool" && { ticket: ticketOf(action, index) }),
    }));
    return { transcript: `reply ${briefing.step + 1}`, calls, usage: { inputTokens: 100, outputTokens: 0 }, ...reply };
  }

  #ask(kind, request) {
    this.asked.push({ kind, ...structuredClone(request) });
    const next = this.answers.shift();
    const answer = typeof next === "function" ? next(this) : next;
    return typeof answer === "string" ? { decision: answer } : answer;
  }

  #noteWrites({ writes }) {
    for (const write of writes) this.#writes.set(write.id, write);
  }
}

/**
 * Runs a task to its end, and returns it with its `result`. Any option not listed here is one of the loop's settings.
 * @param options.model given the briefing and the task, returns a list of actions, or `{ actions, ...more }`
 * @param options.person the answers to the requests in turn: a decision, or a function of the task. With none left, a request expires.
 * @param options.faults see `FakeSite`
 * @param options.askBefore see `FakeBrowser`
 * @param options.steps steps to use in place of the fake ones, as `finishSteps` are for `finishTask`
 */
export const runTask = (options) => new FakeTask(options).run();

/** An answer that comes only after the task has given its browser back. */
export const late = (decision) => (task) => (task.browser.lose(), decision);

export const kindsAsked = ({ asked }) => asked.map(({ kind }) => kind);
