import assert from "node:assert/strict";
import { test } from "node:test";
import { fill, finish, giveUp, inTurn, kindsAsked, late, pay, runTask, sendAgain, stubbornPayer } from "./fake-task.js";

for (const kind of ["control", "request"]) {
  const askBefore = [kind];

  test(`${kind}: nothing is sent before the approval, and one approval sends one payment`, async () => {
    let before;
    const person = [({ received }) => ((before = [...received]), "approve")];
    const task = await runTask({
      model: inTurn(pay("A-1"), pay("A-1"), [sendAgain(), ...pay("A-1")], [finish()]),
      askBefore,
      person,
    });
    assert.deepEqual([before, task.received, kindsAsked(task)], [[], ["A-1"], ["approval", "approval"]]);
  });

  test(`${kind}: a rejection sends nothing, and both the model and the next approver hear its reason`, async () => {
    const person = [{ decision: "reject", by: "Ann", text: "Wrong supplier" }, "reject"];
    const task = await runTask({ model: inTurn(pay("A-1"), pay("A-1"), [giveUp()]), askBefore, person });
    assert.deepEqual(task.received, []);
    assert.match(task.told, /did not approve it. Wrong supplier/);
    assert.match(task.asked[1].note, /Ann has already rejected this: Wrong supplier/);
  });

  test(`${kind}: a request that expires sends nothing, skips the rest of the reply, and is no rejection`, async () => {
    const task = await runTask({ model: inTurn([...pay("A-1"), finish()], pay("A-1"), [giveUp()]), askBefore });
    assert.deepEqual([task.result.reason, task.received, task.asked[1].note], ["gave_up", [], undefined]);
    assert.match(task.told, /Nobody answered in time/);
  });

  test(`${kind}: an approval that comes after the browser has gone pays once, and is not asked for again`, async () => {
    const task = await runTask({ model: stubbornPayer, askBefore, person: [late("approve")] });
    const { status, recoveries } = task.result;
    assert.deepEqual([status, recoveries, task.received, kindsAsked(task)], ["success", 0, ["A-1"], ["approval"]]);
    assert.match(task.briefings[1].observation, /Invoice: A-1/);
  });

  test(`${kind}: the steps that rebuild a form after a late approval do not count, and earn no others`, async () => {
    const model = inTurn(pay("A-1"), [fill("A")], [fill("A-")], pay("A-1"), [fill("B")], [fill("C")], [finish()]);
    const task = await runTask({ model, askBefore, person: [late("approve")], maxSteps: 2 });
    assert.deepEqual([task.received, task.result.status, task.result.steps], [["A-1"], "maxSteps", 5]);
  });

  test(`${kind}: a late approval does not cover another invoice`, async () => {
    const model = inTurn(pay("A-1"), pay("B-9"), [giveUp()]);
    const task = await runTask({ model, askBefore, person: [late("approve"), "reject"] });
    assert.deepEqual(task.received, []);
    assert.match(task.asked[1].note, /not the same as what was approved/);
  });

  test(`${kind}: a rejection that comes after the browser has gone sends nothing`, async () => {
    const task = await runTask({ model: inTurn(pay("A-1"), [giveUp()]), askBefore, person: [late("reject")] });
    assert.deepEqual(task.received, []);
    assert.match(task.told, /Not done: .* did not approve it/);
  });

  test(`${kind}: what needs an approval and may be a repeat is asked about as a repeat first, and only once`, async () => {
    const person = ["approve", "resend", "approve"];
    const task = await runTask({ model: stubbornPayer, askBefore, person, faults: ["504"] });
    assert.deepEqual([task.result.status, task.received.length], ["success", 2]);
    assert.deepEqual(kindsAsked(task), ["approval", "repeat", "approval"]);
    assert.equal(task.asked[1].earlier.entry.method, "POST");
    assert.deepEqual(
      task.asked.map(({ note = "" }) => note.includes("a second time")),
      [false, false, true],
    );
  });
}

test("the model reads the answer to its question before anything else that it had decided is done", async () => {
  const model = inTurn(
    [{ type: "askHuman", question: "Which invoice?" }, ...pay("A-1")],
    ({ results }) => pay(results[0].text.split(": ")[1]),
    [finish()],
  );
  assert.deepEqual((await runTask({ model, person: [{ decision: "answer", text: "B-7" }] })).received, ["B-7"]);
});
