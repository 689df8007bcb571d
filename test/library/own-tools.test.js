import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { defineTool, ToolError, tools, toolsets } from "perdure";
import { z } from "zod";
import { makeHome, ROOT, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { latch, never } from "../support/waiting.js";

const outcomes = ({ writes }) => writes.map(({ method, url, outcome }) => `${method} ${url} ${outcome}`);

test("a tool gets checked arguments, its context and a key of its own, and what it does reaches the model", async (t) => {
  const runs = [];
  const lookup = defineTool({
    name: "lookup",
    description: "Finds a supplier.",
    schema: z.object({ id: z.string().transform(Number) }),
    safeToRepeat: true,
    execute: ({ id }, run) => (runs.push(run), { name: run.toolContext.suppliers[id] }),
  });
  const book = defineTool({
    name: "book",
    description: "Books an amount.",
    schema: { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] },
    timeoutMs: 300,
    execute({ amount }, run) {
      runs.push(run);
      if (amount < 0) throw new ToolError("The amount is negative.");
      return amount > 100 ? never() : "Booked";
    },
  });
  const calls = [
    ["lookup", { id: "1" }],
    ["book", { amount: "five" }],
    ["book", { amount: -1 }],
    ["book", { amount: 5 }],
    ["book", { amount: 500 }],
  ];
  const model = await startModel(
    t,
    inTurn(...calls.map((call) => [call]), [finish("No answer.", { status: "failure" })]),
  );
  const { run } = await openOffice(t, {
    ...model.agent,
    tools: [lookup, book],
    toolContext: async () => ({ suppliers: ["Acme", "Globex"] }),
  });
  const result = await run({ id: "own" });
  const heard = model.requests.slice(1).map(({ results }) => results[0].text);
  assert.equal(heard[0], '{"name":"Globex"}');
  assert.match(heard[1], /arguments\/amount must be number/);
  assert.deepEqual(heard.slice(2), [
    "Error: book failed: The amount is negative.",
    "Booked",
    "Error: book failed: It was not done after 300 ms.",
  ]);
  assert.match(model.requests.at(-1).page, /the call of book \(step 5\): IN DOUBT/);
  assert.deepEqual(outcomes(result), ["TOOL book blocked", "TOOL book answered", "TOOL book in_doubt"]);
  assert.equal(new Set(runs.map(({ idempotencyKey }) => idempotencyKey)).size, 4);
  assert.deepEqual([runs[0].taskId, runs[3].signal.aborted], ["own", true]);
});

test("a cancelled task lets the call under way finish, and begins none of those queued after it", async (t) => {
  const [begun, cancelled] = [latch(), latch()];
  const paid = [];
  const execute = ({ n }) => (paid.push(n), begun.open(), cancelled.opened);
  const pay = defineTool({ name: "pay", description: "Pays.", schema: z.object({ n: z.int() }), execute });
  const model = await startModel(t, () => [1, 2].map((n) => ["pay", { n }]));
  const { client, start } = await openOffice(t, { ...model.agent, tools: [pay] });
  const id = await start();
  await begun.opened;
  await client.cancel(id);
  cancelled.open();
  const result = await client.result(id);
  assert.deepEqual(
    [result.reason, paid, outcomes(result)],
    ["cancelled", [1], ["TOOL pay answered", "TOOL pay blocked"]],
  );
});

/** Two workers' worth of an agent whose tools call the site. The first worker is killed by the site's first request. */
async function crashInTool(t, ...replies) {
  const workers = [];
  const site = await startSite(t, {
    "POST /": () => (site.writes.length === 1 ? void (workers[0].kill("SIGKILL"), startWorker()) : "Done"),
  });
  const model = await startModel(t, inTurn(...replies, [finish()]));
  const home = makeHome(t);
  const config = home.file(
    "tools.mjs",
    `import { defineTool } from "${pathToFileURL(ROOT)}dist/client/index.js";
    const execute = async (_, { idempotencyKey: body }) => (await fetch("${site.url}", { method: "POST", body })).status;
    const tool = (name, safeToRepeat) => defineTool({ name, safeToRepeat, description: name, schema: { type: "object" }, execute });
    export default { agents: { default: { ...${JSON.stringify(model.agent)}, leaseTimeoutMs: 2500, tools: [tool("pay", false), tool("look", true)] } } };`,
  );
  const startWorker = () => workers.push(home.start(["worker", "--config", config]));
  startWorker();
  const client = await home.client();
  await client.start({ id: "crash", instruction: "Work" });
  return { client, keys: () => site.writes.map(({ body }) => body) };
}

longTest("a tool that is safe to repeat is run again after a crash, with the same key", async (t) => {
  const { client, keys } = await crashInTool(t, [["look"]]);
  const result = await client.result("crash");
  assert.deepEqual([result.status, result.writes, keys()], ["success", [], [keys()[0], keys()[0]]]);
});

for (const [answer, copies, expected] of [
  ["arrived", 1, ["answered", "blocked"]],
  ["resend", 2, ["in_doubt", "answered"]],
]) {
  (answer === "arrived" ? test : longTest)(
    `any other is never retried, and calling it again waits for a person, who says ${answer}`,
    async (t) => {
      const { client, keys } = await crashInTool(
        t,
        [["pay", { to: "Acme", sum: 5 }]],
        [["pay", { sum: 5, to: "Acme" }]],
      );
      const { pending } = await waitForState(client, "crash", "waiting");
      assert.match(
        pending[0].summary,
        /Earlier: the call of pay \(step 1\): IN DOUBT.*\n {2}with {"sum":5,"to":"Acme"}/,
      );
      assert.equal(keys().length, 1);
      await client.settle("crash", answer);
      assert.deepEqual(
        outcomes(await client.result("crash")),
        expected.map((outcome) => `TOOL pay ${outcome}`),
      );
      assert.deepEqual(keys(), Array(copies).fill(keys()[0]));
    },
  );
}

longTest("each provider is sent the latest images that tools returned, and a namespace holds throughout", async (t) => {
  const site = await startSite(t, { "/": "<button onclick='confirm(1)'>Void</button>" });
  const zoom = [["computer_zoom", { region: [0, 0, 100, 100] }]];
  const model = await startModel(t, (view) =>
    view.turns.length < 7 ? zoom : view.shows("dialog") ? [finish()] : [["os_computer_click", { x: 20, y: 18 }]],
  );
  const toolList = [
    ...toolsets.computer({ namespace: "os" }),
    tools.computer.zoom(),
    tools.browser.dialog({ name: "reply" }),
  ];
  // The last signs its history, so no image may be taken out of it.
  const expected = {
    "openai/gpt-5.5": 2,
    "google/gemini-3.5-flash": 2,
    scripted: 2,
    "anthropic/claude-sonnet-5": 2,
    "anthropic/claude-opus-5-5": 3,
  };
  const agents = Object.keys(expected).map((name, index) => [
    `a${index}`,
    { model: name, baseURL: model.baseURL, tools: toolList, toolResultImageReplayLimit: 2 },
  ]);
  const { run } = await openOffice(t, undefined, { agents: Object.fromEntries(agents) });
  for (const [index, images] of Object.values(expected).entries()) {
    assert.equal((await run({ agent: `a${index}`, startUrl: site.url })).status, "success", String(model.refusals));
    const { turns, page, system } = model.requests.at(-1);
    assert.equal(turns.flatMap((turn) => turn.images).length, images + 4);
    assert.match(page, /Answer it with reply\./);
    assert.doesNotMatch(system, /browser_|Use refs/);
  }
});
