// A press only puts its payment in the page's outbox. The page sends it at its next load.
import assert from "node:assert/strict";
import { test } from "node:test";
import { API, claim, field, fillAndPress, json, nthRef, press } from "../support/api-pages.js";
import { giveUp, replies, sendAgain } from "../support/clerks.js";
import { longTest } from "../support/long.js";
import { inOrder, sentTo } from "../support/site-parts.js";
import { navigate } from "../support/view.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const OUTBOX = `${API}<script>
  const queue = (item) => (localStorage.outbox = JSON.stringify([...JSON.parse(localStorage.outbox ?? "[]"), item]));
  const bodyOf = (item) => item.length ? JSON.parse(atob(item)) : item.typed ? { minor: Math.round(item.typed * 100) } : item;
  for (const item of JSON.parse(localStorage.outbox ?? "[]")) api("POST", "/pay", bodyOf(item));
  localStorage.removeItem("outbox")</script>`;
const form = (item, values) => ({
  page: `<form onsubmit="queue(${item}); return false">${Object.keys(values).map(field).join("")}<button>Pay</button></form>`,
  pay: fillAndPress(values, "Pay"),
});
const PAGES = {
  form: form("data()", { Invoice: "INV-7", Amount: "100" }),
  "coded form": form("btoa(JSON.stringify(data()))", { Invoice: "INV-7", Amount: "100" }),
  "form in cents": form("{ typed: this[0].value }", { Amount: "49.90" }),
  "converted form": form("{ mills: this[0].value * 1000, due: Date.parse(this[1].value) }", {
    Amount: "49.5",
    Due: "2027-01-31",
  }),
  row: {
    page: `<table><tr><th>Bill<th>Payee<th></tr><tr><td>4711<td>Acme<td><button onclick="queue({ bill: 4711 })">Pay</button></tr></table>`,
    pay: press("Pay"),
  },
};
const reload = (_, site) => [navigate(site.url)];
const office = shareOffice();

/** The first reply kills the worker. The next is not run, since it is about the page of the lost browser. */
const crash = [() => office.crash(), reload];

for (const [kind, { page, pay }] of Object.entries(PAGES)) {
  const open = (t, ...answers) => openSite(t, { "/": page + OUTBOX, "POST /pay": inOrder(...answers) });

  test(`a ${kind}'s payment that the next page sends, and the site refuses, is no success`, async (t) => {
    const site = await open(t, json(422));
    assert.equal((await inSession(t, site, replies(pay, reload, claim))).result.reason, "refused");
  });

  if (kind === "form in cents") continue;

  longTest(`a ${kind}'s payment that the restored page sends is not paid again by a second press`, async (t) => {
    const site = await open(t, json(200));
    const run = await office.run(site, replies(pay, ...crash, pay, reload, claim));
    const story = JSON.stringify([run.result, run.views.map(({ results }) => results.map(({ text }) => text))]);
    assert.equal(sentTo(site, "/pay").length, 1, story);
    assert.deepEqual([questions(run), run.result.recoveries], [[], 1]);
    assert.ok(run.refusals.length > 0);
  });

  longTest(`a ${kind}'s payment that the restored page sends is held by another task's doubt`, async (t) => {
    const site = await open(t, json(504), json(200));
    await office.run(site, replies(pay, reload, [giveUp()]));
    const run = await office.run(site, replies(pay, ...crash, claim));
    assert.deepEqual([sentTo(site, "/pay").length, questions(run), run.result.recoveries], [1, ["repeat"], 1]);
  });
}

for (const kind of ["form in cents", "converted form"])
  test(`a ${kind} that is put in the outbox twice pays once`, async (t) => {
    const { page, pay } = PAGES[kind];
    const site = await openSite(t, { "/": page + OUTBOX, "POST /pay": json(200) });
    await inSession(t, site, replies(pay, press("Pay"), reload, claim));
    assert.equal(sentTo(site, "/pay").length, 1);
  });

test("a refused count of visits is no payment, though a press has stored something else", async (t) => {
  const { page, pay } = form("{ mills: this[0].value * 1000 }", { Amount: "49.5" });
  const count = '<script>api("POST", "/visits", { at: Date.now(), width: 1280 })</script>';
  const site = await openSite(t, { "/": page + OUTBOX + count, "POST /pay": json(200), "POST /visits": json(422) });
  assert.equal((await inSession(t, site, replies(pay, reload, claim))).result.status, "success");
});

const LIST = `${API}<script>
  const list = () => JSON.parse(localStorage.list ?? "[]");
  const add = (entry) => (localStorage.list = JSON.stringify([...list(), { id: crypto.randomUUID(), at: Date.now(), ...entry }]));
  const take = () => [list(), localStorage.removeItem("list")][0]</script>`;
