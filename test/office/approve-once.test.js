// One approval for a whole sheet, and caps on what may be approved.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { browserGivenBack, makeHome, nextRequest } from "../support/home.js";
import { buttonOf, PHONE } from "../support/inbox.js";
import { longTest } from "../support/long.js";
import { openOffice } from "../support/office.js";
import { PAY_FORM, paymentRoutes, startSite } from "../support/site.js";
import { startModel } from "../support/model.js";
import { stubbornPayer } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { csvOf, giveUp, INSTRUCTION, openDesk } from "./desk.js";

const WRITES = { askBeforeRequest: ["writes"] };
const givesUp = (_, { results }) => {
  const refusal = results.find(({ text }) => /did not approve/.test(text));
  return refusal && giveUp(refusal.text);
};
const sheetOf = (site, rows, more) => ({
  ...{ name: "bills", instruction: INSTRUCTION, startUrl: site.url, key: "Invoice", policy: WRITES, approveOnce: true },
  ...{ file: { name: "bills.csv", data: csvOf(...rows) }, ...more },
});
const waitingIn = (client) => eventually(async () => (await client.reader.requests())[0], "a request");

test("a sheet takes one answer, rows can be struck out, and a row with the first row's amount is asked about", async (t) => {
  const slip = (order, view) =>
    givesUp(order, view) ?? (order.invoice === "A-2" ? stubbornPayer(site, "A-2", "100")(view) : undefined);
  const { site, model, paid } = await openDesk(t, { quirk: slip });
  const [{ url, client, tokenFor }, { open, complaints }] = await Promise.all([
    openConsole(t, model.agent),
    personsBrowser(t),
  ]);
  const rows = ["A-1,100", "A-2,200", "A-3,300.50", "A-4,400", "A-5,500"];
  await client.batches.start(sheetOf(site, rows, { maxFailures: 2 }));
  const page = await open(`${url}/#token=${await tokenFor("Ann", "approver")}`, PHONE);
  const sheet = page.getByRole("region", { name: "The sheet" });
  await sheet.getByText("5 rows, with a total of 1,500.50 under Amount").waitFor();
  assert.match(await sheet.innerText(), /A-1\s+100[^]*A-5\s+500/);
  for (const row of [5, 6]) await sheet.getByRole("checkbox", { name: `Approve row ${row}` }).tap();
  await sheet.getByText("3 rows, with a total of 600.50 under Amount").waitFor();
  await assertAccessible(page);
  if (process.env.CARDS) await page.screenshot({ path: `${process.env.CARDS}/sheet.png`, fullPage: true });
  await buttonOf(page, "Approve").tap();

  await page.getByText('"Amount" has "100", and the sheet has "200".').waitFor();
  const { task, request } = await waitingIn(client);
  await eventually(async () => (await client.batches.status("bills")).failed === 2, "the struck rows to end");
  await client.reject(task, { request: request.id });
  await client.batches.result("bills");
  const results = (await client.batches.rows("bills")).map(({ result }) => result);
  assert.deepEqual(paid(), ["A-1 100", "A-3 300.50"]);
  assert.deepEqual(
    results.map(({ reason }) => reason),
    [undefined, "gave_up", undefined, "struck_out", "struck_out"],
  );
  assert.match(results[2].approvals[0].text, /^With the whole sheet/);
  assert.deepEqual(
    [results[2].approvals[0].by, results[3].result, results[3].steps],
    ["Ann", "Ann has struck this row out of the sheet.", 0],
  );
  assert.deepEqual(complaints, []);
});

