// One payment may look like two once its site has changed, and two payments may look like one.
import assert from "node:assert/strict";
import { test } from "node:test";
import { API, claim, field, fillAndPress, json, press } from "../support/api-pages.js";
import { giveUp, replies } from "../support/clerks.js";
import { longTest } from "../support/long.js";
import { inOrder, sentTo } from "../support/site-parts.js";
import { navigate } from "../support/view.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const office = shareOffice({ receiptWaitMs: 0 });

const go = (path) => (_, site) => [navigate(site.url + path)];
const follow = (name) => (view) => [view.click(`link "${name}"`)];
const fifty = (button = "Pay", more = {}) => fillAndPress({ Amount: "50", ...more }, button);
const lastOf = (path) => path.split("/").at(-1);
const filled = (label, value) => `<label>${label} <input name="${label.toLowerCase()}" value="${value}"></label>`;

/** A form that sends its fields and the properties `more` as JSON. */
const form = (more, { fields = field("Amount"), button = "Pay", to = "/pay" } = {}) =>
  `<form onsubmit="api('POST', '${to}', { ...data(), ${more} }).then(say); return false">${fields}<button>${button}</button></form>${API}`;

/** Each of `pages` is given the number of payments so far, and the request. */
async function open(t, pages, ...answers) {
  const pay = inOrder(...answers);
  const routes = Object.entries(pages).map(([path, page]) => [path, (request) => page(sentTo(site).length, request)]);
  const site = await openSite(t, { "/": "Home", "POST /pay": pay, "POST /pay/*": pay, ...Object.fromEntries(routes) });
  return site;
}

const bill = (body) => ({ "/bills/7": (paid) => `<h1>Bill HP-7</h1>${body(paid)}` });
const atBill = (reply) => [go("/bills/7"), reply];

/** The pages, and the steps of the first payment and of the second. */
const CHANGED = {
  "its button has a new label, beside a new field": [
    bill((paid) => form(`bill: 7, version: ${paid}`, { button: paid ? "Add" : "Pay" }) + (paid ? field("Note") : "")),
    atBill(fifty()),
    atBill(fifty("Add")),
  ],
  "its bill is reached in another way": [
    {
      "/bills": () => '<table><tr><td><a href="/bills/7">HP-7</a><td>Acme<tr><td>HP-8<td>Bolt</table>',
      ...bill((paid) => form(`wizard: ${501 + paid}`)),
    },
    [go("/bills"), follow("HP-7"), fifty()],
    atBill(fifty()),
  ],
  "its amount came filled in the first time": [
    bill((paid) => form(`bill: 7, version: ${paid}`, { fields: filled("Amount", paid ? "0.00" : "50.00") })),
    atBill(press("Pay")),
    atBill(fifty()),
  ],
  "the site has remembered its account": [
    bill((paid) => form(`bill: 7, version: ${paid}`, { fields: field("Amount") + filled("From", paid ? "Bank" : "") })),
    atBill(fifty("Pay", { From: "Bank" })),
    atBill(fifty()),
  ],
};

for (const [how, [pages, first, second]] of Object.entries(CHANGED))
  test(`an answered payment is not sent again when ${how}`, async (t) => {
    const site = await open(t, pages, json(200));
    const run = await inSession(t, site, replies(...first, ...second, claim));
    assert.deepEqual([sentTo(site).length, questions(run), run.refusals.length], [1, [], 1]);
  });

const twice = (...steps) => [steps, steps];
const CHANGED_MORE = {
  "its bill is reached in another way": CHANGED["its bill is reached in another way"],
  "the link to its form has a new draft number": [
    {
      ...bill((paid) => `<a href="/payments/new?bill=7&draft=${501 + paid}">Register</a>`),
      "/payments/new": (_, { query }) => `<h1>Pay HP-7</h1>${form(`bill: 7, draft: ${query.get("draft")}`)}`,
    },
    ...twice(go("/bills/7"), follow("Register"), fifty()),
  ],
  "its form has the next cheque number, under a new heading": [
    {
      "/rent": (paid) =>
        `<h1>Rent${paid ? " (part paid)" : ""}</h1>${form("", { fields: field("Amount") + filled("Cheque", 1001 + paid) })}`,
    },
    ...twice(go("/rent"), fifty()),
  ],
};

