// A site with one payment form, and a browser whose gate asks the real journal before each write, as the real gate does.
import { UNSEEN_ACTION } from "../../dist/src/loop/journal/writes.js";
import { messages } from "../../dist/src/loop/messages.js";

export const PAY_URL = "https://erp.test/pay";

export class FakeSite {
  /** The invoice of each payment that reached it. Tests judge by this. */
  received = [];

  /**
   * @param faults what goes wrong with each payment in turn, after the site has received it: `"504"`, `"hang up"`,
   * `"no answer"` or `"crash"` (of the browser). A function is called instead, and the payment is answered.
   */
  constructor(faults = []) {
    this.faults = [...faults];
  }

  receive(invoice) {
    this.received.push(invoice);
    const fault = this.faults.shift();
    return typeof fault === "function" ? void fault() : fault;
  }
}

const ENDINGS = {
  answered: { outcome: "answered", status: 200, seen: true },
  504: { outcome: "in_doubt", status: 504 },
  "hang up": { outcome: "in_doubt", status: null },
};

export class FakeBrowser {
  epoch = 0;
  /** Undefined while there is no browser. `form` is what a checkpoint saves. */
  tab;
  #serial = 0;

  /** @param options `askBefore` may hold "control" and "request". `halted` says whether a person has stepped in. */
  constructor(journal, site, { askBefore = [], halted }) {
    Object.assign(this, { journal, site, askBefore, halted });
  }

  /** The browser dies, or is given back during a long wait. */
  lose() {
    this.tab = undefined;
    this.journal.closeEpoch();
  }

  /** Closes the browser, and returns the endings that it had yet to report. */
  release() {
    const endings = this.tab?.endings ?? [];
    this.tab = undefined;
    return endings;
  }

  observe({ checkpoint, backTo }) {
    if (!this.tab) {
      this.journal.openEpoch(++this.epoch);
      this.tab = { form: JSON.parse(checkpoint) ?? { path: "/", invoice: "" }, message: "", endings: [] };
    }
    if (backTo) Object.assign(this.tab, { form: JSON.parse(backTo), message: "" });
    return { sight: this.#sight(), endings: this.tab.endings.splice(0) };
  }

  act({ step, epoch, actions, release }) {
    const { tab } = this;
    if (!tab || epoch !== this.epoch) return { kind: "lost", dispatched: false };
    if (!release) Object.assign(tab, { step, results: [], work: this.#run(actions) });
    const { done } = tab.work.next(release?.refusal);
    if (!this.tab) return { kind: "lost", dispatched: true };
    const report = { results: [...tab.results], endings: tab.endings.splice(0) };
    return done ? { kind: "done", sight: this.#sight(), ...report } : { kind: "held", ...report };
  }

  #sight() {
    const { form, message } = this.tab;
    const page = `${form.path} Invoice: ${form.invoice}. ${message}`;
    return { epoch: this.epoch, observation: page, page, checkpoint: JSON.stringify(form) };
  }

  /** These generators yield while a write is held at the gate, and are resumed with the refusal, if there is one. */
  *#run(actions) {
    const { tab } = this;
    for (const action of actions) {
      const problem = this.halted() ? messages.steppedIn : yield* this.#perform(action);
      tab.results.push({ ok: !problem, text: problem ?? "Done." });
      if (problem) return;
    }
  }

  /** Returns what went wrong, if anything did. */
  *#perform({ type, text, url, ref }) {
    const { tab } = this;
    if (type === "type") tab.form.invoice = text;
    if (type === "goto") Object.assign(tab, { form: { path: url, invoice: "" }, message: "" });
    if (type !== "click" || ref !== "pay") return undefined;
    const { invoice } = tab.form;
    const cause = { id: `s${++this.#serial}`, site: "erp", control: 'button "Pay"', about: invoice, subject: invoice };
    cause.marks = invoice;
    if (!this.askBefore.includes("control")) return yield* this.#pay(cause);
    const press = yield* this.#gate({ method: UNSEEN_ACTION, operation: cause.control, submission: cause }, "control");
    if (press.refusal) return press.refusal;
    const problem = yield* this.#pay(cause);
    tab.endings.push({ id: press.id, outcome: "answered", status: null, seen: true });
    return problem;
  }

  *#pay(cause) {
    const { tab } = this;
    const { id, refusal } = yield* this.#gate({ method: "POST", submission: cause, holds: "values" }, "request");
    if (refusal) return refusal;
    const outcome = this.site.receive(cause.subject) ?? "answered";
    if (outcome === "crash") this.lose();
    if (ENDINGS[outcome]) tab.endings.push({ id, ...ENDINGS[outcome] });
    tab.message = outcome === "answered" ? `Paid ${cause.subject}.` : "";
    return outcome === "answered" || outcome === "no answer" ? undefined : "The payment failed.";
  }

  *#gate(parts, kind) {
    const { tab, epoch } = this;
    const content = `${kind} ${parts.submission.subject}`;
    const saved = { checkpoint: JSON.stringify(tab.form) };
    const proposal = this.askBefore.includes(kind) && { digest: content, summary: content, stored: content, saved };
    const keys = { shape: kind, endpoint: kind, request: content };
    const write = { ...parts, ...keys, epoch, step: tab.step, at: "", url: PAY_URL, ...(proposal && { proposal }) };
    for (;;) {
      const id = `w${++this.#serial}`;
      const [verdict] = this.journal.admit({ writes: [{ ...write, id }], endings: tab.endings });
      if (verdict.do === "send") return { id };
      if (verdict.do === "drop") return { id, refusal: `Not sent: ${verdict.why}. ${verdict.advice ?? ""}` };
      // No answer comes late on this site, so a wait always runs out.
      if (verdict.do === "wait") write.waited = true;
      const refusal = verdict.do === "hold" ? yield : undefined;
      if (refusal) tab.endings.push({ id, outcome: "blocked", status: null, why: refusal });
      if (refusal) return { id, refusal };
    }
  }
}
