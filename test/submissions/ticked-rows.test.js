// "Pay selected" sends all its rows in one request, and a later press has some of the same rows.
import assert from "node:assert/strict";
import { test } from "node:test";
import { claim, json, nthRef, press } from "../support/api-pages.js";
import { giveUp, replies } from "../support/clerks.js";
import { inOrder } from "../support/site-parts.js";
import { navigate } from "../support/view.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const rowOf = (id) =>
  `<tr><td><input type="checkbox" name="ids" aria-label="Select" value="100${id}"></td><td>INV-100${id}</td><td>${id}00.00</td></tr>`;
const paid = () => "<h1>Paid</h1>";
const openBills = (t, first) =>
  openSite(t, {
    "/": `<h1>Bills</h1><form method="post" action="/pay"><table>${[7, 8, 9].map(rowOf).join("")}</table><button>Pay selected</button></form>`,
    "POST /pay": inOrder(first, paid),
  });
const sentTo = (site) => site.writes.map(({ body }) => new URLSearchParams(body).getAll("ids").join());
const payRows = (...rows) => [
  (_, site) => [navigate(site.url)],
  (view) => rows.map((at) => ["browser_click", { ref: nthRef(view, 'checkbox "Select"', at) }]),
  press("Pay selected"),
];

for (const [fate, first] of Object.entries({ answered: paid, "found to have arrived": json(504) }))
  test(`a batch is not sent if one of its rows was in a batch that was ${fate}`, async (t) => {
    const site = await openBills(t, first);
    const run = await inSession(t, site, replies(...payRows(0, 1), ...payRows(1, 2), claim));
    assert.deepEqual(sentTo(site), ["1007,1008"]);
    assert.match(run.refusals[0], /rows in common/);
  });

test("a batch of other rows is sent", async (t) => {
  const site = await openBills(t, paid);
  const run = await inSession(t, site, replies(...payRows(0, 1), ...payRows(2), claim));
  assert.deepEqual([sentTo(site), run.refusals], [["1007,1008", "1009"], []]);
});

const office = shareOffice();

test("a batch in doubt holds back the next task's batch, which has one row more", async (t) => {
  const site = await openBills(t, json(504));
  await office.run(site, replies(...payRows(0, 1), [giveUp()]));
  const run = await office.run(site, replies(...payRows(0, 1, 2), [giveUp()]));
  assert.deepEqual([sentTo(site), questions(run)], [["1007,1008"], ["repeat"]]);
});
