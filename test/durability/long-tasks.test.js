import assert from "node:assert/strict";
import { test } from "node:test";
import { waitForState } from "../support/home.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { FETCH_FORM, paymentRoutes, startSite } from "../support/site.js";
import { finish, press } from "../support/view.js";

const summarizing = (brain) => (view) => (view.tools.length === 0 ? "So far I pressed keys." : brain(view));

longTest("instruction, state, folds, journal and browser all survive compaction and continue-as-new", async (t) => {
  const site = await startSite(
    t,
    paymentRoutes((_, response) => Boolean(response.writeHead(504).end()), FETCH_FORM),
  );
  const STEPS = 135;
  let step = 0;
  const model = await startModel(
    t,
    summarizing((view) => {
      if (++step === 1)
        return [
          ["write_state", { data: { total: 12 } }],
          ["fold", { summary: "Checked the ledger." }],
          view.click('button "Pay"'),
        ];
      return step < STEPS
        ? [["browser_find", { query: `Pay ${step}` }]]
        : step === STEPS
          ? [view.click('button "Pay"')]
          : [finish()];
    }),
  );
  const { client, start } = await openOffice(t, model.agent);
  const id = await start({ instruction: "Settle the Ridgeline account", startUrl: site.url, maxSteps: 200 });
  const workflow = (await client.services.temporal()).client.workflow.getHandle(id);
  const { runId } = await workflow.describe();
  await waitForState(client, id, "waiting");
  assert.notEqual((await workflow.describe()).runId, runId);
  const { turns } = model.requests.at(-1);
  assert.ok(turns.length < STEPS);
  assert.match(
    turns[0].text,
    /Ridgeline account[^]*I pressed keys[^]*Checked the ledger[^]*\{"total":12\}[^]*\/pay \(step 1\): IN DOUBT/,
  );

  await client.settle(id, "arrived");
  const { status, agentState, recoveries, writes, tokenUsage } = await client.result(id);
  assert.deepEqual(
    [status, agentState, recoveries, writes.length, tokenUsage.inputTokens],
    ["success", { total: 12 }, 0, 2, model.requests.length * 100],
  );
  assert.deepEqual(
    site.requests.map(({ path }) => path).filter((path) => path !== "/favicon.ico"),
    ["/", "/pay"],
  );
  assert.equal((await client.events(id)).filter(({ type }) => type === "call").length, STEPS + 3);
});

test("compaction is set off by the size of the context, also when the server reports no usage", async (t) => {
  const site = await startSite(t, { "/": `<p>${"word ".repeat(4000)}` });
  const model = await startModel(
    t,
    summarizing((view) => (view.shows("I pressed keys") ? [finish()] : [["browser_text"]])),
    { usage: false },
  );
  const { run } = await openOffice(t, { ...model.agent, contextWindowTokens: 30_000 });
  const { status, steps } = await run({ startUrl: site.url });
  assert.deepEqual([status, steps], ["success", 5]);
});

test("a request that the provider finds too long is compacted and tried again", async (t) => {
  const tooLong = { status: 400, message: "This model's maximum context length is 8192 tokens." };
  const model = await startModel(
    t,
    inTurn([press("Tab")], tooLong, "A summary.", (view) => [finish(view.page)]),
  );
  assert.match((await (await openOffice(t, model.agent)).run()).result, /A summary\./);
});
