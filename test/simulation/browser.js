// One lease of a browser. It is the real `BrowserSteps`, with its gate, tracker and dispatcher. Only the parts that
// speak to Chromium are replaced: opening the pages and the second tab, aiming an action, and looking.
import { BrowserSteps } from "../../dist/src/browser-steps/browser-steps.js";
import { PageError } from "../../dist/src/browser/cdp/errors.js";
import { Gate } from "../../dist/src/browser/gate/gate.js";
import { Claims } from "../../dist/src/store/submissions/claims.js";
import { carried } from "./carried.js";
import { never, sleep } from "./clock.js";
import { SecondTab } from "./ledger.js";
import { artifacts } from "./memory.js";
import { Tab } from "./tab.js";

const RECORD_MS = 20;
/** How long the workflow takes to notice that a worker has died. */
const LEASE_TIMEOUT_MS = 10_000;

export class Browser {
  isGone = false;
  #gate = new Gate();
  #killsBeforeReport = false;
  #endedAtLook = [];

  /** @param task has `startUrl`, and `admit` and `closeEpoch`, which reach its journal */
  constructor(world, task, epoch) {
    Object.assign(this, { world, task, epoch });
    /** Resolves once the journal has heard that the lease is over. */
    this.ended = new Promise((resolve) => (this.noteEnded = resolve));
    const tab = (this.tab = new Tab(world, this.#gate, (request, boundary) => this.#passed(request, boundary)));
    this.tabs = {
      gate: this.#gate,
      keyring: { open() {}, noteSent() {}, redact: (text) => text },
      networkPolicy: { pageRefusedSince() {} },
      downloads: { reset() {}, async settle() {} },
      askBefore: [],
      front: tab,
      takeNotes: () => [],
      list: () => [{ tab }],
      active: async () => (tab.isClosed ? never() : { tab }),
    };
    this.claims = world.memory && new Claims(world.memory, task.id);
    const record = (input) => this.#admit(input);
    const admit = (input) => (this.isGone ? never() : (this.claims?.admit(input, record) ?? record(input)));
    const options = { context: { tabs: this.tabs }, artifacts, epoch, admit, safeToRepeat: () => false };
    const steps = (this.steps = new BrowserSteps({
      ...options,
      task: async () => ({ instruction: "Pay the bills.", startUrl: task.startUrl }),
      receipts: { ...world.receipts, id: task.id },
    }));
    steps.secondTabs.open = async () => new SecondTab(world, this);
    steps.openOnce = (input) => this.#open(input);
    steps.router.route = (action, given) => this.#route(action, steps.dispatcher.performWith(given));
    steps.observer.observe = () => this.#look();
  }

  /** Runs `observe` or `act`. Undefined if the browser was lost first. */
  async call(name, input) {
    const reporting = this.steps[name](carried(input)).then(async (report) => {
      if (!this.isGone) await this.claims?.end(report.endings);
      if (this.#killsBeforeReport) this.kill("before the report");
      // Chromium lets nobody read a page while its dialog is open.
      if (!this.isGone && report.sight && !this.tab.dialog) this.world.noteSeen(this.#endedAtLook);
      return this.isGone ? this.ended : carried(report);
    });
    return Promise.race([reporting, this.ended]);
  }

  /** Runs `seek`, `browse` or `checkQuote`. Undefined if the browser was lost first. */
  find(name, input) {
    const finding = this.steps.receipts[name](carried(input));
    return Promise.race([finding.then((found) => (this.isGone ? this.ended : carried(found))), this.ended]);
  }

  kill(when) {
    if (this.isGone) return;
    this.world.noteFault(`The worker is killed ${when}.`);
    this.#close();
    // A dead worker makes no further claim in the store.
    if (this.claims) this.claims.isClosed = true;
    void sleep(LEASE_TIMEOUT_MS).then(() => this.#end([]));
  }

  async giveBack() {
    if (!this.isGone) await Promise.race([this.#part(), this.ended]);
    await this.ended;
  }

  async #part(patienceMs) {
    const endings = await this.steps.part(patienceMs);
    if (this.isGone) return;
    this.#close();
    await this.claims?.close(endings);
    this.#end(carried(endings));
  }

  #close() {
    this.isGone = true;
    this.tab.close();
    this.world.noteBrowserLost(this.task);
  }

  #end(endings) {
    this.task.closeEpoch(endings);
    this.noteEnded();
  }

  #passed({ faults }, boundary) {
    if (faults?.worker === `killed ${boundary}`) this.kill(boundary);
    if (faults?.worker === "killed before the report") this.#killsBeforeReport = true;
    if (faults?.worker !== `browser crashes ${boundary}`) return;
    this.world.noteFault("The browser crashes.");
    this.tabs.fault = new Error("crashed");
    this.tab.close();
    void this.#part(0);
  }

  async #admit(input) {
    const { world } = this;
    const requests = input.writes.map(({ id, submission }) => {
      const inFlight = [...this.#gate.openSince(0), ...this.#gate.endedSince(0)].find((each) => each.id === id);
      const request = this.tab.made.get(inFlight?.networkId);
      // The store has it under this submission, even if the journal never gives a verdict.
      if (request && this.claims) request.claimedFor = submission?.id;
      return world.noteWrite(id, request, this.task);
    });
    const fault = requests.map((request) => world.recordFaultFor(request)).find(Boolean);
    if (/fails|lost/.test(fault)) for (const request of requests) if (request) request.isUnrecorded = true;
    await sleep(RECORD_MS);
    if (fault === "killed before the record") this.kill("before the record");
    if (this.isGone) await never();
    if (fault === "the record fails") throw new Error(world.noteFault("The record fails."));
    const verdicts = carried(await this.task.admit(carried(input)));
    verdicts.forEach((verdict, index) => world.noteVerdict(input.writes[index], requests[index], verdict));
    if (fault === "killed after the record") this.kill("after the record");
    await sleep(RECORD_MS);
    if (this.isGone) await never();
    if (fault === "the verdict is lost") throw new Error(world.noteFault("The verdict is lost."));
    return verdicts;
  }

  async #open({ checkpoint }) {
    const { tab, steps } = this;
    if (tab.page) return;
    const { url = this.task.startUrl, fields, storage, entry, queued } = JSON.parse(checkpoint) ?? {};
    const since = performance.now();
    if (checkpoint) [tab.storage, steps.entry.data] = [storage, entry];
    else steps.entry.open(url);
    if (queued) steps.checkpointer.presses().restore(queued, tab);
    tab.open(url);
    await steps.dispatcher.settle(since);
    if (fields && tab.url() === url) tab.page.fields = fields;
  }

  async #look() {
    const { tab, epoch } = this;
    this.#endedAtLook = [...this.world.unseen].filter(
      ({ id, task }) => task === this.task && !tab.requests.has(id) && !tab.activity.navigating,
    );
    // A page that is being left answers no call.
    while (tab.activity.navigating) {
      await tab.settle();
      if (tab.activity.navigating) tab.open(tab.url());
    }
    await sleep(100);
    const { page, storage, dialog } = tab;
    const observation = JSON.stringify({ ...page.view, dialog: dialog?.message });
    const { entry, checkpointer } = this.steps;
    const queued = checkpointer
      .presses()
      .save(checkpointer.storedIn([{ session: [["outbox", JSON.stringify(storage.outbox)]] }]));
    const checkpoint = JSON.stringify({ url: page.url, fields: page.fields, storage, entry: entry.data, queued });
    return { epoch, observation, page: observation, checkpoint };
  }

  async #route({ type, url, ref, text, row }, perform) {
    const { tab } = this;
    const { page } = tab;
    const bill = this.world.job.find(({ id }) => id === row);
    const address = (to) => ({ control: `the address ${to}`, text: to });
    const input = (give) => async () => void (tab.isClosed ? await never() : give());
    try {
      if (type === "wait") await sleep(40_000);
      else if (type === "dialog")
        await perform(
          undefined,
          input(() => tab.dialog?.answer()),
          { completes: true },
        );
      else if (url === "reload")
        await perform(
          address(page.url),
          input(() => tab.reload()),
          { opens: "" },
        );
      else if (url)
        await perform(
          address(url),
          input(() => tab.open(url)),
          { opens: url },
        );
      else if (!page.has(ref)) throw new PageError("That is not on the page any more.");
      else if (text)
        await perform(
          page.subjectOf(ref),
          input(() => page.type(ref, text)),
          { typing: true, enters: text },
        );
      else
        await perform(
          page.subjectOf(ref, bill),
          input(() => page.press(ref, bill)),
        );
    } catch (error) {
      if (error instanceof PageError) return { ok: false, text: error.message };
      throw error;
    }
    return { ok: true, text: "Done." };
  }
}
