// What a request for approval shows of a page, and which changes of that page void the approval.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compareProposals } from "../../dist/src/approvals/binding.js";
import { moneyOf } from "../../dist/src/approvals/controls/amount.js";
import { openSite } from "../support/browser.js";
import { refIn } from "../support/view.js";
import { eventually } from "../support/waiting.js";

const WRITES = { policy: { askBeforeRequest: ["writes"] } };
const BEFORE_SEND = { policy: { askBefore: ["Send"] } };
const AMOUNT = '<label>Amount <input name="amount"></label>';
const form = (fields = AMOUNT) => `<form method="post" action="/pay">${fields}<button>Send</button></form>`;
const scriptForm = (options) =>
  `<form onsubmit="fetch('/pay', { method: 'POST', ${options} }); return false">${AMOUNT}<button>Send</button></form>`;
const pay = (browser) => browser.call(browser.fill("Amount", "310.00"), browser.click('button "Send"'));
const pairs = (values) => values.map(({ name, value }) => `${name}: ${value}`);
const inPage = async (browser, expression) =>
  (await browser.context.tabs.active()).tab.session.send("Runtime.evaluate", { expression });

/** Approves late, after `change`, and gives what differs when the task has come back. Null if the approval covers it. */
async function comeBack(first, change, act = pay) {
  const tokens = await first.steps.findTokens();
  change?.();
  const second = await first.recover();
  second.journal.decide(first.proposed, undefined, { tokens });
  await act(second);
  if (!second.proposed) return null;
  const input = { approved: second.data.grants[0], proposed: second.proposed.proposal };
  const compared = await compareProposals(input, second.artifacts);
  return compared && (await second.artifacts.getJson(compared.stored)).differences;
}

test("a drop-down is shown by its option's text, and empty fields and labels are left out", async (t) => {
  const fields = `<label>Vendor <select name="vendor_id"><option value="17">Bolt<option value="18">Acme Ltd</select></label>
    ${AMOUNT}<label>Memo <input name="memo"></label><p>Currency: <input name="cur" value="EUR"></p><input readonly value="▼">`;
  const page = `<nav><a href="/a">Bills</a> Paying from savings</nav><h1>New payment</h1>${form(fields)}`;
  const { browser } = await openSite(t, page, WRITES);
  await browser.call(["browser_fill", { ref: refIn(browser.page, "Vendor"), value: "Acme Ltd" }]);
  await pay(browser);
  const { entered, filled, lines, readRequest } = browser.proposal.overview;
  assert.deepEqual(
    [pairs(entered), pairs(filled), lines, readRequest],
    [["Vendor: Acme Ltd", "Amount: 310.00"], ["Currency: EUR"], ["Paying from savings", "New payment"], undefined],
  );
  assert.match(browser.proposed.proposal.summary, /^Entered:\n {2}Vendor: Acme Ltd\n {2}Amount: 310.00\n/);
});

const bills = (...rows) => `<table><tr><th>Bill<th>Payee<th>Amount<th></tr>
  ${rows.map(([id, payee, sum]) => `<tr><td>${id}<td>${payee}<td>${sum}<td><form method="post" action="/pay"><input type="hidden" name="bill_id" value="9${id}"><button>Pay ${id}</button></form></tr>`).join("")}</table>`;

test("a row's button shows that row under its headings, and binds no other row", async (t) => {
  let rows = [
    ["B-1", "Bolt", "20.00"],
    ["B-2", "Acme", "310.00"],
  ];
  const { site, browser } = await openSite(t, { "/": () => bills(...rows), "POST /pay": "Paid" }, WRITES);
  const press = (each) => each.call(each.click("Pay B-2"));
  await press(browser);
  const { record, tables, lines } = browser.proposal.overview;
  assert.deepEqual([pairs(record), tables, lines], [["Bill: B-2", "Payee: Acme", "Amount: 310.00"], [], []]);
  assert.deepEqual([await comeBack(browser, () => (rows = rows.slice(1)), press), site.writes.length], [null, 1]);
});

test("line items are a table, without their spare lines and empty columns", async (t) => {
  const line = (at, sum, memo) =>
    `<tr><td><input name="sum_${at}" value="${sum}"><td><select><option>5010 Purchases</select><td><input value="${memo}"><td><input>`;
  const lines = `<table><tr><th>Sum<th>Account<th>Memo<th>Project</tr>${line(1, "10", "Paper")}${line(2, "300", "Ink")}${line(3, "", "")}</table>`;
  const { browser } = await openSite(t, form(AMOUNT + lines), BEFORE_SEND);
  await pay(browser);
  const rows = [
    ["10", "5010 Purchases", "Paper"],
    ["300", "5010 Purchases", "Ink"],
  ];
  assert.deepEqual(browser.proposal.overview.tables, [{ columns: ["Sum", "Account", "Memo"], rows }]);
});

test("a column's own total is not added to it", async (t) => {
  const lines = `<table><tr><th>Item<th>Price<tr><td>Paper<td>155.00<tr><td>Ink<td>155.00<tfoot><tr><td>All<td>310.00</table>`;
  const { browser } = await openSite(t, form(lines), BEFORE_SEND);
  await browser.call(browser.click('button "Send"'));
  assert.deepEqual(moneyOf(browser.proposal, ["Price"]), { amount: 310 });
});

