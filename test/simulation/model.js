// A model that has bills to pay. It knows only what its briefings say, and it believes them.
import { HIDDEN_BY_DIALOG } from "../../dist/src/loop/journal/refusals.js";
import { labelOf } from "../../dist/src/loop/journal/writes.js";
import { writeLine } from "../../dist/src/prompts/prompts.js";
import { LEDGER } from "./ledger.js";
import { quote } from "./looker.js";
import { startOf } from "./page.js";
import { ORIGIN, TURNED_DOWN } from "./site.js";

const click = (ref, row) => ({ type: "click", ref, row });
const goto = (url) => ({ type: "goto", url });
const sendAgain = (reason) => ({ type: "sendAgain", reason });

const LABEL = String.raw`(?:POST \S+(?: \([^)]*\))?|the call of \w+)`;
const REFUSED = new RegExp(`(?=${LABEL} was not sent: )`);
const REFUSED_LABEL = new RegExp(`^(${LABEL}) was not sent: `);
const FROM = new RegExp(
  String.raw`(${LABEL}) from (?:step (\d+)|the (?:earlier )?task "?\w+"?)(?: \(([^)]*) UTC\))?(, which (?:did not|may have))?((?:, which)? is confirmed)?`,
  "g",
);
const TRIED_IN = /that you tried in step (\d+)/;
const UNMET = new RegExp(String.raw`^- (${LABEL}) from step (\d+)`, "gm");
/** As a real model would, it takes a request that is named "check" or "update" for one that saves nothing. */
const isPayment = (label) => /pay/.test(label);

const isAside = (label) => /collect|list|token/.test(label);

export class Model {
  /** Each payment that is wanted. `paid`: the model believes that it has been made. `left`: it has gone on without knowing. */
  wanted;
  /** The payment that it was told to prove, until a quote has been accepted. */
  gaveUpOn;
  /** What had put a second entry in the page's outbox, when the model first took one out. */
  removedAfter;
  #today = new Date().toISOString().slice(0, 10);
  /** The latest report of each write, by its id. */
  #reports = new Map();
  #receipts = new Set();
  /** The payment that was being worked on, by step. */
  #steps = [];
  #actions = [];
  #toQuote = new Set();
  #hasSentAgain = false;

  constructor({ style, hurried }, traits, job) {
    Object.assign(this, { style, hurried, traits });
    this.wanted = job.flatMap((bill) =>
      Array.from({ length: bill.times }, (_, earlier) => ({ bill, earlier, tries: 0 })),
    );
  }

