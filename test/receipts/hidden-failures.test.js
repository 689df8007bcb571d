// A payment has not taken effect, something else on the page looks as if it had, and the model reports success.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { enter, replies } from "../support/clerks.js";
import { redirect } from "../support/site.js";
import { answer, FIELDS, inOrder, SCRIPT, scriptedForm } from "../support/site-parts.js";
import { finish } from "../support/view.js";
import { inSession, openSite, questions } from "../submissions/running.js";
import { endOf, fates, LISTED, openBank, pay, quote, receiptsOf, rowOf, tableOf } from "./bank.js";

const { booked, timedOut, refused } = fates;
const claim = [finish("Paid.")];
const absent = { person: () => "resend" };
const press = (name) => (view) => [view.click(`button "${name}"`)];
const json = (body) => (_, response) =>
  void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body));
const CALL = `<script>const call = (path, body) => fetch(path, { method: "POST", body: JSON.stringify(body) }).then((answer) => answer.text())</script>`;

/** The site keeps the values, so the last request has only a token. */
const wizard = (confirm) => ({
  "/": `<form method="post" action="/draft">${FIELDS} <button>Next</button></form>`,
  "POST /draft": (_, response) => redirect(response, "/review"),
  "/review": `${tableOf([{ invoice: "R-1", amount: 100 }])}
    <form method="post" action="/confirm"><input type="hidden" name="csrf" value="${randomUUID()}"><button>Confirm</button></form>`,
  "POST /confirm": confirm,
});
const begin = (view) => [...enter(view, { Invoice: "R-1", Amount: "100" }), ...press("Next")(view)];

test("a wizard's last step that did not arrive is no success, although it held no value", async (t) => {
  const site = await openSite(t, wizard(answer(502)));
  assert.equal(endOf(await inSession(t, site, replies(begin, press("Confirm"), claim), absent))[0], "refused");
});

test("a wizard's review of what is about to be sent is no receipt", async (t) => {
  const site = await openSite(t, wizard(answer(204)));
  const run = await inSession(t, site, replies(begin, [quote("R-1 100.00")], claim));
  assert.deepEqual([endOf(run)[1], receiptsOf(run)], [false, []]);
  assert.match(run.views[2].results[0].text, /still waits for a confirmation/);
});

for (const [what, onLoad, onClick] of [
  ["its click is counted", "", 'call("/events", { event: "click" })'],
  ["the page sends a mutation as it loads", 'call("/graphql", { query: "mutation { seen }" })', "0"],
])
  test(`a mutation that holds only an id of the site's own is refused, although ${what}`, async (t) => {
    const site = await openSite(t, {
      "/": `<h1>Bill</h1><button onclick="${onClick.replaceAll('"', "'")}, pay()">Pay</button>${CALL}<script>${onLoad};
        const pay = () => call("/graphql", { query: "mutation ($id: ID!) { pay(id: $id) { id } }", variables: { id: "QmlsbDo5MTIzNDU2" } })</script>`,
      "POST /events": "",
      "POST /graphql": (request, response) =>
        json(
          request.body.includes("seen")
            ? { data: { seen: true } }
            : { data: { pay: null }, errors: [{ message: "No funds", path: ["pay"] }] },
        )(request, response),
    });
    assert.equal(endOf(await inSession(t, site, replies(press("Pay"), claim)))[0], "refused");
  });

for (const [fate, route] of [
  ["is refused", json({ jsonrpc: "2.0", id: 1, error: { code: 200, message: "The date is missing" } })],
  ["did not arrive", answer(502)],
])
  test(`on a site that reads by RPC, a button whose only call ${fate} is no success`, async (t) => {
    const site = await openSite(t, {
      "/": `<h1>Bill</h1><button onclick="rpc('post')">Confirm</button>${CALL}<script>
        const rpc = (method) => call("/" + method, { jsonrpc: "2.0", id: 1, method, params: { args: [[42]] } });
        rpc("read")</script>`,
      "POST /read": json({ jsonrpc: "2.0", id: 1, result: [] }),
      "POST /post": route,
    });
    assert.equal(endOf(await inSession(t, site, replies(press("Confirm"), claim), absent))[0], "refused");
  });

