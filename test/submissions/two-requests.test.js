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
};

function openPayments(t, confirm, second = SECOND.path) {
  let id = 9000;
  return openSite(t, {
    "/": `<h1>New payment</h1><form>${["Invoice", "Amount", "Memo"].map(field).join("")}<button>Pay</button></form>${API}
      <script>document.forms[0].onsubmit = async (event) => {
        event.preventDefault();
        const made = await api("POST", "/api/payments", data());
        const { id } = made.ok ? await made.json() : {};
        say(made.ok ? await ${second} : made);
      }</script>`,
    "POST /api/payments": (...given) => json(201, { id: ++id })(...given),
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

test("a search that follows the payment, and fails, asks nobody", async (t) => {
  const site = await openPayments(t, json(200), 'api("POST", "/api/payments/search", { page: 1, limit: 25 })');
  const run = await inSession(t, site, replies(pay(), claim));
  assert.deepEqual([run.result.status, questions(run)], ["success", []]);
});

test("send_again does not get a second confirmation past one that is in doubt", async (t) => {
  const site = await openPayments(t, inOrder(json(504), json(200)));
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
