// Pages as real sites draw them, on which a receipt is easily missed or wrongly seen.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inSession, questions } from "../submissions/running.js";
import { enter, insisting, replies } from "../support/clerks.js";
import { FIELDS, scriptedForm } from "../support/site-parts.js";
import { PAY_FORM, redirect } from "../support/site.js";
import { finish } from "../support/view.js";
import { endOf, fates, finder, LAST_MONTH, LISTED, openBank, pay, rowOf, tableOf, TODAY } from "./bank.js";

const { booked, timedOut, lost, refused } = fates;
const claim = [finish("Paid.")];
const AGENT = { ...LISTED, person: () => "stop" };

const older = (count, prefix = "X") =>
  Array.from({ length: count }, (_, index) => ({
    date: LAST_MONTH,
    invoice: `${prefix}-${index + 10}`,
    amount: 7 + index,
  }));
const withCell = (cell) => (payment) => rowOf(payment).replace("</tr>", `<td>${cell}</td></tr>`);
const fetched = (path) =>
  `<div id="list"></div><script>fetch("${path}").then(async (rows) => (list.innerHTML = await rows.text()))</script>`;
const send =
  (values, button = "Pay") =>
  (view) => [...enter(view, values), view.click(`button "${button}"`)];

const CACHING_WORKER = `oninstall = () => skipWaiting();
  onactivate = (event) => event.waitUntil(clients.claim());
  const saved = (answer) => (answer.ok ? caches.delete("rows").then(() => answer) : answer);
  const cached = async (request, cache) => (await cache.match(request)) ?? (await cache.add(request), cache.match(request));
  onfetch = (event) => {
    const { request } = event;
    if (request.method === "POST") event.respondWith(fetch(request).then(saved));
    else if (request.url.endsWith("/rows")) event.respondWith(caches.open("rows").then((cache) => cached(request, cache)));
  };`;

for (const [where, bank] of Object.entries({
  "behind the browser's cache": {
    list: () => fetched("/pay"),
    routes: (books) => ({
      "/pay": (_, response) => (response.setHeader("cache-control", "max-age=300"), tableOf(books)),
    }),
  },
  "behind a service worker's cache": {
    list: () => fetched("/rows"),
    routes: (books) => ({
      "/": `${scriptedForm()}<script>navigator.serviceWorker.register("/worker.js")</script>`,
      "/rows": () => tableOf(books),
      "/worker.js": (_, response) =>
        void response.writeHead(200, { "content-type": "text/javascript" }).end(CACHING_WORKER),
    }),
  },
  "on a page that an offset and a limit lead to": {
    before: [...older(4, "A"), ...older(4, "Z")],
    list(books, { query }) {
      const [from, all] = [Number(query.get("offset")), books.toSorted((a, b) => a.invoice.localeCompare(b.invoice))];
      return (
        tableOf(all.slice(from, from + 5)) +
        (from + 5 < all.length ? `<a href="?offset=${from + 5}&limit=5">Weiter</a>` : "")
      );
    },
  },
  "in rows that come by scrolling": {
    before: older(49),
    list: (books) => `${tableOf(books.slice(0, 50))}<script>addEventListener("scroll", () =>
      document.querySelector("table").insertAdjacentHTML("beforeend", ${JSON.stringify(books.slice(50).map(rowOf).join(""))}), { once: true })</script>`,
  },
  "in a closed section": {
    list: (books) =>
      `${tableOf(books.slice(0, 1))}<details><summary>Pending</summary><table>${books.slice(1).map(rowOf).join("")}</table></details>`,
  },
}))
  test(`a payment that is listed ${where} is not sent again`, async (t) => {
    const site = await openBank(t, { fates: [booked, timedOut, booked], ...bank });
    await inSession(t, site, replies(pay("R-1"), pay("R-2"), pay("R-2"), claim), { ...AGENT, resendIfAbsentMs: 1000 });
    assert.deepEqual(site.paid(), ["R-1", "R-2"]);
  });

const cardOf = ({ invoice, date = TODAY, amount }) => `<div class="card"><div class="card-header">${invoice}</div><div>
  <div class="row"><div class="col">Date</div><div class="col">${date}</div></div>
  <div class="row"><div class="col">Amount</div><div class="col">$${amount}.00</div></div></div></div>`;

for (const [what, list] of Object.entries({
  "a menu in each row": (books) =>
    tableOf(books, withCell('<button>More</button><ul hidden><li><a href="#">Void</a></li></ul>')),
  "its debits in red": (books) => tableOf(books).replaceAll(/<td>(\d+\.00)/g, '<td style="color: crimson">-$1'),
  "cards that have rows and columns": (books) => books.map(cardOf).join(""),
}))
  test(`a list with ${what} settles a doubt`, async (t) => {
    const site = await openBank(t, { fates: [timedOut], before: older(3), list });
    const run = await inSession(t, site, replies(pay("A-1"), claim), AGENT);
    assert.deepEqual([endOf(run), questions(run)], [["success", true], []]);
  });

