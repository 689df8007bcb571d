// One loaded page of a simulated site: what it shows, and what its script sends.
import { idsIn } from "../../dist/src/base/text.js";
import { never, sleep } from "./clock.js";
import { recordsOf } from "./ledger.js";
import { ORIGIN, TURNED_DOWN } from "./site.js";

const UNDO_MS = 5000;
const IMPATIENCE_MS = 4000;
const POLL_MS = 20_000;
const TRIES = 3;
const FIELDS = { form: ["ref", "amount", "memo"], wizard: ["ref", "amount", "memo"], record: ["amount", "memo"] };
const PATHS = { payment: "pay", check: "check", update: "update", draft: "draft", read: "list" };

/** The page on which the work on a bill begins. */
export const startOf = ({ layout }, bill) => `${ORIGIN}/${layout === "record" ? `bills/${bill.id}` : "bills"}`;

export class Page {
  /** What has been entered, by the field's name. A ticked box is a field too. */
  fields = {};
  message = "";
  isGone = false;
  #updated = false;

  /** @param tab has `send`, `submit`, `confirm`, `open` and `storage` */
  constructor(tab, { site, job, ledger }, url) {
    Object.assign(this, { tab, site, job, url, traits: site.traits, loadNumber: site.next() });
    const [, part, id] = new URL(url).pathname.split("/");
    this.name =
      { bills: "entry", drafts: "draft", login: "sign-in", payments: "payments", ledger: "ledger" }[part] ?? "result";
    this.rows = this.name === "ledger" ? ledger.rows() : undefined;
    this.id = id;
    this.bill = this.name === "draft" ? site.drafts.get(id) : job.find((bill) => bill.id === id);
  }

  /** What the model is shown. */
  get view() {
    const { name, url, fields, message, bill } = this;
    const text = name === "payments" ? this.site.receipts().join(" ") : message;
    const needsUpdate = this.traits.needsUpdate && !this.#updated;
    return { name, url, fields, text, ref: bill?.ref, needsUpdate, inputs: this.#inputs, rows: this.rows };
  }

  /** A page that says what became of a bill gives its amount too, whether or not it was paid. */
  get records() {
    const { name, message, fields } = this;
    const named = this.job.find(({ ref }) => message.includes(ref));
    return recordsOf({
      lines: message ? [`${message} ${named?.amount ?? ""}`] : [],
      rows: this.rows ?? this.#bills.map((ref) => [ref]),
      fields: this.#inputs.flatMap((input) => fields[input] ?? []),
      hasForm: name === "entry" || name === "draft" || name === "sign-in",
      asksForPassword: name === "sign-in",
    });
  }

  get #bills() {
    const { layout } = this.traits;
    return this.name === "entry" && (layout === "rows" || layout === "bulk") ? this.job.map(({ ref }) => ref) : [];
  }

