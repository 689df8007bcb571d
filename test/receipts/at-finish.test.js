// The model says that it has succeeded.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { test } from "node:test";
import { giveUp, latest, replies } from "../support/clerks.js";
import { redirect } from "../support/site.js";
import { FIELDS, SCRIPT, scriptedForm, sentTo, timeOut } from "../support/site-parts.js";
import { finish } from "../support/view.js";
import { inSession, openSite, questions } from "../submissions/running.js";
import { endOf, fates, LISTED, openBank, openList, pay, quote, receiptsOf, tableOf, TODAY } from "./bank.js";

const { booked, timedOut, lost, refused } = fates;
const claim = [finish("Paid.")];

for (const [answer, ending, receipts] of [
  ["arrived", ["success", true], ["person"]],
  ["stop", ["in_doubt", false], []],
])
  test(`after a 502 there is no success until it is settled: a person says ${answer}`, async (t) => {
    const site = await openBank(t, { fates: [lost] });
    const run = await inSession(t, site, replies(pay("R-1"), claim), { person: () => answer });
    assert.deepEqual(
      [endOf(run), receiptsOf(run), questions(run), site.writes.length],
      [ending, receipts, ["repeat"], 1],
    );
    assert.match(run.asked[0].summary, /about to finish[^]*POST \S+\/pay[^]*Looked at \S+: The model found no receipt/);
  });

test("a model that hears at its finish that the payment did not arrive can make it, and fails if it does not", async (t) => {
  for (const [mends, ending, paid] of [
    [[pay("R-1")], "success", ["R-1"]],
    [[], "refused", []],
  ]) {
    const site = await openBank(t, { fates: [lost, booked] });
    const run = await inSession(t, site, replies(pay("R-1"), claim, ...mends, claim), { person: () => "resend" });
    assert.deepEqual([endOf(run)[0], site.paid()], [ending, paid]);
    assert.match(latest(run.views[2]), /not accepted as done[^]*did not arrive/);
  }
});

test("the hook settles a doubt at the finish before any page is read", async (t) => {
  const site = await openBank(t, { fates: [timedOut] });
  const reconcile = (write, next) => (write.url === next.url ? "arrived" : undefined);
  const run = await inSession(t, site, replies(pay("R-1"), claim), { ...LISTED, reconcile });
  assert.deepEqual([endOf(run), receiptsOf(run), site.readings(), run.looks], [["success", true], ["hook"], 1, []]);
});

test("a refusal that the page does not show is told once, with its reason, and a model that insists fails", async (t) => {
  const site = await openBank(t, { fates: [refused] });
  const run = await inSession(t, site, replies(pay("R-1"), claim));
  assert.deepEqual([endOf(run), run.views.length, questions(run)], [["refused", false], 3, []]);
  assert.match(run.views[2].results[0].text, /refused by the site with 422. It said:\n<page_content>\n.*period closed/);
  assert.match(run.result.result, /period closed/);
  assert.match(run.result.writes[0].error, /period closed/);
});

test("a model that sends a refused payment again and again is still told only once", async (t) => {
  const site = await openBank(t, { fates: [refused] });
  const run = await inSession(t, site, replies(pay("R-1"), claim, pay("R-1"), claim));
  assert.deepEqual([endOf(run)[0], run.views.length], ["refused", 4]);
});

test("a model that is told of a refusal may end with failure in its own words", async (t) => {
  const site = await openBank(t, { fates: [refused] });
  const { result } = await inSession(t, site, replies(pay("R-1"), claim, [giveUp("The period is closed.")]));
  assert.deepEqual([result.reason, result.result], ["gave_up", "The period is closed."]);
});

for (const [what, second, ending] of [
  ["the same invoice with another amount makes", pay("R-2", "90"), "success"],
  ["the same invoice written in another way makes", pay("r0002"), "success"],
  ["another invoice does not make", pay("R-3"), "refused"],
])
  test(`${what} up for a refused one`, async (t) => {
    const site = await openBank(t, { fates: [refused, booked] });
    const run = await inSession(t, site, replies(pay("R-2"), second, claim));
    assert.deepEqual([endOf(run)[0], site.paid().length], [ending, 1]);
  });

test("a button that saves nothing does not make up for a refused Post", async (t) => {
  const buttons = `<button>Pay</button> <button type="button" onclick="post('/check')">Check</button>`;
  const routes = () => ({ "/": scriptedForm(undefined, { buttons }), "POST /check": "Fine" });
  const site = await openBank(t, { fates: [refused], routes });
  const run = await inSession(
    t,
    site,
    replies(pay("R-2"), (view) => [view.click('button "Check"')], claim),
  );
  assert.equal(endOf(run)[0], "refused");
});

