import assert from "node:assert/strict";
import { test } from "node:test";
import { BILLS, openSheet } from "./ledgersmb-sheet.js";

test("with --approve-once a sheet takes one answer, and a row with a wrong amount is asked about", async (t) => {
  const { run, asked, booked } = await openSheet(t, { "HP-5": BILLS[0][1] });
  await run("--approve-once", ({ summary }) => (summary.startsWith("This approves") ? "approve" : "reject"));
  assert.match(asked[0].summary, /^This approves 8 rows, with a total of 1,584.00 under Amount/);
  assert.deepEqual(
    asked.slice(1).map(({ note }) => /has "110.50", and the sheet has "210.5"/.test(note) || note),
    [true],
  );
  assert.deepEqual(await booked(), BILLS.toSpliced(4, 1));
});