test("an amount in cents is shown as it was typed, and any other change on the way is pointed out", async (t) => {
  for (const [sent, sentAs] of [
    ["this.amount.value * 100", undefined],
    ["9000", "9000"],
  ]) {
    const { browser } = await openSite(t, scriptForm(`body: JSON.stringify({ amount: ${sent} })`), WRITES);
    await pay(browser);
    assert.deepEqual(browser.proposal.overview.entered, [
      { name: "Amount", value: "310.00", ...(sentAs && { sentAs }) },
    ]);
  }
});

for (const [rule, options] of Object.entries({ request: WRITES, control: BEFORE_SEND })) {
  test(`under a ${rule} rule, a payee beside the form that has changed by the next browser is asked about`, async (t) => {
    let iban = "DE89 3704";
    const page = () => `<aside><dl><dt>Supplier<dd>Acme<dt>IBAN<dd>${iban}</dl></aside>${form()}`;
    const { site, browser } = await openSite(t, { "/": page }, options);
    await pay(browser);
    const differences = await comeBack(browser, () => (iban = "GB33 BUKB"));
    assert.deepEqual([differences, site.writes], [[{ name: "", was: "IBAN DE89 3704", now: "IBAN GB33 BUKB" }], []]);
  });

  test(`under a ${rule} rule, a payee that changes on the waiting page stops the payment`, async (t) => {
    const { site, browser } = await openSite(
      t,
      `<p id="to">To Acme</p>${scriptForm("body: this.amount.value")}`,
      options,
    );
    await pay(browser);
    await inPage(browser, "to.textContent = 'To Mallory'");
    assert.match((await browser.decide()).text, /the page has changed since a person was shown it/);
    assert.deepEqual(site.writes, []);
  });
}

test("a page that only says that it is busy while its request waits has not changed", async (t) => {
  const { site, browser } = await openSite(t, `<p>To Acme</p>${scriptForm("body: this.amount.value")}`, WRITES);
  await pay(browser);
  await inPage(browser, "document.body.append('Still working')");
  await browser.decide();
  assert.equal(site.writes.length, 1);
});

test("a header that carries the paying account is shown and bound", async (t) => {
  let account = "savings";
  const page = () =>
    scriptForm(`body: this.amount.value, headers: { 'x-account': '${account}', authorization: Math.random() }`);
  const { site, browser } = await openSite(t, { "/": page }, WRITES);
  await pay(browser);
  assert.deepEqual(pairs(browser.proposal.headers), ["x-account: savings"]);
  const differences = await comeBack(browser, () => (account = "payroll"));
  assert.deepEqual([differences, site.writes], [[{ name: "Header x-account", was: "savings", now: "payroll" }], []]);
});

test("a hidden field or a header that is new at each load is not bound, and one that has changed once is", async (t) => {
  let [loads, to] = [0, "acme"];
  const page = () =>
    `<meta name="page" content="page-${++loads}">${scriptForm(
      "body: new FormData(this), headers: { 'x-page': document.querySelector('meta[name=page]').content }",
    ).replace(
      "<button",
      `<input type="hidden" name="form_id" value="${loads}"><input type="hidden" name="to" value="${to}"><button`,
    )}`;
  for (const [change, expected] of [
    [undefined, null],
    [() => (to = "mallory"), [{ name: "Field to", was: "acme", now: "mallory" }]],
  ]) {
    const { browser } = await openSite(t, { "/": page }, WRITES);
    await pay(browser);
    assert.deepEqual(await comeBack(browser, change), expected);
  }
});

test("an exchange rate that the form shows is no token, though it is new at each load", async (t) => {
  let rate = 1080;
  const page = () =>
    form(`${AMOUNT}<p>Rate ${++rate / 1000}</p><input type="hidden" name="rate" value="${rate / 1000}">`);
  const { browser } = await openSite(t, { "/": page }, WRITES);
  await pay(browser);
  assert.deepEqual(await comeBack(browser), [{ name: "", was: "Rate 1.081", now: `Rate ${rate / 1000}` }]);
});

test("a notice that has gone by the next browser is no difference", async (t) => {
  let notice = '<p role="status">Welcome back</p>';
  const { browser } = await openSite(t, { "/": () => notice + form(), "POST /pay": "Paid" }, WRITES);
  await pay(browser);
  assert.equal(await comeBack(browser, () => (notice = "")), null);
});

for (const [rewritten, sent] of [
  ["20/07/2026", []],
  ["310", ["310"]],
  ["310, 00", ["310, 00"]],
])
  test(`a field that becomes ${rewritten} as the approved click takes its focus is ${sent.length > 0 ? "" : "not "}sent`, async (t) => {
    const page = form(`<label>Amount <input name="amount" onblur="value = '${rewritten}'"></label>`);
    const { site, browser } = await openSite(t, page, BEFORE_SEND);
    await browser.call(browser.click("Amount"), ["browser_type", { text: "310.00" }], browser.click('button "Send"'));
    const { text } = await browser.decide();
    assert.deepEqual(
      site.writes.map(({ form: { amount } }) => amount),
      sent,
    );
    if (sent.length === 0) assert.match(text, /"Amount" changed from "310.00" to "20\/07\/2026" as it lost the focus/);
  });

