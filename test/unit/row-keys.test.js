import assert from "node:assert/strict";
import { test } from "node:test";
import { likelyKeyOf, plainValue } from "../../dist/src/batches/row-keys.js";

test("a number is the same however it is written, and a code or another currency is not", () => {
  for (const text of ["1250.50", "1,250.5", "1.250,50", "1 250,50", "1'250.50"])
    assert.equal(plainValue(text), "1250.5");
  assert.equal(new Set(["7", "007", "-7", "$7", "€7"].map(plainValue)).size, 5);
});

test("an identifier is proposed as the key, and never an amount, a date or a name", () => {
  const keyOf = (text, used = []) => {
    const [columns, ...rows] = text.split(" / ").map((line) => line.split(";"));
    return likelyKeyOf({ columns, rows: rows.map((cells) => ({ cells })) }, used);
  };
  assert.equal(keyOf("Due;Sum;No / 2027-01-02;10;R-1 / 2027-01-03;20;R-2"), "No");
  assert.equal(keyOf("IBAN;No / DE89370400440532013000;R-1"), "No");
  assert.equal(keyOf("No;Sum / 1001;10 / 1002;20"), "No");
  assert.equal(keyOf("Order;No / O-1;R-1 / O-2;R-2", ["no"]), "No");
  for (const sheet of ["Payee;Sum / Acme;1000 / Bolt;2000", "Sum;Payee / 10;Acme / 20;Bolt", "No;Sum / R-1;1 / R-1;2"])
    assert.equal(keyOf(sheet), undefined, sheet);
  for (const amount of ["EUR 10", "10 kr", "USD10.50", "(10.00)", "+10", "1,23,456.00", "1.000.000", "10.00 Euro"])
    assert.equal(keyOf(`Payee;Sum / Acme;${amount}`), undefined, amount);
});
