import assert from "node:assert/strict";
import { test } from "node:test";
import { BILLS, openSheet } from "./ledgersmb-sheet.js";

test("each invoice of a sheet is approved once, late, and booked once", async (t) => {
  const { run, asked, booked } = await openSheet(t);
  const rows = await run("", () => "approve");
  assert.deepEqual(
    rows.map(({ status }) => status),
    Array(8).fill("success"),
    JSON.stringify(rows),
  );
  assert.deepEqual([asked.length, await booked()], [8, BILLS]);
});
