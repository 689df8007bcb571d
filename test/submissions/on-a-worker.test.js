// Faults that only a worker meets in full: its proxy sees a connection drop, and Temporal limits what it can record.
import assert from "node:assert/strict";
import { longTest } from "../support/long.js";
import { finish } from "../support/view.js";
import { giveUp, insisting, replies, waitWhile } from "../support/clerks.js";
import {
  answer,
  hangUp,
  inOrder,
  invoicesPaid,
  receipt,
  SCRIPT,
  scriptedForm,
  timeOut,
} from "../support/site-parts.js";
import { openSite, questions, reported, shareOffice } from "./running.js";

const office = shareOffice({ leaseTimeoutMs: 10_000 });

for (const [name, path] of Object.entries({
  "a session id": '"/pay;jsessionid=" + crypto.randomUUID().replaceAll("-", "")',
  "a UUID": '"/payments/" + crypto.randomUUID()',
}))
  for (const [who, { pageTries, tries, asked }] of Object.entries({
    "the model": { pageTries: 1, tries: 3, asked: ["repeat"] },
    "the page": { pageTries: 3, tries: 1, asked: [] },
  }))
    longTest(`after a dropped connection, ${who} cannot pay again at a path with ${name} that is new`, async (t) => {
      const take = inOrder(hangUp, receipt);
      const site = await openSite(t, {
        "/": scriptedForm(`() => retrying(() => post(${path}), ${pageTries})`),
        "POST /pay;*": take,
        "POST /payments/*": take,
      });
      const run = await office.run(site, insisting({ tries }));
      assert.deepEqual([invoicesPaid(site), questions(run)], [["A-1"], asked]);
    });

/** One press sends `total` different items, `atOnce` at a time. */
const burst = (total, atOnce) => `<button onclick="report(sendAll)">Send all</button>${SCRIPT}<script>
  async function sendAll() {
    for (let first = 0; first < ${total}; first += ${atOnce}) {
      const items = Array.from({ length: ${atOnce} }, (_, index) => first + index);
      await Promise.allSettled(items.map((item) => post("/items/" + item, "item=" + item)));
    }
    return "Over";
  }</script>`;

const sender = (ending) =>
  replies(
    (view) => [view.click('"Send all"')],
    (view) => [view.shows("Working") ? waitWhile("Working") : ending],
  );

const itemsAt = (site) => ({
  received: site.writes.length,
  different: new Set(site.writes.map(({ body }) => body)).size,
});

longTest("600 writes from one press all arrive, once each", async (t) => {
  const site = await openSite(t, { "/": burst(600, 600), "POST /items/*": answer(204) });
  const run = await office.run(site, sender(finish()));
  assert.deepEqual(itemsAt(site), { received: 600, different: 600 });
  assert.deepEqual([reported(run, "/items"), questions(run)], [Array(600).fill("answered"), []]);
});

longTest("with 3,200 writes in doubt a task goes on, or fails with a reason", async (t) => {
  const site = await openSite(t, { "/": burst(3200, 100), "POST /items/*": timeOut });
  const { result, views } = await office.run(site, sender(giveUp("All failed.")), { timeoutMs: 240_000 });
  const { received, different } = itemsAt(site);
  assert.equal(received, different);
  assert.equal(result.status, "failure");
  // Once some are in doubt, a later one whose id the page never showed is taken for the page's own copy, and is dropped.
  const doubts = result.writes.filter(({ outcome }) => outcome === "in_doubt").length;
  if (views.at(-1).shows("Over")) assert.deepEqual([doubts, result.result], [received, "All failed."]);
  else assert.ok(result.reason && result.result, JSON.stringify({ ...result, writes: undefined }));
});
