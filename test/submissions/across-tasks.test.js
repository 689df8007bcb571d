// What one task has sent, and what that means for the next.
import assert from "node:assert/strict";
import { test } from "node:test";
import { longTest } from "../support/long.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { giveUp, insisting, pay, replies, sendAgain, wasRefused } from "../support/clerks.js";
import { inOrder, invoicesPaid, receipt, scriptedForm, sentTo, timeOut } from "../support/site-parts.js";
import { openSite, questions, shareOffice } from "./running.js";

const office = shareOffice();

const doubtsAt = async (site) => (await office.client.doubts()).filter(({ url }) => url.startsWith(`${site.url}/`));

/** A site, and the id of a task that got a 504 for its payment there and gave up. */
async function leaveDoubt(t) {
  const site = await openSite(t, { "/": scriptedForm(), "POST /pay": inOrder(timeOut, receipt) });
  const { result } = await office.run(site, insisting({ tries: 1 }));
  return { site, task: result.id };
}

test("a doubt outlives its task, and holds the same payment in another until a person has settled it", async (t) => {
  const { site } = await leaveDoubt(t);
  const stopped = await office.run(site, insisting(), { person: () => "stop" });
  assert.deepEqual([invoicesPaid(site), questions(stopped), stopped.result.reason], [["A-1"], ["repeat"], "in_doubt"]);
  assert.equal((await doubtsAt(site)).length, 1);
  const settled = await office.run(site, insisting());
  assert.deepEqual([invoicesPaid(site), questions(settled), await doubtsAt(site)], [["A-1"], ["repeat"], []]);
});

longTest("a doubt of another task does not hold a different payment from the same form", async (t) => {
  const { site } = await leaveDoubt(t);
  const run = await office.run(site, insisting({ invoice: "B-2" }));
  assert.deepEqual([invoicesPaid(site), questions(run), run.refusals], [["A-1", "B-2"], [], []]);
});

longTest(
  "the command lists a doubt, and once that is settled as arrived only a person can have it sent again",
  async (t) => {
    const { site, task } = await leaveDoubt(t);
    const listing = await office.home.run("doubts", "--json");
    assert.equal(listing.code, 0, listing.stderr);
    const [{ id, method, url, control }, ...others] = listing.json.filter((doubt) => doubt.task === task);
    assert.deepEqual(
      [typeof id, method, url, control, others],
      ["string", "POST", `${site.url}/pay`, 'button "Pay"', []],
    );
    const settling = await office.home.run("settle", task, "arrived");
    assert.deepEqual([settling.code, await doubtsAt(site)], [0, []], settling.stderr);

    const insisted = await office.run(site, insisting({ tries: 1 }));
    assert.deepEqual([invoicesPaid(site), questions(insisted), insisted.refusals.length], [["A-1"], [], 1]);
    const again = (view) => [sendAgain("I saw no receipt."), ...pay("A-1")(view)];
    const forced = await office.run(site, replies(pay("A-1"), again, [giveUp()]), { person: () => "stop" });
    assert.deepEqual([invoicesPaid(site), questions(forced)], [["A-1"], ["repeat"]]);
  },
);

longTest("once a doubt is settled as absent, another task sends the payment unasked", async (t) => {
  const { site, task } = await leaveDoubt(t);
  await office.client.settle(task, "absent");
  assert.deepEqual(await doubtsAt(site), []);
  const run = await office.run(site, insisting());
  assert.deepEqual([invoicesPaid(site), questions(run), run.refusals], [["A-1", "A-1"], [], []]);
});

const HELP_DESK = {
  "/": `${scriptedForm()}<button onclick="report(() => post('/tickets/9/close', ''))">Close ticket</button>`,
  "POST /pay": receipt,
  "POST /tickets/9/close": "Closed",
};

longTest(
  "a bill that a failed task has booked is not booked by the next, whose model is told and does the rest",
  async (t) => {
    const site = await openSite(t, HELP_DESK);
    await office.run(site, replies(pay("A-1"), [giveUp("The ticket would not open.")]));
    const run = await office.run(
      site,
      replies(pay("A-1"), (view) => [view.click('"Close ticket"')], [finish()]),
    );
    assert.deepEqual([invoicesPaid(site), sentTo(site, "/tickets").length], [["A-1"], 1]);
    assert.deepEqual([wasRefused(run.views[1]), questions(run), run.result.status], [true, [], "success"]);
  },
);

longTest("what a successful task has paid may be paid again, as rent is each month", async (t) => {
  const site = await openSite(t, HELP_DESK);
  await office.run(site, insisting());
  const run = await office.run(site, insisting());
  assert.deepEqual([invoicesPaid(site), questions(run), run.refusals], [["A-1", "A-1"], [], []]);
});

longTest(
  "rows of a batch that are in doubt, whether they have ended or wait for a person, hold up no other row",
  async (t) => {
    const { client } = office;
    const site = await openSite(t, {
      "/": scriptedForm(),
      "POST /pay": (request, response) =>
        (["R-2", "R-3"].includes(request.form.invoice) ? timeOut : receipt)(request, response),
    });
    const invoices = ["R-1", "R-2", "R-3", "R-4", "R-5"];
    const payers = new Map(
      invoices.map((invoice) => [invoice, insisting({ invoice, tries: invoice === "R-2" ? 1 : 2 })]),
    );
    office.employ((view) => payers.get(/Pay (R-\d)/.exec(view.turns[0].text)[1])(view, site));
    const file = { name: "rows.csv", data: ["Invoice", ...invoices].join("\n") };
    await client.batches.start({
      name: "rows",
      file,
      instruction: "Pay {{Invoice}}",
      startUrl: site.url,
      concurrency: 1,
    });
    const statuses = async () => (await client.batches.rows("rows")).map(({ status }) => status);
    await eventually(async () => (await statuses()).at(-1) === "success", "the last row");
    assert.deepEqual(await statuses(), ["success", "failure", "waiting", "success", "success"]);
    await client.settle((await client.batches.rows("rows"))[2].id, "arrived");
    await client.batches.result("rows");
    assert.deepEqual(invoicesPaid(site), invoices);
  },
);
