import assert from "node:assert/strict";
import { test } from "node:test";
import { RepeatDetector } from "perdure";
import { click, finish, goto, inTurn, pay, runTask, setback, wordsOf } from "./fake-task.js";

const payNext = ({ step }) => pay(`A-${step + 1}`);

test("nothing is done after the last step", async () => {
  const { result, received } = await runTask({ model: payNext, maxSteps: 3 });
  assert.deepEqual([result.status, received], ["maxSteps", ["A-1", "A-2", "A-3"]]);
});

test("no model call begins once the budget is spent, or once the cost is unknown", async () => {
  const run = (costUsd) => runTask({ model: (briefing) => ({ actions: payNext(briefing), costUsd }), maxCostUsd: 1 });
  const [priced, unpriced] = [await run(0.5), await run(null)];
  assert.deepEqual([priced.result.reason, priced.result.costUsd, priced.received], ["budget", 1, ["A-1", "A-2"]]);
  assert.deepEqual([unpriced.result.reason, unpriced.received], ["budget", ["A-1"]]);
});

test("a model outage is waited out, and costs no step, no result and no second payment", async () => {
  const model = inTurn(pay("A-1"), setback("transient"), setback("transient"), [finish()]);
  const { result, received, waits, briefings } = await runTask({ model, modelOutageMs: 60_000 });
  assert.deepEqual([result.status, result.steps, received, waits], ["success", 2, ["A-1"], [250, 500]]);
  assert.deepEqual(briefings[3], briefings[1]);
});

test("an outage longer than modelOutageMs fails the task, whose payments are still listed", async () => {
  const { result, waits } = await runTask({ model: inTurn(pay("A-1"), setback("transient")), modelOutageMs: 1000 });
  assert.deepEqual([result.reason, waits, result.writes.length], ["model_error", [250, 500], 1]);
});

test("a fallback model finishes the task of a model whose quota is spent", async () => {
  const { result, briefings } = await runTask({ model: inTurn(setback("spent"), pay("A-1"), [finish()]), models: 2 });
  assert.deepEqual([result.status, briefings.map(({ model }) => model)], ["success", [0, 1, 1]]);
});

test("a reply with no call gets one reminder, and is never taken for success", async () => {
  const silence = { text: "All paid." };
  const silent = await runTask({ model: inTurn(silence) });
  assert.deepEqual([silent.result.reason, silent.result.steps], ["gave_up", 2]);
  assert.match(silent.told, /no tool call/);
  assert.equal((await runTask({ model: inTurn(silence, pay("A-1"), silence, [finish()]) })).result.status, "success");
});

test("a finish that the verifier refuses does not end the task, and nothing runs after one that it accepts", async () => {
  const verify = ({ observation }) =>
    observation.includes("Paid") ? { pass: true } : { pass: false, reason: "Unpaid." };
  const model = inTurn([finish()], [...pay("A-1"), finish(), ...pay("A-2")]);
  const { result, received, told } = await runTask({ model, steps: { verify } });
  assert.deepEqual([result.status, received], ["success", ["A-1"]]);
  assert.match(told, /not accepted as done: Unpaid/);
});

test("a warning gets a model out of a rut, and one that ignores three is ended as stuck", async () => {
  const modelThat = (heeds) => (briefing) => {
    if (briefing.observation.includes("/on")) return [finish()];
    return [heeds && wordsOf(briefing).includes("nothing new") ? goto("/on") : click("dead")];
  };
  const warned = await runTask({ model: modelThat(true) });
  assert.deepEqual([warned.result.status, warned.result.steps], ["success", 7]);
  const { result, told } = await runTask({ model: modelThat(false), maxSteps: 100 });
  assert.deepEqual([result.status, result.reason, result.steps], ["failure", "stuck", 15]);
  assert.match(told, /nothing new[^]*round in circles[^]*still getting nowhere/);
});

test("RepeatDetector: its levels come by repeats on a grid, by passive actions and by steps, and waiting ends no run", () => {
  const levels = (actionsOf, pageOf = () => "same") => {
    const detector = new RepeatDetector();
    detector.observe("same");
    const reached = [];
    for (let step = 1; step <= 40 && !detector.isStuck; step++) {
      detector.record(actionsOf(step));
      const level = detector.observe(pageOf(step));
      if (level) reached.push(`${level} at ${step}`);
    }
    return [...reached, ...(detector.isStuck ? ["stuck"] : [])].join(", ");
  };
  const byRepeats = "5 at 5, 8 at 8, 12 at 12, stuck";
  assert.equal(
    levels((step) => [{ type: "click", x: 65 + step, y: 3 }]),
    byRepeats,
  );
  assert.equal(
    levels((step) => [step % 2 ? { type: "screenshot" } : { type: "hover", ref: `e${step}` }]),
    byRepeats,
  );
  assert.equal(
    levels((step) => [{ type: "click", ref: `e${step}` }]),
    "5 at 10, 8 at 15, 12 at 20, stuck",
  );
  assert.match(
    levels(
      (step) => [{ type: "click", ref: `e${step}` }],
      (step) => `page ${step % 2}`,
    ),
    /stuck/,
  );
  assert.equal(
    levels(() => [{ type: "wait", ms: 1000 }]),
    "5 at 5",
  );
  assert.equal(
    levels((step) => [{ type: "readText", offset: step }]),
    "",
  );
});
