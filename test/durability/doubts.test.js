// Doubts that outlive their tasks, judged by what the site received.
import assert from "node:assert/strict";
import { defineTool, toolsets } from "perdure";
import { z } from "zod";
import { ADMIN, assertAccessible, openConsole, personsBrowser } from "../support/console.js";
import { nextRequest } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const PHONE = { viewport: { width: 375, height: 700 }, hasTouch: true, isMobile: true };
const giveUp = ["finish", { status: "failure", result: "I saw no receipt." }];

/** Pays the invoice that its instruction names, or books it by a tool. It tries once, and then says what it saw. */
function clerk(view) {
  const [, verb, invoice] = /(Pay|Book) ([A-Z]-\d)/.exec(view.turns[0].text);
  const told = [...view.results.map(({ text }) => text), view.page].join("\n");
  if (/Paid |Booked|arrived/.test(told)) return [finish()];
  if (view.results.length > 0) return [giveUp];
  if (verb === "Book") return [["book", { invoice }]];
  return [view.fill('"Invoice"', invoice), view.fill('"Amount"', "100"), view.click('button "Pay"')];
}

longTest("doubts across tasks", async (t) => {
  const booked = [];
  const book = defineTool({
    name: "book",
    description: "Books an invoice.",
    schema: z.object({ invoice: z.string() }),
    timeoutMs: 300,
    execute: ({ invoice }) => (booked.push(invoice) === 1 ? never() : "Booked"),
  });
  const model = await startModel(t, clerk);
  const office = await openConsole(t, { ...model.agent, tools: [...toolsets.browser(), book] }, { slots: 3 });
  const { url, api, home, client, tokenFor } = office;
  const times = (invoice) => site.writes.filter(({ form }) => form.invoice === invoice).length;
  const failsFirst = ({ form }, response) => times(form.invoice) === 1 && Boolean(response.writeHead(504).end());
  let onPay = failsFirst;
  const site = await startSite(
    t,
    paymentRoutes((request, response) => onPay(request, response), FETCH_FORM),
  );
  const start = (id, instruction) => office.start({ id, instruction, startUrl: site.url });
  const run = async (id, instruction) => client.result(await start(id, instruction));
  const held = async (id, instruction) => nextRequest(client, await start(id, instruction));

  await t.test("a pruned task's doubt is shown whole, and settling it releases every task that waits", async () => {
    await run("a", "Pay A-1");
    await client.prune({ olderThanMs: 0 });
    const [{ proposal }] = await Promise.all([held("a2", "Pay A-1"), held("a3", "Pay A-1")]);
    assert.deepEqual(proposal.earlier.values[0], { name: "Invoice", value: "A-1" });
    assert.match((await home.run("doubts")).stdout, /^a .*POST.*\n.*Invoice: A-1[^]*settle a arrived --request \w+/);
    await assert.rejects(client.settle("a", "resend"), /has finished.*settle it as absent/);

    const { stderr } = await home.run("settle", "a", "arrived", "--by", "Ann");
    assert.match(stderr, /The task a\d was waiting[^]*The task a\d was waiting/);
    const results = await Promise.all(["a2", "a3"].map((id) => client.result(id)));
    assert.deepEqual([results.map(({ status }) => status), times("A-1")], [["success", "success"], 1]);
    await assert.rejects(client.settle("a", "absent"), /already settled as arrived by Ann/);
    const { result, audit } = await client.show("a");
    assert.deepEqual([result.writes[0].outcome, audit.find(({ type }) => type === "settled").by], ["answered", "Ann"]);
  });

  await t.test("absent lets only one of two waiting tasks pay, and the other can still be told not to", async () => {
    await run("b", "Pay B-1");
    await held("b2", "Pay B-1");
    await held("b3", "Pay B-1");
    const { released, stillWaiting } = await client.settle("b", "absent");
    assert.deepEqual([released, stillWaiting, (await client.result("b2")).status], [["b2"], ["b3"], "success"]);
    await client.settle("b3", "arrived");
    await client.result("b3");
    assert.equal(times("B-1"), 2);
  });

  await t.test("a tool's call in doubt holds the same call of another task, and no other call", async () => {
    await run("c", "Book C-1");
    await run("c2", "Book C-2");
    await held("c3", "Book C-1");
    assert.deepEqual(booked, ["C-1", "C-2"]);
    await client.settle("c3", "absent");
    assert.deepEqual([(await client.result("c3")).status, booked], ["success", ["C-1", "C-2", "C-1"]]);
    assert.deepEqual([await client.doubts(), (await client.result("c")).writes[0].settled], [[], "absent"]);
  });

  await t.test("a payment that was out when its workflow was terminated is a doubt", async () => {
    const out = latch();
    onPay = () => (out.open(), never());
    await start("d", "Pay D-1");
    await out.opened;
    onPay = failsFirst;
    await (await client.workflowOf("d")).terminate();
    await eventually(async () => (await client.doubts()).length > 0, "the doubt");
    await held("d2", "Pay D-1");
    assert.equal(times("D-1"), 1);
  });

  await t.test("the console lists it for everyone, and an approver settles it there", async () => {
    const viewer = await tokenFor("Vic", "viewer");
    const { json: listed } = await api("/api/doubts", { token: viewer });
    assert.deepEqual(listed, await client.doubts());
    const settle = async (task, token, body) => (await api(`/api/tasks/${task}/settle`, { token, body })).status;
    const refusals = [
      await settle("d", viewer, { answer: "arrived" }),
      await settle("d", ADMIN, { answer: "stop" }),
      await settle("d", ADMIN, { answer: "arrived", doubt: "unknown" }),
      await settle("d2", ADMIN, { answer: "absent" }),
      await settle("nobody", ADMIN, { answer: "absent" }),
    ];
    assert.deepEqual(refusals, [403, 400, 409, 409, 404]);

    const { open, complaints } = await personsBrowser(t);
    const page = await open(`${url}/doubts#token=${await tokenFor("Ann", "approver")}`, PHONE);
    await page.getByText("D-1", { exact: true }).waitFor();
    await page.getByRole("button", { name: "It arrived" }).tap();
    await assertAccessible(page);
    await page.getByRole("button", { name: "Yes, it arrived" }).tap();
    await page.getByText("1 waiting task can go on").waitFor();
    await client.result("d2");
    assert.deepEqual([times("D-1"), await client.doubts(), complaints], [1, [], []]);
  });
});
