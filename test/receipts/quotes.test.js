// The model looks for a receipt, in the task's own tab or in a second one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { giveUp, insisting, replies } from "../support/clerks.js";
import { FIELDS, scriptedForm } from "../support/site-parts.js";
import { finish, navigate } from "../support/view.js";
import { inSession, questions } from "../submissions/running.js";
import {
  endOf,
  fates,
  finder,
  LAST_MONTH,
  openBank,
  openList,
  pay,
  quote,
  receiptsOf,
  rowOf,
  tableOf,
  TODAY,
} from "./bank.js";

const { timedOut, lost } = fates;
const claim = [finish("Paid.")];
const stop = () => "stop";

test("a model that finds the record by itself settles the doubt, and nobody looks again", async (t) => {
  const site = await openBank(t, { fates: [timedOut] });
  const run = await inSession(t, site, replies(pay("R-1"), openList, [quote("R-1 100.00")], claim));
  assert.deepEqual([endOf(run), questions(run), run.looks], [["success", true], [], []]);
  assert.deepEqual(run.result.writes[0].receipt, {
    by: "model",
    url: `${site.url}/payments`,
    text: `${TODAY} | R-1 | 100.00`,
  });
  assert.equal(run.result.writes[0].outcome, "answered");
});

const BILL = { invoice: "R-1", amount: 100 };
const twin = { ...BILL, date: LAST_MONTH };
const optimistic = `async () => (await post("/pay").catch(() => 0), document.body.insertAdjacentHTML("beforeend", ${JSON.stringify(tableOf([{ invoice: "R-1", amount: 100 }]))}), "")`;

for (const [what, bank, steps, text, reason] of [
  ["is made up", {}, [openList], "R-1 100.00", /not on this page/],
  ["stands in an editable field", {}, [], "Invoice R-1 Amount 100", /editable field/],
  ["is a heading", {}, [openList], "Payments", /lacks the values/],
  [
    "is another payment's",
    { before: [{ invoice: "R-11", amount: 100 }] },
    [openList],
    "R-11 100.00",
    /lacks the values/,
  ],
  ["has another amount", { before: [{ invoice: "R-1", amount: 10 }] }, [openList], "R-1 10.00", /lacks the values/],
  ["leaves the amount out", { fates: [timedOut] }, [openList], "R-1", /Quote the whole record/],
  ["is last month's twin", { before: [twin] }, [openList], "R-1 100.00", /earlier date/],
  [
    "is one of two undated twins",
    { before: [twin, twin], list: (books) => tableOf(books, (each) => rowOf({ ...each, date: "" })) },
    [openList],
    "R-1 100.00",
    /nothing tells which is new/,
  ],
  [
    "is the open bill, which still offers to be paid",
    { list: () => tableOf([BILL], (bill) => rowOf({ ...bill, date: '<a href="/">Pay</a>' })) },
    [openList],
    "R-1 100.00",
    /still offers "Pay"/,
  ],
  [
    "is the open bill, with its due date",
    { list: () => tableOf([{ ...BILL, date: new Date(Date.now() + 20 * 86_400_000).toISOString().slice(0, 10) }]) },
    [openList],
    "R-1 100.00",
    /still to come/,
  ],
  [
    "is an error message",
    { list: () => '<p role="alert">R-1 for 100.00 was not paid</p>' },
    [openList],
    "R-1 for 100.00",
    /error message/,
  ],
  [
    "is a plain message of the form's page",
    { routes: () => ({ "/": scriptedForm('() => post("/pay").catch(() => "R-1 for 100.00 was not paid")') }) },
    [],
    "R-1 for 100.00",
    /gone when this address is loaded afresh/,
  ],
  [
    "is a row that the page drew by itself",
    { routes: () => ({ "/": scriptedForm(optimistic) }) },
    [],
    "R-1 100.00",
    /gone when this address is loaded afresh/,
  ],
  [
    "repeats a search",
    { list: (_, { query }) => `<p>Nothing for ${query.get("q")}</p>` },
    [(_, site) => [navigate(`${site.url}/payments?q=R-1+100`)]],
    "R-1 100",
    /what was searched for/,
  ],
])
  test(`a quote that ${what} is refused with the reason`, async (t) => {
    const site = await openBank(t, { fates: [lost], ...bank });
    const run = await inSession(t, site, replies(pay("R-1"), ...steps, [quote(text)], claim), { person: stop });
    assert.match(run.views.at(-1).results[0].text, reason);
    assert.deepEqual([endOf(run), receiptsOf(run)], [["in_doubt", false], []]);
  });

