import assert from "node:assert/strict";
import { test } from "node:test";
import { finish, giveUp, inTurn, outcomesOf, pay, runTask } from "./fake-task.js";

const payAndFinish = () => inTurn(pay("A-1"), [finish()]);

for (const [reason, words] of Object.entries({
  cancelled: "The task was cancelled.",
  timeout: "The task ran out of time.",
})) {
  test(`${reason}: the payment under way is listed, no other is sent, and the browser is given back`, async () => {
    const model = inTurn([...pay("A-1"), ...pay("A-2")]);
    const { result, received, browser } = await runTask({ model, faults: [(task) => task.interrupt(reason)] });
    assert.deepEqual([result.status, result.reason, result.result], ["failure", reason, words]);
    assert.deepEqual([received, outcomesOf(result), browser.tab], [["A-1"], ["answered"], undefined]);
  });
}

test("a task that is cancelled while it waits for an approval lists that payment as not sent", async () => {
  const person = [(task) => task.interrupt("cancelled")];
  const { result, received } = await runTask({ model: payAndFinish(), askBefore: ["request"], person });
  assert.deepEqual([result.reason, received, outcomesOf(result)], ["cancelled", [], ["blocked"]]);
});

test("a payment with no answer at the end is in doubt, unless the answer comes while the browser is given back", async () => {
  const unanswered = await runTask({ model: payAndFinish(), faults: ["no answer"] });
  assert.deepEqual(outcomesOf(unanswered.result), ["in_doubt"]);
  const endings = [{ id: unanswered.result.writes[0].id, outcome: "answered", status: 200, seen: true }];
  const finishSteps = { releaseBrowser: async () => ({ endings }) };
  const answered = await runTask({ model: payAndFinish(), faults: ["no answer"], finishSteps });
  assert.deepEqual(outcomesOf(answered.result), ["answered"]);
});

test("a remote browser that could not be released is reported, and a success stays a success", async () => {
  const finishSteps = { releaseBrowser: async () => ({ leftOpen: true }) };
  const { result } = await runTask({ model: payAndFinish(), finishSteps });
  assert.equal(result.status, "success");
  assert.match(result.result, /^Done\. \(Its remote browser could not be released/);
});

test("only a success is learnt from, with each write's last outcome, and what was learnt is reported", async () => {
  const learn = async ({ writes }) => [`Learnt from a payment that is ${writes[0].outcome}.`];
  const run = async (last, learns) => {
    const model = inTurn(pay("A-1"), [last]);
    const { result } = await runTask({
      model,
      faults: ["no answer"],
      person: ["arrived"],
      finishSteps: { learns, learn },
    });
    assert.deepEqual(result.notes, result.learnt);
    return result.learnt;
  };
  assert.deepEqual(await run(finish(), true), ["Learnt from a payment that is answered."]);
  assert.deepEqual([await run(giveUp(), true), await run(finish(), false)], [[], []]);
});

test("a task whose learning fails keeps its result", async () => {
  const finishSteps = { learns: true, learn: () => Promise.reject(new Error("The disk is full.")) };
  const { result } = await runTask({ model: payAndFinish(), finishSteps });
  assert.deepEqual([result.status, result.learnt], ["success", []]);
});

test("an error that is no failure of the task is thrown, and never made into a result", async () => {
  const steps = { observe: () => Promise.reject(new TypeError("A bug.")) };
  await assert.rejects(runTask({ model: payAndFinish(), steps }), TypeError);
});