for (const [second, status, ending] of [
  ["Save draft", "draft", "refused"],
  ["Approve and close", "approved", "success"],
])
  test(`a refused Approve, and then "${second}" at the same address, ends as ${ending}`, async (t) => {
    const sends = (status) => `post('/pay', new URLSearchParams([...values(), ['status', '${status}']]))`;
    const buttons = `<button>Pay</button> <button type="button" onclick="${sends(status)}">${second}</button>`;
    const routes = () => ({ "/": scriptedForm(`() => ${sends("approved")}`, { buttons }) });
    const site = await openBank(t, { fates: [refused, booked], routes });
    const press = (view) => [view.click(`button "${second}"`)];
    const run = await inSession(t, site, replies(pay("R-2"), press, claim));
    assert.deepEqual([endOf(run)[0], site.books.map((each) => each.status)], [ending, [status]]);
  });

test("a payment that the site booked although it answered 409 succeeds by its quote", async (t) => {
  const site = await openBank(t, { fates: [(book, response) => (book(), void response.writeHead(409).end())] });
  const run = await inSession(t, site, replies(pay("R-1"), claim, openList, [quote("R-1 100.00"), ...claim]));
  assert.deepEqual([endOf(run), receiptsOf(run)], [["success", true], ["model"]]);
});

test("a refused request that carries nothing of the submission does not stand in the way", async (t) => {
  const routes = () => ({ "/": scriptedForm('() => (post("/ping", "seen").catch(() => 0), post("/pay"))') });
  const site = await openBank(t, { fates: [booked], routes });
  assert.equal(endOf(await inSession(t, site, replies(pay("R-1"), claim)))[0], "success");
});

test("a helper's success is held to the same rule, and so is its parent's after that", async (t) => {
  const site = await openBank(t, { fates: [refused] });
  const run = await inSession(t, site, replies([["delegate", { instruction: "Pay R-1" }]], pay("R-1"), claim));
  assert.deepEqual([endOf(run)[0], run.views.length], ["refused", 6]);
  assert.match(run.views[4].results[0].text, /helper did not succeed.*period closed/);
});

test("a finish waits for the answer to a payment that the page has sent while the model thought", async (t) => {
  const events = new EventEmitter();
  const slow = async (...given) => (events.emit("received"), await once(events, "finish"), refused(...given));
  const job = 'async () => void (new EventSource("/go").onerror = ({ target }) => (target.close(), post("/pay")))';
  const routes = () => ({ "/": scriptedForm(job), "/go": () => once(events, "go").then(() => "") });
  const site = await openBank(t, { fates: [slow], routes });
  const claimLate = async () => (
    events.emit("go"),
    await once(events, "received"),
    setImmediate(() => events.emit("finish")),
    claim
  );
  const run = await inSession(t, site, replies(pay("R-1"), claimLate, claim));
  assert.deepEqual([endOf(run)[0], questions(run)], ["refused", []]);
});

for (const [how, job, act] of [
  [
    "after a confirm()",
    '() => confirm("Sure?") ? post("/pay") : ""',
    [pay("R-1"), [["browser_dialog", { accept: true }]]],
  ],
  [
    "after an undo delay",
    '() => pause(1500).then(() => post("/pay"))',
    [pay("R-1"), [["browser_wait_for", { expect: { type: "text", text: "Working", exists: false } }]]],
  ],
])
  test(`a payment that leaves ${how} and gets a 504 is settled before the task succeeds`, async (t) => {
    const site = await openBank(t, { fates: [timedOut], routes: () => ({ "/": scriptedForm(job) }) });
    const run = await inSession(t, site, replies(...act, claim), LISTED);
    assert.deepEqual(
      [endOf(run), receiptsOf(run), site.paid(), questions(run)],
      [["success", true], ["page"], ["R-1"], []],
    );
  });

test("a payment that leaves when a list changes and gets a 504 is settled before the task succeeds", async (t) => {
  const page = `<form>${FIELDS} <label>Way <select name="way" onchange="post('/pay')"><option>Later<option>Now</select></label></form>${SCRIPT}`;
  const site = await openBank(t, { fates: [timedOut], routes: () => ({ "/": page }) });
  const choose = (view) => [...pay("R-1")({ ...view, click: () => view.fill('"Way"', "Now") })];
  const run = await inSession(t, site, replies(choose, claim), LISTED);
  assert.deepEqual([endOf(run)[0], receiptsOf(run), site.paid()], ["success", ["page"], ["R-1"]]);
});

