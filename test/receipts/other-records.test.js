// What a site accepts or shows for one record says nothing of another.
import assert from "node:assert/strict";
import { test } from "node:test";
import { API, claim, field, fillAndPress, json, nthRef, press } from "../support/api-pages.js";
import { replies } from "../support/clerks.js";
import { redirect } from "../support/site.js";
import { inOrder } from "../support/site-parts.js";
import { inSession, openSite } from "../submissions/running.js";
import { endOf, TODAY } from "./bank.js";

const FORM = `${field("Invoice")}${field("Amount")}<button>Pay</button>`;
const pay = fillAndPress({ Invoice: "INV-1007", Amount: "700.00" }, "Pay");
const endOn = async (t, routes, ...steps) =>
  endOf(await inSession(t, await openSite(t, routes), replies(...steps, claim)));

for (const [second, row, ending] of [
  ["another row", 1, "refused"],
  ["the same row", 0, "success"],
])
  test(`a grid that saves each cell refuses a price, and accepts one in ${second}: ${ending}`, async (t) => {
    const rowOf = (name, at) =>
      `<tr><td>${name}</td><td><input aria-label="Price" onchange="api('PATCH', '/api/products/${at + 11}', { price: this.value }).then(say)"></td></tr>`;
    const routes = {
      "/": `<h1>Prices</h1><table>${["Hammer", "Wrench"].map(rowOf).join("")}</table>${API}`,
      "PATCH /api/products/*": inOrder(json(422), json(200)),
    };
    const enter = (at, value) => (view) => [["browser_fill", { ref: nthRef(view, 'textbox "Price"', at), value }]];
    const leave = [["browser_key", { text: "Tab" }]];
    assert.equal((await endOn(t, routes, enter(0, "12.50"), leave, enter(row, "18.00"), leave))[0], ending);
  });

for (const [place, request] of Object.entries({
  path: "'/api/claims/' + queue[0] + '/approve', {}",
  body: "'/api/approve', { id: queue[0] }",
}))
  test(`in a queue with each claim's id in the request's ${place}, the next claim does not make up for a refused one`, async (t) => {
    const answers = inOrder(json(422), json(200));
    const routes = {
      "/": `<h1>Review</h1><p id="card"></p><button onclick="api('POST', ${request}).then(say)">Approve</button>
        <button onclick="queue.shift(), draw()">Next</button>${API}
        <script>const queue = [311, 312], draw = () => (card.textContent = queue[0] === 311 ? "Hotel" : "Taxi"); draw()</script>`,
      "POST /api/claims/*/approve": answers,
      "POST /api/approve": answers,
    };
    assert.equal((await endOn(t, routes, press("Approve"), press("Next"), press("Approve")))[0], "refused");
  });

test('"Save anyway", which the page offers after a refusal, makes up for it', async (t) => {
  const routes = {
    "/": `<form>${FORM}</form>${API}<dialog id="warning"><p>This is over the budget.</p>
      <button onclick="warning.close(), api('POST', '/api/entries', { ...data(), force: true }).then(say)">Save anyway</button></dialog>
      <script>document.forms[0].onsubmit = (event) =>
        (event.preventDefault(), api("POST", "/api/entries", data()).then(({ ok }) => ok || warning.showModal()))</script>`,
    "POST /api/entries": inOrder(json(409), json(201)),
  };
  assert.equal((await endOn(t, routes, pay, press("Save anyway")))[0], "success");
});

for (const [second, ending] of [
  [{ Amount: "70" }, "success"],
  [{ Payee: "Acme Logistics" }, "refused"],
  [{ Memo: "Power" }, "refused"],
  [{ Memo: "Rent for the garage" }, "refused"],
  [{ Memo: "Rent deposit", Amount: "1400" }, "refused"],
])
  test(`with no reference, ${JSON.stringify(second)} after a refused rent ends as ${ending}`, async (t) => {
    const routes = {
      "/": `<form onsubmit="api('POST', '/api/entries', data()).then(say); return false">
        ${["Payee", "Amount", "Memo"].map(field).join("")}<button>Pay</button></form>${API}`,
      "POST /api/entries": inOrder(json(422), json(201)),
    };
    const presses = [{ Payee: "Acme", Memo: "Rent", Amount: "700" }, second].map((values) =>
      fillAndPress(values, "Pay"),
    );
    assert.equal((await endOn(t, routes, ...presses))[0], ending);
  });

for (const [button, request, ending] of [
  ["Show help", "count(this)", "success"],
  ["Close the month", "api('POST', '/api/close', {})", "refused"],
  ["Release", "api('POST', '/events', { clicked: 'release' })", "refused"],
])
  test(`"${button}" sends one request, which is refused, and then a payment is made: ${ending}`, async (t) => {
    const routes = {
      "/": `<button onclick="${request}">${button}</button>${API}
        <form onsubmit="count(this), api('POST', '/api/entries', data()).then(say); return false">${FORM}</form>
        <script>const count = ({ tagName }) => api("POST", "/events", { clicked: tagName })</script>`,
      "POST /events": (request, response) => json(request.body.includes("release") ? 422 : 429)(request, response),
      "POST /api/close": json(429),
      "POST /api/entries": json(201),
    };
    assert.equal((await endOn(t, routes, press(button), pay))[0], ending);
  });

const tableOf = (...cells) =>
  `<table><tr>${cells.map((_, at) => `<th>Column ${"ABC"[at]}</th>`).join("")}</tr><tr><td>${cells.join("</td><td>")}</td></tr></table>`;

for (const [what, page, verified] of [
  ["a review with a script's button", `${tableOf("INV-1007", "700.00")}<button type="button">Confirm</button>`, false],
  ["a list of open bills", tableOf("INV-1007", "700.00", "Unpaid"), false],
  ["a bill that is still to fall due", tableOf("INV-1007", "700.00", "2099-01-31"), false],
  ["a row with today's date", tableOf("INV-1007", "700.00", TODAY), true],
])
  test(`${what}, on the page that follows a form, is ${verified ? "a" : "no"} receipt`, async (t) => {
    const routes = {
      "/": `<form method="post" action="/pay">${FORM}</form>`,
      "POST /pay": (_, response) => redirect(response, "/next"),
      "/next": page,
    };
    assert.deepEqual(await endOn(t, routes, pay), ["success", verified]);
  });
