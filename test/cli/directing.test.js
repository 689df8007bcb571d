import assert from "node:assert/strict";
import { test } from "node:test";
import { makeHome, waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, stubbornPayer } from "../support/view.js";
import { eventually, latch, never } from "../support/waiting.js";

longTest("steps show as they happen; Ctrl-C says how to attach, and attach finishes the task", async (t) => {
  const home = makeHome(t);
  const site = await startSite(t, paymentRoutes());
  const model = await startModel(t, (view) => (view.number === 2 ? never() : stubbornPayer(site)(view)));
  const run = home.start(["run", "Pay A-1", "--url", site.url, "--id", "my bill", ...model.flags]);
  await run.says('Filled textbox "Amount"');
  await eventually(() => model.requests.length === 2, "the second request");
  run.kill("SIGINT");
  const { code, stderr } = await run.done;
  assert.deepEqual([code, site.writes.length], [130, 0]);
  assert.match(stderr, /perdure attach 'my bill'/);
  await eventually(() => home.processes().length === 0, "the server to end");

  assert.equal((await home.run("prune", "--older-than", "0s", "--json")).json.artifacts, 0);
  const { json } = await home.run("attach", "my bill", "--json");
  assert.deepEqual(
    [json.status, json.recoveries, site.writes.map(({ form }) => form)],
    ["success", 1, [{ invoice: "A-1", amount: "100" }]],
  );
});

longTest("cancel ends a task, whether or not anything serves it", async (t) => {
  const home = makeHome(t);
  const model = await startModel(t, never);
  const start = async (id, requests) => {
    const run = home.start(["run", "Wait", "--id", id, "--json", ...model.flags]);
    await eventually(() => model.requests.length === requests, "the model to be asked");
    return run;
  };
  const served = await start("served", 1);
  assert.equal((await home.run("cancel", "served")).code, 0);
  const { code, json } = await served.done;
  assert.deepEqual([code, json.reason], [1, "cancelled"]);

  (await start("orphan", 2)).kill("SIGKILL");
  assert.equal((await home.run("cancel", "orphan", "--json")).json.reason, "cancelled");

  const left = await start("left", 3);
  left.kill("SIGINT");
  await left.done;
  assert.equal((await home.run("cancel", "left")).stderr, "The task left is cancelled.\n");
  assert.equal(model.requests.length, 3);
});

longTest("a repeat waits for a person through the death of every process, and settle answers it", async (t) => {
  const home = makeHome(t);
  const site = await startSite(
    t,
    paymentRoutes((_, response) => Boolean(response.writeHead(504).end()), FETCH_FORM),
  );
  const model = await startModel(t, stubbornPayer(site));
  const run = home.start(["run", "Pay A-1", "--url", site.url, "--id", "bill", ...model.flags]);
  await run.says("bill arrived");
  run.kill("SIGKILL");
  await eventually(() => home.processes().length === 0, "every process to end");

  const { json: status } = await home.run("status", "bill", "--json");
  assert.deepEqual([status.state, status.pending.map(({ kind }) => kind)], ["waiting", ["repeat"]]);
  assert.match(
    status.pending[0].summary,
    /Earlier: POST \S+ \(step 2\): IN DOUBT: the site answered 504, at .* UTC\n.*button "Pay", on: Invoice: A-1; Amount: 100[^]*Held now/,
  );
  assert.match((await home.run("settle", "bill", "resend", "--request", "other")).stderr, /no pending repeat "other"/);
  assert.match((await home.run("settle", "bill", "arrived")).stderr, /perdure attach bill/);
  const second = await home.run("settle", "bill", "resend");
  assert.match(second.stderr, /already answered with arrived/);
  const answered = await home.run("status", "bill");
  assert.deepEqual([second.code, answered.stdout], [2, `bill is queued, at step 3, on ${site.url}/\n`]);
  assert.match(answered.stderr, /No worker is serving/);

  const { code, json } = await home.run("attach", "bill", "--json");
  assert.deepEqual(
    [code, site.writes.length, json.writes.map(({ outcome }) => outcome)],
    [0, 1, ["answered", "blocked"]],
  );
  assert.match((await home.run("settle", "bill", "resend")).stderr, /has finished/);
});

longTest("run --detach returns at once, and its background worker ends with the task", async (t) => {
  const home = makeHome(t);
  const returned = latch();
  const model = await startModel(t, () => returned.opened);
  const { code, json } = await home.run("run", "Look", "--detach", "--json", ...model.flags);
  assert.equal(code, 0);
  returned.open([finish("Seen.")]);
  const client = await home.client();
  assert.equal((await waitForState(client, json.id, "finished")).result.result, "Seen.");
  await client.close();
  await eventually(() => home.processes().length === 0, "the background worker to end");
});

longTest("a named agent from perdure.config.ts is served by perdure worker, which alone has its key", async (t) => {
  const home = makeHome(t);
  const model = await startModel(t, ({ system }) => [finish(system.split("\n").at(-1))], { key: "sk-worker" });
  home.file(
    "perdure.config.ts",
    `import { defineConfig } from "perdure";
    const systemPrompt: string = "Amounts are in euros.";
    export default defineConfig({ agents: { payables: { model: "openai/gpt-5.5", baseURL: "${model.baseURL}", systemPrompt } } });`,
  );
  const worker = home.start(["worker"], { env: { OPENAI_API_KEY: "sk-worker" } });
  await worker.says("Serving payables");
  const { code, stdout } = await home.run("run", "Look", "--agent", "payables");
  worker.kill("SIGTERM");
  assert.deepEqual([code, stdout, (await worker.done).code], [0, "Amounts are in euros.\n", 0]);
});

test("the demo pays each approved invoice once, through its own crash", async (t) => {
  const home = makeHome(t);
  const { code, stderr, json } = await home.run("demo", "--json");
  assert.match(
    stderr,
    /model is scripted[^]*Killing the worker[^]*IN DOUBT[^]*✓ INV-2042 .* 1 payment\n[^]*✓ INV-2043 .* 0 payments/,
  );
  assert.deepEqual(
    [code, json.writes.map(({ outcome }) => outcome)],
    [0, ["answered", "answered", "blocked", "answered"]],
  );
});

longTest("the demo with --model asks that model, and exits 1 if the invoices are not paid", async (t) => {
  const model = await startModel(t, () => [finish("I paid them all.")]);
  const { code, stderr } = await makeHome(t).run("demo", ...model.flags);
  assert.ok(model.requests[0].shows("Harbour Paper"));
  assert.match(stderr, /✗ INV-2041 .* 0 payments/);
  assert.equal(code, 1);
});
