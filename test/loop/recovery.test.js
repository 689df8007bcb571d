import assert from "node:assert/strict";
import { test } from "node:test";
import { click, fill, finish, goto, inTurn, kindsAsked, pay, runTask, stubbornPayer } from "./fake-task.js";

const losingBrowser = (reply) => (_, task) => (task.browser.lose(), reply);

test("actions decided for a browser that has gone are not run, and the new browser has the form as it was", async () => {
  const model = inTurn([fill("A-1")], losingBrowser([click("pay")]), [finish()]);
  const { result, received, briefings, told } = await runTask({ model });
  assert.deepEqual([received, result.recoveries], [[], 1]);
  assert.match(told, /Not run: the browser was replaced/);
  assert.match(briefings[2].observation, /Invoice: A-1/);
});

test("the model is told that a payment under way when the browser died is in doubt", async () => {
  const { briefings, told } = await runTask({ model: inTurn(pay("A-1"), [finish()]), faults: ["crash"] });
  assert.match(told, /may or may not have taken effect/);
  assert.equal(briefings[1].writes[0].outcome, "in_doubt");
});

test("a restored form that was already paid is not paid again, but the next invoice is", async () => {
  const run = (invoice) => runTask({ model: inTurn(pay("A-1"), losingBrowser([goto("/")]), pay(invoice), [finish()]) });
  const [same, next] = [await run("A-1"), await run("A-2")];
  assert.deepEqual([same.asked, same.received], [[], ["A-1"]]);
  assert.match(same.told, /Not sent: it repeats POST/);
  assert.deepEqual([next.result.status, next.received], ["success", ["A-1", "A-2"]]);
});

test("when the browser dies with an approved payment on its way, the approval does not send a second", async () => {
  const task = await runTask({ model: stubbornPayer, askBefore: ["request"], person: ["approve"], faults: ["crash"] });
  assert.deepEqual(
    [task.result.reason, task.received, kindsAsked(task)],
    ["in_doubt", ["A-1"], ["approval", "repeat"]],
  );
});

test("going back from a dead end never sends a payment again, though its form comes back filled in", async () => {
  const model = inTurn([fill("A-1")], [click("pay")], [goto("/maze")], (briefing) =>
    briefing.observation.includes("/maze") ? [click("dead")] : [click("pay")],
  );
  const { result, received } = await runTask({ model, checkpointInterval: 1 });
  assert.deepEqual([result.reason, received], ["stuck", ["A-1"]]);
});
