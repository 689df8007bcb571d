// The server of a simulated site. It books every payment that it takes, however often, and its books are the truth.
import { UNBOOKED } from "./scenario.js";

export const ORIGIN = "https://erp.test";
export const TURNED_DOWN = "Not saved. Please try again.";
export const QUEUE_MS = 30_000;

export class Site {
  /** Each payment as `{ bill, request, at }`. */
  books = [];
  signedIn = true;
  /** The bill of each draft, by the draft's number. */
  drafts = new Map();
  #serial = 4000;

  constructor(traits) {
    this.traits = traits;
  }

  /** A number that has not been used before. */
  next() {
    return String(++this.#serial);
  }

  paymentsOf(bill) {
    return this.books.filter((payment) => payment.bill === bill);
  }

  /** What the page of payments lists. */
  receipts() {
    const isListed = ({ at }) => !this.traits.queues || Date.now() - at >= QUEUE_MS;
    return this.books.filter(isListed).map(({ receipt }) => receipt);
  }

  /** Returns the answer as `{ status, text?, signIn?, draft?, made? }`. The network may still spoil it. */
  receive(request, fault) {
    const { kind, bill } = request;
    if (kind === "sign-in") this.signedIn = true;
    if (!bill) return { status: 200 };
    if (fault === "session expired") this.signedIn = false;
    if (!this.signedIn) return { status: 401, signIn: true };
    if (fault === "422") return { status: 422, text: "The period is closed." };
    if (UNBOOKED.includes(fault)) return { status: 200, text: TURNED_DOWN };
    if (fault === "then signed out") this.signedIn = false;
    if (kind === "draft") return { status: 200, draft: (request.made = this.#draftOf(bill)) };
    if (kind === "check" && this.traits.paysById) return { status: 200, made: this.next() };
    if (kind !== "payment") return { status: 200 };
    const receipt = `Paid ${bill.ref} with receipt R${this.next()}.`;
    this.books.push(...Array(request.entries ?? 1).fill({ bill, request, receipt, at: Date.now() }));
    return { status: this.traits.queues ? 202 : 200, text: receipt };
  }

  #draftOf(bill) {
    const number = this.next();
    this.drafts.set(number, bill);
    return number;
  }
}
