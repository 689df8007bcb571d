// A sheet as accounts payable would run it: behind a sign-in, with a routine, and with people who are slow or say no.
import assert from "node:assert/strict";
import { tools, toolsets } from "perdure";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { PAY_FORM, paymentRoutes, redirect, startSite } from "../support/site.js";
import { finish, refIn } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { giveUp, INSTRUCTION, orderIn } from "./desk.js";

const SIGN_IN = `<form method="post" action="/login"><label>User <input name="user" value="ann"></label>
  <label>Password <input type="password" name="password"></label><button>Sign in</button></form>`;

/** Fills the whole form in each time, in one batch with the press, and takes no for an answer only the second time. */
function clerk(view) {
  const { invoice, amount } = orderIn(view);
  if (view.shows(`Paid ${invoice}`)) return [finish("Paid.")];
  if (view.shows('button "Sign in"')) return [view.click('button "Sign in"')];
  if (view.shows("Still no")) return giveUp("It was rejected.");
  const fill = (name, value) => ({ action: "fill", ref: refIn(view.page, `"${name}"`), value });
  const press = { action: "click", ref: refIn(view.page, 'button "Pay"') };
  return [["browser_batch", { actions: [fill("Invoice", invoice), fill("Amount", amount), press] }]];
}

longTest("a sheet with approvals", async (t) => {
  const site = await startSite(t, {
    ...paymentRoutes(),
    "/": SIGN_IN,
    "POST /login": (_, response) => redirect(response, "/form"),
    "/form": PAY_FORM,
  });
  const model = await startModel(t, clerk);
  const { home, client } = await openOffice(t, {
    ...model.agent,
    tools: [...toolsets.browser(), tools.browser.batch({ actions: ["click", "fill"] })],
  });
  const { batches } = client;
  const { workflow } = (await client.services.temporal()).client;
  const paid = () => site.writes.flatMap(({ form }) => (form.invoice ? `${form.invoice} ${form.amount}` : []));
  const start = (rows, options) =>
    batches.start({
      ...{ name: "bills", instruction: INSTRUCTION, startUrl: site.url, key: "Invoice", routine: "pay" },
      file: { name: "bills.csv", data: ["Invoice;Amount", ...rows].join("\n") },
      policy: { askBeforeRequest: ["writes"] },
      ...options,
    });
  const taskOfRow = (index) => eventually(async () => (await batches.rows("bills"))[index].id, "the row to start");
  const rows = ["A-1;10,50", "A-2;20,50"];

  await t.test(
    "is asked about the payment alone, and records its routine though the browser was given back",
    async () => {
      await start(rows.slice(0, 1), { holdBrowserMs: 1 });
      const id = await taskOfRow(0);
      assert.equal((await nextRequest(client, id)).proposal.request.url, `${site.url}/pay`);
      const isBack = async () => !(await workflow.getHandle(id).describe()).raw.pendingActivities.length;
      await eventually(isBack, "the browser to be given back");
      await client.approve(id, { by: "Ann" });
      const { notes, recoveries } = await client.result(id);
      assert.deepEqual([notes, recoveries, paid()], [["The routine pay was recorded."], 0, ["A-1 10,50"]]);
      const { steps } = await client.routines.get("pay");
      assert.deepEqual(
        steps.map(({ target }) => target.name),
        ["Sign in", "Invoice", "Amount", "Pay"],
      );
    },
  );

  await t.test("tells the next approver of a rejection, also when the row is tried again", async () => {
    await start(rows, { holdBrowserMs: 60_000 });
    const id = await taskOfRow(1);
    const first = await nextRequest(client, id);
    await client.reject(id, { by: "Bo", reason: "No goods yet" });
    assert.equal((await nextRequest(client, id, first)).note, "Bo has already rejected this: No goods yet");
    await eventually(async () => (await batches.status("bills")).waiting === 1, "the row to count as waiting");
    const { stdout } = await home.run("status", "bills");
    assert.match(stdout, new RegExp(`A row waits: Pay invoice A-2[^]*Bo has already[^]*approve --request \\w+ ${id}`));
    await assert.rejects(client.approve("bills"), /"bills" is a batch/);
    await client.reject(id, { by: "Bo", reason: "Still no" });
    await batches.result("bills");
    const trail = (await client.audit(id)).map(({ type }) => type);
    assert.equal(trail.join(" "), "write asked decided write asked decided write");

    await assert.rejects(
      start(rows, { retryFailed: true, policy: undefined, resetSettings: true }),
      /was rejected, and would now run under other/,
    );
    assert.deepEqual((await batches.resume("bills", { retryFailed: true })).held, []);
    const again = await taskOfRow(1);
    assert.equal((await nextRequest(client, again)).note, "Bo rejected an earlier try of this row: Still no");
    await client.approve(again, { by: "Cy" });
    await batches.result("bills");
    assert.deepEqual([paid(), (await client.result(again)).notes], [["A-1 10,50", "A-2 20,50"], undefined]);
    const results = Buffer.from(await batches.export("bills")).toString();
    assert.match(results, /^Invoice;Amount;status;[^]*\nA-2;"20,50";success;.*;approved by Cy;1;0;/);
  });

  await t.test("says so if its rule matched nothing", async () => {
    await start([...rows, "A-3;30,50"], { policy: { askBeforeRequest: ["POST /payments"] } });
    const { stderr } = await home.run("attach", "bills");
    assert.match(stderr, /No approval rule matched, and POST \S+\/pay was sent unasked/);
  });
});
