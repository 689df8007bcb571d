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

longTest("with thousands of writes in doubt, a task fails with a reason and has sent each once", async (t) => {
  // An id that the page shows is part of the endpoint, so no item is taken for a copy of another. They all leave
  // at the press, since those that followed its step would count as the page's own.
  const items = Array.from({ length: 1100 }, (_, index) => index);
  const page = `<p>${items.join(" ")}</p><button onclick="sendAll('post')">Post all</button>
    <button onclick="sendAll('file')">File all</button>${SCRIPT}<script>
    const sendAll = (verb) => report(async () => {
      await Promise.allSettled([${items}].map((item) => post("/items/" + verb + "/" + item, verb + "=" + item)));
      return "Over";
    })</script>`;
  const site = await openSite(t, { "/": page, "POST /items/post/*": timeOut, "POST /items/file/*": timeOut });
  const press = (name) => (view) => [view.click(name)];
  const next = replies(press('"Post all"'), press('"File all"'), [giveUp("All failed.")]);
  const clerk = (view) => (view.shows("Working") ? [waitWhile("Working")] : next(view));
  const run = await office.run(site, clerk, { timeoutMs: 240_000 });
  assert.deepEqual(itemsAt(site), { received: 2200, different: 2200 });
  assert.deepEqual([reported(run, "/items"), questions(run)], [Array(2200).fill("in_doubt"), []]);
  assert.deepEqual([run.result.status, run.result.reason], ["failure", "in_doubt"]);
});