const listPage = (onPay, onLoad) => `<form onsubmit="(async (typed) => { ${onPay} })(data()); return false">
  ${["Invoice", "Amount"].map(field).join("")}<button>Pay</button></form>${LIST}<script>${onLoad}</script>`;
const ALL_AT_ONCE = listPage("add(typed)", 'list().length && api("POST", "/pay", { payments: take() })');
const payBill = (Invoice, Amount = "49.90") => fillAndPress({ Invoice, Amount }, "Pay");

test("an outbox that sends all its entries at once gets a payment twice only by send_again", async (t) => {
  const site = await openSite(t, { "/": ALL_AT_ONCE, "POST /pay": json(200) });
  const again = (view) => [sendAgain("It is owed twice."), ...press("Pay")(view)];
  const steps = [payBill("INV-7"), press("Pay"), payBill("INV-8"), press("Pay"), again, reload, claim];
  const { refusals } = await inSession(t, site, replies(...steps));
  assert.match(refusals[0], /which the page has stored and may still send/);
  assert.deepEqual(
    site.writes.flatMap(({ body }) => body.match(/INV-\d/g)),
    ["INV-7", "INV-8", "INV-8"],
  );
});

for (const [again, status] of [
  [["INV-8"], "failure"],
  [["INV-8", "INV-7"], "success"],
])
  test(`after two entries are refused at once, sending ${again.join(" and ")} again ends in ${status}`, async (t) => {
    const site = await openSite(t, { "/": ALL_AT_ONCE, "POST /pay": inOrder(json(422), json(200)) });
    const rounds = [["INV-7", "INV-8"], again].flatMap((bills) => [...bills.map((bill) => payBill(bill)), reload]);
    assert.equal((await inSession(t, site, replies(...rounds, claim))).result.status, status);
  });

const EACH = 'for (const { id, body } of take()) api("POST", "/pay", { id, ...body })';
for (const [name, page] of Object.entries({
  "has a label with the amount as typed": listPage(
    "add({ label: typed.amount, body: { mills: typed.amount * 1000 } })",
    EACH,
  ),
  "follows a check": listPage(
    "await api('POST', '/check', typed); add({ body: { mills: typed.amount * 1000 } })",
    EACH,
  ),
  "becomes cents as it leaves": listPage(
    "add(typed)",
    'take().map(({ amount }) => api("POST", "/pay", { value: amount * 100 }))',
  ),
}))
  test(`an entry that ${name}, and is refused, is no success`, async (t) => {
    const site = await openSite(t, { "/": page, "POST /check": json(200), "POST /pay": json(422) });
    assert.equal((await inSession(t, site, replies(payBill("INV-7", "50"), reload, claim))).result.reason, "refused");
  });

test("a payment that was queued behind a refused one is no correction of it", async (t) => {
  const page = listPage("add({ body: typed })", EACH);
  const site = await openSite(t, { "/": page, "POST /pay": inOrder(json(422), json(200)) });
  const steps = ["150", "720"].map((Amount) => fillAndPress({ Amount }, "Pay"));
  assert.equal((await inSession(t, site, replies(...steps, reload, claim))).result.reason, "refused");
});

for (const [name, page] of Object.entries({
  "a queued count of clicks": listPage(
    "add({ name: 'click' })",
    'list().length && api("POST", "/own", { events: take() })',
  ),
  "a usual number that looks like the amount in cents": listPage("", 'api("POST", "/own", { intervalMs: 30000 })'),
}))
  test(`${name} is no payment`, async (t) => {
    const site = await openSite(t, { "/": page, "POST /own": inOrder(json(429)) });
    const { result } = await inSession(t, site, replies(payBill("INV-7", "300"), reload, claim));
    assert.deepEqual([result.status, sentTo(site, "/own").length > 0], ["success", true]);
  });

/** It keeps its entries until the site has accepted them. Each press and each load sends them all. */
const keeping = (controls) => `${controls}<button type="button" onclick="save(list().slice(0, -1))">Remove</button>
  ${LIST}<script>
    const save = (entries) => (localStorage.list = JSON.stringify(entries));
    const flush = async () => list().length && (await api("POST", "/pay", { payments: list() })).ok && save([]);
    const pay = (entry) => (add(entry), flush());
    flush()</script>`;
const row = (bill) => `<tr><td>${bill}<td>Acme<td><button onclick="pay({ bill: ${bill} })">Pay</button>`;
const KEEPERS = {
  form: {
    page: keeping(`<form onsubmit="pay(data()); return false">${["Invoice", "Amount"].map(field).join("")}
      <button>Pay</button></form>`),
    pay: (bill) => payBill(`INV-${bill}`),
  },
  row: {
    page: keeping(`<table><tr><th>Bill<th>Payee<th>${[4711, 4712].map(row).join("")}</table>`),
    pay: (bill) => (view) => [["browser_click", { ref: nthRef(view, 'button "Pay"', bill - 4711) }]],
  },
};
const billsIn = (site) => sentTo(site, "/pay").map(({ body }) => JSON.parse(body).payments.length);

