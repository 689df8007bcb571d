// A record is opened from a list by a route after the #, and is paid in a dialog whose request names only a wizard.
import assert from "node:assert/strict";
import { test } from "node:test";
import { field, jsonSent, openDesk, SEND_JSON } from "./by-hand.js";

/** An invoice gets its number with its first payment. The list then shows that number first. */
const PAGE = `<title>Invoices</title>${SEND_JSON}<main id="view"></main>
  <dialog id="box"><h3 id="caption"></h3>${field("Amount", "amount")}<button onclick="pay()">Confirm</button></dialog>
  <script>
    const invoices = [{ reference: "HP-7", number: "" }, { reference: "RF-31", number: "" }];
    const amount = box.querySelector("input");
    let [invoice, wizard] = [undefined, 0];
    function showList() {
      history.pushState(null, "", "#/invoices");
      const rows = invoices.map(({ number, reference }, index) =>
        "<tr><td>" + number + "<td><button onclick='show(" + index + ")'>" + reference + "</button><td>Open");
      view.innerHTML = "<table><tbody>" + rows.join("") + "</table>";
    }
    function show(index) {
      invoice = invoices[index];
      history.pushState(null, "", "#/invoices/" + (41 + index));
      view.innerHTML = "<button onclick='ask()'>Pay</button><button onclick='showList()'>Back</button>";
    }
    function ask() {
      invoice.number ||= String(901 + invoices.indexOf(invoice));
      caption.textContent = "Pay " + invoice.number;
      amount.value = "";
      box.showModal();
    }
    function pay() {
      send("/wizard", { wizard: ++wizard, amount: amount.value });
      box.close();
      amount.value = "";
    }
    showList();
  </script>`;

/** Pays 150 of the first invoice, and then enters the same amount for the invoice `next`. */
async function payAndEnter(t, next) {
  const { site, clerk } = await openDesk(t, { "/": PAGE, "POST /wizard": "Paid" });
  async function enter(reference) {
    await clerk.click(`button "${reference}"`);
    await clerk.click('button "Pay"');
    await clerk.fill({ Amount: "150" });
  }
  await enter("HP-7");
  await clerk.click('"Confirm"');
  await clerk.click('"Back"');
  await enter(next);
  return { clerk, amounts: () => jsonSent(site).map(({ amount }) => amount) };
}

test("an invoice is not paid again when it is opened from a row that its payment has changed", async (t) => {
  const { clerk, amounts } = await payAndEnter(t, "HP-7");
  await clerk.clickIsRefused('"Confirm"');
  assert.deepEqual(amounts(), ["150"]);
});

test("another invoice is paid the same amount unhindered", async (t) => {
  const { clerk, amounts } = await payAndEnter(t, "RF-31");
  await clerk.click('"Confirm"');
  assert.deepEqual(amounts(), ["150", "150"]);
});
