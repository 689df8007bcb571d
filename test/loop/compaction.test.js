import assert from "node:assert/strict";
import { test } from "node:test";
import { finish, inTurn, pay, runTask, setback } from "./fake-task.js";

test("a crowded context is summarised once, with the saved state and the latest writes, and the summary is paid for", async () => {
  const first = { actions: [{ type: "writeState", data: { total: 12 } }, ...pay("A-1")], crowded: true };
  const { result, compactions, briefings } = await runTask({ model: inTurn(first, pay("A-2"), [finish()]) });
  assert.deepEqual(
    compactions.map(({ agentState, writes }) => [agentState, writes.length]),
    [[{ total: 12 }, 1]],
  );
  assert.deepEqual([briefings[1].transcript, result.usage.inputTokens], ["summary", 310]);
});

test("a payment in doubt is still guarded after a summary", async () => {
  const model = inTurn({ actions: pay("A-1"), crowded: true }, pay("A-1"));
  const { result, received, compactions } = await runTask({ model, faults: ["504"] });
  assert.deepEqual([compactions.length, result.reason, received], [1, "in_doubt", ["A-1"]]);
});

test("a request that is too long is summarised and tried again, but only once", async () => {
  const once = await runTask({ model: inTurn(pay("A-1"), setback("overflow"), [finish()]) });
  assert.deepEqual([once.result.status, once.result.steps, once.received], ["success", 2, ["A-1"]]);
  const always = await runTask({ model: inTurn(pay("A-1"), setback("overflow")) });
  assert.deepEqual([always.result.reason, always.compactions.length], ["model_error", 1]);
});

test("a summary that a person asks for is made once, with their instructions", async () => {
  const asking = (_, { state }) => ((state.directions.compact = { instructions: "Keep the numbers" }), pay("A-1"));
  const { compactions } = await runTask({ model: inTurn(asking, pay("A-2"), [finish()]) });
  assert.deepEqual(
    compactions.map(({ instructions }) => instructions),
    ["Keep the numbers"],
  );
});
