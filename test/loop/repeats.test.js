import assert from "node:assert/strict";
import { test } from "node:test";
import { PAY_URL } from "./fake-browser.js";
import {
  click,
  finish,
  giveUp,
  goto,
  inTurn,
  kindsAsked,
  late,
  outcomesOf,
  pay,
  runTask,
  sendAgain,
  stubbornPayer,
} from "./fake-task.js";

test("payments that are answered go once each, and nobody is asked", async () => {
  const { result, received, asked } = await runTask({ model: inTurn(pay("A-1"), pay("A-2"), [finish()]) });
  assert.deepEqual([result.status, received, asked], ["success", ["A-1", "A-2"], []]);
});

for (const fault of ["504", "hang up", "no answer", "crash"]) {
  test(`after a payment meets "${fault}", it is not sent again unless a person says so`, async () => {
    const { result, received } = await runTask({ model: stubbornPayer, faults: [fault] });
    assert.deepEqual([result.reason, received, outcomesOf(result)], ["in_doubt", ["A-1"], ["in_doubt", "blocked"]]);
  });
}

test("resend lets the held payment go once, and a second doubt is asked about again", async () => {
  const once = await runTask({ model: stubbornPayer, faults: ["504"], person: ["resend"] });
  assert.deepEqual([once.result.status, once.received], ["success", ["A-1", "A-1"]]);
  const twice = await runTask({ model: stubbornPayer, faults: ["504", "504"], person: ["resend", "stop"] });
  assert.deepEqual([twice.result.reason, twice.received.length, twice.asked.length], ["in_doubt", 2, 2]);
});

test("a payment that a person says has arrived is not sent again, and the next invoice is paid unasked", async () => {
  const model = inTurn(pay("A-1"), pay("A-1"), pay("A-2"), [finish()]);
  const { result, received, asked } = await runTask({ model, faults: ["504"], person: ["arrived"] });
  assert.deepEqual([received, asked.length], [["A-1", "A-2"], 1]);
  assert.deepEqual(outcomesOf(result), ["answered", "blocked", "answered"]);
});

test("a payment that was answered is not sent again, and the model is told of send_again", async () => {
  const task = await runTask({ model: inTurn(pay("A-1"), pay("A-1"), [finish()]) });
  assert.deepEqual([task.received, task.asked, outcomesOf(task.result)], [["A-1"], [], ["answered", "blocked"]]);
  assert.match(task.told, /repeats POST \S+ from step 1 [^]*call send_again/);
});

test("send_again lets the refused payment go once more, and its reason goes in the audit trail", async () => {
  const again = [sendAgain("Two months are due."), click("pay")];
  const task = await runTask({ model: inTurn(pay("A-1"), pay("A-1"), again, pay("A-1"), [finish()]) });
  assert.deepEqual([task.received, task.asked], [["A-1", "A-1"], []]);
  assert.deepEqual(task.audited, [
    { type: "sent_again", step: 3, reason: "Two months are due.", control: 'button "Pay"' },
  ]);
});

test("send_again allows nothing before a refusal, and does not lift a doubt", async () => {
  const model = inTurn(pay("A-1"), [sendAgain()], pay("A-1"), [finish()]);
  const task = await runTask({ model, faults: ["504"] });
  assert.deepEqual([task.received, kindsAsked(task), task.audited], [["A-1"], ["repeat"], []]);
  assert.match(task.told, /nothing to allow/);
});

test("send_again after a doubt that has arrived asks a person, whose word decides", async () => {
  for (const [answer, payments] of [
    ["arrived", 1],
    ["resend", 2],
  ]) {
    const model = inTurn(pay("A-1"), pay("A-1"), [sendAgain(), click("pay")], [finish()]);
    const { received, asked } = await runTask({ model, faults: ["504"], person: ["arrived", answer] });
    assert.deepEqual([received.length, asked.length], [payments, 2]);
  }
});

test("another invoice that was held behind a doubt goes by send_again once the first has arrived", async () => {
  for (const answer of ["arrived", late("arrived")]) {
    const model = inTurn(pay("A-1"), pay("A-2"), [sendAgain(), ...pay("A-2")], [finish()]);
    const task = await runTask({ model, faults: ["504"], person: [answer] });
    assert.deepEqual([task.received, kindsAsked(task)], [["A-1", "A-2"], ["repeat"]]);
    assert.match(task.told, /confirmed to have arrived[^]*call send_again/);
  }
});

test("a resend that comes after the browser has gone lets the model pay again, with no second question", async () => {
  const task = await runTask({ model: stubbornPayer, faults: ["504"], person: [late("resend")] });
  assert.deepEqual([task.result.status, task.received.length, kindsAsked(task)], ["success", 2, ["repeat"]]);
  assert.match(task.told, /Do that action again now/);
});

test("a model that goes on to other things and gives up bothers nobody, and the doubt is in the result", async () => {
  const model = inTurn([click("pay"), finish()], [goto("/")], [giveUp()]);
  const { result, received, asked } = await runTask({ model, faults: ["hang up"] });
  const writes = result.writes.map(({ step, method, url, status, outcome }) => ({
    step,
    method,
    url,
    status,
    outcome,
  }));
  assert.deepEqual(
    [result.steps, writes, received.length, asked],
    [3, [{ step: 1, method: "POST", url: PAY_URL, status: null, outcome: "in_doubt" }], 1, []],
  );
});

test("a tool call in doubt is run again only on a person's word, and then with the same key", async () => {
  const payOut = [{ type: "tool", name: "pay_out", input: "A-1" }];
  const run = (answer) => runTask({ model: inTurn(payOut, payOut, [finish()]), faults: ["hang up"], person: [answer] });
  for (const answer of ["stop", "arrived"]) assert.deepEqual((await run(answer)).received, ["A-1"]);
  const { received, toolKeys } = await run("resend");
  assert.deepEqual([received.length, new Set(toolKeys).size], [2, 1]);
});
