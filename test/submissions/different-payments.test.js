// Work that only looks like earlier work is sent. The clerk fails a test if any of its calls is refused or held.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { redirect } from "../support/site.js";
import { bills, field, jsonSent, onEach, openDesk, SEND_JSON } from "./by-hand.js";

const PAY = 'button "Pay"';
const VENDORS = ["Acme", "Globex"];
const UUIDS = ["3f2b8c1e-5a4d-4e6f-9a7b-1c2d3e4f5a6b", "9d8c7b6a-1e2f-4a3b-8c4d-5e6f7a8b9c0d"];
const backToStart = (_, response) => redirect(response, "/");
const formValues = (site, name) => site.writes.map(({ form }) => form[name]);
const jsonValues = (site, name) => jsonSent(site).map((body) => body[name]);

describe("two bills in a list are both paid", () => {
  test("through one dialog, with the same amount, by requests that differ only in a UUID", async (t) => {
    const { site, clerk } = await openDesk(t, {
      "/": `<h1>Bills</h1>${SEND_JSON}${bills(() => '<button class="open">Pay</button>')}
        <dialog id="box"><h2 id="heading"></h2><label>Amount <input id="amount"></label>
        <button onclick="send('/pay', { bill, amount: amount.value }); box.close()">Confirm</button></dialog><script>
        let bill;
        function ask(index) {
          bill = ${JSON.stringify(UUIDS)}[index];
          heading.textContent = "Pay INV-" + (7001 + index);
          amount.value = "";
          box.showModal();
        }</script>${onEach(".open", "ask")}`,
      "POST /pay": "Queued",
    });
    for (const row of [0, 1]) {
      await clerk.click(PAY, row);
      await clerk.fill({ Amount: "100" });
      await clerk.click('"Confirm"');
    }
    assert.deepEqual(jsonValues(site, "bill"), UUIDS);
  });

  for (const path of ["/bills", "/companies/12/bills"])
    test(`through one menu that is drawn outside their rows, at ${path}`, async (t) => {
      const { site, clerk } = await openDesk(t, {
        "/": `<a href="${path}">Bills</a>`,
        [path]: `<h1>Bills</h1>${SEND_JSON}${bills(() => '<button class="open">Actions</button>')}
          <div role="menu" id="menu" hidden>
          <button role="menuitem" onclick="send('/pay', { bill }); menu.hidden = true">Pay</button></div>
          ${onEach(".open", "(index) => { window.bill = 7001 + index; menu.hidden = false }")}`,
        "POST /pay": "Queued",
      });
      await clerk.click('"Bills"');
      for (const row of [0, 1]) {
        await clerk.click('"Actions"', row);
        await clerk.click('menuitem "Pay"');
      }
      assert.deepEqual(jsonValues(site, "bill"), [7001, 7002]);
    });

  test("when their rows read alike, and only the markup has their ids", async (t) => {
    const row = (bill) => `<tr id="bill_${bill}"><td>Acme</td><td>$100</td>
      <td><form method="post" action="/bills/${bill}/pay"><button>Pay</button></form></td></tr>`;
    const { site, clerk } = await openDesk(t, {
      "/": `<h1>Bills</h1><table><tbody>${row(7001)}${row(7002)}</tbody></table>`,
      "POST /bills/7001/pay": backToStart,
      "POST /bills/7002/pay": backToStart,
    });
    await clerk.click(PAY, 0);
    await clerk.click(PAY, 1);
    assert.deepEqual(
      site.writes.map(({ path }) => path),
      ["/bills/7001/pay", "/bills/7002/pay"],
    );
  });
});

