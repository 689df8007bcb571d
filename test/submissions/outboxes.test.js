// A press only puts its payment in the page's outbox. The page sends it at its next load.
import assert from "node:assert/strict";
import { test } from "node:test";
import { API, claim, field, fillAndPress, json, press } from "../support/api-pages.js";
import { giveUp, replies } from "../support/clerks.js";
import { longTest } from "../support/long.js";
import { inOrder, sentTo } from "../support/site-parts.js";
import { navigate } from "../support/view.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const OUTBOX = `${API}<script>
  const queue = (item) => (localStorage.outbox = JSON.stringify([...JSON.parse(localStorage.outbox ?? "[]"), item]));
  for (const item of JSON.parse(localStorage.outbox ?? "[]")) api("POST", "/pay", item.length ? JSON.parse(atob(item)) : item);
  localStorage.removeItem("outbox")</script>`;
const PAGES = {
  form: {
    page: `<form onsubmit="queue(data()); return false">${field("Invoice")}${field("Amount")}<button>Pay</button></form>`,
    pay: fillAndPress({ Invoice: "INV-7", Amount: "100" }, "Pay"),
  },
  "coded form": {
    page: `<form onsubmit="queue(btoa(JSON.stringify(data()))); return false">${field("Invoice")}${field("Amount")}<button>Pay</button></form>`,
    pay: fillAndPress({ Invoice: "INV-7", Amount: "100" }, "Pay"),
  },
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

  longTest(`a ${kind}'s payment that the restored page sends is not paid again by a second press`, async (t) => {
    const site = await open(t, json(200));
    const run = await office.run(site, replies(pay, ...crash, pay, reload, claim));
    assert.deepEqual([sentTo(site, "/pay").length, questions(run), run.result.recoveries], [1, [], 1]);
    assert.ok(run.refusals.length > 0);
  });

  longTest(`a ${kind}'s payment that the restored page sends is held by another task's doubt`, async (t) => {
    const site = await open(t, json(504), json(200));
    await office.run(site, replies(pay, reload, [giveUp()]));
    const run = await office.run(site, replies(pay, ...crash, claim));
    assert.deepEqual([sentTo(site, "/pay").length, questions(run), run.result.recoveries], [1, ["repeat"], 1]);
  });
}
