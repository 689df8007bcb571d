import assert from "node:assert/strict";
import { after, test } from "node:test";
import { CdpConnection, CDPTab, launchChrome, providers, Session } from "perdure";
import { chooseModel } from "../../dist/src/models/choose-model.js";
import { gesturesFor } from "../support/gestures.js";
import { longTest } from "../support/long.js";
import { inTurn, startModel } from "../support/model.js";
import { startSite } from "../support/site.js";
import { finish, press } from "../support/view.js";
import { sending } from "../support/widgets.js";

const chrome = launchChrome();
after(async () => (await chrome).kill());

async function run(t, name, brain, { html = "<h1>Ledger</h1>", standIn, models, task, ...options } = {}) {
  const [site, model] = [await startSite(t, { "/": html, "POST /pay": "" }), await startModel(t, brain, standIn)];
  const connection = await CdpConnection.connect((await chrome).wsUrl);
  t.after(() => connection.close());
  const adapter = chooseModel({ model: name, baseURL: model.baseURL, models }, {});
  const session = new Session({ tab: new CDPTab(connection.mainSession()), adapter, maxSteps: 60, ...options });
  const result = await session.run({ instruction: "Work", startUrl: site.url, ...task });
  assert.equal(result.status, "success", result.result);
  return { result, model, site };
}

const COUNTER = `<h1 id="n">0</h1><script>onkeydown = () => n.textContent++</script>${"<p>A row of the ledger</p>".repeat(15)}`;
const imagesIn = ({ turns }) => turns.flatMap((turn) => turn.images).length;

for (const [name, images] of [
  ["anthropic/claude-sonnet-5", 25],
  ["anthropic/claude-opus-5-5", 50],
]) {
  (images === 25 ? test : longTest)(
    `${name}: at least 85% of a 50-step task's input is read from the cache`,
    async (t) => {
      const brain = ({ number }) => (number === 50 ? [finish()] : Array(number % 10 ? 1 : 15).fill(press("a")));
      const { result, model } = await run(t, name, brain, { html: COUNTER, standIn: { cache: true } });
      const share = result.tokenUsage.cacheReadTokens / result.tokenUsage.inputTokens;
      t.diagnostic(`${(share * 100).toFixed(1)}% were cache reads`);
      assert.ok(share >= 0.85);
      const last = model.requests.at(-1);
      // Where the history may not be edited, the server is asked to clear it.
      assert.deepEqual([imagesIn(last), "context_management" in last.body, model.broken], [images, images === 50, []]);
    },
  );
}

test("a model that turns out to sign its history is no longer sent an edited one", async (t) => {
  const brain = ({ number }) => (number === 30 ? [finish()] : [press("a")]);
  const { model } = await run(t, "anthropic/claude-opus-5-5", brain, {
    html: COUNTER,
    models: { "anthropic/claude-opus-5-5": { appendOnly: false } },
  });
  assert.deepEqual([model.broken, imagesIn(model.requests.at(-1))], [["anthropic/thinking-prefix"], 30]);
});

for (const name of [
  "anthropic/claude-opus-5-5",
  "openai/gpt-5.5",
  "google/gemini-3.8-flash",
  "tzafon/tzafon.northstar-cua-fast",
  "yutori/n1.5-latest",
]) {
  test(`${name}: its own tool goes on through failures, a dialog, old screenshots and a compaction`, async (t) => {
    const brain = (view) => {
      const { click, scroll, screenshot } = gesturesFor(view);
      if (view.tools.length === 0) return "So far, so good.";
      if (view.shows("dialog is open")) return [["browser_dialog", { accept: false }]];
      if (view.number === 1) return [click(20, 18)];
      if (view.number === 3) return [click(20, 60), click(20, 18), screenshot()];
      if (view.number === 13) return { status: 400, message: "prompt is too long" };
      return view.number < 17 ? [scroll(600, 400)] : [finish()];
    };
    const html =
      '<button onclick="confirm(1)">Void</button><button disabled style="position:absolute;left:0;top:50px">Locked</button>';
    const { model, result } = await run(t, name, brain, { html, tools: "native" });
    assert.deepEqual([model.refusals, result.steps], [[], 15]);
    assert.match(JSON.stringify(model.requests[3].body), /Locked.{1,4} is disabled/);
  });
}

