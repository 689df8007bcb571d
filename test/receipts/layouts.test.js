// Lists whose colours and buttons mean less than they seem to.
import assert from "node:assert/strict";
import { test } from "node:test";
import { replies } from "../support/clerks.js";
import { finish } from "../support/view.js";
import { inSession } from "../submissions/running.js";
import { endOf, fates, LISTED, openBank, pay, rowOf, tableOf } from "./bank.js";

const others = (count) => Array.from({ length: count }, (_, index) => ({ invoice: `X-${index}`, amount: 5 }));

async function endOnPaying(t, bank) {
  const site = await openBank(t, { fates: [fates.timedOut], ...bank });
  const model = replies(pay("R-1"), [finish("Paid.")]);
  return endOf(await inSession(t, site, model, { ...LISTED, person: () => "stop" }))[0];
}

for (const [why, count, selector, classOf, end] of [
  ["its place is even", 1, "tr:nth-child(odd)", () => "", "success"],
  ["every second row has its class", 7, ".c1", (_, index) => `c${index % 2}`, "success"],
  ["it alone has its class", 1, ".R-1", ({ invoice }) => invoice, "in_doubt"],
])
  test(`a row that is pink because ${why} is ${end === "success" ? "a" : "no"} receipt`, async (t) => {
    const row = (payment, index) => rowOf(payment).replace("<tr>", `<tr class="${classOf(payment, index)}">`);
    const list = (books) => `<style>${selector} { background: mistyrose }</style>${tableOf(books, row)}`;
    assert.equal(await endOnPaying(t, { before: others(count), list }), end);
  });

test("a Next button that only moves the selection turns no page, so an old twin is not counted twice", async (t) => {
  const before = [{ invoice: "R-1", amount: 100 }];
  const move = (rows) => `at.textContent = Math.min(+at.textContent + 1, ${rows})`;
  const list = (books) => `${tableOf(books)}<p id="at">1</p><button onclick="${move(books.length)}">Next</button>`;
  let shown;
  // The payment is lost, and somebody else makes another.
  const displaced = (_, response) => (shown.push(...others(1)), void response.writeHead(502).end());
  assert.equal(
    await endOnPaying(t, { fates: [displaced], before, list: (books) => list((shown = books)) }),
    "in_doubt",
  );
});