test("a control that is malformed, or that no rule would bring about, starts nothing", async (t) => {
  const [{ flags, paid }, home] = [await openDesk(t), makeHome(t)];
  const file = home.file("bills.csv", csvOf("A-1,100"));
  for (const [more, why] of [
    [["--approve-once"], /no rule asks for one/],
    [["--ask-before", "Pay", "--tier", "1,000=2"], /Give an amount and a number of approvers/],
    [["--ask-before", "Pay", "--cap", "50 XYZ/day"], /must be a currency's code/],
    [["--ask-before", "Pay", "--tier", "1000 eur=1:directors"], /1 approver of the group directors.*nobody could/],
  ]) {
    const { code, stderr } = await home.run("batch", file, INSTRUCTION, ...flags, ...more);
    assert.match(stderr, why);
    assert.deepEqual([code, paid()], [2, []]);
  }
});

longTest("a rejected sheet stops, and an approved one does not cover a cell that is changed afterwards", async (t) => {
  const { site, model, paid } = await openDesk(t, { quirk: givesUp });
  const { client } = await openOffice(t, model.agent);
  await client.batches.start(sheetOf(site, ["A-1,100", "A-2,200", "A-3,300"]));
  await client.reject((await waitingIn(client)).task);
  assert.deepEqual([(await client.batches.result("bills")).state, paid()], ["stopped", []]);

  await client.batches.resume("bills");
  const { task } = await waitingIn(client);
  await client.batches.stop("bills");
  await assert.rejects(client.approve(task, { strike: [2] }), /has no row 2/);
  await client.approve(task);
  await client.batches.result("bills");
  await client.batches.start(sheetOf(site, ["A-1,100", "A-2,200", "A-3,9000"]));
  const again = await waitingIn(client);
  assert.match(again.request.summary, /^This approves 1 row, with a total of 9,000.00/);
  assert.deepEqual(paid(), ["A-2 200"]);
});

longTest("two workers that race for a day's cap keep to it, and so does a worker that replaces them", async (t) => {
  const { site, model, paid } = await openDesk(t, { quirk: givesUp });
  const home = makeHome(t);
  const agent = { ...model.agent, policy: { ...WRITES, caps: [{ per: "day", amount: 250 }] } };
  const hire = () => home.worker(agent, { flags: ["--slots", "2"] });
  const [client, ...workers] = await Promise.all([home.client(), hire(), hire()]);
  const start = async (id, amount) =>
    (await client.start({ id, instruction: `Pay invoice ${id}, for ${amount}.`, startUrl: site.url })).id;
  const ids = await Promise.all(["A-1", "A-2", "A-3", "A-4"].map((id) => start(id, 100)));
  await Promise.all(ids.map((id) => nextRequest(client, id)));
  await Promise.all(ids.map((id) => client.approve(id)));
  const results = await Promise.all(ids.map((id) => client.result(id)));
  assert.equal(paid().length, 2);
  assert.equal(results.filter(({ result }) => /over the cap of 250.00 for the day/.test(result)).length, 2);

  for (const worker of workers) worker.kill("SIGKILL");
  await hire();
  assert.match((await client.result(await start("B-1", 60))).result, /of which 200.00 has been approved/);
  assert.deepEqual(
    (await client.audit("B-1")).filter(({ request }) => request).map(({ type }) => type),
    ["barred"],
  );
  await nextRequest(client, await start("B-2", 50));
});

longTest("a waiting task keeps its browser until another needs the slot", async (t) => {
  const { site, model, paid } = await openDesk(t);
  const { client, start } = await openOffice(t, model.agent, { slots: 1 });
  const order = (id) => start({ id, instruction: `Pay invoice ${id}, for 10.`, startUrl: site.url, policy: WRITES });
  await nextRequest(client, await order("A-1"));
  const handle = await client.workflowOf("A-1");
  const activities = async () =>
    (await handle.describe()).raw.pendingActivities.map(({ activityType }) => activityType.name);
  await eventually(async () => (await activities()).includes("awaitDemand"), "the task to offer its slot");
  assert.ok((await activities()).includes("lease"));
  await nextRequest(client, await order("A-2"));
  await browserGivenBack(client, "A-1");
  for (const id of ["A-1", "A-2"]) await client.approve(id);
  await Promise.all(["A-1", "A-2"].map((id) => client.result(id)));
  assert.deepEqual(paid(), ["A-1 10", "A-2 10"]);
});

longTest(
  "a balance that an admin has had ignored needs no second approval, but a new payee or fee still does",
  async (t) => {
    let [balance, fee, payee] = [900, 1, "Acme"];
    const site = await startSite(
      t,
      paymentRoutes(
        undefined,
        () =>
          `<h3>Balance</h3><p>${balance}.00 EUR</p><h3>Charges</h3><p>${fee}.00 EUR</p><p>To ${payee}</p>${PAY_FORM}`,
      ),
    );
    const model = await startModel(t, (view) =>
      stubbornPayer(site, /Pay (\S+)/.exec(JSON.stringify(view.turns) + view.system)[1], "10")(view),
    );
    const { client, start } = await openOffice(t, { ...model.agent, holdBrowserMs: 1 });
    const approveLate = async (id, change) => {
      const first = await nextRequest(
        client,
        await start({ id, instruction: `Pay ${id} now`, startUrl: site.url, policy: WRITES }),
      );
      await browserGivenBack(client, id);
      change();
      await client.approve(id);
      const isNext = async () => {
        const { result, pending } = await client.status(id);
        return result ?? pending.find((each) => each.id !== first.id);
      };
      return eventually(isNext, "a second request, or the end");
    };
    const second = await approveLate("A-1", () => balance--);
    assert.deepEqual(
      second.proposal.differences.map(({ part }) => part),
      ['the numbers in "Balance # EUR"'],
    );
    await client.approve("A-1", { ignoreDifferences: true });
    await client.result("A-1");
    assert.equal((await approveLate("A-2", () => balance--)).status, "success");
    const third = await approveLate("A-3", () => ([balance, payee] = [1, "Evil"]));
    assert.deepEqual(third.proposal.differences, [{ name: "", was: "To Acme", now: "To Evil" }]);
    await assert.rejects(
      client.approve("A-3", { ignoreDifferences: true }),
      /no difference that a site rule could ignore/,
    );
    assert.equal((await approveLate("A-4", () => fee++)).proposal.differences[0].now, "2.00 EUR");
    assert.deepEqual(
      (await client.sites.list()).map(({ kind }) => kind),
      ["varies"],
    );
  },
);
