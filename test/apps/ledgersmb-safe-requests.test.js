import assert from "node:assert/strict";
import { test } from "node:test";
import { FREIGHT, PAPER } from "./ledgersmb-invoices.js";
import { openLedger, POST, UPDATE } from "./ledgersmb-rig.js";
import { decisionsIn } from "./rig.js";

const actionsAskedAbout = ({ asked }) =>
  asked.map(({ proposal }) => proposal.request.fields.find(({ name }) => name === "action").value);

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
