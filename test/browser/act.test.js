import assert from "node:assert/strict";
import { test } from "node:test";
import { tools } from "perdure";
import { openSite } from "../support/browser.js";
import { refIn } from "../support/view.js";
import { sending } from "../support/widgets.js";

const PAGE = `<input aria-label="Note"><p id="out">Draft</p>
  <button onclick="setTimeout(() => (out.textContent = 'Saved'), 1200)">Save</button>
  <button ${sending("pay")}>Pay</button><button disabled>Locked</button><button onclick="confirm('Sure?')">Void</button>
  <button onclick="fetch('/slow', { method: 'POST' })">Slow</button><button onclick="this.remove()">Once</button>
  <button onclick="out.innerHTML = Array.from({ length: 900 }, (_, n) => '<p>Line ' + n).join('')">Many</button>
  <a href="/next">Next</a><a href="/next" target="_blank">Aside</a>`;

const text = (words) => ({ type: "text", text: words });

async function open(t) {
  const routes = {
    "/": PAGE,
    "POST /pay": "",
    "/next": "<title>Next</title>Arrived",
    "POST /slow": (_, response) => void setTimeout(() => response.end(), 700),
  };
  const { site, browser } = await openSite(t, routes, { tools: [tools.browser.act()] });
  const { page } = browser;
  const click = (name, more) => ({ type: "click", ref: refIn(page, `"${name}"`), ...more });
  return { site, browser, click, note: refIn(page, "Note"), act: (input) => browser.call(["browser_act", input]) };
}

/** Each ends with a click on Pay, unless the plan is whole. `ok` is whether the result is not an error. */
const CASES = {
  "every step's expectation comes true": [
    ({ click, note }) => ({
      steps: [
        { type: "fill", ref: note, value: "a", expect: { type: "ref", ref: note, value: "a" } },
        click("Save", { expect: text("saved") }),
      ],
    }),
    "worked.",
    true,
    /2. worked \(newly_verified\)/,
  ],
  "the final expectation comes true": [
    ({ click }) => ({ steps: [click("Save")], expect: text("Saved") }),
    "worked.",
    true,
    /Final expectation: newly_verified[^]*\+ text: Saved\n- text: Draft/,
  ],
  "nothing is expected": [
    ({ note }) => ({
      steps: [
        { type: "hover", ref: note },
        { type: "scroll_to", ref: note },
        { type: "click", ref: note },
        { type: "type", text: "ab" },
        { type: "key", text: "Backspace" },
        { type: "wait", ms: 1 },
      ],
    }),
    "unknown.",
    true,
    /\+ textbox "Note".*: a\n/,
  ],
  "the final expectation was true before": [
    ({ click }) => ({ steps: [click("Once")], expect: text("Draft") }),
    "unknown.",
    true,
    /Final expectation: preexisting/,
  ],
  "the final expectation fails": [
    ({ click }) => ({ steps: [click("Once")], expect: text("Saved"), timeout_ms: 1500 }),
    "didnt. Stop reason: expectation_failed.",
    false,
    /Final expectation: failed/,
  ],
  "a step's expectation fails": [
    ({ click }) => ({ steps: [click("Once", { expect: text("Saved") }), click("Pay")] }),
    "didnt. Stop reason: expectation_failed.",
    false,
    /1. didnt \(failed\)/,
  ],
  "a ref is stale": [
    ({ click }) => ({ steps: [click("Once"), click("Once"), click("Pay")] }),
    "didnt. Stop reason: stale_ref.",
    false,
    /2. didnt: There is no element/,
  ],
  "an action is refused": [
    ({ click }) => ({ steps: [click("Locked"), click("Pay")] }),
    "unknown. Stop reason: action_failed.",
    false,
    /is disabled/,
  ],
  "a step leaves the page early": [
    ({ click }) => ({ steps: [click("Next"), click("Pay")] }),
    "unknown. Stop reason: navigation.",
    false,
    /The title is now "Next"/,
  ],
  "the last step leaves the page": [
    ({ click }) => ({ steps: [click("Next", { expect: { type: "url", changed: true } })] }),
    "worked. Stop reason: navigation.",
    true,
    /\+ text: Arrived/,
  ],
  "a dialog opens": [
    ({ click }) => ({ steps: [click("Void", { expect: text("Voided") }), click("Pay")] }),
    "unknown. Stop reason: dialog.",
    false,
    /What changed is unavailable/,
  ],
  "a tab opens": [
    ({ click }) => ({ steps: [click("Aside"), click("Pay")] }),
    "unknown. Stop reason: control_flow.",
    false,
    /Steps not run: 1/,
  ],
  "a step's expectation was true before": [
    ({ click }) => ({ steps: [click("Once", { expect: text("Draft") }), click("Pay")] }),
    "unknown. Stop reason: control_flow.",
    false,
    /1. unknown \(preexisting\)/,
  ],
  "a step's expectation cannot be checked": [
    ({ click }) => ({
      steps: [click("Once", { expect: { type: "ref", ref: click("Once").ref, checked: true } }), click("Pay")],
    }),
    "unknown. Stop reason: control_flow.",
    false,
    /1. unknown \(unverifiable\)/,
  ],
  "a step runs out of time": [
    ({ click }) => ({ steps: [click("Slow", { timeout_ms: 200 }), click("Pay")] }),
    "unknown. Stop reason: step_timeout.",
    false,
    /Clicked button "Slow"/,
  ],
  "the plan runs out of time": [
    ({ click }) => ({ steps: [{ type: "wait", ms: 30_000 }, click("Pay")], timeout_ms: 300 }),
    "unknown. Stop reason: global_timeout.",
    false,
    /Steps not run: 1/,
  ],
};

for (const [when, [planOf, outcome, ok, detail]] of Object.entries(CASES)) {
  test(`when ${when}, the outcome is ${outcome}`, async (t) => {
    const scene = await open(t);
    const result = await scene.act(planOf(scene));
    assert.deepEqual([result.text.split("\n")[0], result.ok], [`Outcome: ${outcome}`, ok], result.text);
    assert.match(result.text, detail);
    assert.deepEqual(
      scene.site.writes.filter(({ path }) => path === "/pay"),
      [],
    );
    assert.ok(scene.browser.outcomes().every((each) => each === "answered 200"));
  });
}

test("the diff is counted in full and shown in part, and the successor comes on request", async (t) => {
  const { act, click } = await open(t);
  const { text } = await act({ steps: [click("Many")], successor: { filter: "all" } });
  assert.match(text, /Lines added: 900. Removed: 1. Not shown: 701.[^]*The page now:[^]*Line 899/);
  assert.equal(text.match(/^\+ /gm).length, 200);
});

test("a step that lacks its field stops the plan before any runs", async (t) => {
  const { act, click, site, note } = await open(t);
  assert.equal(
    (await act({ steps: [click("Pay"), { type: "fill", ref: note }] })).text,
    "Step 2 is a fill, which needs value.",
  );
  assert.deepEqual(site.writes, []);
});