for (const [fate, books7, ending] of [
  ["was booked", true, ["success", true]],
  ["was lost", false, ["in_doubt", false]],
])
  test(`of two selected bills, one gets a 504 and ${fate}: each is reported truly`, async (t) => {
    const books = [];
    const bill = (id, payee) =>
      `<tr><td><input type="checkbox" aria-label="Select ${payee}" value="${id}"></td><td>B-10${id}</td><td>${payee}</td><td>100.00</td></tr>`;
    const site = await openSite(t, {
      "/": `<table><tr><th></th><th>Bill</th><th>Payee</th><th>Sum</th></tr>${bill(7, "Acme")}${bill(8, "Globex")}</table>
        <button onclick="report(async () => { for (const box of document.querySelectorAll(':checked')) await post('/bills/' + box.value + '/pay', '').catch(() => 0); })">Pay selected</button>${SCRIPT}`,
      "POST /bills/7/pay": (...given) => (books7 && books.push({ invoice: "B-107", amount: 100 }), timeOut(...given)),
      "POST /bills/8/pay": () => (books.push({ invoice: "B-108", amount: 100 }), "Done"),
      "/payments": () => tableOf(books),
    });
    const payBoth = (view) => [
      view.click('"Select Acme"'),
      view.click('"Select Globex"'),
      view.click('button "Pay selected"'),
    ];
    const run = await inSession(t, site, replies(payBoth, claim), { ...LISTED, person: () => "stop" });
    assert.deepEqual([endOf(run), sentTo(site, "/bills").length], [ending, 2]);
    const [seven] = run.result.writes;
    assert.deepEqual(
      [seven.outcome, seven.receipt?.text],
      books7 ? ["answered", `${TODAY} | B-107 | 100.00`] : ["in_doubt", undefined],
    );
  });

const FORM = `<form method="post" action="/pay">${FIELDS} <button>Pay</button></form>`;

for (const [what, next, verified] of [
  ["a list with its row", tableOf([{ invoice: "R-1", amount: 100 }]), true],
  ["a sentence with its values", "<h1>Thank you</h1><p>We have paid R-1, for €100.00.</p>", true],
  ["its values beside their terms", "<dl><dt>Reference<dd>R-1<dt>Sum<dd>100,00 EUR</dl>", true],
  ["a list with another amount", tableOf([{ invoice: "R-1", amount: 1000 }]), false],
  ["a list with only last month's twin", tableOf([{ date: "2020-01-31", invoice: "R-1", amount: 100 }]), false],
  ["an alert with its values", '<p role="alert">R-1 for 100 could not be paid.</p>', false],
  ["its values in red", '<p style="color: #b00020">R-1, 100: nicht gebucht</p>', false],
  ["its values above the form", `<p>R-1 for 100 could not be paid.</p>${FORM}`, false],
  ["nothing of it", "<h1>Thank you</h1>", false],
])
  test(`a next page that shows ${what} is ${verified ? "a receipt, at no extra step" : "no receipt"}`, async (t) => {
    const site = await openSite(t, {
      "/": FORM,
      "POST /pay": (_, response) => redirect(response, "/next"),
      "/next": `<meta charset="utf-8">${next}`,
    });
    const run = await inSession(t, site, replies(pay("R-1"), claim));
    assert.deepEqual([endOf(run), receiptsOf(run)], [["success", verified], verified ? ["page"] : []]);
    assert.deepEqual(
      [run.views.length, run.looks.length, site.requests.filter(({ path }) => path === "/next").length],
      [2, 0, 1],
    );
  });

test("the row of an invoice that was listed before it was paid is no receipt on the page that follows", async (t) => {
  const list = `${tableOf([{ date: "", invoice: "R-1", amount: 100 }])}<a href="/new">New payment</a>`;
  const site = await openSite(t, { "/": list, "/new": FORM, "POST /pay": (_, response) => redirect(response, "/") });
  const run = await inSession(
    t,
    site,
    replies((view) => [view.click('"New payment"')], pay("R-1"), claim),
  );
  assert.deepEqual(endOf(run), ["success", false]);
});

test("a task that sends nothing is not verified", async (t) => {
  assert.deepEqual(endOf(await inSession(t, await openBank(t, { fates: [booked] }), replies(claim))), [
    "success",
    false,
  ]);
});
