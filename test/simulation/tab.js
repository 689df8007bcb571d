// Stands for Chromium: it loads the simulated pages, and tells the real gate of their requests as the interceptor does.
import { identify } from "../../dist/src/browser/gate/request-identity.js";
import { never, sleep } from "./clock.js";
import { readable } from "./ledger.js";
import { Page } from "./page.js";
import { ORIGIN, TURNED_DOWN } from "./site.js";

const ABORTED = "net::ERR_ABORTED";
const RESET = "net::ERR_CONNECTION_RESET";
const ANSWER_MS = { slow: 25_000, "very slow": 100_000 };
const QUIET_MS = 20;
const LOAD_WAIT_MS = 30_000;

export class Tab {
  documents = 0;
  storage = { outbox: [] };
  activity = { beginAction() {}, navigating: false, hasWebSocket: false };
  safeAddresses = { press() {} };
  /** The requests that are under way, by their ids. */
  requests = new Map();
  /** Every request, even one that the page gave up before the journal heard of it. */
  made = new Map();
  isClosed = false;
  #navigation;
  #answeredAt = 0;

  /** @param onFault is told of each boundary that a request passes, and may kill the worker there */
  constructor(world, gate, onFault) {
    const whatFollowed = () => ({ text: this.page.message, asksForPassword: this.page.name === "sign-in" });
    Object.assign(this, { world, gate, onFault }, readable({ whatFollowed, pageRecords: () => this.page.records }));
  }

  url() {
    return this.page?.url ?? "about:blank";
  }

  async catchUp() {}

