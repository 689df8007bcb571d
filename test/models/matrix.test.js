// One form, by every provider and each kind of tool that it takes: once undisturbed, and once through a crash.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { CdpConnection, CDPTab, launchChrome, Session } from "perdure";
import { chooseModel } from "../../dist/src/models/choose-model.js";
import { gesturesFor } from "../support/gestures.js";
import { makeHome, ROOT } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { paymentRoutes, startSite } from "../support/site.js";
import { finish } from "../support/view.js";
import { latch, never } from "../support/waiting.js";
import { ROWS, toolsOf } from "./rows.js";

const FORM = `<style>input, button { position: absolute; width: 120px; height: 24px }</style><form method="post" action="/pay">
  <input aria-label="Invoice" name="invoice" style="left:900px;top:500px"><input aria-label="Amount" name="amount">
  <button style="left:1100px;top:650px">Pay</button></form>`;

/** The invoice goes in by the row's own tool, and the amount by a function tool beside it. */
function clerk(view) {
  const { click, type, screenshot } = gesturesFor(view);
  if (view.shows("Paid A-1")) return [finish()];
  if (!view.shows("]: A-1")) return [click(960, 512), type("A-1", { x: 960, y: 512 }), screenshot()];
  return view.shows("]: 100") ? [click(1160, 662)] : [view.fill("Amount", "100")];
}

async function stage(t, row, brain = clerk) {
  const site = await startSite(t, paymentRoutes(undefined, FORM));
  const model = await startModel(t, brain, row.standIn);
  const check = (result) => {
    assert.equal(result.status, "success", `${row.name}: ${result.result}\n${model.requests.at(-1)?.page}`);
    assert.deepEqual(
      site.writes.map(({ body }) => body),
      ["invoice=A-1&amount=100"],
      row.name,
    );
    assert.deepEqual(model.requests.at(-1).native, row.native, row.name);
    assert.deepEqual([...new Set(model.broken)], row.refused ?? [], row.name);
  };
  return { site, model, check };
}

const chrome = launchChrome();
after(async () => (await chrome).kill());

for (const row of ROWS) {
  test(row.name, async (t) => {
    const { site, model, check } = await stage(t, row);
    const connection = await CdpConnection.connect((await chrome).wsUrl);
    t.after(() => connection.close());
    const adapter = chooseModel({ model: row.model, baseURL: model.baseURL }, {});
    const session = new Session({ tab: new CDPTab(connection.mainSession()), adapter, tools: toolsOf(row.name) });
    check(await session.run({ instruction: "Pay A-1", startUrl: site.url }));
    if (/^(xai|meta|moonshot)/.test(row.model)) assert.equal(model.requests[0].body.parallel_tool_calls, false);
  });
}

// A worker dies once for several tasks, since each takeover costs seconds. The short run has one provider's own tool.
const GROUP = 8;
const sample = ROWS.filter(({ name }) => name === "anthropic/claude-opus-5-5 with computer toolset");
const others = ROWS.filter((row) => !sample.includes(row));
const groups = [sample];
while (others.length > 0) groups.push(others.splice(0, GROUP));
assert.equal(sample.length, 1);
for (const rows of groups) {
  (rows === sample ? test : longTest)(`through a crash: ${rows.map(({ name }) => name).join("; ")}`, async (t) => {
    const midway = rows.map(() => latch());
    let crashed = false;
    const stages = [];
    for (const [index, row] of rows.entries()) {
      stages.push(
        await stage(t, row, (view) =>
          crashed || !view.shows("]: A-1") ? clerk(view) : (midway[index].open(), never()),
        ),
      );
    }
    const home = makeHome(t);
    const agents = rows.map(({ name, model }, index) => {
      return `a${index}: { ...${JSON.stringify({ model, baseURL: stages[index].model.baseURL })}, leaseTimeoutMs: 8000, tools: toolsOf("${name}") }`;
    });
    const config = home.file(
      "matrix.mjs",
      `import { toolsOf } from "${pathToFileURL(ROOT)}test/models/rows.js"; export default { agents: { ${agents} }, worker: { slots: ${GROUP} } };`,
    );
    const worker = home.start(["worker", "--config", config]);
    const client = await home.client();
    await worker.says("Serving");
    for (const [index, { site }] of stages.entries()) {
      const id = `t${index}`;
      await client.start({ id, agent: `a${index}`, instruction: "Pay A-1", startUrl: site.url });
      await Promise.race([midway[index].opened, client.result(id, { signal: t.signal }).then(stages[index].check)]);
    }
    crashed = true;
    worker.kill("SIGKILL");
    home.start(["worker", "--config", config]);
    for (const [index, { check }] of stages.entries()) {
      const result = await client.result(`t${index}`);
      check(result);
      assert.ok(result.recoveries >= 1);
    }
  });
}
