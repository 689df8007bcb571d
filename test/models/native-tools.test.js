import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { Agent, defineTool, providers, toolsets, UsageError, ViewportManager } from "perdure";
import { Catalog } from "../../dist/src/tools/catalog.js";
import { openSite } from "../support/browser.js";
import { ROWS, toolsOf } from "./rows.js";

const { anthropic, openai, google, tzafon, yutori } = providers;
const agent = (model, tools, more) => () => new Agent({ model, apiKey: "key", tools, ...more });
const refuses = (make, pattern) =>
  assert.throws(make, (error) => error instanceof UsageError && pattern.test(error.message));
const lowered = (tools, name, input) => JSON.parse(JSON.stringify(Catalog.compile(tools).lower([{ name, input }])[0]));

test("a tool that the model cannot take is refused when the agent is made", () => {
  refuses(
    agent("openai/gpt-5.5", [anthropic.tools.computer()]),
    /cannot take anthropic's tool computer_toolset_20260801. It takes computer\./,
  );
  refuses(agent("anthropic/claude-opus-5-5", [anthropic.tools.computer({ version: "20251124" })]), /cannot take/);
  refuses(agent("anthropic/claude-haiku-4-5-20251001", [anthropic.tools.browser()]), /It takes computer_20250124/);
  refuses(agent("google/gemini-3.5-flash", google.toolsets.legacyBrowser()), /cannot take/);
  refuses(agent("xai/grok-4.5", "native"), /has no native tools/);
  refuses(agent("openai/gpt-5.5", [{ ...openai.tools.computer(), name: "screen" }]), /cannot be renamed/);
  refuses(agent("yutori/n1-latest", yutori.toolsets.n1().slice(1)), /all of its tools, or none/);
  refuses(agent("yutori/n1-latest", toolsets.browser()), /always uses its own tools/);
  refuses(agent("yutori/n2", [...yutori.toolsets.n1(), ...yutori.toolsets.n15()]), /do not go together/);
  refuses(() => anthropic.tools.computer({ version: "20250124", enableZoom: true }), /has no zoom/);
  const large = defineTool({
    name: "large",
    description: "x",
    schema: { type: "object", description: "x".repeat(15_000) },
    execute() {},
  });
  refuses(
    agent("moonshot/kimi-k3", [large]),
    /schema of large has 15\d+ bytes, and moonshot\/kimi-k3 takes under 15000/,
  );
  refuses(agent("anthropic/claude-next", undefined, { maxCostUsd: 1 }), /price of claude-next is not known/);
});

test("native calls lower to the same actions as ours, in pixels", () => {
  const cases = [
    [
      [anthropic.tools.computer()],
      "computer",
      { action: "triple_click", coordinate: [5, 6], text: "ctrl+shift" },
      { type: "click", x: 5, y: 6, clicks: 3, modifiers: ["Control", "Shift"] },
    ],
    [
      [anthropic.tools.computer()],
      "computer",
      { action: "zoom", region: [0, 0, 9, 9] },
      { type: "screenshot", region: [0, 0, 9, 9] },
    ],
    [
      [anthropic.tools.computer()],
      "computer",
      { action: "hold_key", text: "Page_Down", duration: 1.5 },
      { type: "keyPress", keys: ["Page_Down"], holdMs: 1500 },
    ],
    [
      [anthropic.tools.browser()],
      "browser",
      { action: "form_input", target: { type: "ref", ref: "e4" }, value: true, tab_id: "t2" },
      { type: "type", ref: "e4", text: "true", tabId: "t2" },
    ],
    [
      [openai.tools.computer()],
      "computer",
      {
        actions: [
          { type: "click", button: "back", x: 1, y: 1 },
          { type: "scroll", x: 1, y: 2, scroll_x: 0, scroll_y: -240 },
        ],
      },
      {
        type: "batch",
        actions: [
          { type: "goto", url: "back" },
          { type: "scroll", x: 1, y: 2, direction: "up", amount: 2 },
        ],
      },
    ],
    [
      google.toolsets.browser(),
      "drag_and_drop",
      { x: 0, y: 0, destination_x: 500, destination_y: 500, intent: "Move" },
      { type: "drag", startX: 0, startY: 0, endX: 640, endY: 360 },
    ],
    [
      google.toolsets.legacyBrowser(),
      "scroll_at",
      { x: 500, y: 500, direction: "down", magnitude: 500 },
      { type: "scroll", x: 640, y: 360, direction: "down", amount: 3 },
    ],
    [
      yutori.toolsets.n15Expanded(),
      "set_element_value",
      { ref: "e2", value: "7" },
      { type: "type", ref: "e2", text: "7" },
    ],
    [
      [tzafon.tools.computer()],
      "computer",
      { actions: [{ type: "terminate", status: "failure", result: "No" }] },
      { type: "terminate", status: "failure", result: "No" },
    ],
  ];
  for (const [tools, name, input, action] of cases) assert.deepEqual(lowered(tools, name, input), { action });
  assert.match(
    lowered([anthropic.tools.computer({ enableZoom: false })], "computer", { action: "zoom" }).error,
    /"zoom" is not an action/,
  );
  const strict = Catalog.compile([tzafon.tools.computer()]).endingAs({ outputSchema: { type: "object" } });
  assert.match(
    strict.lower([{ name: "computer", input: { actions: [{ type: "done" }] } }])[0].error,
    /output is missing/,
  );
});

test("no arguments make a native tool throw", () => {
  const natives = ROWS.flatMap(({ name }) => toolsOf(name) ?? []).filter(({ native }) => native);
  const target = fc.record(
    { type: fc.constantFrom("ref", "coordinate"), ref: fc.constant("e1"), x: fc.nat(2000) },
    { requiredKeys: ["type"] },
  );
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.array(fc.nat(1500), { maxLength: 4 }), target);
  const call = fc.constantFrom(...natives).chain((tool) => {
    const { properties } = tool.parameters.properties.actions?.items ?? tool.parameters;
    const fields = fc.dictionary(fc.constantFrom("other", ...Object.keys(properties)), value);
    return fc.tuple(fc.constant(tool), fields, fc.constantFrom(...tool.native.members));
  });
  const answered = ([tool, fields, member]) => {
    const { action, error } = tool.lower({ ...fields, action: member, actions: [{ ...fields, type: member }] });
    return Boolean(action?.type) !== Boolean(error);
  };
  fc.assert(fc.property(call, answered), { seed: 5, numRuns: 3000 });
});

test("a key that Gemini puts down stays down for its next click", async (t) => {
  const { site, browser } = await openSite(
    t,
    `<script>onclick = (e) => fetch("/pay", { method: "POST", body: e.shiftKey })</script>`,
    { tools: google.toolsets.browser() },
  );
  const click = ["click", { x: 500, y: 500 }];
  await browser.call(["key_down", { key: "Shift" }], click, ["key_up", { key: "Shift" }], click);
  browser.sendAgain();
  await browser.call(click);
  assert.deepEqual(
    site.writes.map(({ body }) => body),
    ["true", "false"],
  );
});

test("the viewport is the largest of its shape that every model takes unscaled", () => {
  const wide = { width: 1920, height: 1080 };
  assert.deepEqual(ViewportManager.fit(wide, { maxEdge: 1568, maxTokens: 1568 }), { width: 1456, height: 819 });
  assert.deepEqual(ViewportManager.fit(wide, { maxEdge: 2000 }, { maxShortEdge: 768 }), { width: 1367, height: 768 });
  assert.deepEqual(ViewportManager.fit(wide, undefined), wide);
});
