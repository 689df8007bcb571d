// A payment that another task makes again with another memo.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rememberingStore } from "../support/remembering.js";

const INVOICE = { names: ["inv7"], amounts: "100" };

async function after(how) {
  const office = rememberingStore();
  const old = office.task("old");
  await old.pay("INV-7 100 rent", how, INVOICE);
  await old.finish("failure");
  return office.task("next");
}

test("another task's doubt holds a payment with its reference and amount, and no other", async () => {
  const next = await after("doubt");
  assert.equal((await next.pay("INV-8 100 rent", "seen", { ...INVOICE, names: ["inv8"] })).do, "send");
  assert.equal((await next.pay("INV-7 250 rent", "seen", { ...INVOICE, amounts: "250" })).do, "send");
  assert.equal((await next.pay("INV-7 100 March", undefined, INVOICE)).do, "hold");
});

test("once that doubt has arrived, the model is told which one did, and send_again sends the other", async () => {
  const next = await after("doubt");
  await next.pay("INV-7 100 March", undefined, INVOICE);
  await next.answer("arrived");
  assert.match((await next.pay("INV-7 100 March", undefined, INVOICE)).why, /reworded repeat .* "old"/);
  next.journal.acknowledge(next.journal.news());
  next.journal.allowAgain(1);
  assert.equal((await next.pay("INV-7 100 March", "seen", INVOICE)).do, "send");
});

test("another task's answered payment holds back none in other words", async () => {
  assert.equal((await (await after("seen")).pay("INV-7 100 March", "seen", INVOICE)).do, "send");
});
