// A bill takes part payments. Its page looks different after the first, and no two requests are identical.
import assert from "node:assert/strict";
import { test } from "node:test";
import { API, claim, field, fillAndPress, json, press } from "../support/api-pages.js";
import { giveUp, replies, sendAgain } from "../support/clerks.js";
import { longTest } from "../support/long.js";
import { inOrder, sentTo } from "../support/site-parts.js";
import { navigate } from "../support/view.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const office = shareOffice({ receiptWaitMs: 0 });

let wizard = 500;
const form = () => `<form onsubmit="api('POST', '/pay', { ...data(), wizard: ${++wizard} }).then(say); return false">
  ${field("Amount")}<button>OK</button></form>`;
const dialog = (title) =>
  `<button onclick="box.showModal()">Pay</button><dialog id="box"><h2>${title}</h2>${form()}</dialog>`;

const PAGES = {
  "a form whose page gains a field": { page: (_, isPaid) => form() + (isPaid ? field("Note") : "") },
  "a dialog whose page gains a field": {
    page: (_, isPaid) => dialog("Pay a part") + (isPaid ? field("Note") : ""),
    opens: true,
  },
  "a dialog that names its bill, on a page that gains a number": {
    page: (bill, isPaid) => `<h1>Bill${isPaid ? " 2027/15" : ""}</h1>${dialog(`Pay bill ${bill}`)}`,
    opens: true,
  },
};

for (const [kind, { page, opens }] of Object.entries(PAGES)) {
  async function openBills(t, ...answers) {
    const bill = ({ path }) => page(path.split("/").at(-1), sentTo(site).length > 0) + API;
    const site = await openSite(t, { "/": "Bills", "/bills/*": bill, "POST /pay": inOrder(...answers) });
    return site;
  }
  const pay = (bill) => [
    (_, site) => [navigate(`${site.url}/bills/${bill}`)],
    ...(opens ? [press("Pay")] : []),
    fillAndPress({ Amount: "50" }, "OK"),
  ];

  test(`in ${kind}, a part is not paid twice, and the same part of another bill is paid`, async (t) => {
    const site = await openBills(t, json(200));
    const run = await inSession(t, site, replies(...pay("HP-7"), ...pay("HP-7"), ...pay("HP-8"), claim));
    assert.deepEqual([sentTo(site).length, questions(run), run.refusals.length], [2, [], 1]);
  });

  test(`in ${kind}, only a person can allow a second part after a doubt`, async (t) => {
    const site = await openBills(t, json(504), json(200));
    const insist = (view) => [sendAgain("It is another one."), ...press("OK")(view)];
    const model = replies(...pay("HP-7"), ...pay("HP-7"), insist, claim);
    const run = await inSession(t, site, model, { receiptWaitMs: 0 });
    assert.deepEqual([sentTo(site).length, questions(run)], [1, ["repeat", "repeat"]]);
  });

  longTest(`in ${kind}, the next task does not pay a failed task's part again`, async (t) => {
    const site = await openBills(t, json(200));
    await office.run(site, replies(...pay("HP-7"), [giveUp()]));
    const run = await office.run(site, replies(...pay("HP-7"), claim));
    assert.deepEqual([sentTo(site).length, questions(run), run.refusals.length], [1, [], 1]);
  });
}