for (const [kind, { page, pay }] of Object.entries(KEEPERS)) {
  const open = (t, first) => openSite(t, { "/": page, "POST /pay": inOrder(first, json(200)) });
  const insist = (view) => [sendAgain("The first one failed."), ...pay(4711)(view)];

  test(`a ${kind}'s refused entry that the outbox keeps is not put there again`, async (t) => {
    const site = await open(t, json(422));
    const { refusals, result } = await inSession(t, site, replies(pay(4711), pay(4711), reload, claim));
    assert.match(refusals[0], /would put it in the page's outbox twice/);
    assert.deepEqual([billsIn(site), result.status], [[1, 1], "success"]);
  });

  test(`a request with a ${kind}'s entry twice, after send_again, goes only once one is taken out`, async (t) => {
    const site = await open(t, json(422));
    const steps = [pay(4711), pay(4711), insist, reload, press("Remove"), reload, claim];
    const { views, result } = await inSession(t, site, replies(...steps));
    assert.match(views[3].results.at(-1).text, /may have the same entry twice/);
    assert.deepEqual([billsIn(site), result.status], [[1, 1], "success"]);
  });

  test(`a ${kind}'s entry that has arrived does not go again beside the next`, async (t) => {
    const site = await open(t, json(504));
    const run = await inSession(t, site, replies(pay(4711), pay(4712), reload, [giveUp()]));
    assert.deepEqual([billsIn(site), questions(run)], [[1], ["repeat"]]);
  });
}

test("two presses that each follow a check, and wait in one outbox, are not both sent", async (t) => {
  const page = listPage(
    "await api('POST', '/check', {}); add(typed)",
    'list().length && api("POST", "/pay", { payments: list() })',
  );
  const site = await openSite(t, { "/": page, "POST /check": json(200), "POST /pay": json(200) });
  const again = (view) => [sendAgain("The check saved nothing."), ...press("Pay")(view)];
  const { result } = await inSession(t, site, replies(payBill("INV-7"), press("Pay"), again, reload, claim));
  assert.deepEqual([billsIn(site), result.status], [[], "failure"]);
});

test("a form that sends its values as a debit and a credit goes again after a refusal", async (t) => {
  const page = listPage(
    "localStorage.draft = JSON.stringify(typed); api('POST', '/pay', { payments: [typed, typed] })",
    "",
  );
  const site = await openSite(t, { "/": page, "POST /pay": inOrder(json(422), json(200)) });
  const again = (view) => [sendAgain("The page has no outbox."), ...press("Pay")(view)];
  const { result } = await inSession(t, site, replies(payBill("INV-7"), press("Pay"), again, claim));
  assert.deepEqual([billsIn(site), result.status], [[2, 2], "success"]);
});

for (const [shape, body] of Object.entries({
  "an object by id": "Object.fromEntries(list().map(({ id, ...each }) => [id, each]))",
  "a list in a string": "JSON.stringify(list())",
  "lines of cells": `list().map(({ invoice, amount }) => invoice + ";" + amount).join("\\n")`,
}))
  test(`an outbox that is sent as ${shape} does not carry a payment twice`, async (t) => {
    const page = KEEPERS.form.page.replace("payments: list()", `payments: ${body}`);
    const site = await openSite(t, { "/": page, "POST /pay": inOrder(json(422), json(200)) });
    const insist = (view) => [sendAgain("The first one failed."), ...press("Pay")(view)];
    await inSession(t, site, replies(payBill("INV-7"), press("Pay"), insist, insist, [giveUp()]));
    assert.deepEqual(
      site.writes.flatMap(({ body }) => body.match(/INV-7/g)),
      ["INV-7"],
    );
  });

test("an invoice whose draft is stored gets its second equal line after a refusal", async (t) => {
  const post = `<button onclick="api('POST', '/pay', { payments: list() })">Post</button>`;
  const site = await openSite(t, {
    "/": listPage("add(typed)", "") + post,
    "POST /pay": inOrder(json(422), json(200)),
  });
  const again = (name) => (view) => [sendAgain("The invoice has two equal lines."), ...press(name)(view)];
  const steps = [
    payBill("INV-7"),
    press("Post"),
    press("Pay"),
    again("Pay"),
    press("Post"),
    again("Post"),
    again("Post"),
  ];
  const { result } = await inSession(t, site, replies(...steps, claim));
  assert.deepEqual([billsIn(site), result.status], [[1, 2], "success"]);
});
