import assert from "node:assert/strict";
import { test } from "node:test";
import { pdfOf } from "../support/pdf.js";
import { PAPER } from "./ledgersmb-invoices.js";
import { openLedger, POST } from "./ledgersmb-rig.js";
import { assertNobodyAsked, assertSettledByPage, decisionsIn } from "./rig.js";

const INVOICES =
  "/invoice.pl?action=invoice_search&entity_class=1&open=1&closed=1&col_invnumber=1&col_transdate=1&col_entity_name=1&col_amount=1";
const INVOICE = { ...PAPER, file: { name: "HP-7.pdf", data: await pdfOf("Harbour Paper, invoice HP-7") } };

test("with no fault, an invoice of three lines is booked with its PDF, and nobody is asked", async (t) => {
  const { book } = await openLedger(t);
  assertNobodyAsked(await book(INVOICE));
});

test("with no fault and a receipts page, the result is verified", async (t) => {
  const { book } = await openLedger(t);
  const { result } = await book(INVOICE, { policy: { receipts: [INVOICES] } });
  assert.equal(result.verified, true);
});

test("killed in the menu and while entering lines, a task books the invoice once and asks nobody", async (t) => {
  const { book } = await openLedger(t);
  assertNobodyAsked(await book(INVOICE, { kills: [{ shown: /treeitem "Add Transaction"/ }, { shown: /"amount_3"/ }] }));
});

test("killed during a Post that arrived, a task finds the invoice on its receipts page, and asks nobody", async (t) => {
  const { book, has } = await openLedger(t);
  const outcome = await book(INVOICE, {
    kills: [{ answered: POST, booked: has(INVOICE) }],
    policy: { receipts: [INVOICES] },
  });
  assertSettledByPage(outcome, /Harbour Paper \| HP-7 \| 163\.75/);
});

test("killed during a Post that never arrived, a task books the invoice once and asks once", async (t) => {
  const { book, has } = await openLedger(t);
  const outcome = await book(INVOICE, { kills: [{ sent: POST, booked: has(INVOICE) }] });
  assert.deepEqual(decisionsIn(outcome), ["resend"]);
});