test("a request that comes late is shown with the page of its own press", async (t) => {
  const page = scriptForm("body").replace(
    "fetch(",
    "const body = this.amount.value; window.sendFirst ??= () => fetch(",
  );
  const { browser } = await openSite(t, page, WRITES);
  await pay(browser);
  await browser.call(browser.fill("Amount", "5"), browser.click('button "Send"'), browser.fill("Amount", "7"));
  await inPage(browser, "sendFirst()");
  await eventually(async () => (await browser.look(), browser.proposal), "the request");
  const { entered, readRequest } = browser.proposal.overview;
  assert.deepEqual([pairs(entered), readRequest], [["Amount: 310.00"], true]);
});

test("if the waiting page needs a sign-in that the next browser lacks, the page before it is loaded", async (t) => {
  let isSignedIn = true;
  const challenge = (response) => void response.writeHead(401, { "www-authenticate": "Basic" }).end("Who are you?");
  const routes = {
    "/": '<input aria-label="User"><button onclick="location = \'/form\'">Enter</button>',
    "/form": (_, response) => (isSignedIn ? form() : challenge(response)),
  };
  const { browser: first } = await openSite(t, routes, WRITES);
  await first.call(first.click("Enter"));
  await pay(first);
  isSignedIn = false;
  const second = await first.recover();
  assert.equal((await second.call(second.fill("User", "ann"))).ok, true);
});

const HEADINGS = "<tr><th>Payee<th>IBAN<th>Sum<th>";
const BARE = form("");
/** Each page has the account once, where it might be taken for a heading, a spare line, another row or a command. */
const LAYOUTS = {
  "a table of labels and values": (iban) => `<table><tr><th>Payee<td>Acme<th>IBAN<td>${iban}</table>${BARE}`,
  "a line with an empty field": (iban) =>
    form(`<table>${HEADINGS}<tr><td>Acme<td>${iban}<td>310<td><input value="0.00"></table>`),
  "a line above the total's button": (iban) =>
    `<table>${HEADINGS}<tr><td>Acme<td>${iban}<td>310<td><tr><td colspan="2">Total<td>310<td>${BARE}</table>`,
  "a cell that spans rows": (iban) =>
    `<table>${HEADINGS}<tr><td rowspan="2">Acme<td rowspan="2">${iban}<td>20<td>Paid<tr><td>310<td>${BARE}</table>`,
  "a group's heading": (iban) =>
    `<table>${HEADINGS}<tr><td colspan="4">${iban}<tr><td>Acme<td><td>310<td>${BARE}</table>`,
  "a button that opens a list": (iban) => `<button aria-expanded="false">${iban}</button>${BARE}`,
  "a frame of another origin": (iban) => `<iframe sandbox srcdoc="<a href=#>${iban}</a>"></iframe>${BARE}`,
};

for (const [name, layout] of Object.entries(LAYOUTS))
  test(`an account in ${name} is shown and bound`, async (t) => {
    let iban = "DE89 3704";
    const { browser } = await openSite(t, { "/": () => layout(iban) }, WRITES);
    const send = (each) => each.call(each.click('button "Send"'));
    await send(browser);
    assert.match(JSON.stringify(browser.proposal.overview), /DE89 3704/);
    assert.match(JSON.stringify(await comeBack(browser, () => (iban = "GB33 BUKB"), send)), /DE89 3704.*GB33 BUKB/);
  });

test("a dialog that only asks whether to go on is shown with the row that has opened it", async (t) => {
  const row = (payee) => `<tr><td>${payee}<td>DE89<td>310<td><button onclick="ask.showModal()">Pay ${payee}</button>`;
  const page = `<table>${HEADINGS}${row("Bolt")}${row("Acme")}</table><dialog id="ask">Are you sure? ${BARE}</dialog>`;
  const { browser } = await openSite(t, page, BEFORE_SEND);
  await browser.call(browser.click("Pay Acme"));
  await browser.call(browser.click('button "Send"'));
  const { record, lines } = browser.proposal.overview;
  assert.deepEqual([pairs(record)[0], lines[0]], ["Payee: Acme", "Are you sure?"]);
});

test("a typed password is shown as dots under any name, and its request belongs to the press", async (t) => {
  const page = scriptForm("body: new FormData(this), headers: { 'x-confirm': this.pin.value }").replace(
    "<button",
    '<input type="password" name="pin" aria-label="PIN"><button',
  );
  const { browser } = await openSite(t, page, WRITES);
  await browser.call(browser.fill("Amount", "310.00"), browser.fill("PIN", "4829"), browser.click('button "Send"'));
  assert.doesNotMatch(browser.proposed.proposal.summary, /(pin|x-confirm): 4829/);
  assert.equal(browser.proposal.control, 'button "Send"');
});