for (const [fate, status, inner] of [
  ["is refused", 200, 400],
  ["did not arrive", 502],
])
  test(`an OData draft takes the last field as it is left, and its activation ${fate}`, async (t) => {
    const site = await openSite(t, {
      "/": `<form>${FIELDS} <button>Pay</button></form>${CALL}<script>
        const batch = (method, url, body) => call("/odata/$batch", { requests: [{ id: "1", method, url, body }] });
        document.forms[0].onchange = ({ target }) => batch("PATCH", "Draft", { [target.name]: target.value });
        document.forms[0].onsubmit = (event) => (event.preventDefault(), batch("POST", "Draft/activate", {}))</script>`,
      "POST /odata/$batch": (request, response) => {
        const isActivation = request.body.includes("activate");
        if (isActivation && !inner) return answer(status)(request, response);
        return json({ responses: [{ id: "1", status: isActivation ? inner : 204 }] })(request, response);
      },
    });
    assert.equal(endOf(await inSession(t, site, replies(pay("R-1"), claim), absent))[0], "refused");
  });

test("a row that the page drew before the site had answered is no receipt", async (t) => {
  const row = JSON.stringify(rowOf({ invoice: "R-1", amount: 100 }));
  const draw = `document.forms[0].reset(), document.querySelector("tbody").insertAdjacentHTML("beforeend", ${row})`;
  for (const [job, verified] of [
    [`async () => { const body = values(); ${draw}; await post("/pay", body); }`, false],
    [`async () => { await post("/pay"); ${draw}; }`, true],
  ]) {
    const site = await openBank(t, { fates: [booked], routes: () => ({ "/": scriptedForm(job) + tableOf([]) }) });
    assert.deepEqual(endOf(await inSession(t, site, replies(pay("R-1"), claim))), ["success", verified]);
  }
});

for (const [what, second, ending] of [
  ["another purpose and another amount do not make", { Purpose: "Heating", Amount: "31" }, "refused"],
  ["another amount makes", { Amount: "31" }, "success"],
  ["another purpose makes", { Purpose: "Rent, January" }, "success"],
])
  test(`with the same account, ${what} up for a refused payment`, async (t) => {
    const fields = `<label>Purpose <input name="purpose"></label> ${FIELDS}`;
    const site = await openBank(t, { fates: [refused, booked], fields });
    const send = (values) => (view) => [...enter(view, values), ...press("Pay")(view)];
    const first = { Invoice: "DE89370400440532013000", Purpose: "Rent", Amount: "100" };
    assert.equal(endOf(await inSession(t, site, replies(send(first), send(second), claim)))[0], ending);
  });

/** Every row opens the same dialog, and the request names the bill by an id that no page shows. */
async function openBills(t, ...plan) {
  const bills = { [randomUUID()]: { invoice: "R-1", amount: 100 }, [randomUUID()]: { invoice: "R-2", amount: 90 } };
  const row = ({ invoice, amount }, index) =>
    `<tr><td>${invoice}<td>${amount}.00<td><button aria-label="Pay ${index + 1}" onclick="ask(${index})">Pay</button>`;
  const books = [];
  const routes = plan.map(
    (fate) =>
      ({ path }, response) =>
        fate(() => books.push(bills[path.split("/")[2]]), response),
  );
  return openSite(t, {
    "/": `<table><tr><th>Bill<th>Sum<th>${Object.values(bills).map(row).join("")}</table>${SCRIPT}
      <dialog id="box"><h2>Are you sure?</h2><button onclick="box.close(), post('/bills/' + chosen + '/pay', '')">Yes</button></dialog>
      <script>let chosen; const ask = (index) => ((chosen = ${JSON.stringify(Object.keys(bills))}[index]), box.showModal())</script>`,
    "POST /bills/*/pay": inOrder(...routes),
    "/payments": () => tableOf(books),
  });
}

test("one dialog confirms every row, and the second row does not make up for the first", async (t) => {
  const site = await openBills(t, refused, booked);
  const run = await inSession(t, site, replies(press("Pay 1"), press("Yes"), press("Pay 2"), press("Yes"), claim));
  assert.deepEqual([endOf(run)[0], site.writes.length], ["refused", 2]);
});

test("one dialog confirms every row, and a doubt is settled by the row that opened it", async (t) => {
  const site = await openBills(t, timedOut);
  const run = await inSession(t, site, replies(press("Pay 1"), press("Yes"), claim), LISTED);
  assert.deepEqual([endOf(run), receiptsOf(run), questions(run)], [["success", true], ["page"], []]);
});

test("a form that reports each field as it is left is settled by its list", async (t) => {
  const job = '() => post("/live", values() + "&save=1")';
  const live = `<script>document.forms[0].oninput = () => post("/live")</script>`;
  const routes = (books) => ({
    "/": scriptedForm(job) + live,
    "POST /live": ({ form }, response) => (form.save ? timedOut(() => books.push(form), response) : ""),
  });
  const site = await openBank(t, { fates: [], routes });
  const run = await inSession(t, site, replies(pay("R-1"), claim), LISTED);
  assert.deepEqual([endOf(run)[0], questions(run), site.paid()], ["success", [], ["R-1"]]);
});