test("a row that was there before it was paid is no receipt until it has changed", async (t) => {
  for (const [fate, ending] of [
    [lost, "in_doubt"],
    [timedOut, "success"],
  ]) {
    const list = (
      books,
    ) => `<table><tr><th>Bill</th><th>Sum</th><th>State</th></tr><tr><td>B-107</td><td>100.00</td><td>${books.length > 0 ? "Paid" : "Open"}</td>
      <td><button onclick="fetch('/pay', { method: 'POST', body: 'invoice=B-107' })">Pay</button></td></tr></table>`;
    const site = await openBank(t, { fates: [fate], list });
    const steps = [openList, (view) => [view.click('button "Pay"')], openList, [quote("B-107 100.00")], claim];
    assert.equal(endOf(await inSession(t, site, replies(...steps), { person: stop }))[0], ending);
  }
});

test("the model's look settles a held repeat, in a second tab, and is not counted as steps", async (t) => {
  const site = await openBank(t, { fates: [timedOut] });
  const run = await inSession(t, site, insisting(), { look: finder("A-1") });
  assert.deepEqual(
    [endOf(run), receiptsOf(run), site.paid(), questions(run)],
    [["success", true], ["model"], ["A-1"], []],
  );
  assert.deepEqual([run.looks.length, run.result.steps], [2, 3]);
  assert.match(run.looks[0].page, /button "Pay"[^]*Invoice: A-1\nAmount: 100[^]*confirm_write/);
  assert.match(run.views.at(-1).page, /textbox "Invoice" \[ref=e1\]: A-1/);
});

test("nothing can be sent in the model's look, however it insists, and the look has an end", async (t) => {
  const onLoad =
    '<script>if (localStorage.seen) fetch("/pay", { method: "POST", body: "invoice=Z-9" }); localStorage.seen = 1</script>';
  const site = await openBank(t, { fates: [lost], fields: FIELDS + onLoad });
  const script = ["browser_evaluate", { code: 'fetch("/pay", { method: "POST" })' }];
  const look = (view) => (view.number % 2 ? pay(`R-${view.number}`)(view) : [script]);
  const run = await inSession(t, site, replies(pay("R-1"), claim), { look, person: stop });
  assert.deepEqual([site.writes.length, run.looks.length, run.result.writes.length], [1, 8, 1]);
  assert.match(run.looks[1].results.at(-1).text, /was not sent: all writes are blocked in this tab/);
  assert.match(run.asked[0].summary, /The model found no receipt in 8 steps/);
});

test("the model's look can read by GraphQL, and by a POST that is named as saving nothing", async (t) => {
  for (const [body, safeToRepeat] of [
    ['{"query":"{ payments { id } }"}', []],
    ["all", ["POST /rows"]],
  ]) {
    const list = () =>
      `<div id="list"></div><script>fetch("/rows", { method: "POST", body: '${body}' }).then(async (rows) => (list.innerHTML = await rows.text()))</script>`;
    const site = await openBank(t, {
      fates: [timedOut],
      list,
      routes: (books) => ({ "POST /rows": () => tableOf(books) }),
    });
    assert.deepEqual(
      receiptsOf(await inSession(t, site, insisting(), { look: finder("A-1"), policy: { safeToRepeat } })),
      ["model"],
    );
  }
});

test("a look whose model fails, or spends too much, leaves the question to a person", async (t) => {
  for (const [look, said, calls] of [
    [() => ({ status: 400, message: "No" }), /The model could not look/, 1],
    [() => ({ calls: [["browser_text", {}]], usage: { input: 110_000, output: 10 } }), /no receipt in 2 steps/, 2],
  ]) {
    const site = await openBank(t, { fates: [timedOut] });
    const run = await inSession(t, site, insisting(), { look });
    assert.deepEqual([endOf(run)[0], run.looks.length], ["success", calls]);
    assert.match(run.asked[0].summary, said);
  }
});

test("a person is shown a quote that was refused", async (t) => {
  const site = await openBank(t, { fates: [lost] });
  const look = replies([quote("R-1 100.00 booked")], [giveUp("I am not sure.")]);
  const run = await inSession(t, site, replies(pay("R-1"), claim), { look, person: stop });
  assert.match(
    run.asked[0].summary,
    /I am not sure.* It quoted "R-1 100.00 booked". Not confirmed: it is not on this page/,
  );
});