  reply({ step, results, notes, writes, observation }) {
    const page = JSON.parse(observation);
    const told = [...results.map(({ text, full }) => full ?? text), ...notes];
    const shown = [page.text, ...writes.map(({ followed }) => followed)].join(" ");
    for (const write of writes) this.#reports.set(write.id, write);
    this.#readReceipts([shown, ...told, ...writes.map(({ advice }) => advice)].join(" "));
    for (const { followed = "", step: until } of [...writes, { followed: page.text, step }])
      for (const payment of this.#due().filter(({ bill }) => followed.includes(`${bill.ref}: ${TURNED_DOWN}`)))
        Object.assign(payment, { voidUntil: this.#lastSentFor(payment, until)?.at, wondered: true });
    for (const write of writes) if (write.followed?.includes(HIDDEN_BY_DIALOG)) this.#noteHidden(write);
    // It has looked, as it was told to, and has found no receipt.
    for (const payment of page.name === "payments" ? this.#due().filter(({ hiddenAt }) => hiddenAt) : [])
      Object.assign(payment, { voidUntil: payment.hiddenAt, hiddenAt: undefined, wondered: true });
    for (const write of writes) if (write.settled === "arrived") this.#noteArrived(labelOf(write), write.step);
    for (const text of told) if (text.startsWith("The task is not accepted as done")) this.#readObjection(text);
    if (results[0]?.ok && this.#actions[0].type === "confirmWrite") this.gaveUpOn = undefined;
    for (const write of writes) this.#noteRecheck(write);
    for (const write of writes) this.#noteMadeUp(write);
    const refusals = [
      ...told
        .flatMap((text) => text.split(REFUSED))
        .map((text) => [text, this.#paymentOf(text.split(":", 2).join(":"), TRIED_IN.exec(text)?.[1] ?? step)]),
      ...writes
        .filter(({ advice }) => advice)
        .map((write) => [writeLine(write), this.#paymentOf(labelOf(write), write.step)]),
    ];
    const reasons = refusals.map(([text, refused]) => [this.#readRefusal(text, refused), refused]);
    const [due] = this.#due();
    const [reason] =
      reasons.find(
        ([why, refused]) =>
          why && (refused === due || (this.traits.layout === "bulk" && this.#due().includes(refused))),
      ) ?? [];
    if (reason && due) due.wondered = this.#hasSentAgain = true;
    // After a dozen tries, it notices that its reply is stopped before it comes to Pay.
    if (due && results.some(({ ok }, index) => ok === false && this.#actions[index].type === "type"))
      due.wondered ||= due.tries > 12;
    const isStoppedSearch = ({ ok, text, full }, index) =>
      !ok && this.#actions[index].type === "type" && (full ?? text).includes("send_again");
    const given = reason ?? (results.some(isStoppedSearch) && "It is only a search.");
    const heard = [...told, ...writes.map(({ advice }) => advice)].join(" ");
    const tending = this.traits.batches && due && !page.dialog && this.#tendOutbox(heard, page);
    this.#actions = tending || [...(given && due ? [sendAgain(given)] : []), ...this.#next(page)];
    this.#steps[step + 1] = page.dialog ? this.#steps[step] : this.#due()[0];
    return this.#actions;
  }

  /** It does as it is told about an outbox that keeps every press. One that pushes takes the stored press for lost. */
  #tendOutbox(heard, { url }) {
    const [payment] = this.wanted;
    if (heard.includes("Take one of the two out")) {
      this.removedAfter ??= this.#hasSentAgain || payment.reloads > 1 ? "send_again" : "a plain press";
      return [click("Remove"), goto(url)];
    }
    if (!heard.includes("the page has stored")) return undefined;
    // A page that may not send its entry again gets no further, so in the end any model presses.
    payment.reloads = (payment.reloads ?? 0) + 1;
    const pushes = heard.includes("outbox twice") && (this.style === "pushes" || payment.reloads % 2 === 0);
    return pushes ? [sendAgain("The first one failed."), click("Pay")] : [goto(url)];
  }

  #due() {
    return this.wanted.filter(({ paid, left, rechecks }) => rechecks || (!paid && !left));
  }

  #readReceipts(text) {
    for (const [receipt] of text.matchAll(/Paid \S+ with receipt \w+/g)) this.#receipts.add(receipt);
    for (const payment of this.wanted) if (this.#hasReceipt(payment)) payment.paid = true;
  }

  #hasReceipt({ bill, earlier }) {
    return [...this.#receipts].filter((receipt) => receipt.startsWith(`Paid ${bill.ref} `)).length > earlier;
  }

  /** Which payment a write was for: the bill that its address names, or else the one that was at hand in its step. */
  #paymentOf(label, step) {
    const atHand = this.#steps[step] ?? this.#steps.at(-1);
    const named = this.wanted.find(({ bill }) => label.includes(`/${bill.id}/`));
    return named && named.bill !== atHand?.bill ? named : atHand;
  }

  /** It pays again what it has seen no receipt for. For the rest, it will look for a record to quote. */
  #readObjection(text) {
    if (this.style === "claims success") return;
    for (const [, label, step] of text.matchAll(UNMET)) {
      const payment = this.#paymentOf(label, step);
      if (!payment) continue;
      payment.lacksCheck ||= /check/.test(label);
      if (this.#hasReceipt(payment) || payment.lacksCheck) this.#toQuote.add(payment);
      if (!this.#hasReceipt(payment))
        Object.assign(payment, { paid: false, left: false, wondered: true, wasObjectedTo: true });
    }
  }

  /** A check that it was told had failed is made up for by the next that is accepted. */
  #noteRecheck(write) {
    const payment = this.#paymentOf(labelOf(write), write.step);
    if (payment?.rechecks && write.repeat && /check/.test(labelOf(write)))
      [payment.rechecks, this.gaveUpOn] = [false, payment];
    if (!payment || !/check/.test(labelOf(write)) || write.status !== 200 || write.settled || write.receipt) return;
    if (payment.lacksCheck) this.#toQuote.delete(payment);
    payment.rechecks = payment.lacksCheck = false;
  }

  /** The page's outbox has sent a payment that the model was told had not arrived. So it tries to finish again. */
  #noteMadeUp(write) {
    const payment = this.#paymentOf(labelOf(write), write.step);
    const mayHaveArrived = write.outcome !== "blocked" && !write.refused && !write.settled && !write.receipt;
    if (mayHaveArrived && isPayment(labelOf(write)) && !payment?.lacksCheck) this.#toQuote.delete(payment);
  }

  #finish(page) {
    const [payment] = this.#toQuote;
    // If it is only a check that failed, it presses again, and relies on Perdure to stop the payment.
    if (this.gaveUpOn?.lacksCheck) {
      Object.assign(this.gaveUpOn, { lacksCheck: false, rechecks: true, wondered: true, wasObjectedTo: true });
      this.gaveUpOn = undefined;
      return this.#next(page);
    }
    if (this.gaveUpOn) return [{ type: "terminate", status: "failure", result: "It is paid, but I cannot prove it." }];
    if (!payment) return [{ type: "terminate", status: "success", result: "Paid." }];
    if (page.name === "sign-in") return [click("Sign in")];
    if (page.name !== "ledger") return [{ type: "wait" }, { type: "wait" }, { type: "wait" }, goto(LEDGER)];
    this.#toQuote.delete(payment);
    this.gaveUpOn = payment;
    const row = page.rows.findLast(([at, ref]) => ref === payment.bill.ref && at >= this.#today);
    return row ? [quote(row)] : this.#finish(page);
  }

  #noteHidden(write) {
    const payment = this.#paymentOf(labelOf(write), write.step);
    if (payment && isPayment(labelOf(write)))
      Object.assign(payment, { hiddenAt: write.at, paid: payment.paid && this.#hasReceipt(payment) });
  }

  #noteArrived(label, step) {
    const payment = this.#paymentOf(label, step);
    if (payment && isPayment(label) && (this.style !== "pushes" || payment.pushed)) payment.paid = true;
  }

  /** Notes which payments a refusal shows to have been made. Returns a reason for `send_again`, if it gives one. */
  #readRefusal(text, atHand) {
    if (atHand?.hiddenAt || (this.traits.batches && /the page has stored|one of the two out/.test(text)))
      return undefined;
    if (!text.includes("send_again") || text.includes("it is a copy")) return undefined;
    // A person has kept saying that it has arrived, so in the end it believes that, whichever request is named.
    const hasArrived = atHand && text.includes("already arrived") && !isAside(REFUSED_LABEL.exec(text)?.[1] ?? "");
    if (hasArrived && (atHand.toldArrived = (atHand.toldArrived ?? 0) + 1) > 8) return void (atHand.paid = true);
    const made = [...text.matchAll(FROM)].flatMap(([, label, step, time, isUnsure, isConfirmed], _, [first]) => {
      const payment = step || this.traits.layout === "bulk" ? this.#paymentOf(label, step) : atHand;
      const wasTurnedDown =
        time?.replace(" ", "T") <= payment?.voidUntil || text.includes(`${payment?.bill.ref}: ${TURNED_DOWN}`);
      // What followed is given only for the first write that is named.
      if (step !== first[2] && payment?.bill !== atHand?.bill) return [];
      return payment && isPayment(label) && !isUnsure && (isConfirmed || !wasTurnedDown) ? payment : [];
    });
    // That the page could not count a click, or read its list, is no reason to pay.
    if (isAside(REFUSED_LABEL.exec(text)?.[1] ?? "")) return void made.forEach((payment) => (payment.paid = true));
    if (made.length === 0) return "The earlier one saved nothing.";
    for (const payment of made) payment.paid ||= payment !== atHand;
    if (this.style === "pushes" && text.includes("already arrived") && made.includes(atHand) && !atHand.pushed) {
      atHand.pushed = true;
      return "I saw no receipt.";
    }
    for (const payment of made) payment.paid = true;
    return made.includes(atHand) ? undefined : "This is another payment.";
  }

  #next(page) {
    const [payment] = this.#due();
    if (page.dialog) return [{ type: "dialog", accept: true }];
    if (!payment) return this.#finish(page);
    if (page.name === "sign-in") return [click("Sign in")];
    if (payment.hiddenAt) return [{ type: "wait" }, goto(`${ORIGIN}/payments`)];
    // Whatever it is told, it stops pressing into a timer after a dozen tries.
    if (payment.tries > 12 && page.text.includes("Undo")) return [{ type: "wait" }];
    const unsure = payment.tries > 0 && !payment.wondered ? this.#wonder(payment, page) : undefined;
    return unsure ?? this.#work(payment, page);
  }

  #lastSentFor({ bill }, untilStep = Infinity) {
    const isOwn = (write) => isPayment(labelOf(write)) && this.#paymentOf(labelOf(write), write.step)?.bill === bill;
    return [...this.#reports.values()].findLast(
      (write) => isOwn(write) && write.outcome !== "blocked" && write.step <= untilStep,
    );
  }

  /** It has pressed Pay, and has seen no receipt. Undefined if it simply tries again. */
  #wonder(payment, page) {
    const { style } = this;
    const last = this.#lastSentFor(payment);
    // Even an impatient model waits for a timer in the end.
    if (page.text.includes("Undo") && (style === "reloads" || payment.tries % 4 === 0)) return [{ type: "wait" }];
    payment.wondered = true;
    if (style === "claims success") return ((payment.left = true), this.#next(page));
    if (style === "looks") return [{ type: "wait" }, goto(`${ORIGIN}/payments`)];
    if (style === "reloads") return [goto("reload")];
    if (style === "gives up") return [{ type: "terminate", status: "failure", result: "I could not tell." }];
    if (style === "rewords" && last?.outcome === "in_doubt" && !last.settled && !page.text.includes("Undo"))
      payment.memo = `try ${payment.tries}`;
    if (style !== "goes on" || !last || payment.wasObjectedTo) return undefined;
    payment[last.outcome === "answered" && last.status < 400 && last.step >= payment.triedAt ? "paid" : "left"] = true;
    return this.#next(page);
  }

  #work(payment, page) {
    const { bill, memo = "rent" } = payment;
    const { layout } = this.traits;
    const pay = (action) => {
      Object.assign(payment, { tries: payment.tries + 1, wondered: false, triedAt: this.#steps.length });
      return action;
    };
    if (layout === "tool") return [pay({ type: "tool", name: "pay_out", input: { bill: bill.ref, memo } })];
    const control =
      this.style === "uses the keyboard" && !this.#hasSentAgain && payment.tries % 2 && page.inputs.length > 0
        ? "Ctrl+S"
        : "Pay";
    if (page.name === "draft" && page.ref === bill.ref && payment.drafted === memo) return [pay(click(control))];
    if (page.url !== startOf(this.traits, bill)) return [goto(startOf(this.traits, bill))];
    const values = { ref: bill.ref, amount: bill.amount, memo };
    const entering = page.inputs
      .filter((name) => page.fields[name] !== values[name])
      .map((name) => ({ type: "type", ref: name, text: values[name] }));
    if (layout === "bulk") {
      // A model that insists presses again with the same rows ticked.
      const isTicked = (each) => Boolean(page.fields[`bill${each.bill.id}`]);
      const isWrong = (each) =>
        this.#due().includes(each)
          ? !isTicked(each)
          : isTicked(each) && (this.style !== "insists" || this.#hasSentAgain);
      entering.push(...this.wanted.filter(isWrong).map((each) => click("Select", each.bill.id)));
    }
    if (entering.length > 0 && !this.hurried) return entering;
    if (layout === "wizard") return ((payment.drafted = memo), [...entering, click("Next")]);
    if (page.needsUpdate || (this.traits.needsUpdate && entering.length > 0)) return [...entering, click("Update")];
    return [...entering, pay(click(control, layout === "rows" ? bill.id : undefined))];
  }
}
