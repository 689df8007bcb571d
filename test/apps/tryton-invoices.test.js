import assert from "node:assert/strict";
import { test } from "node:test";
import { following } from "./models.js";
import { startRelay } from "./relay.js";
import { assertNobodyAsked, assertSettledByPage, runOn } from "./rig.js";
import { draftInvoice, invoicesIn } from "./tryton-books.js";
import { enterInvoice, payInvoice, postInvoice, signIn } from "./tryton-clerks.js";
import { startTryton } from "./tryton.js";

const INVOICE = { supplier: "Harbour Paper", reference: "HP-7", total: 155.5 };
const ENTRY = { ...INVOICE, date: `01/01/${new Date().getUTCFullYear()}`, lines: [120, 35.5] };

const POST = /"model\.account\.invoice\.post"/;
const PAY_IN_FULL = /invoice\.pay\.execute.*"start":\{/;
const PAY_A_PART = /invoice\.pay\.execute.*"ask":\{/;
const PAID_OUT = [
  ["move.journal.type", "=", "cash"],
  ["debit", ">", 0],
];
const listOf = (model, domain) => `/#office/model/${model};domain=${encodeURIComponent(JSON.stringify(domain))}`;
const PAYMENTS = listOf("account.move.line", PAID_OUT);
const POSTED = listOf("account.invoice", [["state", "=", "posted"]]);

/** `work(stages, kills, policy)` runs a task. With `drafted`, the invoice has been entered already. */
async function openOffice(t, { drafted }) {
  const tryton = await startTryton(t, { invoicing: true });
  if (drafted) await draftInvoice(tryton, INVOICE);
  const relay = await startRelay(t, tryton.url);
  return {
    work: (stages, kills, policy, readable) =>
      runOn(t, relay, { model: following([signIn(tryton), ...stages]), kills, policy, readable }),
    isPosted: async () => (await invoicesIn(tryton))[0].state !== "draft",
    hasPayment: async () => (await invoicesIn(tryton))[0].payments.length > 0,
    async assertBooks(state, payment) {
      assert.deepEqual(await invoicesIn(tryton), [{ ...INVOICE, state, payments: [payment] }]);
      assert.equal((await tryton.all("account.move", "number")).length, 2, "one entry posts it, and one pays it");
    },
  };
}

test("killed in the menu and while entering lines, a task posts and pays the invoice once and asks nobody", async (t) => {
  const { work, assertBooks } = await openOffice(t, { drafted: false });
  const kills = [{ shown: /\]: Supplier Invoices/ }, { shown: /"Unit Price:".*: 35\.5/ }];
  const outcome = await work([enterInvoice(ENTRY), postInvoice(INVOICE), payInvoice(INVOICE)], kills);
  await assertBooks("paid", INVOICE.total);
  assertNobodyAsked(outcome);
  assert.deepEqual(
    outcome.result.writes.filter(({ operation, receipt }) => receipt && operation.includes("on_change")),
    [],
    "the lines of an unsaved invoice are no receipts",
  );
});

test("killed during a Post and a payment that arrived, a task posts and pays the invoice once", async (t) => {
  const { work, isPosted, hasPayment, assertBooks } = await openOffice(t, { drafted: true });
  const kills = [
    { answered: POST, booked: isPosted },
    { answered: PAY_IN_FULL, booked: hasPayment },
  ];
  const outcome = await work([postInvoice(INVOICE), payInvoice(INVOICE)], kills);
  await assertBooks("paid", INVOICE.total);
  assert.deepEqual(
    outcome.asked.map(({ write, decision }) => [write.control, decision]),
    kills.map(() => ['button "OK"', "arrived"]),
  );
});

test("killed during a Post that arrived, a task finds the invoice on its receipts page, and asks nobody", async (t) => {
  const { work, isPosted } = await openOffice(t, { drafted: true });
  const policy = { safeToRepeat: ["tryton"], receipts: [POSTED] };
  assertSettledByPage(await work([postInvoice(INVOICE)], [{ answered: POST, booked: isPosted }], policy), /HP-7/);
  assert.ok(await isPosted());
});

// Tryton itself would not pay a paid invoice again, but it takes any number of part payments.
test("killed during a part payment that arrived, a model that insists pays once, and nobody is asked", async (t) => {
  const { work, hasPayment, assertBooks } = await openOffice(t, { drafted: true });
  const kills = [{ answered: PAY_A_PART, booked: hasPayment }];
  const policy = { safeToRepeat: ["tryton"], receipts: [PAYMENTS] };
  const outcome = await work([postInvoice(INVOICE), payInvoice(INVOICE, 50)], kills, policy);
  assertSettledByPage(outcome, /Harbour Paper.*50\.00/);
  await assertBooks("posted", 50);
});

test("the approver of a Post sees the supplier and the total on a phone", async (t) => {
  const { work, isPosted } = await openOffice(t, { drafted: true });
  const policy = { askBeforeRequest: ["POST /office/* model.account.invoice.post"] };
  const { asked } = await work([postInvoice(INVOICE)], [], policy, [INVOICE.supplier, "155.50"]);
  assert.deepEqual([asked.length, await isPosted()], [1, true]);
});