describe("a bill is approved and then paid", () => {
  test("when both are a PATCH of its address", async (t) => {
    const button = (name, status) =>
      `<button onclick="send('/api/invoices/7001', { status: '${status}' }, { method: 'PATCH' })">${name}</button>`;
    const { site, clerk } = await openDesk(t, {
      "/": '<a href="/invoices/7001">INV-7001</a>',
      "/invoices/7001": `<h1>Invoice 7001</h1>${SEND_JSON}${button("Approve", "approved")}${button("Pay", "paid")}`,
      "PATCH /api/invoices/7001": "Saved",
    });
    await clerk.click("INV-7001");
    await clerk.click('"Approve"');
    await clerk.click(PAY);
    assert.deepEqual(jsonValues(site, "status"), ["approved", "paid"]);
  });

  test("when the requests differ only in the header that names a Next.js server action", async (t) => {
    const button = (name, bill, action) =>
      `<button onclick="send('/', ['INV-${bill}'], { headers: { 'next-action': '${action}' } })">${name}</button>`;
    const { site, clerk } = await openDesk(t, {
      "/": `<h1>Bills</h1>${SEND_JSON}${bills((bill) => button("Approve", bill, "7f3a") + button("Pay", bill, "60bc"))}`,
      "POST /": "Saved",
    });
    await clerk.click('button "Approve"');
    await clerk.click(PAY);
    assert.deepEqual(
      site.writes.map(({ headers }) => headers["next-action"]),
      ["7f3a", "60bc"],
    );
  });
});

describe("two payments of the same amount are both made", () => {
  /** A form that sends its amount, and as `detail` the value of that expression. `controls` stand before the amount. */
  const paymentSite = (controls, detail, beside = "") => ({
    "/": `<h1>New payment</h1>${SEND_JSON}
      <form onsubmit="send('/pay', { detail: ${detail}, amount: amount.value }); return false">
      ${controls} ${field("Amount", "amount")} <button>Pay</button></form>${beside}`,
    "POST /pay": "Queued",
  });
  async function pay100(clerk, values) {
    await clerk.fill({ ...values, Amount: "100" });
    await clerk.click(PAY);
  }

  test("when the payee is a word in the page's query", async (t) => {
    const { site, clerk } = await openDesk(t, {
      "/": '<h1>Vendors</h1><a href="/pay?vendor=acme">Pay Acme</a> <a href="/pay?vendor=globex">Pay Globex</a>',
      "/pay": ({ query }) => `<h1>New payment</h1><p>To ${query.get("vendor")}</p>
        <form method="post"><input type="hidden" name="vendor" value="${query.get("vendor")}">
        ${field("Amount", "amount")} <button>Pay</button></form>`,
      "POST /pay": backToStart,
    });
    for (const vendor of VENDORS) {
      await clerk.click(`Pay ${vendor}`);
      await pay100(clerk);
    }
    assert.deepEqual(formValues(site, "vendor"), ["acme", "globex"]);
  });

  test("when a dialog puts the payee in a read-only field", async (t) => {
    const controls = `<label>Payee <input id="payee" readonly></label>
      <button type="button" onclick="lookup.showModal()">Look up</button>`;
    const choice = (vendor) => `<button onclick="payee.value = '${vendor}'; lookup.close()">${vendor}</button>`;
    const dialog = `<dialog id="lookup"><h2>Vendors</h2>${VENDORS.map(choice).join("")}</dialog>`;
    const { site, clerk } = await openDesk(t, paymentSite(controls, "payee.value", dialog));
    for (const vendor of VENDORS) {
      await clerk.click('"Look up"');
      await clerk.click(`button "${vendor}"`);
      await pay100(clerk);
    }
    assert.deepEqual(jsonValues(site, "detail"), VENDORS);
  });

  test("when a picker shows the payee's name, and sends a UUID", async (t) => {
    const picker = `<button type="button" role="combobox" aria-label="Payee" id="picker"
      onclick="choices.hidden = false">Choose</button>`;
    const list = `<div role="listbox" id="choices" hidden><div role="option">Acme</div><div role="option">Globex</div></div>
      <script>function choose(index, option) {
        window.payeeId = ${JSON.stringify(UUIDS)}[index];
        picker.textContent = option.textContent;
        choices.hidden = true;
      }</script>${onEach("[role=option]", "choose")}`;
    const { site, clerk } = await openDesk(t, paymentSite(picker, "payeeId", list));
    for (const vendor of VENDORS) {
      await clerk.click('combobox "Payee"');
      await clerk.click(`option "${vendor}"`);
      await pay100(clerk);
    }
    assert.deepEqual(jsonValues(site, "detail"), UUIDS);
  });

  test("when their dates are sent as ISO times, which look like timestamps", async (t) => {
    const { site, clerk } = await openDesk(t, paymentSite(field("Due", "due"), "new Date(due.value + ' UTC')"));
    for (const Due of ["01/01/2027", "02/01/2027"]) await pay100(clerk, { Due });
    assert.deepEqual(jsonValues(site, "detail"), ["2027-01-01T00:00:00.000Z", "2027-02-01T00:00:00.000Z"]);
  });

  test("when their dates have the same digits in the same order", async (t) => {
    const dates = ["1/11/2027", "11/1/2027"];
    const { site, clerk } = await openDesk(t, paymentSite(field("Due", "due"), "due.value"));
    for (const Due of dates) await pay100(clerk, { Due });
    assert.deepEqual(jsonValues(site, "detail"), dates);
  });
});

