// Tasks with a real journal and a real memory in the store, but no browser, no server and no real time.
import { emptyJournal } from "../../dist/src/loop/journal/journal-data.js";
import { Journal } from "../../dist/src/loop/journal/journal.js";
import { Cipher } from "../../dist/src/store/cipher.js";
import { MemoryBackend } from "../../dist/src/store/memory-backend.js";
import { Store } from "../../dist/src/store/store.js";
import { Claims } from "../../dist/src/store/submissions/claims.js";
import { listDoubts } from "../../dist/src/store/submissions/doubts.js";
import { SubmissionMemory } from "../../dist/src/store/submissions/submission-memory.js";
import { TaskRecords } from "../../dist/src/store/task-records.js";

/** Time moves only when everything waits for it, and then straight to the next wake-up. */
export function fakeClock() {
  let now = Date.parse("2030-01-01");
  const sleepers = [];
  const wake = () => {
    const [first] = sleepers.sort((a, b) => a.at - b.at).splice(0, 1);
    now = Math.max(now, first.at);
    first.resolve();
  };
  return {
    now: () => now,
    sleep: (ms) => new Promise((resolve) => (sleepers.push({ at: now + ms, resolve }), setImmediate(wake))),
  };
}

/** @param before is awaited before each call of the backend, and may throw */
export function rememberingStore({ backend = new MemoryBackend(), before, clock = fakeClock() } = {}) {
  const watched = { location: backend.location };
  for (const verb of ["get", "put", "create", "list", "delete"])
    watched[verb] = async (key, bytes) => (await before?.(verb, key, clock), backend[verb](key, bytes));
  const memory = new SubmissionMemory(new Store(watched, new Cipher(Cipher.newSecret())), clock);
  return { memory, backend, clock, task: (id) => new PureTask(id, memory), doubts: () => listDoubts(memory) };
}

const ENDINGS = {
  seen: { outcome: "answered", status: 200, seen: true },
  unseen: { outcome: "answered", status: 200 },
  refused: { outcome: "answered", status: 422, refused: true },
  blocked: { outcome: "blocked", status: null },
  doubt: { outcome: "in_doubt", status: 504, why: "the site answered 504" },
};

/** Makes the calls that a lease and a workflow make for one task. */
class PureTask {
  data = emptyJournal();
  journal = new Journal(this.data);
  epoch = 0;
  count = 0;

  constructor(id, memory) {
    Object.assign(this, { id, memory });
    this.openBrowser();
  }

  openBrowser() {
    this.journal.openEpoch(++this.epoch);
    this.claims = new Claims(this.memory, this.id);
  }

  /** An action. Its `write` makes a request of it, which by default holds its values. */
  async press(about, { control = 'button "Pay"', site = "https://bank.test", ...flags } = {}) {
    const subject = await this.memory.store.artifacts(this.id).put(Buffer.from(`Invoice: ${about}`));
    const submission = { id: `s${this.epoch}.${++this.count}`, site, control, about, subject, ...flags };
    const write = ({ endpoint = "/pay", request = `${endpoint} ${about}`, ...rest } = {}) => ({
      ...{ id: `${this.id}-${++this.count}`, epoch: this.epoch, step: 1, method: "POST", url: site + endpoint },
      ...{ at: new Date(this.memory.clock.now()).toISOString(), shape: endpoint.replace(/\d/g, ""), endpoint },
      ...{ request, holds: "values", submission, ...rest },
    });
    return { write };
  }

  async admit(...writes) {
    const verdicts = await this.claims.admit({ writes, endings: [] }, async (input) => this.journal.admit(input));
    return verdicts.map((verdict, index) => ({ ...verdict, id: writes[index].id }));
  }

  async end(id, how) {
    const endings = [{ id, ...ENDINGS[how] }];
    await this.claims.end(endings);
    this.journal.end(endings);
  }

  /** One action with one request, which ends as `how` says if it is sent. Returns the verdict. */
  async pay(about, how, { request, ...options } = {}) {
    const [verdict] = await this.admit((await this.press(about, options)).write(request));
    if (verdict.do === "send" && how) await this.end(verdict.id, how);
    return verdict;
  }

  /** A person answers the question about the held write. */
  async answer(settlement) {
    const held = this.journal.nextHeld();
    const repeat = this.journal.repeatOf(held);
    await this.memory.answer(this.id, { earlier: repeat.earlier, settlement, by: "Ann" });
    this.journal.settle(repeat, settlement);
    this.journal.release(held);
  }

  /** The worker dies, and another gives the task a new browser. */
  async recover() {
    this.journal.closeEpoch();
    this.openBrowser();
    await this.memory.align(this.id, structuredClone(this.journal.unsettled()));
  }

  async finish(status) {
    await this.claims.close([]);
    this.journal.closeEpoch();
    await this.memory.conclude(this.id, structuredClone(this.journal.carrying()), status === "success");
    const writes = this.journal.news();
    const result = { id: this.id, status, result: "", writes: structuredClone(writes) };
    await new TaskRecords(this.memory.store).conclude({ result, writes, mayLackWrites: false });
  }
}
