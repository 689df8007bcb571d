import assert from "node:assert/strict";
import { makeHome } from "../support/home.js";
import { clerk } from "./ledgersmb-clerk.js";
import { startLedgerSmb } from "./ledgersmb.js";
import { startRelay } from "./relay.js";
import { runOn } from "./rig.js";

export const UPDATE = /^\/ap\.pl action=update&/;
export const POST = /^\/ap\.pl action=post&/;

/** `book(invoice, options)` runs a task, and checks that the ledger then holds each invoice so far, once and whole. */
export async function openLedger(t) {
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
