import assert from "node:assert/strict";
import { test } from "node:test";
import { fill, finish, giveUp, inTurn, pay, runTask, wordsOf } from "./fake-task.js";

const delegate = (instruction, more) => ({ type: "delegate", instruction, ...more });
const save = (data) => ({ type: "writeState", data });
const report = (briefing) => [finish(wordsOf(briefing))];

test("a helper's finish ends only its part, and its parent reads the report before doing more", async () => {
  const parent = [save({ mine: 1 }), delegate("Pay A-1"), ...pay("B-9")];
  const model = inTurn(parent, pay("A-1"), [save({ own: 2 }), finish("Receipt R-9.")], report);
  const { result, received } = await runTask({ model });
  assert.deepEqual(
    [received, result.steps, result.agentState, result.usage.inputTokens],
    [["A-1"], 4, { mine: 1 }, 400],
  );
  assert.match(result.result, /has done it: Receipt R-9.*\n.*\{"own":2\}/);
});

test("a helper cannot repeat its parent's payment in doubt, and that ends the whole task", async () => {
  const model = inTurn(pay("A-1"), [delegate("Pay A-1")], pay("A-1"), [finish()]);
  const { result, received } = await runTask({ model, faults: ["504"] });
  assert.deepEqual([result.reason, received], ["in_doubt", ["A-1"]]);
});

test("a helper needs the approvals that its parent needs, and its failure is not the task's", async () => {
  const model = inTurn([delegate("Pay by any means")], pay("A-1"), [giveUp()], report);
  const { result, received } = await runTask({ model, askBefore: ["request"], person: ["reject"] });
  assert.deepEqual([result.status, received], ["success", []]);
  assert.match(result.result, /did not succeed: Could not/);
});

test("helpers go no deeper than maxDelegationDepth", async () => {
  const model = (briefing) => (briefing.step === 0 || briefing.opens ? [delegate("Go deeper")] : report(briefing));
  assert.match((await runTask({ model })).result.result, /^(The helper has done it: ){2}Not run: no more helpers/);
  const shallow = await runTask({ model, maxDelegationDepth: 1 });
  assert.match(shallow.result.result, /^The helper has done it: Not run: no more helpers/);
});

test("a helper leaves its parent a step to read the report, and is stopped when a person speaks", async () => {
  const dawdling = (meanwhile) => (briefing, task) => {
    if (briefing.part) return (meanwhile?.(task), [fill(`A-${briefing.step}`)]);
    return briefing.resumes ? report(briefing) : [delegate("Dawdle", { maxSteps: 50 })];
  };
  const { result } = await runTask({ model: dawdling(), maxSteps: 4 });
  assert.deepEqual([result.status, result.steps], ["success", 4]);
  assert.match(result.result, /It ran out of steps/);
  const stopped = await runTask({ model: dawdling((task) => task.steer("Stop that.")) });
  assert.match(stopped.result.result, /It was stopped[^]*Stop that\./);
});