const SUMMARY = tableOf([{ invoice: "A-1", amount: 100 }]);
const TERMS = "<dl><dt>Invoice<dd>A-1<dt>Amount<dd>100.00</dl>";

for (const [what, page, verified] of [
  ["a page that waits for a confirmation", `${SUMMARY}<form method="post"><button>Confirm</button></form>`, false],
  ["a summary under an error", `<p role="alert">The period is closed.</p>${SUMMARY}`, false],
  ["a warning in amber", '<p style="color: #664d03; background: #fff3cd">A-1 for 100.00 was not made.</p>', false],
  ["a green alert above the payment", `<p role="alert" style="background: #d1e7dd">Saved.</p>${TERMS}`, true],
])
  test(`${what} is ${verified ? "a" : "no"} receipt`, async (t) => {
    const routes = () => ({ "/": PAY_FORM, "/next": page });
    const site = await openBank(t, { fates: [(_, response) => redirect(response, "/next")], routes });
    assert.deepEqual(endOf(await inSession(t, site, replies(pay("A-1"), claim))), ["success", verified]);
  });

test("the model cannot quote a row with a red badge", async (t) => {
  const badge = withCell('<span style="color: white; background: #dc3545">Failed</span>');
  const site = await openBank(t, {
    fates: [lost],
    list: () =>
      tableOf(
        site.writes.map(({ form }) => form),
        badge,
      ),
  });
  const run = await inSession(t, site, replies(pay("A-1"), claim), { ...AGENT, look: finder("A-1") });
  assert.equal(endOf(run)[0], "in_doubt");
  assert.match(run.asked[0].summary, /marks as an error/);
});

for (const [what, first, second, ending] of [
  [
    "another payee from the same account does not make",
    { Invoice: "Acme", Code: "Savings" },
    { Invoice: "Globex" },
    "refused",
  ],
  [
    "a corrected code that the list does not show makes",
    { Invoice: "A-1", Code: "CC-99" },
    { Code: "CC-10" },
    "success",
  ],
])
  test(`${what} up for a refusal`, async (t) => {
    const site = await openBank(t, {
      fates: [refused, booked],
      fields: `<label>Code <input name="code"></label>${FIELDS}`,
    });
    const run = await inSession(
      t,
      site,
      replies(send({ Code: first.Code, ...first, Amount: "100" }), send(second), claim),
      AGENT,
    );
    assert.equal(endOf(run)[0], ending);
  });

test("a note on the invoice does not make up for its refused payment", async (t) => {
  const routes = () => ({
    "/": `${scriptedForm()}<a href="/notes">Notes</a>`,
    "/notes": '<form method="post"><label>Invoice <input name="invoice"></label> <button>Add</button></form>',
    "POST /notes": ({ form }) => `<table><tr><th>Invoice<th>Note<tr><td>${form.invoice}<td>Seen</table>`,
  });
  const site = await openBank(t, { fates: [refused], routes });
  const steps = [pay("A-1"), (view) => [view.click('link "Notes"')], send({ Invoice: "A-1" }, "Add"), claim];
  assert.equal(endOf(await inSession(t, site, replies(...steps)))[0], "refused");
});

test("where reading the list makes the form's token void, the next try is not read for, and goes through", async (t) => {
  let token = 0;
  const routes = (books) => ({
    "/": () => PAY_FORM.replace("<button>", `<input type="hidden" name="csrf_token" value="t${++token}"><button>`),
    "POST /pay": ({ form }, response) =>
      form.csrf_token === `t${token}` ? (books.push(form), "Paid A-1") : ((response.statusCode = 403), "Expired"),
  });
  const site = await openBank(t, { list: (books) => (token++, tableOf(books)), routes });
  assert.deepEqual([endOf(await inSession(t, site, insisting(), AGENT)), site.paid()], [["success", true], ["A-1"]]);
});

test("a secret that a list draws in groups is in no receipt, and is not shown to the model's look", async (t) => {
  const iban = "DE89370400440532013000";
  const grouped = iban.replace(/.{1,4}/g, "<span>$&</span>");
  const list = (books) =>
    `<ul>${books.map(({ invoice }) => `<li><b>${invoice}</b> ${grouped} <i>100.00</i>`).join("")}</ul>`;
  const payTo = (view) => [view.fill('"Account"', "{{secret:IBAN}}"), ...pay("A-1")(view)];
  const secrets = { IBAN: { hosts: ["127.0.0.1"], value: () => iban } };
  for (const [agent, by] of [
    [AGENT, "page"],
    [{ look: replies((view) => [view.click('link "Payments"')], "I am not sure.") }, "person"],
  ]) {
    const site = await openBank(t, {
      fates: [timedOut],
      fields: `${FIELDS}<label>Account <input name="iban"></label>`,
      list,
    });
    const { result, asked, looks } = await inSession(t, site, replies(payTo, claim), { ...agent, secrets });
    assert.deepEqual([result.writes[0].receipt.by, looks.length], [by, by === "page" ? 0 : 2]);
    assert.doesNotMatch(JSON.stringify([result, asked, looks.map(({ page }) => page)]).replace(/\W/g, ""), /37040044/);
  }
});