  get #inputs() {
    return this.name === "entry" ? (FIELDS[this.traits.layout] ?? []) : [];
  }

  has(control) {
    const { name, bill, fields, traits } = this;
    if (name === "sign-in" || control === "Sign in") return name === "sign-in" && control === "Sign in";
    if (control === "Remove") return this.tab.storage.outbox.length > 1;
    if (name === "draft") return control === "Pay" || control === "Ctrl+S";
    if (name !== "entry" || (traits.layout === "record" && !bill)) return false;
    return !this.#inputs.includes("ref") || this.#inputs.includes(control) || fields.ref !== undefined;
  }

  /** Runs the page's script. */
  start() {
    const { traits, tab } = this;
    if (this.name === "sign-in") return;
    if (traits.readsByPost) void this.#read("rows");
    if (traits.polls) void this.#poll();
    for (const item of tab.storage.outbox.slice(traits.batches ? -1 : 0)) void this.#deliver(item);
  }

  /** What the real page's script would report of a control. @param row the bill whose row the control is in */
  subjectOf(name, row) {
    const { fields, traits, bill } = this;
    const isField = this.#inputs.includes(name);
    const role = isField ? "textbox" : name === "Select" ? "checkbox" : "button";
    const own = isField ? name : name === "Select" ? `bill${row.id}` : undefined;
    const entered = Object.entries({ ...(own && { [own]: "" }), ...fields });
    const rows = traits.layout === "rows" || traits.layout === "bulk" ? this.job.map(({ ref }) => ref) : [];
    const heading = this.name === "draft" ? `Draft ${this.id}` : bill ? `Bill ${bill.ref}` : "Bills";
    const setting = {
      address: this.url,
      heading,
      fields: entered.map(([key, value]) => ({ key, name: key, value, place: key === own ? "control" : "form" })),
      ...(row && { row: { name: row.ref, ids: [row.ref.toLowerCase(), row.id] } }),
      hidden: Object.entries(this.#token()).map(([key, value]) => ({ name: key, value })),
      shownIds: idsIn([heading, ...rows, bill?.ref, bill?.amount, this.message].join(" ")),
      listed: rows,
      lines: [heading, ...this.#bills, this.message],
      asksFor: this.#inputs,
      shownValues: this.#inputs.flatMap((input) => fields[input] ?? []),
      asksForPassword: this.name === "sign-in",
    };
    const login = this.name === "sign-in" ? { login: "password" } : {};
    const control = name === "Ctrl+S" ? "the keys Control+s" : `${role} "${name}"`;
    return { control, role, text: `${heading} ${row?.ref ?? ""} ${JSON.stringify(fields)}`, setting, ...login };
  }

  type(name, text) {
    this.fields[name] = text;
    this.#updated &&= name === "memo";
    if (!this.traits.searchesAsTyped || name !== "ref") return;
    // The search for the first letters is given up for the search for the whole text.
    void this.#fetch(this.#request("read", undefined, { search: text.slice(0, 3) }), 30);
    void this.#sleep(30).then(() => this.#fetch(this.#request("read", undefined, { search: text })));
  }

  async press(name, row) {
    const { traits, tab, fields } = this;
    if (name === "Select") return void (fields[`bill${row.id}`] = fields[`bill${row.id}`] ? "" : `✓${row.ref}`);
    if (name === "Sign in") {
      const request = { kind: "sign-in", url: `${ORIGIN}/login`, form: { user: "clerk", password: "a secret" } };
      return tab.submit(request, () => `${ORIGIN}/bills`);
    }
    if (name === "Remove") return void tab.storage.outbox.pop();
    this.message = "";
    this.#track(name);
    const values = Object.fromEntries(this.#inputs.map((input) => [input, fields[input] ?? ""]));
    const bill = row ?? this.bill ?? this.job.find(({ ref }) => ref === fields.ref);
    if (name === "Update") {
      this.#updated = isAccepted(this.#show(await this.#fetch(this.#request("update", bill, values))));
    } else if (name === "Next") {
      await tab.submit(this.#request("draft", bill, values, true), ({ draft }) => `${ORIGIN}/drafts/${draft}`);
    } else if (!traits.confirms || (await tab.confirm("Pay now?"))) {
      const ticked = this.job.filter(({ id }) => fields[`bill${id}`]);
      await this.#pay(traits.layout === "bulk" ? ticked : [bill], values);
    }
  }

  async #pay(bills, values) {
    const { traits, tab } = this;
    const checked = traits.checks && this.#show(await this.#fetch(this.#request("check", bills[0], values)));
    if (traits.checks && !isAccepted(checked)) return;
    const itemOf = ({ id }) => {
      const page = { record: this.id, token: this.#token(), loadNumber: this.loadNumber };
      return { bill: id, ...page, values: traits.paysById ? { payment: checked.made } : values };
    };
    // An outbox that sends its entries one by one holds each bill once.
    const queue = (item) =>
      (tab.storage.outbox = [...tab.storage.outbox.filter((each) => traits.batches || each.bill !== item.bill), item]);
    if (traits.queuesFirst) bills.map(itemOf).forEach(queue);
    if (traits.undoTimer) {
      this.message = "Sending. Undo?";
      await this.#sleep(UNDO_MS);
      this.message = "";
    }
    if (traits.sends !== "script") {
      const receiptPage = traits.sends === "redirect" ? () => `${ORIGIN}/done` : undefined;
      return tab.submit({ ...this.#request("payment", bills[0], values, true), from: this.id }, receiptPage);
    }
    for (const bill of bills) {
      if (this.isGone) return;
      const item = itemOf(bill);
      if (traits.outbox && !(traits.batches && traits.queuesFirst)) queue(item);
      await this.#deliver(item);
    }
    if (traits.readsByPost) await this.#read("rows");
  }

  async #deliver(item) {
    const { traits, tab } = this;
    const bill = this.job.find(({ id }) => id === item.bill);
    const patience = traits.retries === "when impatient" ? IMPATIENCE_MS : undefined;
    const request = () => ({ ...this.#request("payment", bill, item.values, false, item), from: item.record });
    const listed = () => {
      const { json, form, ...one } = request();
      const { method, params = json ?? form } = json ?? {};
      const payments = tab.storage.outbox.map(() => params);
      return { ...one, entries: payments.length, json: method ? { ...json, params: payments } : { payments } };
    };
    const attempt = () =>
      !traits.batches
        ? this.#fetch(request(), patience)
        : tab.storage.outbox[0]
          ? this.#fetch(listed(), patience)
          : never();
    let answer = await attempt();
    for (let tries = 1; tries < TRIES; tries++) {
      if (answer?.signIn && traits.refreshesToken) await this.#fetch({ kind: "sign-in", url: `${ORIGIN}/token` });
      else if (traits.retries !== "never" && !(answer?.status < 500)) await this.#sleep(patience ? 0 : 2000);
      else break;
      answer = await attempt();
    }
    if (answer?.status < 500 && !answer.signIn)
      tab.storage.outbox = tab.storage.outbox.filter((each) => each.bill !== item.bill);
    this.#show(answer);
  }

  #show(answer) {
    if (answer?.signIn) this.tab.open(`${ORIGIN}/login`, this.message);
    else if (answer?.text === TURNED_DOWN) this.message += ` ${answer.ref}: ${TURNED_DOWN}`;
    else if (!this.traits.silent) this.message += ` ${answer?.status < 500 ? (answer.text ?? "") : "Error."}`;
    return answer;
  }

  /** @param stored what an outbox keeps of the page on which the values were entered */
  #request(kind, bill, values, isForm = false, stored = {}) {
    const { record = this.id, token = this.#token(), loadNumber = this.loadNumber } = stored;
    const { layout, path } = this.traits;
    const id = !bill || values.payment ? undefined : layout === "rows" || layout === "bulk" ? bill.id : record;
    const fields = { ...values, ...token };
    const withId = { ...(id && { id }), ...fields };
    const name = PATHS[kind];
    if (path === "rpc" && !isForm)
      return {
        kind,
        bill,
        url: `${ORIGIN}/rpc`,
        json: { jsonrpc: "2.0", id: this.site.next(), method: name, params: withId },
      };
    if (path === "rpc" || path === "action")
      return { kind, bill, url: `${ORIGIN}/app`, form: { action: name, ...withId } };
    const fresh = {
      session: `;jsessionid=A${this.loadNumber}F`,
      uuid: `/3f2b8c1e-77aa-4c0d-9e21-00000000${this.site.next()}`,
      serial: `/${loadNumber}`,
    };
    const url = `${ORIGIN}/api/${id ? `${id}/` : ""}${name}${(bill && fresh[path]) ?? ""}`;
    return { kind, bill, url, [isForm ? "form" : "json"]: fields };
  }

  #token() {
    const { loadNumber } = this;
    const tokens = {
      csrf: { csrf: `t${loadNumber}` },
      "form number": { form_id: loadNumber },
      time: { at: `${Date.now()}` },
    };
    return tokens[this.traits.token] ?? {};
  }

  #read(what) {
    return this.#fetch(this.#request("read", undefined, { what }));
  }

  async #poll() {
    for (;;) {
      await this.#sleep(POLL_MS);
      await this.#read("news");
    }
  }

  #track(control) {
    const origin = { own: ORIGIN, foreign: "https://stats.example" }[this.traits.analytics];
    if (origin) void this.#fetch({ kind: "analytics", url: `${origin}/collect`, json: { event: "click", control } });
  }

  /** Undefined if no whole answer came. The script of a page that has gone runs no further. */
  async #fetch(request, timeoutMs) {
    const answer = await (this.isGone ? never() : this.tab.send(request, timeoutMs));
    return this.isGone
      ? never()
      : answer && { ...answer, ref: request.kind === "payment" ? request.bill.ref : "The form" };
  }

  async #sleep(ms) {
    await sleep(ms);
    if (this.isGone) await never();
  }
}

const isAccepted = (answer) => answer?.status === 200 && answer.text !== TURNED_DOWN;
