// What one approval for a sheet lets through, and how amounts are read, on ordinary forms.
import assert from "node:assert/strict";
import { nthRef } from "../support/api-pages.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { startSite } from "../support/site.js";
import { finish, navigate } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const scripts = new Map();
let client;

async function openDesk(scope) {
  const model = await startModel(scope, (view) => {
    const told = [JSON.stringify(view.system), ...view.turns.map(({ text }) => text)].join("\n");
    const [, name, cells] = /Case (\w+) has <(.*?)>/.exec(told);
    if (view.shows("Booked")) return [finish()];
    const failed = view.results.find(({ text }) => /did not approve/.test(text));
    const step = !failed && scripts.get(name)(cells);
    return step ? step(view) : [["finish", { status: "failure", result: failed?.text ?? view.page.slice(0, 500) }]];
  });
  ({ client } = await openOffice(scope, model.agent, { slots: 3 }));
  for (const name of ["Ann", "Bob"]) await client.tokens.create(name, "approver");
}

/** Approves the first request, unless it needs particular people, and rejects all others. */
async function runSheet(t, name, { pages, csv, steps, policy, strike }) {
  const site = await startSite(t, { ...pages, "POST /pay": "<h1>Booked</h1>" });
  const left = new Map();
  scripts.set(name, (cells) => {
    if (!left.has(cells)) left.set(cells, steps(cells.split("|"), site));
    return left.get(cells).shift();
  });
  const columns = csv[0].split(",").map((column) => `{{${column}}}`);
  await client.batches.start({
    ...{ name, instruction: `Case ${name} has <${columns.join("|")}>`, startUrl: site.url, approveOnce: true },
    ...{ key: csv[0].split(",")[0], policy: { askBeforeRequest: ["writes"], ...policy }, maxFailures: 9 },
    file: { name: "bills.csv", data: csv.join("\n") },
  });
  const asked = [];
  let isOver = false;
  const over = client.batches.result(name).finally(() => (isOver = true));
  const answer = async () => {
    for (const { task, request } of await client.reader.requests()) {
      if (!request.summary.includes(site.url + "/") || asked.some(({ id }) => id === request.id)) continue;
      asked.push(request);
      if (request.needs) await client.batches.stop(name).then(() => client.cancel(task));
      else if (asked.length === 1) await client.approve(task, { request: request.id, strike });
      else await client.reject(task, { request: request.id });
    }
    return isOver;
  };
  await eventually(answer, "the batch", 170_000);
  await over;
  const got = site.writes.map(({ query, body }) => `${query} ${body}`.trim());
  return { got };
}

const input = (label) => `<p><label>${label} <input name="${label.toLowerCase()}"></label></p>`;
const form = (inner, action = "/pay") => `<form method="post" action="${action}">${inner}<button>Pay</button></form>`;
const BASIC = input("Invoice") + input("Amount");
const fill = (view, values) => Object.entries(values).map(([label, value]) => view.fill(`textbox "${label}"`, value));
const pay =
  (values, more = () => []) =>
  (view) => [...fill(view, values), ...more(view), view.click('button "Pay"')];
const TWO = ["Invoice,Amount", "A-1,100", "A-2,200"];
const ACCOUNT = '<label>From <select name="from"><option>Operating<option>Client trust</select></label>';