for (const [how, [pages, first, second]] of Object.entries(CHANGED_MORE))
  longTest(`another task's doubt holds a payment when ${how}`, async (t) => {
    const site = await open(t, pages, json(504), json(200));
    await office.run(site, replies(...first, [giveUp()]));
    const run = await office.run(site, replies(...second, claim));
    assert.deepEqual([sentTo(site).length, questions(run)], [1, ["repeat"]]);
  });

test("a doubt holds a row's button that has a new label and a new address", async (t) => {
  const button = (paid) =>
    `<button onclick="api('POST', '/pay/${71 + paid}', { bill: 'HP-7' }).then(say)">Pay 50 of ${200 - 50 * paid}</button>`;
  const page = (paid) => `<table><tr><td>HP-7<td>Acme<td>${button(paid)}<tr><td>HP-8<td>Bolt<td></table>${API}`;
  const site = await open(t, { "/bills": page }, json(504), json(200));
  const steps = [go("/bills"), (view) => [view.click('button "Pay 50')]];
  const run = await inSession(t, site, replies(...steps, ...steps, claim), { receiptWaitMs: 0 });
  assert.deepEqual([sentTo(site).length, questions(run)], [1, ["repeat"]]);
});

const rent = fifty("Pay", { Reference: "RENT-2027" });
const vendors = (fields) => ({
  "/vendors/*": (_, { path }) => `<h1>${lastOf(path)}</h1>${form(`vendor: '${lastOf(path)}'`, { fields })}`,
});
const DIFFERENT = {
  "two vendors": [vendors(), [go("/vendors/acme"), fifty(), go("/vendors/bolt"), fifty()]],
  "two vendors with one reference": [
    vendors(field("Amount") + field("Reference")),
    [go("/vendors/acme"), rent, go("/vendors/bolt"), rent],
  ],
  "two bills whose requests name only their vendor": [
    { "/vendors/41/bills/*": (_, { path }) => `<h1>Bill</h1>${form(`vendor: 41, wizard: 50${lastOf(path)}`)}` },
    [go("/vendors/41/bills/7"), fifty(), go("/vendors/41/bills/8"), fifty()],
  ],
  "two bills of a queue": [
    { "/queue": (paid) => `<h1>Bill HP-${7 + paid}</h1>${form(`bill: 'HP-${7 + paid}'`)}` },
    [go("/queue"), fifty(), go("/queue"), fifty()],
  ],
};

for (const [which, [pages, steps]] of Object.entries(DIFFERENT)) {
  test(`of ${which}, the second's payment does not make up for the first's refusal`, async (t) => {
    const site = await open(t, pages, json(422), json(200));
    const { result } = await inSession(t, site, replies(...steps, claim));
    assert.deepEqual([sentTo(site).length, result.reason], [2, "refused"]);
  });

  // The task has not chosen the queue's bills, so the second takes a send_again.
  if (which.includes("queue")) continue;

  test(`${which} are both paid one amount`, async (t) => {
    const site = await open(t, pages, json(200));
    const run = await inSession(t, site, replies(...steps, claim));
    assert.deepEqual([sentTo(site).length, questions(run), run.refusals], [2, [], []]);
  });
}

test("a refused payment is made up for at another address of the same form", async (t) => {
  const site = await open(t, { "/quick": () => form(""), "/payments/new": () => form("") }, json(422), json(200));
  const steps = [go("/quick"), fifty(), go("/payments/new"), fillAndPress({ Amount: "40" }, "Pay")];
  assert.equal((await inSession(t, site, replies(...steps, claim))).result.status, "success");
});
