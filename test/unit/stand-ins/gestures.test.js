// The stand-ins make only the native calls that a request offers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gesturesFor } from "../../support/gestures.js";
import { BROWSER, COMPUTER, member, SCENES, stage } from "./scenes.js";

// What a click at (640, 180) is in each native vocabulary.
const target = { type: "coordinate", x: 640, y: 180 };
const CLICKS = {
  "anthropic-computer": ["computer", { action: "left_click", coordinate: [640, 180] }],
  "anthropic-browser": ["browser", { action: "left_click", target }],
  [COMPUTER]: ["left_click", { coordinate: [640, 180] }],
  [BROWSER]: ["left_click", { target }],
  "openai-computer": ["computer", { actions: [{ type: "click", button: "left", x: 640, y: 180 }] }],
  "openai-preview": ["computer", { action: { type: "click", button: "left", x: 640, y: 180 } }],
  tzafon: ["computer", { action: { type: "click", button: "left", x: 500, y: 250 } }],
  gemini: ["click", { x: 500, y: 250, intent: "Click it" }],
  "gemini-legacy": ["click_at", { x: 500, y: 250 }],
  "yutori-n1": ["left_click", { coordinates: [500, 250] }],
  "yutori-n1.5": ["left_click", { coordinates: [500, 250] }],
};

for (const [kind, expected] of Object.entries(CLICKS)) {
  test(`${kind}: every gesture is a call that the request offers`, async (t) => {
    const { server, send, step } = await stage(t, kind, (view) => {
      const { click, type, enter, scroll, screenshot } = gesturesFor(view);
      return [click(640, 180, { safety: "Sure?" }), type("a", { x: 1, y: 1 }), enter(), scroll(1, 1), screenshot()];
    });
    await step();
    await send();
    const view = server.requests[1];
    assert.deepEqual([view.native[0], view.model, view.results.length], [kind, SCENES[kind][1], 5]);
    assert.deepEqual(gesturesFor(view).click(640, 180).slice(0, 2), expected);
    assert.deepEqual(view.acknowledged, /^(anthropic|yutori)/.test(kind) ? [] : ["Sure?"]);
  });
}

test("without a native tool, gestures use the function tools and their range of coordinates", () => {
  const click = (...tools) => gesturesFor({ native: [], tools }).click(640, 180);
  const fractions = { properties: { x: { maximum: 1 }, y: { maximum: 1 } } };
  assert.deepEqual(click({ name: "browser" }), [...CLICKS["anthropic-browser"], {}]);
  assert.deepEqual(click({ name: "computer_click", parameters: fractions }), [
    "computer_click",
    { x: 0.5, y: 0.25 },
    {},
  ]);
  assert.deepEqual(click(), ["browser_click", { x: 640, y: 180 }, {}]);
});

test("a native call that the request does not offer is a bug in the test", async (t) => {
  const native = (name, input = {}) => [name, input, { native: true }];
  for (const [scene, call] of [
    ["claude", native("computer")],
    ["anthropic-computer", native("computer", { action: "zoom" })],
    [BROWSER, member("javascript_exec")],
    ["gpt", native("computer")],
    ["gemini", native("click_at")],
    ["yutori-n1.5", native("hover")],
  ]) {
    const { send } = await stage(t, scene, () => [call]);
    await assert.rejects(send(), /Test bug/);
  }
});
