import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, press, stubbornPayer } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

const PAYEE = "O'Brien & Sons (UK) $1,250.00";
const JAPANESE = "請求書をお支払いください";

longTest("run fills and sends a form through each adapter", async (t) => {
  const home = makeHome(t);
  for (const [name, keyVariable] of [
    ["anthropic/claude-sonnet-5", "ANTHROPIC_API_KEY"],
    ["openai:gpt-5.5", "OPENAI_API_KEY"],
    ["google/gemini-3.5-flash", "GEMINI_API_KEY"],
    ["meta-llama/llama3:8b", "PERDURE_API_KEY"],
  ]) {
    await t.test(name, async (t) => {
      const site = await startSite(t, { "/": FETCH_FORM, "POST /pay": () => sleep(600, "<h1>Receipt R-9</h1>") });
      const brain = inTurn(
        (view) => [view.fill('"Invoice"', PAYEE), view.click('"Amount"'), ["browser_type", { text: JAPANESE }]],
        [press("Enter")],
        (view) => [finish(/Receipt R-\d/.exec(view.page)[0])],
      );
      const model = await startModel(t, brain, { key: "sk-test" });
      const args = [
        "run",
        "Pay {{who}}",
        "--input",
        `who=${PAYEE}`,
        "--url",
        site.url,
        "--model",
        name,
        "--base-url",
        model.baseURL,
        "--json",
      ];
      const { code, json, stderr } = await home.start(args, { env: { [keyVariable]: "sk-test" } }).done;

      assert.deepEqual([model.refusals, code], [[], 0], stderr);
      assert.deepEqual(
        site.writes.map(({ form }) => form),
        [{ invoice: PAYEE, amount: JAPANESE }],
      );
      const { id, tokenUsage, costUsd, ...rest } = json;
      assert.deepEqual(rest, {
        status: "success",
        result: "Receipt R-9",
        steps: 3,
        agentState: null,
        recoveries: 0,
        files: [],
        verified: false,
        writes: [{ step: 2, method: "POST", url: `${site.url}/pay`, status: 200, outcome: "answered" }],
      });
      assert.deepEqual([tokenUsage.inputTokens, tokenUsage.outputTokens], [300, 30]);
      assert.ok(name.includes("llama") ? costUsd === null : costUsd > 0, `It cost ${costUsd}.`);
      assert.ok(model.requests[0].shows(`Pay ${PAYEE}`));
      assert.deepEqual(
        model.requests.map(({ images }) => images.length),
        [1, 1, 1],
      );
      assert.match(stderr, new RegExp(`Task ${id}[^]*2  browser_key[^]*POST \\S+/pay \\(step 2\\): answered 200`));
    });
  }

  await t.test("no file in the home holds the key, or anything of the task in the clear", () => {
    const files = readdirSync(home.env.PERDURE_HOME, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    assert.ok(files.length > 40);
    for (const file of files.map((entry) => join(entry.parentPath, entry.name))) {
      for (const text of ["sk-test", "Brien", JAPANESE, "Receipt", "JFIF"])
        assert.ok(!readFileSync(file).includes(text), `${text} is in ${file}`);
    }
  });
});

longTest("two runs at once in a new home share one server, and leave no process", async (t) => {
  const home = makeHome(t);
  const both = latch();
  const model = await startModel(t, async ({ number }) => {
    if (number === 2) both.open(home.processes().filter(({ command }) => command.includes("start-dev")));
    await both.opened;
    return [finish()];
  });
  const runs = await Promise.all(["one", "two"].map((id) => home.run("run", "Look", "--id", id, ...model.flags)));
  assert.deepEqual([runs.map(({ code }) => code), (await both.opened).length], [[0, 0], 1]);
  await eventually(() => home.processes().length === 0, "every process to end", 20_000);
  assert.deepEqual(readdirSync(home.temporary), []);
});

longTest("an id runs once", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, stubbornPayer(site));
  const args = ["run", "Pay A-1", "--url", site.url, "--id", "pay/17 'a'", "--json"];
  const [first, joined] = await Promise.all([home.run(...args, ...model.flags), home.run(...args, ...model.flags)]);
  const calls = model.requests.length;
  assert.deepEqual([first.code, joined.json, site.writes.length], [0, first.json, 1]);

  await t.test("a later run prints the stored result, and needs no model or server", async () => {
    const again = await home.start(args, { env: { TEMPORAL_ADDRESS: "127.0.0.1:1" } }).done;
    assert.deepEqual([again.code, again.json, model.requests.length], [0, first.json, calls]);
  });
  await t.test("another instruction or page is an error", async () => {
    const other = await home.run("run", "Pay A-2", "--id", first.json.id, ...model.flags);
    assert.equal(other.code, 2);
    assert.match(other.stderr, /another instruction, "Pay A-1"/);
    assert.match((await home.run(...args, "--url", `${site.url}/other`)).stderr, /another start page/);
  });
  await t.test("status, list and show tell of it", async () => {
    const { id } = first.json;
    const url = `${site.url}/receipt?invoice=A-1`;
    assert.deepEqual((await home.run("status", id, "--json")).json, {
      id,
      state: "finished",
      step: 3,
      url,
      pending: [],
      result: first.json,
    });
    assert.match((await home.run("list")).stdout, /pay\/17 'a' +success +3 .*Pay A-1/);
    assert.match(
      (await home.run("show", id)).stdout,
      /1 {2}browser_fill[^]*Clicked button "Pay"[^]*answered 303[^]*Success: 3 steps, 1 write sent/,
    );
  });
  await t.test("prune deletes its artifacts when they are old enough, and keeps its result", async () => {
    assert.deepEqual((await home.run("prune", "--json")).json, { tasks: [], artifacts: 0 });
    assert.deepEqual((await home.run("prune", "--older-than", "0s", "--json")).json.tasks, [first.json.id]);
    assert.match((await home.run("show", first.json.id)).stdout, /no longer in the store/);
    assert.deepEqual([(await home.run(...args, ...model.flags)).json, model.requests.length], [first.json, calls]);
  });
});