test("a password field on the page after a save is no sign that the session ended, so the next save is sent", async (t) => {
  let created = 0;
  const { site, clerk } = await openDesk(t, {
    "/": `<h1>New vendor</h1><form method="post" action="/vendors">${field("Name", "name")} <button>Create</button></form>`,
    "POST /vendors": (_, response) => redirect(response, `/vendor?id=${++created}`),
    "/vendor": `<h1>Vendor</h1><p role="status">Vendor was created.</p>
      <form method="post"><label>Name <input name="name" value="x"></label> ${field("IBAN", "iban")}
      <label>Portal password <input type="password" name="password" autocomplete="new-password"></label>
      <button>Update</button></form><a href="/">New vendor</a>`,
  });
  for (const Name of VENDORS) {
    await clerk.fill({ Name });
    await clerk.click('"Create"');
    await clerk.click('link "New vendor"');
  }
  assert.deepEqual(formValues(site, "name"), VENDORS);
});

test("a list that loads its pages by POST can be paged back and forth", async (t) => {
  const { site, clerk } = await openDesk(t, {
    "/": `<h1>Bills</h1><table><tbody id="list"></tbody></table>
      <button onclick="load(--page)">Previous</button> <button onclick="load(++page)">Next</button><script>
      let [page, draw] = [0, 0];
      async function load() {
        await fetch("/data", { method: "POST", body: new URLSearchParams({ draw: ++draw, start: page * 10 }) });
        list.innerHTML = [1, 2, 3].map((row) => "<tr><td>INV-70" + page + row + "</td><td>Open</td></tr>").join("");
      }
      load();</script>`,
    "POST /data": "",
  });
  for (const button of ["Next", "Previous", "Next", "Previous"]) await clerk.click(`"${button}"`);
  assert.deepEqual(formValues(site, "start"), ["0", "10", "0", "10", "0"]);
});

describe("on a site that reads by JSON-RPC, a row of the menu opens again", () => {
  const MENU_SITE = {
    "/": `<h1>Accounts</h1>${SEND_JSON}<script>
      let id = 0;
      const rpc = (method, ...params) => send("/rpc", { jsonrpc: "2.0", id: ++id, method, params });
      rpc("menu.list");</script>
      <ul role="tree"><li role="treeitem">Invoices</li><li role="treeitem">Parties</li></ul>
      ${onEach("li", '(index) => rpc("view.open", 31 + index)')}
      <form onsubmit="rpc('bills.pay', amount.value); return false">${field("Amount", "amount")} <button>Pay</button></form>`,
    "POST /rpc": "Done",
  };
  const INVOICES = 'treeitem "Invoices"';
  const callsMade = (site) =>
    jsonSent(site).flatMap(({ method, params }) => (method === "menu.list" ? [] : `${method} ${params}`));

  test("after other work", async (t) => {
    const { site, clerk } = await openDesk(t, MENU_SITE);
    await clerk.click(INVOICES);
    await clerk.fill({ Amount: "100" });
    await clerk.click(PAY);
    await clerk.click(INVOICES);
    assert.deepEqual(callsMade(site), ["view.open 31", "bills.pay 100", "view.open 31"]);
  });

  test("after a recovery", async (t) => {
    const { site, clerk } = await openDesk(t, MENU_SITE);
    await clerk.click(INVOICES);
    await clerk.recover();
    await clerk.click(INVOICES);
    assert.deepEqual(callsMade(site), ["view.open 31", "view.open 31"]);
  });
});
