import assert from "node:assert/strict";
import { test } from "node:test";
import { providers } from "perdure";
import { gesturesFor } from "../support/gestures.js";
import { makeHome, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish, press, stubbornPayer } from "../support/view.js";
import { eventually, never } from "../support/waiting.js";
import { sending } from "../support/widgets.js";

const SONNET = "anthropic/claude-sonnet-5";

test("a 429, a 500, an HTML page, a broken reply and broken arguments in a row end in success; a bad key, quota or refusal at once", async (t) => {
  const faults = [
    { status: 429, headers: { "retry-after": "2" } },
    { status: 500 },
    { raw: "<html>Maintenance</html>", headers: { "content-type": "text/html" } },
    { cut: true },
    [["browser_key", '{"text": "Ta']],
  ];
  const brains = {
    rough: inTurn(...faults, [finish()]),
    key: () => ({ status: 401 }),
    quota: () => ({ status: 429, code: "insufficient_quota" }),
    refusal: () => ({ refusal: "No.", usage: { input: 1000, output: 100 } }),
  };
  const models = {};
  for (const [name, brain] of Object.entries(brains)) models[name] = await startModel(t, brain);
  const agents = Object.entries(models).map(([name, { baseURL }]) => [name, { model: "openai/gpt-5.5", baseURL }]);
  const { run, client } = await openOffice(t, undefined, { agents: Object.fromEntries(agents) });
  const rough = await run({ agent: "rough" });
  assert.deepEqual([rough.status, models.rough.requests.length], ["success", 6]);
  const { events } = await (await client.services.temporal()).client.workflow.getHandle(rough.id).fetchHistory();
  const timers = events.flatMap((event) => event.timerStartedEventAttributes?.startToFireTimeout.seconds ?? []);
  assert.equal(Number(timers[0]), 2);
  for (const agent of ["key", "quota", "refusal"]) {
    const { reason, costUsd } = await run({ agent });
    assert.deepEqual(
      [reason, models[agent].requests.length, costUsd],
      ["model_error", 1, agent === "refusal" ? 0.008 : null],
    );
  }
});

longTest("an outage gives the browser to the next task, and the form is there when the model is back", async (t) => {
  let down = true;
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => {
    if (view.turns[0].text.includes("Other work")) return ((down = false), [finish()]);
    return down && view.shows("]: A-1") ? { status: 529, message: "Overloaded" } : stubbornPayer(site)(view);
  });
  const { client, start, run } = await openOffice(t, { ...model.agent, holdBrowserMs: 500 }, { slots: 1 });
  const id = await start({ startUrl: site.url });
  await eventually(async () => /Overloaded/.test((await client.status(id)).problem), "the outage to show");
  assert.equal((await run({ instruction: "Other work" })).status, "success");
  const { status, recoveries } = await client.result(id);
  assert.deepEqual(
    [status, recoveries, site.writes.map(({ body }) => body)],
    ["success", 1, ["invoice=A-1&amount=100"]],
  );
});

longTest(
  "a task begun with one provider's own tool is finished by others, and each one's calls are priced",
  async (t) => {
    const site = await startSite(t, { "/": `<button ${sending("pay")}>Pay</button>`, "POST /pay": "" });
    const usage = { input: 10_000, output: 1000, cached: 5000 };
    const acting =
      (gesture, ...args) =>
      (view) => ({ calls: [gesturesFor(view)[gesture](...args)], usage });
    const first = await startModel(t, inTurn(acting("screenshot"), { status: 529 }));
    const second = await startModel(t, inTurn(acting("click", 20, 18), { status: 429, code: "insufficient_quota" }));
    const third = await startModel(t, () => ({ calls: [finish()], usage }), { key: "third-key" });
    const fallbackModels = [
      { model: "openai/gpt-5.5", baseURL: second.baseURL },
      { model: "google/gemini-3.5-flash", baseURL: third.baseURL, apiKey: "third-key" },
    ];
    const { run } = await openOffice(t, {
      model: SONNET,
      baseURL: first.baseURL,
      apiKey: "first-key",
      tools: [providers.anthropic.tools.computer()],
      fallbackModels,
    });
    const { status, tokenUsage, costUsd } = await run({ startUrl: site.url });
    assert.deepEqual([status, site.writes.length, tokenUsage.inputTokens], ["success", 1, 30_000]);
    assert.deepEqual(
      [first, second, third].map(({ requests, refusals }) => [requests.length, refusals]),
      [
        [3, []],
        [2, []],
        [1, []],
      ],
    );
    assert.deepEqual([second.requests[0].key, third.requests[0].turns.length], [undefined, 5]);
    assert.equal(costUsd, 0.021 + 0.0575 + 0.01725);
  },
);

