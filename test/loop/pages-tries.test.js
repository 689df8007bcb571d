// What the journal and the store make of the requests that a page tries again by itself.
import assert from "node:assert/strict";
import { test } from "node:test";
import { rememberingStore } from "../support/remembering.js";

const BY_ITSELF = { submission: undefined, holds: undefined };

/** The gate reports a request that it could not have recorded. */
async function failToRecord(task, { request, at, submission }) {
  task.journal.end([{ id: "", outcome: "blocked", status: null, unheard: { request, at, by: submission.id } }]);
  await task.memory.clock.sleep(1000);
}

test("an outbox cannot send a request that was never recorded, and a new press sends it once", async () => {
  const task = rememberingStore().task("pay");
  await failToRecord(task, (await task.press("A-1")).write());
  await task.recover();
  const press = await task.press("A-1");
  const [fromOutbox] = await task.admit(press.write(BY_ITSELF));
  assert.match(fromOutbox.why, /never recorded/);
  const [own] = await task.admit(press.write());
  assert.equal(own.do, "send");
  await task.end(own.id, "seen");
  const later = await task.admit(press.write({ retry: true }), press.write(BY_ITSELF));
  assert.deepEqual(
    later.map((verdict) => verdict.do),
    ["drop", "drop"],
  );
});

test("an outbox's try of a refused payment is held for another task's doubt about it", async () => {
  const office = rememberingStore();
  const [first, twin] = [office.task("first"), office.task("twin")];
  await first.pay("A-1", "refused");
  await twin.pay("A-1", "doubt");
  await first.recover();
  const write = (await first.press("A-1")).write(BY_ITSELF);
  const [traced] = await first.admit(write);
  assert.equal(traced.do, "trace");
  const [judged] = await first.admit({ ...write, ...traced.as, traced: true });
  assert.deepEqual([judged.do, judged.for], ["hold", "doubt"]);
});

test("a doubt whose copies have stopped two more presses holds the third, so that it gets settled", async () => {
  const task = rememberingStore().task("pay");
  await task.pay("A-1", "doubt", { request: { values: 2 } });
  const verdicts = [];
  // A request that seems to hold fewer of the press's values is taken for the page's try of the first.
  for (let presses = 0; presses < 3; presses++)
    verdicts.push((await task.pay("A-1, again", undefined, { request: { request: "/pay A-1", values: 1 } })).do);
  assert.deepEqual(verdicts, ["drop", "drop", "hold"]);
});
