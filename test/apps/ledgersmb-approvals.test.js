import assert from "node:assert/strict";
import { test } from "node:test";
import { PAPER } from "./ledgersmb-invoices.js";
import { openLedger } from "./ledgersmb-rig.js";

const RULES = {
  request: { askBeforeRequest: ["writes"], safeToRepeat: ["POST /ap.pl action=update"] },
  control: { askBefore: ["Post"] },
};

for (const [name, policy] of Object.entries(RULES))
  test(`under a ${name} rule, an approval that comes after the browser was given back posts the invoice`, async (t) => {
    const { book } = await openLedger(t);
    const { asked } = await book(PAPER, { policy, late: true, readable: [PAPER.vendor, "163.75"] });
    assert.deepEqual(
      asked.map(({ proposal }) => proposal.differences),
      [undefined],
    );
    const { entered, tables } = asked[0].proposal.overview;
    assert.deepEqual(entered.map(({ value }) => value).slice(0, 2), [PAPER.vendor, PAPER.number]);
    assert.deepEqual(
      tables[0].rows.slice(0, 3).map((row) => [row[0], row.at(-1)]),
      PAPER.lines.map(({ amount, memo }) => [amount.toFixed(2), memo]),
    );
  });
