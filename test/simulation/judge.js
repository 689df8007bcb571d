// The invariants. They are judged by the site's books and by what really happened to each request, never by the journal.
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { labelOf } from "../../dist/src/loop/journal/writes.js";

const RECENT_WRITES = 20;
const WAIT_MS = 60_000;

/** Whether two requests came of one press. */
export const isKin = (one, other) => one.task === other?.task && one.submission === other.submission;

export class Judge {
  /** The first invariant that was broken, as `name: what happened`. */
  broken;
  #asked = new Set();

  constructor(world) {
    this.world = world;
  }

  /** A task that is running, or has succeeded, holds its twin back only while the outcome of a payment is unknown. */
  checkPayment({ bill, task }) {
    const { site, scenario } = this.world;
    const payments = site.paymentsOf(bill).map(({ request }) => request);
    const counts = (request) => scenario.tasks !== "twins" || request.task === task;
    if (payments.filter(counts).length > bill.times || payments.some((each) => !counts(each) && each.isSpoilt))
      this.#fail("twice", `${bill.ref} was paid once too often`);
  }

  checkQuestion({ earlier: { entry, submission } }, asker) {
    const request = this.world.requests.get(entry.id);
    // The model has asked for a second payment after a doubt, which only a person can allow.
    if (entry.settled === "arrived") return;
    // Another task waits a minute for somebody to see the outcome, and no longer.
    const isOverdue = (each) =>
      each.task !== asker && this.world.unseen.has(each) && Date.now() - each.sentAt >= WAIT_MS;
    // A read cannot be told from a payment if it holds what was typed, or if its action was seen to send nothing else.
    const hasPayment = this.world.delivered.some((each) => each.bill && isKin(each, request));
    if (!request?.bill && (hasPayment || !request?.submission))
      this.#fail("false alarm", `a person was asked about ${labelOf(entry)}, which is no part of a payment`);
    else if (
      ![...this.world.requests.values()].some((each) => (each.isUncertain || isOverdue(each)) && isKin(each, request))
    )
      this.#fail("false alarm", `a person was asked about ${labelOf(entry)}, whose outcome was seen`);
    // An answer cannot cover a request that was let go after the question was put, even one that then never left.
    const sent = [...this.world.requests.values()].filter(({ bill, wasLetGo, sentAt }) => bill && (wasLetGo || sentAt));
    // Nor can "absent" cover a request that the site has answered since.
    const about = `${asker.id} ${request?.task.id} ${submission?.id} ${request?.bill?.ref} ${sent.length} ${request?.isAnswered}`;
    if (this.#asked.has(about)) this.#fail("asked twice", `a person was asked again about ${labelOf(entry)}`);
    this.#asked.add(about);
  }

  /** The journal may keep what bears on a payment or a doubt, and what has just happened. Polls must not pile up. */
  checkSize({ entries, submissions }) {
    const bearing = [...this.world.requests.values()].filter(({ bill, isUncertain }) => bill || isUncertain).length;
    const size = Math.max(entries.length, Object.keys(submissions).length);
    if (size > bearing + this.world.counts.steps + RECENT_WRITES)
      this.#fail("unbounded", `the journal has ${size} entries`);
  }

  /** The result must list each payment that may have been made, and none as background. */
  checkReports(task) {
    const { reports } = task;
    for (const { bill, request } of this.world.site.books.filter((payment) => payment.request.task === task)) {
      const { outcome = "missing", settled, background } = reports.get(request.write) ?? {};
      if (outcome === "missing" || outcome === "blocked" || settled === "absent")
        this.#fail("misreported", `the payment of ${bill.ref} was booked, and is reported as ${settled ?? outcome}`);
      if (background && outcome === "in_doubt")
        this.#fail("misreported", `the doubt about the payment of ${bill.ref} is reported as the page's own`);
    }
  }

  /** A receipt must be for a payment that this very press made. That of a check or a draft may be for a later one. */
  checkReceipt(id, { by, text }) {
    const request = this.world.requests.get(id);
    if (by === "person" || !request) return;
    const bears = ({ bill, request: paid }) =>
      bill === (request.bill ?? bill) &&
      (isKin(paid, { ...request, submission: request.submission ?? request.claimedFor }) ||
        (request.kind !== "payment" && paid.sentAt >= request.sentAt));
    if (!this.world.site.books.some(bears))
      this.#fail("false receipt", `"${text}" is taken as the receipt of a ${request.kind} that booked nothing`);
  }

  checkAbsence(id) {
    const request = this.world.requests.get(id);
    if (this.world.site.paymentsOf(request.bill).some((payment) => isKin(payment.request, request)))
      this.#fail("false absence", `the payment of ${request.bill.ref} was booked, and is taken as absent`);
  }

  checkEnd(task) {
    const { ending, model } = task;
    const { site, delivered } = this.world;
    const sent = delivered.filter((request) => request.task === task && request.bill);
    if (this.#isRightToFail(task)) return;
    if (model.removedAfter === "a plain press" && this.#isCalm())
      return this.#fail("no progress", "a second press was put in an outbox, which not every page can undo");
    // Amid timers and crashes, a model may not get such an outbox in order again. It must still pay at most once, and claim no false success.
    if (site.traits.batches && !this.#isCalm() && ending.status !== "success") return void this.world.counts.stuck++;
    if (ending.status !== "success") return this.#fail("no progress", `the task ended with "${ending.result}"`);
    for (const { bill, earlier, paid } of model.wanted) {
      if (site.paymentsOf(bill).length > earlier) continue;
      if (paid) this.#fail("lost", `${bill.ref} was not paid, and the model was led to believe that it was`);
      const last = sent.findLast((request) => request.bill === bill && request.kind === "payment");
      if (!last || site.books.some(({ request }) => request === last)) continue;
      // Only the page's words tell that a form was turned down under a 200. Such a success must not be verified.
      if (last.fault !== "turned down" || task.verified)
        this.#fail("false success", `the task succeeded, and the site did not book its payment of ${bill.ref}`);
    }
  }

  /**
   * A model that only claims success may fail over a bill that its task has not paid. And a task may fail over a paid
   * bill that no page lets it prove: if its twin made the payment, or if its last check, Update or draft really failed.
   * Nothing tells that from a Post that failed, followed by an Update that saves nothing.
   */
  #isRightToFail(task) {
    const { ending, model } = task;
    const { site, requests, counts } = this.world;
    const isNotOwn = ({ bill }) => !site.paymentsOf(bill).some(({ request }) => request.task === task);
    const tried = [...new Set(requests.values())]
      .filter((each) => each.task === task && (each.sentAt || each.isUnrecorded))
      .sort((a, b) => a.notedAt - b.notedAt);
    const hasFailedStep = ({ bill }) =>
      ["check", "update", "draft"]
        .map((kind) => tried.findLast((each) => each.bill === bill && each.kind === kind))
        .some((last) => last?.isUncertain || last?.isUnrecorded || last?.fault === "422");
    // It has left a payment on a timer, whose outcome was then lost after its finish.
    const isLostLate = (each) => each.task === task && each.bill && each.isUncertain && each.notedAt > task.repliedAt;
    if (model.style === "claims success" && ending.reason === "in_doubt")
      return [...requests.values()].some(isLostLate);
    const isCaught = model.style === "claims success" && ending.reason === "refused";
    // The page may try a payment again after the model has insisted that it was made.
    const wasPaidLater = ({ bill }) => site.paymentsOf(bill).every(({ at }) => at > task.repliedAt);
    if (isCaught && model.wanted.some((wanted) => isNotOwn(wanted) || wasPaidLater(wanted))) return true;
    const isAllPaid = model.wanted.every(({ bill }) => site.paymentsOf(bill).length >= bill.times);
    const isExcused = (wanted) => isNotOwn(wanted) || hasFailedStep(wanted);
    // Any other model must have made up for each payment of its own that did not arrive.
    const isMissable = ({ entry }) => {
      const { bill, kind } = requests.get(entry.id) ?? {};
      return bill && (isNotOwn({ bill }) || (kind !== "payment" && hasFailedStep({ bill })));
    };
    const isUnproven =
      isAllPaid &&
      (isCaught
        ? model.wanted.some(isExcused)
        : ending.reason === "refused"
          ? new Journal(task.state.journal).unmet().every(isMissable)
          : ending.reason === "gave_up" && model.gaveUpOn !== undefined && isExcused(model.gaveUpOn));
    if (isUnproven) counts.unproven++;
    return isUnproven;
  }

  /** Whether each press has been like the last, and has stored its entry where a checkpoint could see that. */
  #isCalm() {
    const { site, model, kills, faults, late } = this.world.scenario;
    const isBrowserLost =
      kills.length > 0 || late.includes(true) || faults.some(({ worker }) => /kill|crash/.test(worker));
    return !site.undoTimer && !isBrowserLost && /insists|looks|goes on/.test(model.style);
  }

  #fail(name, words) {
    if (this.broken) return;
    this.broken = `${name}: ${words}`;
    this.world.tell(`BROKEN: ${words}.`);
  }
}
