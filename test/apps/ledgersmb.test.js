import assert from "node:assert/strict";
import { test } from "node:test";
import { makeHome } from "../support/home.js";
import { pdfOf } from "../support/pdf.js";
import { clerk } from "./ledgersmb-clerk.js";
import { startLedgerSmb } from "./ledgersmb.js";
import { startRelay } from "./relay.js";
import { assertNobodyAsked, decisionsIn, runOn } from "./rig.js";

const PAPER = {
  vendor: "Harbour Paper",
  number: "HP-7",
  total: 163.75,
  lines: [
    { amount: 120, memo: "Paper" },
    { amount: 35.5, memo: "Toner" },
    { amount: 8.25, memo: "Delivery" },
  ],
  file: { name: "HP-7.pdf", data: await pdfOf("Harbour Paper, invoice HP-7") },
};
const FREIGHT = { vendor: "Ridgeline Freight", number: "RF-31", total: 410, lines: [{ amount: 410, memo: "Pallets" }] };

const UPDATE = /^\/ap\.pl action=update&/;
const POST = /^\/ap\.pl action=post&/;

/** `book(invoice, options)` runs a task, and checks that the ledger then holds each invoice so far, once and whole. */
async function openLedger(t) {
  const ledger = await startLedgerSmb(t);
  const [relay, home] = [await startRelay(t, ledger.url), makeHome(t)];
  const expected = [];
  return {
    has: (invoice) => async () => (await ledger.invoices()).some(({ number }) => number === invoice.number),
    async book(invoice, options) {
      const { file, ...record } = invoice;
      const files = file ? [file] : [];
      const task = { instruction: `Book ${invoice.number}`, path: "/login.pl", files, model: clerk(ledger, invoice) };
      const outcome = await runOn(t, relay, { ...task, home, ...options });
      expected.push({ ...record, files });
      assert.deepEqual(await ledger.invoices(), expected);
      return outcome;
    },
  };
}

const actionsAskedAbout = ({ asked }) =>
  asked.map(({ proposal }) => proposal.request.fields.find(({ name }) => name === "action").value);

test("with no fault, an invoice of three lines is booked with its PDF, and nobody is asked", async (t) => {
  const { book } = await openLedger(t);
  assertNobodyAsked(await book(PAPER));
});

test("killed in the menu and while entering lines, a task books the invoice once and asks nobody", async (t) => {
  const { book } = await openLedger(t);
  assertNobodyAsked(await book(PAPER, { kills: [{ shown: /treeitem "Add Transaction"/ }, { shown: /"amount_3"/ }] }));
});

test("killed during a Post that arrived, a task books the invoice once and asks once", async (t) => {
  const { book, has } = await openLedger(t);
  const outcome = await book(PAPER, { kills: [{ answered: POST, booked: has(PAPER) }] });
  assert.deepEqual(decisionsIn(outcome), ["arrived"]);
});

test("killed during a Post that never arrived, a task books the invoice once and asks once", async (t) => {
  const { book, has } = await openLedger(t);
  const outcome = await book(PAPER, { kills: [{ sent: POST, booked: has(PAPER) }] });
  assert.deepEqual(decisionsIn(outcome), ["resend"]);
});

test("marking Update as safe leaves Post protected in a later task", async (t) => {
  const { book, has } = await openLedger(t);
  const first = await book(FREIGHT, { kills: [{ answered: UPDATE }], markSafe: true });
  const later = await book(PAPER, { kills: [{ answered: POST, booked: has(PAPER) }] });
  assert.deepEqual([first, later].map(decisionsIn), [["resend"], ["arrived"]]);
});

test("when writes need approval and a pattern names Update as safe, only Post is asked about", async (t) => {
  const { book } = await openLedger(t);
  const policy = { askBeforeRequest: ["writes"], safeToRepeat: ["POST /ap.pl action=update"] };
  assert.deepEqual(actionsAskedAbout(await book(FREIGHT, { policy })), ["post"]);
});

test("a safe pattern with a path alone does not let Post go without approval", async (t) => {
  const { book } = await openLedger(t);
  const policy = { askBeforeRequest: ["writes"], safeToRepeat: ["POST /ap.pl"] };
  assert.deepEqual(actionsAskedAbout(await book(FREIGHT, { policy })), ["update", "post"]);
});
