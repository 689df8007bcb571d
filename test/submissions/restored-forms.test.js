// A form whose fields the page's own script has filled in, after a crash.
import assert from "node:assert/strict";
import { test } from "node:test";
import { enter, giveUp, replies, wasRefused } from "../support/clerks.js";
import { FIELDS, receipt, scriptedForm, sentTo } from "../support/site-parts.js";
import { openSite, shareOffice } from "./running.js";

const office = shareOffice();

test("what a page has filled in is not taken for the task's values once it is restored", async (t) => {
  const fields = `${FIELDS} <label>Journal <input name="journal"></label>`;
  // The second try is another request, so only the values can show that it is the same submission.
  let loads = 0;
  const page = () => `${scriptedForm(`() => post("/pay?load=${++loads}")`, { fields })}
    <script>document.forms[0].journal.value = "Expenses"</script>`;
  const site = await openSite(t, { "/": page, "POST /pay": receipt });
  const pay = (view) => [...enter(view, { Invoice: "A-1", Amount: "100" }), view.click('button "Pay"')];
  const payAgain = (view) => (wasRefused(view) || sentTo(site).length > 1 ? [giveUp()] : pay(view));
  const run = await office.run(site, replies(pay, office.crash, payAgain));
  assert.deepEqual([sentTo(site).length, run.refusals.length, run.result.recoveries], [1, 1, 1]);
});
