// One press sends the values. A second request, which has only the id of the new record, then moves the money.
import assert from "node:assert/strict";
import { test } from "node:test";
import { API, claim, field, fillAndPress, json, press } from "../support/api-pages.js";
import { giveUp, latest, replies, sendAgain } from "../support/clerks.js";
import { inOrder } from "../support/site-parts.js";
import { inSession, openSite, questions, shareOffice } from "./running.js";

const pay = (memo = "Rent") => fillAndPress({ Invoice: "INV-7", Amount: "100", Memo: memo }, "Pay");
const confirmsOf = (site) => site.writes.filter(({ path }) => path.endsWith("/confirm")).length;
const SECOND = {
  path: 'api("POST", "/api/payments/" + id + "/confirm", {})',
  body: 'api("POST", "/api/payments/confirm", { paymentId: id })',
  "body, at another address": 'api("POST", "/api/v2/transfers/confirm", { payment: id })',
  "query, at another address": 'api("POST", "/api/v2/transfers/confirm?of=" + id, {})',
  "arguments, as a call":
    'api("POST", "/api/v2/transfers/confirm", { jsonrpc: "2.0", id: 1, method: "post", params: [[id]] })',
};

function openPayments(t, confirm, second = SECOND.path, made = (id) => json(201, { id, by: 5150 })) {
  let id = 9000;
  return openSite(t, {
    "/": `<h1>New payment</h1><form>${["Invoice", "Amount", "Memo"].map(field).join("")}<button>Pay</button></form>${API}
      <script>api("POST", "/api/visits", { user: 5150 });
      document.forms[0].onsubmit = async (event) => {
        event.preventDefault();
        const made = await api("POST", "/api/payments", data());
        const id = made.headers?.get("location")?.split("/").pop() ?? (made.ok && (await made.json()).id);
        say(made.ok ? await ${second} : made);
      }</script>`,
    "POST /api/payments": (...given) => made(++id)(...given),
    "POST /api/visits": json(200),
    "POST /api/v2/transfers/confirm": confirm,
    "POST /api/payments/*/confirm": confirm,
    "POST /api/payments/confirm": confirm,
    "POST /api/payments/search": json(502),
  });
}

for (const [place, second] of Object.entries(SECOND))
  test(`a refused confirmation with the new id in its ${place} is no success`, async (t) => {
    const site = await openPayments(t, json(422), second);
    assert.equal((await inSession(t, site, replies(pay(), claim))).result.reason, "refused");
  });

for (const [what, made] of Object.entries({
  "a small number": () => json(201, { id: 3 }),
  "a word with no digit": () => json(201, { id: "pi_QwErTyUiOpAsDf" }),
  "in an answer with a long list": (id) => json(201, { id, result: Array(300_000).fill(0), also: id }),
  "the answer's Location": (id) => (_, response) => void response.writeHead(201, { location: `/x/${id}` }).end(),
}))
  test(`a refused confirmation is no success when the new id is ${what}`, async (t) => {
    const site = await openPayments(t, json(422), SECOND["body, at another address"], made);
    assert.equal((await inSession(t, site, replies(pay(), claim))).result.reason, "refused");
  });

for (const [what, body] of Object.entries({
  "a search": "{ page: 1, limit: 25 }",
  "a request with the user's id, which the answer had too,": "{ userId: 5150 }",
  "a request with an id of the page's own": "{ eventId: crypto.randomUUID() }",
}))
  test(`${what} that follows the payment, and fails, asks nobody`, async (t) => {
    const site = await openPayments(t, json(200), `api("POST", "/api/payments/search", ${body})`);
    const run = await inSession(t, site, replies(pay(), claim));
    assert.deepEqual([run.result.status, questions(run)], ["success", []]);
  });

test("a refused confirmation is no success when the page itself chose the id", async (t) => {
  const site = await openSite(t, {
    "/": `<form>${["Invoice", "Amount", "Memo"].map(field).join("")}<button>Pay</button></form>${API}
      <script>document.forms[0].onsubmit = async (event) => {
        event.preventDefault();
        const id = crypto.randomUUID();
        await api("PUT", "/api/payments/" + id, data());
        say(await api("POST", "/api/confirm", { payment: id }));
      }</script>`,
    "PUT /api/payments/*": json(200),
    "POST /api/confirm": json(422),
  });
  assert.equal((await inSession(t, site, replies(pay(), claim))).result.reason, "refused");
});

const FORM = ["Invoice", "Amount", "Memo"].map(field).join("");
const scripted = (steps) => `<form>${FORM}<button>Pay</button></form>${API}<script>
  document.forms[0].onsubmit = async (event) => { event.preventDefault(); ${steps} }</script>`;
const CREATE = 'const { id, result } = await (await api("POST", "/api/payments", data())).json();';

for (const [how, routes] of Object.entries({
  "the page that the script goes to": {
    "/": scripted(`${CREATE} location = "/processing#" + id`),
    "/processing": `${API}<script>api("POST", "/api/confirm", { of: location.hash.slice(1) }).then(say)</script>`,
    "POST /api/payments": json(201, { id: 9001 }),
  },
  "the page that answers a form": {
    "/": `<form method="post" action="/payments">${FORM}<button>Pay</button></form>`,
    "POST /payments": `${API}<script>api("POST", "/api/confirm", { payment_id: 9001 }).then(say)</script>`,
  },
  "a call with a small id deep in its arguments": {
    "/": scripted(`${CREATE} api("POST", "/api/confirm", { params: { args: [[result[0].id]] } }).then(say)`),
    "POST /api/payments": json(200, { id: 7, result: [{ id: 42 }] }),
  },
}))
  test(`a refused confirmation by ${how} is no success`, async (t) => {
    const site = await openSite(t, { ...routes, "POST /api/confirm": json(422) });
    assert.equal((await inSession(t, site, replies(pay(), claim))).result.reason, "refused");
  });

test("a count of payments that the site refuses, as it did the count of visits, fails no task", async (t) => {
  const site = await openSite(t, {
    "/": `${scripted(`${CREATE} api("POST", "/events", { paid: id })`)}<script>api("POST", "/events", { visit: true })</script>`,
    "POST /api/payments": json(201, { id: 9001 }),
    "POST /events": json(429),
  });
  assert.equal((await inSession(t, site, replies(pay(), claim))).result.status, "success");
});

test("send_again does not get a second confirmation past one that is in doubt", async (t) => {
  const site = await openPayments(t, inOrder(json(504), json(200)), SECOND["body, at another address"]);
  const again = (view) =>
    latest(view).includes("send_again") ? [sendAgain("It failed."), ...press("Pay")(view)] : claim;
  const run = await inSession(t, site, replies(pay(), press("Pay"), again, claim));
  assert.deepEqual([confirmsOf(site), questions(run)], [1, ["repeat", "repeat"]]);
});

const office = shareOffice();

test("a confirmation in doubt holds back the next task's, whatever its memo", async (t) => {
  const site = await openPayments(t, inOrder(json(504), json(200)));
  await office.run(site, replies(pay(), [giveUp()]));
  const run = await office.run(site, replies(pay("Rent for January"), claim));
  assert.deepEqual([confirmsOf(site), questions(run)], [1, ["repeat"]]);
});
