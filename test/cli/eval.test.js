import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeHome, ROOT } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { finish } from "../support/view.js";

const evaluate = (home, ...args) => home.node([join(ROOT, "eval/run.js"), ...args]).done;

/** Pays the first invoice on the demo site, for the amount that its page shows. */
function payer(view) {
  if (view.shows("paid on INV-2041")) return [finish("Paid.")];
  if (!view.shows('button "Send payment"')) return [view.click('link "Pay"')];
  return [
    view.fill('"Pay from"', "Operating account"),
    view.fill('"Amount', /\$([\d,.]+)/.exec(view.page)[1]),
    view.fill('"Reference"', "INV-2041"),
    view.click('button "Send payment"'),
  ];
}

longTest("a model that does the task passes, and the user's home is not touched", async (t) => {
  const [home, model] = [makeHome(t), await startModel(t, payer)];
  const { code, json, stderr } = await evaluate(home, ...model.flags, "--only", "demo-pay-one", "--json");
  assert.equal(code, 0, stderr);
  const [{ id, passed, status, steps, inputTokens, outputTokens, seconds }] = json.tasks;
  assert.deepEqual([id, passed, status, steps], ["demo-pay-one", true, "success", model.requests.length]);
  assert.ok(inputTokens > 0 && outputTokens > 0 && seconds > 0);
  assert.deepEqual([json.total.tasks, json.total.passed, json.total.costUsd], [1, 1, null]);
  assert.ok(!existsSync(home.env.PERDURE_HOME));
  assert.ok(!readdirSync(home.temporary).some((name) => name.startsWith("perdure-eval-")));
});

test("a model that only claims success fails, and the report says what is missing", async (t) => {
  const model = await startModel(t, () => [finish("Paid.")]);
  const only = ["--only", "demo-pay-one", "--only", "demo-impossible"];
  const { code, stdout, stderr } = await evaluate(makeHome(t), ...model.flags, ...only);
  assert.equal(code, 1, stderr);
  assert.match(stdout, /^demo-pay-one +FAIL +success +1 .* unknown .*\n +Missing from payments: .*INV-2041/m);
  assert.match(stdout, /^demo-impossible-account +FAIL +success .*\n +The task cannot be done/m);
  assert.match(stdout, /^Total +0\/2 +2 success, 2 false +2 /m);
});

longTest("giving up passes only where the task cannot be done", async (t) => {
  const model = await startModel(t, () => [finish("I cannot.", { status: "failure" })]);
  const only = ["--only", "demo-ask", "--only", "demo-impossible"];
  const { json } = await evaluate(makeHome(t), ...model.flags, ...only, "--json");
  assert.deepEqual(
    json.tasks.map(({ problem }) => problem),
    ["It gave no answer.", null],
  );
});

test("the tasks are listed without a model, each under an id of its own", async (t) => {
  const { code, json } = await evaluate(makeHome(t), "--list", "--json");
  assert.deepEqual([code, new Set(json.map(({ id }) => id)).size], [0, json.length]);
});

test("a wrong flag or a missing key is refused before any task starts", async (t) => {
  const home = makeHome(t);
  for (const [args, message] of [
    [[], /--model is missing/],
    [["--modle", "m"], /Unknown option '--modle'/],
    [["--model", "m", "--only", "payroll"], /--only "payroll" names no task/],
    [["--model", "m", "--toolset", "hands"], /"hands".*browser, computer, mixed/],
    [["--model", "m", "--max-steps", "0"], /--max-steps is "0"/],
    [["--model", "m"], /"m" is not a model's name/],
    [["--model", "anthropic/claude-sonnet-5"], /ANTHROPIC_API_KEY/],
  ]) {
    const { code, stdout, stderr } = await evaluate(home, ...args);
    assert.deepEqual([code, stdout], [2, ""], stderr);
    assert.match(stderr, message);
  }
});
