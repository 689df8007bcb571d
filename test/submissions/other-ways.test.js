// The same form is sent again, by a model that has come to it in another way. Each request has an id that is new.
import assert from "node:assert/strict";
import { test } from "node:test";
import { enter, giveUp, replies } from "../support/clerks.js";
import { FIELDS, inOrder, receipt, scriptedForm, sentTo, timeOut } from "../support/site-parts.js";
import { finish, navigate } from "../support/view.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const office = shareOffice({ receiptWaitMs: 0 });

const SEND = '() => post("/pay", values() + "&requestId=" + crypto.randomUUID())';
const DAY = '<label>Day <input name="day" value="2030-01-31"></label>';
const PAGE = `<label>Search <input type="search"></label>${scriptedForm(SEND, { fields: FIELDS + DAY })}`;
const BILL = { Invoice: "A-1", Amount: "100" };

const pay = (first) => (view) => [...first(view), ...enter(view, BILL), view.click('button "Pay"')];
const directly = () => [];
const open = (_, site) => [navigate(site.url)];

for (const [how, first] of [
  ["searches for it", (view) => [view.fill('"Search"', "Acme")]],
  ["types the day that is there already", (view) => [view.fill('"Day"', "2030-01-31")]],
]) {
  test(`a task that first ${how} is held by another task's doubt`, async (t) => {
    const site = await openSite(t, { "/": PAGE, "POST /pay": inOrder(timeOut, receipt) });
    await office.run(site, replies(pay(directly), [giveUp()]));
    const run = await office.run(site, replies(pay(first), [finish()]));
    assert.deepEqual([sentTo(site).length, questions(run)], [1, ["repeat"]]);
  });

  test(`a model that first ${how} does not send an answered payment again`, async (t) => {
    const site = await openSite(t, { "/": PAGE, "POST /pay": receipt });
    const run = await inSession(t, site, replies(pay(directly), open, pay(first), [finish()]));
    assert.deepEqual([sentTo(site).length, questions(run), run.refusals.length], [1, [], 1]);
  });
}

test("the same amount for two payees, whom the request names only by such an id, goes both times", async (t) => {
  const ids = { Acme: "0b54c6a2-71f0-4a5e-9d11-6c0d3f1e2a77", Globex: "9e1d22c4-0a3b-4f6c-8b57-d2e4a6c8f013" };
  const send = `() => post("/pay", "amount=" + values().get("amount") + "&payee=" + ${JSON.stringify(ids)}[values().get("invoice")])`;
  const site = await openSite(t, { "/": scriptedForm(send), "POST /pay": "Done" });
  const payTo = (Invoice) => (view) => [...enter(view, { Invoice, Amount: "100" }), view.click('button "Pay"')];
  const run = await inSession(t, site, replies(payTo("Acme"), payTo("Globex"), [finish()]));
  assert.deepEqual([sentTo(site).map(({ form }) => form.payee), run.refusals], [Object.values(ids), []]);
});