longTest("a task that does not succeed exits 1 and says why", async (t) => {
  const home = makeHome(t);
  for (const [name, brain, flags, expected] of [
    [
      "finish with failure",
      () => [["finish", { status: "failure", result: "No such invoice." }]],
      [],
      ["failure", "gave_up", 1],
    ],
    ["replies with no call", () => "All done, I think!", [], ["failure", "gave_up", 2]],
    ["the step limit", () => [press("Tab")], ["--max-steps", "2"], ["maxSteps", undefined, 2]],
    ["the time limit", never, ["--timeout", "3s"], ["failure", "timeout", 0]],
    ["a refused key", () => ({ status: 401 }), [], ["failure", "model_error", 0]],
  ]) {
    await t.test(name, async (t) => {
      const model = await startModel(t, brain);
      const { code, json } = await home.run("run", "Try", "--json", ...model.flags, ...flags);
      assert.deepEqual([code, json.status, json.reason, json.steps], [1, ...expected]);
    });
  }
});

test("the model's mistakes go back to it, and output is held to the schema", async (t) => {
  const home = makeHome(t);
  const schema = {
    type: "object",
    properties: { total: { $ref: "#/$defs/sum" } },
    required: ["total"],
    $defs: { sum: { type: "number" } },
  };
  const model = await startModel(
    t,
    inTurn(
      [["browser_click", { selector: "#pay" }], press("Tab")],
      [["browser_teleport"]],
      [["browser_key", '{"text": "Tab']],
      [finish()],
      [finish("Done", { output: { total: "12" } })],
      [["write_state", { data: { seen: 1 } }], finish("Done\u001b[2J", { output: { total: 12 } })],
    ),
  );
  const file = home.file("schema.json", Buffer.from(`\ufeff${JSON.stringify(schema)}`, "utf16le"));
  const { code, stdout } = await home.run("run", "Add up", "--id", "sum", "--schema", file, ...model.flags);
  const errors = model.requests.flatMap(({ results }) => results.map(({ text }) => text));
  for (const [index, expected] of [
    /Wrong arguments for browser_click.*"selector".*It takes: ref, x, y/,
    /Not run, because an earlier call/,
    /no tool "browser_teleport". The tools are browser_snapshot/,
    /not a JSON object/,
    /output is missing/,
    /output\/total must be number/,
  ].entries()) {
    assert.match(errors[index], expected);
  }
  assert.deepEqual([code, stdout], [0, 'Done\ufffd[2J\n{\n  "total": 12\n}\n']);
  assert.deepEqual((await home.run("status", "sum", "--json")).json.result.agentState, { seen: 1 });
});