longTest("--max-cost counts compactions, holds across a crash, and is refused for a model with no price", async (t) => {
  const usage = { input: 100_000, output: 0 };
  const step = { calls: [press("Tab")], usage };
  const model = await startModel(
    t,
    inTurn(step, { status: 400, message: "prompt is too long" }, { text: "A summary.", usage }, never, step),
  );
  const home = makeHome(t);
  const flags = ["--base-url", model.baseURL, "--max-cost", "0.70", "--id", "dear", "--json"];
  const refused = await home.run("run", "Work", "--model", "anthropic/claude-next", ...flags);
  assert.deepEqual([refused.code, model.requests.length], [2, 0]);
  assert.match(refused.stderr, /price of claude-next is not known/);
  const first = home.start(["run", "Work", "--model", SONNET, ...flags]);
  await eventually(() => model.requests.length === 4, "the fourth request");
  first.kill("SIGKILL");
  const { json, stderr } = await home.run("attach", "dear", "--json");
  assert.deepEqual(
    [json.reason, json.costUsd, json.tokenUsage.inputTokens, model.requests.length],
    ["budget", 0.8, 400_000, 6],
  );
  assert.match(stderr, /Failure \(budget\).*\$0.80/);
});

for (const name of ["openai/gpt-5.5", "google/gemini-3.5-flash"]) {
  (name.startsWith("openai") ? test : longTest)(
    `${name}: a safety check waits for a person, and is acknowledged only if approved`,
    async (t) => {
      const site = await startSite(t, { "/": `<button ${sending("pay")}>Pay</button>`, "POST /pay": "" });
      const risky = (view) => [gesturesFor(view).click(20, 18, { safety: "This sends money." })];
      const model = await startModel(t, inTurn(risky, risky, [finish()]));
      const { home, client, start } = await openOffice(t, { model: name, baseURL: model.baseURL, tools: "native" });
      const id = await start({ startUrl: site.url });
      const { pending } = await waitForState(client, id, "waiting");
      assert.deepEqual([pending[0].kind, site.writes], ["approval", []]);
      assert.match(pending[0].summary, /This sends money.\nAction: .*\nPage: http/);
      await assert.rejects(client.settle(id, "resend"), /no pending repeat. It waits for the approval/);
      assert.equal((await home.run("reject", id, "--reason", "Wrong supplier")).code, 0);
      await eventually(
        async () => (await client.status(id)).pending.some((each) => each.id !== pending[0].id),
        "the second check",
      );
      assert.match(model.requests[1].page, /did not approve it. Wrong supplier/);
      assert.deepEqual(site.writes, []);
      assert.match((await home.run("status", id)).stdout, /This sends money/);
      assert.equal((await home.run("approve", id)).code, 0);
      assert.equal((await client.result(id)).status, "success");
      assert.deepEqual(
        [site.writes.length, model.requests.map(({ acknowledged }) => acknowledged)],
        [1, [[], [], ["This sends money."]]],
      );
    },
  );
}

longTest(
  "a rejected action is asked about again though nobody flags it, and a late approval is not asked for twice",
  async (t) => {
    const site = await startSite(t, { "/": `<button ${sending("pay")}>Pay</button>`, "POST /pay": "" });
    const model = await startModel(t, (view) => {
      if (view.shows("/pay (step")) return [finish()];
      return [gesturesFor(view).click(20, 18, view.number === 2 ? {} : { safety: "This sends money." })];
    });
    const { client, start } = await openOffice(t, {
      model: "openai/gpt-5.5",
      baseURL: model.baseURL,
      tools: "native",
      holdBrowserMs: 1,
    });
    const id = await start({ startUrl: site.url });
    await waitForState(client, id, "waiting");
    await client.reject(id);
    await eventually(
      async () => /was refused/.test((await client.status(id)).pending[0]?.summary),
      "the second request",
    );
    assert.deepEqual(site.writes, []);
    await client.approve(id);
    assert.deepEqual([(await client.result(id)).status, site.writes.length], ["success", 1]);
  },
);

longTest("doctor --model makes one small call, and says what is wrong with a key", async (t) => {
  const model = await startModel(t, () => "OK", { key: "sk-right" });
  const home = makeHome(t);
  const doctor = (key) =>
    home.start(["doctor", "--model", SONNET, "--base-url", model.baseURL], { env: { ANTHROPIC_API_KEY: key } }).done;
  assert.match(
    (await doctor("sk-right")).stdout,
    /✓ call +anthropic\/claude-sonnet-5 answered, for \d+ tokens \(\$0\.\d+\)/,
  );
  const wrong = await doctor("sk-wrong");
  assert.match(wrong.stdout, /✗ call .*401.*Incorrect API key: …/);
  assert.deepEqual([wrong.code, model.requests.map(({ tools, images }) => tools.length + images.length)], [2, [0]]);
});
