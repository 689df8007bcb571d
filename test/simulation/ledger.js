// The site's list of payments, which serves as a receipts page, and the second tab in which it is read.
import { never, sleep } from "./clock.js";
import { ORIGIN, QUEUE_MS } from "./site.js";

export const LEDGER = `${ORIGIN}/ledger`;
const LAG_MS = { lagging: 20_000, late: 70_000 };
const AGE_MS = { "last month": 31 * 86_400_000, "two hours ago": 7_200_000 };
const COLUMNS = ["Date", "Invoice", "Sum"];
const LOAD_MS = 300;

export const minuteOf = (at) => new Date(at).toISOString().slice(0, 16).replace("T", " ");

export class Ledger {
  constructor(site, job, { ledger, older }) {
    this.site = site;
    this.exists = ledger !== "none";
    /** It lists each payment this long after the site has booked it. */
    this.lagMs = (LAG_MS[ledger] ?? 0) + (site.traits.queues ? QUEUE_MS : 0);
    this.older = AGE_MS[older] ? job.map((bill) => ({ bill, at: Date.now() - AGE_MS[older] })) : [];
  }

  /** Each row is the text of its cells. */
  rows() {
    const listed = [...this.older, ...this.site.books].filter(({ at }) => Date.now() - at >= this.lagMs);
    return this.exists ? listed.map(({ bill, at }) => [minuteOf(at), bill.ref, Number(bill.amount).toFixed(2)]) : [];
  }
}

/** What the page's script would report to `readPage`. */
export function recordsOf({ rows = [], lines = [], ...page }) {
  const cellsOf = (row) => row.map((text, index) => ({ text, ...(row.length > 1 && { column: COLUMNS[index] }) }));
  const records = [
    ...lines.map((text) => ({ cells: [{ text }] })),
    ...rows.map((row) => ({ cells: cellsOf(row), listed: true })),
  ];
  return {
    records,
    isPartial: false,
    fields: [],
    controls: [],
    surroundings: "",
    hasForm: false,
    status: 200,
    ...page,
  };
}

/** The parts of a tab through which the product reads it. @param calls the page's functions, by name */
export function readable(calls) {
  const all = { foreignFrames: () => [], nextPage: () => ({ unfollowed: 0 }), ...calls };
  const main = { call: async (name) => all[name]() };
  return {
    frames: { main, of: () => main },
    owner: { keyring: { redact: (text) => text } },
    session: { async send() {} },
  };
}

/** Stands for `SecondTab`. It shares the session of the task's own tab, and sends nothing. */
export class SecondTab {
  blocked = new Set();
  #shown = {};
  #url = "about:blank";

  constructor(world, browser) {
    Object.assign(this, { world, browser });
    const activity = { overdue: new Map(), ended: new Set() };
    const tab = { ...readable({ pageRecords: () => recordsOf(this.#shown) }), url: () => this.#url, activity };
    this.tabs = { front: tab, active: async () => ({ tab }) };
  }

  async load(url) {
    const { site, ledger } = this.world;
    await sleep(LOAD_MS);
    if (this.browser.tab.isClosed) await never();
    this.#url = site.signedIn ? url : `${ORIGIN}/login`;
    const list = ledger.exists ? { lines: ["Ledger"], rows: ledger.rows() } : { status: 404 };
    this.#shown = !site.signedIn ? { asksForPassword: true } : url === LEDGER ? list : { hasForm: true };
    return true;
  }

  async browse(_, actions) {
    for (const { url } of actions) await this.load(url);
    const observation = JSON.stringify({ url: this.#url, rows: this.#shown.rows ?? [] });
    return { results: actions.map(() => ({ ok: true, text: "Done." })), observation, url: this.#url };
  }

  async clear() {}

  async close() {}
}