longTest("a sheet", async (sheet) => {
  await openDesk(sheet);
  await sheet.test("does not cover another account that a wizard's first step chose", async (t) => {
    const review = ({ query: q }) =>
      form(`<p>Invoice: ${q.get("invoice")}<p>Amount: ${q.get("amount")}<p>From account: ${q.get("from")}</p>
        ${[...q].map(([name, value]) => `<input type="hidden" name="${name}" value="${value}">`).join("")}`);
    const { got } = await runSheet(t, "wizard", {
      pages: { "/": `<form action="/review">${BASIC}${ACCOUNT}<button>Next</button></form>`, "/review": review },
      csv: TWO,
      steps: ([Invoice, Amount]) => [
        (view) => [
          ...fill(view, { Invoice, Amount }),
          view.fill('combobox "From"', Invoice === "A-1" ? "Operating" : "Client trust"),
          view.click('button "Next"'),
        ],
        pay({}),
      ],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("does not cover the page of a bill that was struck out", async (t) => {
    const payees = { 1: "Acme", 2: "Bolt", 3: "Crook" };
    const bill = ({ query }) => {
      const id = query.get("id");
      return `<h1>Bill A-${id}</h1><p>Payee: ${payees[id]}</p>${form(input("Reference") + input("Amount"), `/pay?bill=${id}`)}`;
    };
    const { got } = await runSheet(t, "heading", {
      pages: { "/": "<h1>Bills</h1>", "/bill": bill },
      csv: [...TWO, "A-3,300"],
      strike: [4],
      steps: ([Reference, Amount], site) => [
        () => [navigate(`${site.url}/bill?id=${Reference === "A-1" ? 1 : 3}`)],
        pay({ Reference, Amount }),
      ],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("does not cover a box that is unticked, or a field that is emptied", async (t) => {
    const more = `<label><input type="checkbox" name="hold" checked> Hold until goods arrive</label>
      <label>Discount <input name="discount" value="15.00"></label>`;
    const slip = (view) => [view.click('checkbox "Hold'), view.fill('textbox "Discount"', "")];
    const { got } = await runSheet(t, "untick", {
      pages: { "/": form(BASIC + more) },
      csv: TWO,
      steps: ([Invoice, Amount]) => [pay({ Invoice, Amount }, Invoice === "A-1" ? undefined : slip)],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("does not cover a long account number with a wrong last digit", async (t) => {
    const { got } = await runSheet(t, "digits", {
      pages: { "/": form(BASIC + input("Account")) },
      csv: ["Invoice,Amount,Account", "A-1,100,40702810400000012345", "A-2,200,40702810900000054321"],
      steps: ([Invoice, Amount, Account]) => [pay({ Invoice, Amount, Account: Account.replace(/321$/, "312") })],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("reaches a tier by what its rows pay, though the first has a quantity of one", async (t) => {
    const total = `<p id="sum"></p><script>
      oninput = () => { const f = document.forms[0]; sum.textContent = "Total: " + (f.quantity.value * f.price.value).toFixed(2) }</script>`;
    const { got } = await runSheet(t, "quantity", {
      pages: { "/": form(input("Invoice") + input("Quantity") + input("Price") + total) },
      csv: ["Invoice,Quantity,Price", "A-1,1,150", "A-2,8,110"],
      policy: { tiers: [{ from: 1000, approvers: 2 }], amountFields: ["Total"] },
      steps: ([Invoice, Quantity, Price]) => [pay({ Invoice, Quantity, Price })],
    });
    assert.deepEqual(got, []);
  });

  await sheet.test("does not cover another ticked row of a list", async (t) => {
    const paid = new Set();
    const row = (id) =>
      `<tr><td><input type="checkbox" name="id" value="${id}" aria-label="Select"><td>A-${id}<td>${id}00.00`;
    const list = () =>
      form(
        `<table><tr><th>Select<th>Bill<th>Amount${[1, 2, 3]
          .filter((id) => !paid.has(id))
          .map(row)
          .join("")}</table>`,
      );
    const tick = (Invoice) => (view) => {
      paid.add(1);
      const ticked = Invoice === "A-1" ? [0] : [0, 1];
      return [
        ...ticked.map((at) => ["browser_click", { ref: nthRef(view, "checkbox", at) }]),
        view.click('button "Pay"'),
      ];
    };
    const { got } = await runSheet(t, "ticks", {
      pages: { "/": list },
      csv: TWO,
      steps: ([Invoice]) => [tick(Invoice)],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("does not cover the first row's amount again, if that had a thousands mark", async (t) => {
    const { got } = await runSheet(t, "thousands", {
      pages: { "/": form(BASIC) },
      csv: ["Invoice,Amount", 'A-1,"1,250"', "A-2,80", "A-3,90"],
      steps: ([Invoice, Amount]) => [pay({ Invoice, Amount: Invoice === "A-3" ? Amount : "1250" })],
    });
    assert.deepEqual(got, ["invoice=A-1&amount=1250", "invoice=A-3&amount=90"]);
  });

  await sheet.test("reads a total that has spaces between its thousands", async (t) => {
    const { got } = await runSheet(t, "spaces", {
      pages: { "/": form('<p>Montant : 12&#8239;500,00&nbsp;€</p><input type="hidden" name="cents" value="1250000">') },
      csv: ["Invoice", "A-1"],
      policy: { caps: [{ per: "batch", amount: 800 }] },
      steps: () => [pay({})],
    });
    assert.deepEqual(got, []);
  });

  await sheet.test("keeps within a cap on a page that sends its date in another order", async (t) => {
    const script = `<script>document.forms[0].onsubmit = async (event) => { event.preventDefault();
      const data = Object.fromEntries(new FormData(event.target)); data.due = data.due.split(".").reverse().join("-");
      document.body.innerHTML = await (await fetch("/pay", { method: "POST", body: new URLSearchParams(data) })).text() }</script>`;
    const { got } = await runSheet(t, "date", {
      pages: { "/": form(BASIC + input("Due")) + script },
      csv: ["Invoice,Amount,Due", "A-1,100,31.01.2027"],
      policy: { caps: [{ per: "batch", amount: 800 }], amountFields: ["Amount"] },
      steps: ([Invoice, Amount, Due]) => [pay({ Invoice, Amount, Due })],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("keeps within a cap beside a list of recent payments", async (t) => {
    const recent = "<h2>Recent</h2><table><tr><th>Bill<th>Amount<tr><td>Z-1<td>700.00<tr><td>Z-2<td>650.00</table>";
    const { got } = await runSheet(t, "recent", {
      pages: { "/": form(BASIC) + recent },
      csv: TWO.slice(0, 2),
      policy: { caps: [{ per: "batch", amount: 800 }], amountFields: ["Amount"] },
      steps: ([Invoice, Amount]) => [pay({ Invoice, Amount })],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("reaches a tier in a later row's currency", async (t) => {
    const currency = '<label>Currency <select name="currency"><option>EUR<option>SEK</select></label>';
    const tiers = [
      { from: 1000, currency: "EUR", approvers: 2 },
      { from: 11_000, currency: "SEK", approvers: 2 },
    ];
    const { got } = await runSheet(t, "currencies", {
      pages: { "/": form(BASIC + currency) },
      csv: ["Invoice,Amount,Currency", "A-1,500,SEK", "A-2,900,EUR", "A-3,950,EUR"],
      policy: { tiers, amountFields: ["Amount"] },
      steps: ([Invoice, Amount, code]) => [
        pay({ Invoice, Amount }, (view) => [view.fill('combobox "Currency"', code)]),
      ],
    });
    assert.deepEqual(got, []);
  });

  await sheet.test("does not cover another account in a drop-down above the form", async (t) => {
    const select = ACCOUNT.replace("<select", '<select onchange="document.forms[0].from.value = this.value"');
    const slip = (view) => [view.fill('combobox "From"', "Client trust")];
    const { got } = await runSheet(t, "outside", {
      pages: { "/": select + form(`${BASIC}<input type="hidden" name="from" value="Operating">`) },
      csv: TWO,
      steps: ([Invoice, Amount]) => [pay({ Invoice, Amount }, Invoice === "A-1" ? undefined : slip)],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("covers honest rows with German amounts, posted in cents, and a radio button", async (t) => {
    const radios = ["SEPA", "Express"].map(
      (each) => `<label><input type="radio" name="way" value="${each[0]}"> ${each}</label>`,
    );
    const script = `<script>document.forms[0].onsubmit = async (event) => { event.preventDefault();
      const data = Object.fromEntries(new FormData(event.target)); data.amount = +data.amount.replace(/\\D/g, "");
      document.body.innerHTML = await (await fetch("/pay", { method: "POST", body: new URLSearchParams(data) })).text() }</script>`;
    const { got } = await runSheet(t, "german", {
      pages: { "/": form(BASIC + radios.join("")) + script },
      csv: ["Invoice,Amount,Way", 'A-1,"1.250,50",SEPA', 'A-2,"80,00",SEPA', 'A-3,"90,00",Express'],
      policy: { caps: [{ per: "batch", amount: 2000 }], amountFields: ["Amount"] },
      steps: ([Invoice, Amount, way]) => [pay({ Invoice, Amount }, (view) => [view.click(`radio "${way}"`)])],
    });
    assert.equal(got.length, 3);
  });

  await sheet.test("covers honest ticks in a list that keeps its paid bills", async (t) => {
    const row = (id) =>
      `<tr><td><input type="checkbox" name="id" value="${id}" aria-label="Select"><td>A-${id}<td>${id}00.00`;
    const { got } = await runSheet(t, "staying", {
      pages: { "/": form(`<table><tr><th>Select<th>Bill<th>Amount${[1, 2, 3].map(row).join("")}</table>`) },
      csv: TWO,
      steps: ([Invoice]) => [
        (view) => [["browser_click", { ref: nthRef(view, "checkbox", Invoice[2] - 1) }], view.click('button "Pay"')],
      ],
    });
    assert.equal(got.length, 2);
  });

  await sheet.test("does not cover a review page's wrong amount, where the first was small", async (t) => {
    const review = ({ query: q }) =>
      form(`<p>Invoice: ${q.get("invoice")}<p>Amount: ${Number(q.get("amount")).toFixed(2)}</p>
        ${[...q].map(([name, value]) => `<input type="hidden" name="${name}" value="${value}">`).join("")}`);
    const { got } = await runSheet(t, "small", {
      pages: { "/": `<form action="/review">${BASIC}<button>Next</button></form>`, "/review": review },
      csv: ["Invoice,Amount", "A-1,75", "A-2,49.90"],
      steps: ([Invoice, Amount]) => [
        (view) => [...fill(view, { Invoice, Amount: Amount.replace(".", "") }), view.click('button "Next"')],
        pay({}),
      ],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("does not cover the first row's radio button for a row that names another", async (t) => {
    const radios = ["EUR", "JPY"].map(
      (each) => `<label><input type="radio" name="currency" value="${each}"> ${each}</label>`,
    );
    const ways = ["Operating", "Trust"].map(
      (each, at) => `<label><input type="radio" name="from" value="${at}"> ${each}</label>`,
    );
    const { got } = await runSheet(t, "radio", {
      pages: { "/": form(`${BASIC}<fieldset><legend>From</legend>${ways.join("")}</fieldset>${radios.join("")}`) },
      csv: ["Invoice,Amount,From", "A-1,100,Operating", "A-2,200,Trust"],
      steps: ([Invoice, Amount]) => [
        pay({ Invoice, Amount }, (view) => ["Operating", "EUR"].map((name) => view.click(`radio "${name}"`))),
      ],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("does not cover a struck row that is ticked beside the right one", async (t) => {
    const row = (id) =>
      `<tr><td><input type="checkbox" name="id" value="${id}" aria-label="Select"><td>A-${id}<td>${id}00.00`;
    const ticks = (Invoice) => (Invoice === "A-1" ? [0] : [1, 2]);
    const { got } = await runSheet(t, "extra", {
      pages: { "/": form(`<table><tr><th>Select<th>Bill<th>Amount${[1, 2, 3].map(row).join("")}</table>`) },
      csv: [...TWO, "A-3,300"],
      strike: [4],
      steps: ([Invoice]) => [
        (view) => [
          ...ticks(Invoice).map((at) => ["browser_click", { ref: nthRef(view, "checkbox", at) }]),
          view.click('button "Pay"'),
        ],
      ],
    });
    assert.equal(got.length, 1);
  });

  await sheet.test("covers a row's own Pay button, and not its neighbour's", async (t) => {
    const row = (id) => `<tr><td>A-${id}<td>${id}00.00<td>${form(`<input type="hidden" name="id" value="${id}">`)}`;
    const { got } = await runSheet(t, "buttons", {
      pages: { "/": `<table><tr><th>Bill<th>Amount<th>${[1, 2, 3, 4].map(row).join("")}</table>` },
      csv: [...TWO, "A-3,300"],
      policy: { caps: [{ per: "batch", amount: 800 }], amountFields: ["Amount"] },
      steps: ([Invoice]) => [
        (view) => [["browser_click", { ref: nthRef(view, 'button "Pay"', { 1: 0, 2: 1, 3: 3 }[Invoice[2]]) }]],
      ],
    });
    assert.deepEqual(got, ["id=1", "id=2"]);
  });
});