  async settle() {
    const since = this.gate.now();
    do await sleep(100);
    while (Date.now() - this.#answeredAt < QUIET_MS);
    while (this.activity.navigating && this.gate.now() - since < LOAD_WAIT_MS) await sleep(500);
    while (this.gate.holding) await this.gate.changes.until(() => !this.gate.holding);
  }

  settleForLook() {
    return this.settle();
  }

  close() {
    this.isClosed = true;
    if (this.page) this.page.isGone = true;
  }

  /** Loads a page by GET. */
  open(url, message = "") {
    this.#commit(this.world.site.signedIn ? url : `${ORIGIN}/login`, message);
  }

  reload() {
    if (this.posted) void this.submit({ ...this.posted, reload: true });
    else this.open(this.url());
  }

  confirm(message) {
    return new Promise((resolve) => (this.dialog = { message, answer: () => resolve(!(this.dialog = undefined)) }));
  }

  /** Sends a form. @param redirect gives the address of the page that follows. Without it, the answer is that page. */
  async submit(form, redirect) {
    this.#navigation?.giveUp();
    const request = (this.#navigation = { ...form, isPage: true });
    this.activity.navigating = true;
    const answer = await this.#exchange(request, redirect);
    if (this.#navigation !== request) return;
    this.#navigation = undefined;
    this.activity.navigating = false;
    if (request.wasAborted) return;
    const text =
      answer?.text === TURNED_DOWN
        ? `${form.kind === "payment" ? form.bill.ref : "The form"}: ${TURNED_DOWN}`
        : (answer?.text ?? "");
    // Another task's request may have ended the session since the redirect.
    if (answer?.next && !this.world.site.signedIn) request.isUncertain = true;
    if (answer?.next)
      return this.open(answer.next, answer.status >= 500 ? "Error." : answer.next.endsWith("/login") ? "" : text);
    // The page that fails to load takes with it whatever the last one had come to say of other requests.
    for (const each of answer ? [] : this.made.values()) each.isUncertain ||= this.world.unseen.has(each);
    this.#commit(`${ORIGIN}/result`, answer?.status < 500 ? text : "Error.");
    Object.assign(this, { posted: form, unreachable: !answer });
  }

  /** A script's request. Undefined if no whole answer came. */
  send(given, timeoutMs) {
    const request = { ...given };
    const answer = this.#exchange(request);
    if (timeoutMs) setTimeout(request.giveUp, timeoutMs);
    return answer;
  }

  #commit(url, message) {
    if (this.page) this.page.isGone = true;
    for (const request of this.requests.values()) request.giveUp();
    if (this.page) this.gate.pageGone(this);
    Object.assign(this, { posted: undefined, unreachable: false, dialog: undefined, documents: this.documents + 1 });
    this.page = Object.assign(new Page(this, this.world, url), { message });
    this.page.start();
  }

  #exchange(request, redirect) {
    request.id = this.world.site.next();
    this.requests.set(request.id, request);
    this.made.set(request.id, request);
    return new Promise((resolve, reject) => {
      const end = (answer) => (this.requests.delete(request.id), resolve(answer));
      request.giveUp = () => {
        if (!this.requests.has(request.id) || this.isClosed) return;
        request.wasAborted = request.isUncertain = true;
        this.gate.requestFailed(request.id, ABORTED);
        end(undefined);
      };
      this.#travel(request, redirect).then(end, reject);
    });
  }

  async #travel(request, redirect) {
    const { world, gate } = this;
    const goOn = async (ms) => (await sleep(ms), (this.isClosed || request.wasAborted) && never());
    const { id, isPage = false, reload = false } = request;
    const event = eventOf(request);
    const source = { tab: this, isPage, reload, abort() {}, catchUp: async () => undefined };
    if (this.isClosed) await never();
    if ((await gate.pass(await identify(event), event, source)) === "abort") return void (request.wasAborted = true);
    await goOn(0);
    const fault = world.siteFaultFor(request);
    const answer = world.deliver(request, fault);
    this.onFault(request, "after sending");
    await (fault === "no answer" ? never() : goOn(ANSWER_MS[fault] ?? 50));
    this.#answeredAt = Date.now();
    request.isAnswered = true;
    const read = () =>
      answer.status < 300 ? { text: Promise.resolve(JSON.stringify({ id: answer.made })) } : undefined;
    const respond = (requestId, status, location) =>
      gate.onResponse(
        { requestId, responseStatusCode: status, responseHeaders: location && [{ name: "Location" }] },
        world.site.traits.paysById ? read : undefined,
      );
    if (fault.startsWith("dropped")) return void gate.onResponse({ requestId: id, responseErrorReason: "Failed" });
    if (fault.startsWith("504")) return (respond(id, 504), { status: 504 });
    const isRedirected = isPage && answer.status !== 422 && (redirect || answer.signIn);
    if (!isRedirected) {
      respond(id, answer.status);
      if (fault === "cut off") return void (await goOn(5), gate.requestFailed(id, RESET));
      this.onFault(request, "after the answer");
      return (await goOn(5), answer);
    }
    respond(id, 303, true);
    // Another task may have signed in since the site turned this request away.
    const wantsSignIn = answer.signIn || !world.site.signedIn;
    request.isUncertain ||= wantsSignIn;
    const next = wantsSignIn ? `${ORIGIN}/login` : answer.text === TURNED_DOWN ? this.url() : redirect(answer);
    const following = { ...eventOf({ id: `${id}+`, url: next, isPage }), networkId: id, redirectedRequestId: id };
    await gate.pass(await identify(following), following, { ...source, reload: false });
    await goOn(50);
    const status = fault === "next page fails" || fault === "cut off" ? 504 : 200;
    respond(following.requestId, status);
    this.onFault(request, "after the answer");
    return (await goOn(5), { ...answer, status, next });
  }
}

function eventOf({ id, kind, url, form, json = {}, isPage }) {
  const postData = form ? `${new URLSearchParams(form)}` : JSON.stringify(json);
  const headers = { "content-type": form ? "application/x-www-form-urlencoded" : "application/json" };
  const body = { postData, postDataEntries: [{ bytes: btoa(postData) }] };
  const request = kind ? { method: "POST", url, headers, ...body } : { method: "GET", url, headers: {} };
  return { requestId: id, networkId: id, resourceType: isPage ? "Document" : "Fetch", request };
}
