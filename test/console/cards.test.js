// What a request for approval shows on a phone.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { browserGivenBack, nextRequest } from "../support/home.js";
import { assertReadable, buttonOf, cardOf, PHONE } from "../support/inbox.js";
import { startModel } from "../support/model.js";
import { startSite } from "../support/site.js";

const AMOUNT = '<label>Amount <input name="amount"></label><button>Pay</button>';
const row = (id, payee, sum) =>
  `<tr><td>${payee}<td>${sum}<td><form method="post" action="/pay"><input type="hidden" name="bill_id" value="${id}"><button>Pay</button></form>`;
let iban = "DE89 3704 0044";
const PAGES = {
  "/list": `<form method="post" action="/pay"><label>Vendor <select name="vendor_id"><option value="17">Bolt<option value="18">Acme Ltd</select></label>
    <label>Memo <input name="memo"></label>${AMOUNT}</form>`,
  "/row": `<table><tr><th>Payee<th>Amount<th></tr>${row(94712, "Acme Ltd", "310.00")}${row(94713, "Bolt", "20.00")}</table>`,
  "/cents": () => `<h1>Pay Acme Ltd</h1><p>IBAN ${iban}</p>
    <form onsubmit="fetch('/pay', { method: 'POST', body: JSON.stringify({ cents: this.amount.value * 100 }) }); return false">${AMOUNT}</form>`,
};

const clerk = (view) => [
  ...(view.shows('"Vendor"') ? [view.fill('"Vendor"', "Acme Ltd")] : []),
  ...(view.shows('textbox "Amount"') ? [view.fill('textbox "Amount"', "310.00")] : []),
  view.click('button "Pay"'),
];

test("a card says who is paid and how much, and a second one says what has changed", async (t) => {
  const [model, site, { open }] = await Promise.all([startModel(t, clerk), startSite(t, PAGES), personsBrowser(t)]);
  const agent = { ...model.agent, holdBrowserMs: 1, policy: { askBeforeRequest: ["writes"] } };
  const { client, start, url, tokenFor } = await openConsole(t, agent);
  const ids = ["list", "row", "cents"];
  const ask = async (id) =>
    nextRequest(client, await start({ id, instruction: "Pay the bill", startUrl: `${site.url}/${id}` }));
  const requests = await Promise.all(ids.map(ask));
  const page = await open(`${url}/#token=${await tokenFor("Ann", "approver")}`, PHONE);
  for (const id of ids) await assertReadable(page, id, ["Acme Ltd", "310.00"]);
  assert.doesNotMatch(await page.locator("main").innerText(), /vendor_id|94712|31000|Memo|Bolt/);
  await assertAccessible(page);

  const card = cardOf(page, "list");
  const widthOfPicture = async () => (await card.getByRole("img").boundingBox()).width;
  const fitted = await widthOfPicture();
  await buttonOf(card, "Zoom").tap();
  assert.ok((await widthOfPicture()) >= fitted * 1.5);

  await browserGivenBack(client, "cents");
  iban = "GB33 BUKB 2020";
  await client.approve("cents");
  const second = await nextRequest(client, "cents", requests[2]);
  await page.goto(`${url}/tasks/cents/requests/${second.id}`);
  await assertReadable(page, "cents", ["DE89 3704 0044", "GB33 BUKB 2020"]);
  assert.doesNotMatch(await cardOf(page, "cents").innerText(), /310\.00/);
});
