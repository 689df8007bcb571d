// Receipts where a store, a workflow or a crash plays a part.
import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { giveUp, insisting, latest, replies } from "../support/clerks.js";
import { longTest } from "../support/long.js";
import { scriptedForm } from "../support/site-parts.js";
import { finish } from "../support/view.js";
import { eventually, never } from "../support/waiting.js";
import { questions, shareOffice } from "../submissions/running.js";
import { endOf, fates, finder, LISTED, openBank, pay, receiptsOf, tableOf } from "./bank.js";

const { booked, timedOut, lost, refused } = fates;
const claim = [finish("Paid.")];
const { policy } = LISTED;
const office = shareOffice({ receiptWaitMs: 0, holdBrowserMs: 500 });

test("the page on which the model found a receipt settles the next doubt with no model", async (t) => {
  const site = await openBank(t, { fates: [timedOut] });
  const first = await office.run(site, insisting(), { look: finder("A-1") });
  const second = await office.run(site, insisting({ invoice: "A-2" }));
  assert.deepEqual(
    [receiptsOf(first), receiptsOf(second), second.looks, questions(second)],
    [["model"], ["page"], [], []],
  );
  assert.deepEqual(
    [site.paid(), endOf(second)],
    [
      ["A-1", "A-2"],
      ["success", true],
    ],
  );
  const { audit } = await office.client.show(second.result.id);
  assert.deepEqual(
    audit.filter(({ type }) => type === "settled").map(({ decision, by }) => [decision, by]),
    [["arrived", "a receipts page"]],
  );
  assert.equal(audit.findLast(({ type, receipt }) => type === "write" && receipt).receipt.url, `${site.url}/payments`);
});

test("a search that found a receipt is kept with a placeholder, and a page of one record is not kept", async (t) => {
  const list = (books, { query }) => tableOf(books.filter(({ invoice }) => invoice === query.get("q")));
  for (const [path, way] of [
    ["/payments?q=A-1", "page"],
    ["/payments/4711", "person"],
  ]) {
    const site = await openBank(t, {
      fates: [timedOut],
      list,
      routes: (books) => ({ "/payments/4711": () => tableOf(books) }),
    });
    const look = (view) => (view.number === 1 ? [["browser_navigate", { url: site.url + path }]] : finder("A-1")(view));
    assert.deepEqual(receiptsOf(await office.run(site, insisting(), { look })), ["model"]);
    assert.deepEqual(receiptsOf(await office.run(site, insisting({ invoice: "A-2" }))), [way]);
  }
});

test("a request is withdrawn when its receipt turns up, also after the browser was given back", async (t) => {
  let book;
  const site = await openBank(t, {
    fates: [(later, response) => ((book = later), void response.writeHead(504).end())],
  });
  const { client } = office;
  office.employ(replies(pay("R-1"), claim));
  const { id } = await client.start({ instruction: "Work", startUrl: site.url, policy });
  await eventually(async () => (await client.status(id)).pending.length > 0, "the request");
  const asked = site.readings();
  await eventually(() => site.readings() > asked, "a further look");
  book();
  const result = await client.result(id);
  assert.deepEqual([endOf({ result }), receiptsOf({ result }), site.writes.length], [["success", true], ["page"], 1]);
  assert.match((await client.show(id)).audit.find(({ type }) => type === "withdrawn").receipt.text, /R-1/);
});

test("another task's doubt is settled by the count that was taken before it was sent", async (t) => {
  const site = await openBank(t, { fates: [timedOut] });
  await office.run(site, replies(pay("A-1"), [giveUp()]), { policy });
  const run = await office.run(site, insisting(), { policy });
  assert.deepEqual([run.result.status, site.paid(), questions(run), run.looks], ["success", ["A-1"], [], []]);
  assert.deepEqual(
    (await office.client.doubts()).filter(({ url }) => url.startsWith(site.url)),
    [],
  );
});

test("if another task has just sent a twin that the list had not shown yet, only a person can say", async (t) => {
  const site = await openBank(t, {
    fates: [booked, lost],
    list: (books) => tableOf(site.writes.length > 1 ? books : []),
  });
  await office.run(site, replies(pay("R-1"), claim), { policy });
  const run = await office.run(site, replies(pay("R-1"), claim), { policy, person: () => "stop" });
  assert.deepEqual([endOf(run)[0], run.looks], ["in_doubt", []]);
  assert.match(run.asked[0].summary, /may be that of another submission/);
});

test("a replay that ends with no call of the model does not succeed when its payment is refused", async (t) => {
  const site = await openBank(t, { fates: [booked, refused] });
  const task = (ref) => ({ instruction: "Pay 100 for {{ref}}", inputs: { ref }, routine: "refusable", summary: false });
  assert.equal(endOf(await office.run(site, replies(pay("R-1"), claim), task("R-1")))[0], "success");
  const run = await office.run(site, replies(claim), task("R-2"));
  assert.deepEqual([endOf(run)[0], site.writes.map(({ form }) => form.invoice)], ["refused", ["R-1", "R-2"]]);
});

test("a payment that could not be sent, since the site was down, is no success until it has been", async (t) => {
  for (const [tries, ending, paid] of [
    [[], "refused", []],
    [[pay("R-1")], "success", ["R-1"]],
  ]) {
    const routes = () => ({ "/": (_, response) => (response.setHeader("connection", "close"), scriptedForm()) });
    const site = await openBank(t, { fates: [booked], routes });
    const { server, url } = site;
    const whileDown = async (view) => (
      server.close().closeAllConnections(),
      await once(server, "close"),
      pay("R-1")(view)
    );
    const onceUp = async () => (await once(server.listen(new URL(url).port, "127.0.0.1"), "listening"), claim);
    const run = await office.run(site, replies(whileDown, onceUp, ...tries, claim));
    assert.deepEqual([endOf(run)[0], site.paid(), questions(run)], [ending, paid, []]);
    assert.match(latest(run.views[2]), /not accepted as done[^]*did not arrive/);
  }
});

longTest("a payment that was out when its worker was killed is settled by the list", async (t) => {
  const site = await openBank(t, { fates: [(book) => (book(), office.crash(), never())] });
  const run = await office.run(site, insisting(), { policy });
  assert.deepEqual(
    [endOf(run), receiptsOf(run), site.paid(), questions(run)],
    [["success", true], ["page"], ["A-1"], []],
  );
});

test("a request that a person says saves nothing, when asked at the finish, does not stand in the way", async (t) => {
  const buttons = `<button>Pay</button> <button type="button" onclick="post('/preview')">Preview</button>`;
  const routes = () => ({
    "/": scriptedForm(undefined, { buttons }),
    "POST /preview": (_, response) => lost(_, response),
  });
  const site = await openBank(t, { fates: [booked], routes });
  const preview = (view) => [view.click('button "Preview"')];
  const run = await office.run(site, replies(pay("R-1"), preview, claim), {
    person: () => ["resend", { markSafe: true }],
  });
  assert.deepEqual([endOf(run)[0], questions(run), site.paid(), run.views.length], ["success", ["repeat"], ["R-1"], 3]);
});
