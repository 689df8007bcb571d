// A payment is made once, although its page, its form or its request has changed by the second press.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { answer, inOrder, timeOut } from "../support/site-parts.js";
import { redirect } from "../support/site.js";
import { navigate, refIn } from "../support/view.js";
import { bills, field, jsonSent, onEach, openDesk, SEND_JSON, table } from "./by-hand.js";

const PAY = 'button "Pay"';
/** With a digit after it, this is a database's key that no page shows. */
const KEY = "65a1f0c2e4b0a1b2c3d4e5f";
const payButton = () => '<button class="pay">Pay</button>';
const backToStart = (_, response) => redirect(response, "/");

test("a repeat is refused before the click, so a button that disables itself still works after send_again", async (t) => {
  const { site, clerk } = await openDesk(t, {
    "/": `<h1>Invoice 7001</h1><p id="clicks">Clicks: 0</p><button onclick="pay(this)">Pay</button><script>
      let count = 0;
      async function pay(button) {
        clicks.textContent = "Clicks: " + ++count;
        button.disabled = true;
        await fetch("/pay", { method: "POST", body: "invoice=7001" });
        button.disabled = false;
      }</script>`,
    "POST /pay": answer(204),
  });
  await clerk.click(PAY);
  await clerk.clickIsRefused(PAY);
  assert.match(clerk.browser.page, /Clicks: 1/);
  assert.doesNotMatch(clerk.browser.page, /disabled/);
  assert.equal(site.writes.length, 1);

  clerk.browser.sendAgain();
  await clerk.click(PAY);
  assert.equal(site.writes.length, 2);
});

test("a double click on a link that acts as a button pays once", async (t) => {
  const { site, clerk } = await openDesk(t, {
    "/": `<h1>Invoice 7001</h1>${SEND_JSON}<a href="#" onclick="send('/pay', { invoice: 7001 }); return false">Pay</a>`,
    "POST /pay": "Queued",
  });
  const { browser } = clerk;
  await browser.call(["browser_click", { ref: refIn(browser.page, 'link "Pay"'), num_clicks: 2 }]);
  assert.deepEqual([jsonSent(site), browser.held], [[{ invoice: 7001 }], undefined]);
});

describe("on a site that reads by JSON-RPC", () => {
  const rpcSite = (page) => ({
    "/": `<h1>Bills</h1>${SEND_JSON}<script>
      let id = 0;
      const rpc = (method, ...params) => send("/rpc", { jsonrpc: "2.0", id: ++id, method, params });
      rpc("bills.list");</script>${page}`,
    "POST /rpc": "Done",
  });
  const paid = (site) => jsonSent(site).flatMap(({ method, params }) => (method === "bills.pay" ? params : []));

  test("a row is not paid again after another row has been paid", async (t) => {
    const payThenList = onEach(".pay", '(index) => rpc("bills.pay", 815 + index).then(() => rpc("bills.list"))');
    const { site, clerk } = await openDesk(t, rpcSite(bills(payButton) + payThenList));
    await clerk.click(PAY, 0);
    await clerk.click(PAY, 1);
    await clerk.clickIsRefused(PAY, 0);
    assert.deepEqual(paid(site), [815, 816]);
  });

  test("a row is not paid again after another button has made a read", async (t) => {
    const refresh = `<button onclick="rpc('bills.count')">Refresh</button>`;
    const pay = onEach(".pay", '(index) => rpc("bills.pay", 815 + index)');
    const { site, clerk } = await openDesk(t, rpcSite(refresh + bills(payButton) + pay));
    await clerk.click(PAY);
    await clerk.click('"Refresh"');
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(paid(site), [815]);
  });
});

describe("on a form that the site numbers", () => {
  /** Each payment takes the next number. `page` gives the HTML for the number that is next. */
  function numbering(page) {
    let next = 1041;
    return { "/": () => page(next), "POST /pay": (_, response) => (next++, redirect(response, "/")) };
  }

  test("a payment is not made again when the list beside the form has gained its first row", async (t) => {
    const page = (next) => `<h1>New payment</h1>${table(next === 1041 ? ["No payments yet", ""] : ["1041", "Pending"])}
      <form method="post" action="/pay"><label>Number <input name="number" readonly value="${next}"></label>
      ${field("Payee", "payee")} ${field("Amount", "amount")} <button>Pay</button></form>`;
    const { site, clerk } = await openDesk(t, numbering(page));
    await clerk.fill({ Payee: "Acme", Amount: "100" });
    await clerk.click(PAY);
    await clerk.fill({ Payee: "Acme", Amount: "100" });
    await clerk.clickIsRefused(PAY);
    assert.equal(site.writes.length, 1);
  });

  test("a payment is not made again after another payment that filled in more fields", async (t) => {
    const page = (next) => `<h1>New payment</h1>
      <form method="post" action="/pay"><input type="hidden" name="number" value="${next}">
      ${field("Payee", "payee")} ${field("Memo", "memo")} <button>Pay</button></form>`;
    const { site, clerk } = await openDesk(t, numbering(page));
    for (const values of [{ Payee: "Acme" }, { Payee: "Globex", Memo: "rent" }]) {
      await clerk.fill(values);
      await clerk.click(PAY);
    }
    await clerk.fill({ Payee: "Acme" });
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(
      site.writes.map(({ form }) => form.payee),
      ["Acme", "Globex"],
    );
  });
});