test("Anthropic's browser toolset gets the tabs' state, and a zoom", async (t) => {
  const member = (name, input = {}) => [name, input, { native: true, toolset: "browser" }];
  const brain = inTurn(
    [member("read_page"), member("new_tab")],
    [
      member("switch_tab", { tab_id: "t1" }),
      member("close_tab", { tab_id: "t2" }),
      member("list_tabs"),
      member("zoom", { region: [0, 0, 99, 99] }),
    ],
    [finish()],
  );
  const { model } = await run(t, "anthropic/claude-opus-5", brain, {
    html: "<title>Ledger</title>Hi",
    tools: [providers.anthropic.tools.browser()],
  });
  const states = model.requests[2].body.messages
    .flatMap(({ content }) => content.flatMap((block) => block.content ?? []))
    .filter(({ type }) => type === "browser_state");
  assert.deepEqual(
    states.map(({ tabs }) => tabs.map((tab) => `${tab.title}${tab.active ? "*" : ""}`).join()),
    ["Ledger,*", "Ledger*", "Ledger*", "Ledger*"],
  );
  assert.deepEqual(
    [states[0].state_changes, model.requests[2].images.length],
    [[{ type: "tab_opened", tab_id: "t2" }], 2],
  );
});

test("beside OpenAI's computer tool, only the newest image is in a message", async (t) => {
  const { model } = await run(
    t,
    "openai/gpt-5.5",
    inTurn(...Array(3).fill([["browser_navigate", { url: "reload" }]]), [finish()]),
    { tools: "native" },
  );
  assert.deepEqual(model.requests.map(imagesIn), [1, 1, 1, 1]);
});

test("a model with small images gets a viewport to match, and its points land", async (t) => {
  const html = `<button style="position:fixed;right:0;bottom:0;width:12px;height:12px" ${sending("corner")}></button>`;
  const brain = inTurn([["computer_click", { x: 995, y: 992 }]], [finish()]);
  const models = { small: { images: { maxEdge: 800 }, pointRange: [0, 1000] } };
  const { site, model } = await run(t, "small", brain, { html, models, tools: "computer" });
  const [jpeg] = model.requests[0].images;
  const frame = jpeg.indexOf(Buffer.from([0xff, 0xc0]));
  assert.deepEqual([jpeg.readUInt16BE(frame + 7), jpeg.readUInt16BE(frame + 5), site.writes.length], [800, 450, 1]);
});

test("a server that takes one image is sent one, and Kimi a schema that it takes", async (t) => {
  const brain = (view) =>
    imagesIn(view) > 1
      ? { status: 400, message: "At most 1 image(s) may be provided in one request." }
      : view.number < 5
        ? [press("a")]
        : [finish()];
  assert.deepEqual((await run(t, "vllm/qwen", brain)).model.requests.map(imagesIn), [1, 2, 1, 1, 1]);
  const properties = {
    any: {},
    kind: { enum: ["a", 1] },
    note: { type: ["string", "null"] },
    sum: { type: "number", anyOf: [{ minimum: 1 }] },
  };
  const task = { outputSchema: { type: "object", properties } };
  assert.deepEqual(
    (await run(t, "moonshot/kimi-k3", () => [finish("Done", { output: { kind: 1 } })], { task })).result.output,
    { kind: 1 },
  );
});

test("with nobody to ask, a safety check is refused and never acknowledged", async (t) => {
  const brain = inTurn((view) => [gesturesFor(view).click(20, 18, { safety: "It pays." })], [finish()]);
  const { site, model } = await run(t, "openai/gpt-5.5", brain, {
    html: `<button ${sending("pay")}>Pay</button>`,
    tools: "native",
  });
  assert.deepEqual([site.writes, model.requests[1].acknowledged], [[], []]);
  assert.match(model.requests[1].page, /a person did not approve it. Nobody can be asked here/);
});