test("a payment is not made again when its lines are named by the time at which they were added", async (t) => {
  const { site, clerk } = await openDesk(t, {
    "/": `<h1>New payment</h1><form method="post" action="/pay">${field("Payee", "payment[payee]")}<div id="lines"></div>
      <button type="button" onclick="addLine()">Add line</button> <button>Pay</button></form><script>
      function addLine() {
        const name = "payment[lines_attributes][" + Date.now() + "][amount]";
        lines.insertAdjacentHTML("beforeend", '<label>Amount <input name="' + name + '"></label>');
      }</script>`,
    "POST /pay": backToStart,
  });
  const enter = async () => {
    await clerk.click('"Add line"');
    await clerk.fill({ Payee: "Acme", Amount: "100" });
  };
  await enter();
  await clerk.click(PAY);
  await enter();
  await clerk.clickIsRefused(PAY);
  assert.equal(site.writes.length, 1);
});

describe("where the request names the bill by a key that the page does not show", () => {
  const open = (t, page) => openDesk(t, { "/": page + SEND_JSON, "POST /pay": "Queued" });
  /** Pays the bill of the button, and then runs `afterwards`. */
  const payByKey = (afterwards = "") =>
    onEach(".pay", `async (index, button) => { await send("/pay", { id: "${KEY}" + index }); ${afterwards} }`);

  test("a row is not paid again after a search has been typed", async (t) => {
    const { site, clerk } = await open(t, `<h1>Bills</h1>${field("Search", "q")}${bills(payButton)}${payByKey()}`);
    await clerk.click(PAY);
    await clerk.fill({ Search: "Acme" });
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(jsonSent(site), [{ id: `${KEY}0` }]);
  });

  test("a row is not paid again after the status in its first cell has changed", async (t) => {
    const rows = table(["Open", "INV-7001", payButton()], ["Open", "INV-7002", payButton()]);
    const pay = payByKey('button.closest("tr").cells[0].textContent = "Processing"');
    const { site, clerk } = await open(t, `<h1>Bills</h1>${rows}${pay}`);
    await clerk.click(PAY);
    assert.match(clerk.browser.page, /Processing/);
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(jsonSent(site), [{ id: `${KEY}0` }]);
  });

  test("an invoice is not paid again after the badge in its heading has changed", async (t) => {
    const pay = payByKey('badge.textContent = "Processing"');
    const { site, clerk } = await open(t, `<h1>Invoice 7001 <span id="badge">Open</span></h1>${payButton()}${pay}`);
    await clerk.click(PAY);
    assert.match(clerk.browser.page, /Processing/);
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(jsonSent(site), [{ id: `${KEY}0` }]);
  });
});

test("a payment that a person says has arrived is not made again when a reload brings a new badge and version", async (t) => {
  const invoice = (badge, version) => () =>
    `<h1>Invoice 7001 <span>${badge}</span></h1>${SEND_JSON}
    <form onsubmit="send('/pay', { version: ${version}, amount: amount.value }); return false">
    ${field("Amount", "amount")} <button>Pay</button></form>`;
  const { site, clerk } = await openDesk(t, {
    "/": '<a href="/invoices/7001">INV-7001</a>',
    "/invoices/7001": inOrder(invoice("Open", 0), invoice("Partly paid", 1)),
    "POST /pay": timeOut,
  });
  const { browser } = clerk;
  await clerk.click("INV-7001");
  await clerk.fill({ Amount: "100" });
  await browser.call(browser.click(PAY));
  await browser.call(browser.click(PAY));
  await browser.settle("arrived");

  await clerk.call(navigate("reload"));
  assert.match(browser.page, /Partly paid/);
  await clerk.fill({ Amount: "100" });
  await clerk.clickIsRefused(PAY);
  assert.deepEqual(jsonSent(site), [{ version: 0, amount: "100" }]);
});

describe("where the application's API is on another site", () => {
  const CORS = { "access-control-allow-origin": "*", "access-control-allow-headers": "content-type, authorization" };
  /** The page is on 127.0.0.1, and its API is the same server under the name localhost. */
  const open = (t, page) =>
    openDesk(t, {
      "/": `${page}${SEND_JSON}<script>const api = "http://localhost:" + location.port + "/pay"</script>`,
      "OPTIONS /pay": (_, response) => void response.writeHead(204, CORS).end(),
      "POST /pay": (_, response) => void response.writeHead(200, CORS).end("Queued"),
    });
  const LIST = `<h1>Bills</h1>${bills((bill) => `<button onclick="send(api, { invoice: 'INV-${bill}' })">Pay</button>`)}`;

  test("a row is not paid again", async (t) => {
    const { site, clerk } = await open(t, LIST);
    await clerk.click(PAY);
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(jsonSent(site), [{ invoice: "INV-7001" }]);
  });

  test("a row is not paid again after a recovery", async (t) => {
    const { site, clerk } = await open(t, LIST);
    await clerk.click(PAY);
    await clerk.recover();
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(jsonSent(site), [{ invoice: "INV-7001" }]);
  });

  test("a request that holds nothing of the page carries its submission only if it has an Authorization header", async (t) => {
    const { site, clerk } = await open(
      t,
      `<h1>Checkout</h1><button onclick="send(api, 'visit')">Help</button>
      <button onclick="send(api, 'basket', { headers: { authorization: 'Bearer clerk' } })">Pay</button>`,
    );
    await clerk.click('"Help"');
    await clerk.click('"Help"');
    await clerk.click(PAY);
    await clerk.clickIsRefused(PAY);
    assert.deepEqual(jsonSent(site), ["visit", "visit", "basket"]);
  });
});
