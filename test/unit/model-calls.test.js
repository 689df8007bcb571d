import assert from "node:assert/strict";
import { test } from "node:test";
import { consult } from "../../dist/src/loop/model-calls.js";
import { initialState } from "../../dist/src/loop/state.js";
import { infoOf } from "../../dist/src/models/model-table.js";
import { costOf } from "../../dist/src/models/prices.js";

const HOUR = 3_600_000;
const usage = { inputTokens: 0, outputTokens: 0 };
const setback = (more) => ({ setback: { kind: "transient", message: "Down.", tookMs: 0, ...more }, usage });

/** `answer` is given the model and the time. Returns when each model was asked. */
async function attempts(answer, limits) {
  let now = 0;
  const asked = [];
  const ask = async (model) => (asked.push([model, now]), answer(model, now));
  await consult(
    ask,
    initialState(),
    { modelOutageMs: 6 * HOUR, ...limits },
    { pause: async ({ ms }) => void (now += ms) },
  );
  return asked;
}

test("an outage of an hour is waited out, a minute at a time at most", async () => {
  const asked = await attempts((_, now) => (now < HOUR ? setback() : { usage }));
  assert.ok(asked.length < 80 && asked.at(-1)[1] < HOUR + 60_000);
  await assert.rejects(
    attempts(() => setback()),
    { reason: "model_error", message: /Down. Waiting longer would pass modelOutageMs/ },
  );
});

test("no model is asked before its retry-after, and a long one goes to the fallback at once", async () => {
  const waits = [HOUR, 30_000];
  const asked = await attempts((model, now) => (now < 60_000 ? setback({ retryAfterMs: waits[model] }) : { usage }), {
    models: 2,
  });
  assert.deepEqual(asked, [
    [0, 0],
    [1, 0],
    [1, 30_000],
    [1, 60_000],
  ]);
});

test("a refusal is not taken to a fallback, and a spent model is not asked again", async () => {
  await assert.rejects(
    attempts((model) => (model === 0 ? setback({ kind: "permanent" }) : { usage }), { models: 2 }),
    { reason: "model_error" },
  );
  const asked = await attempts((model, now) => (now > 5000 ? { usage } : setback(model === 0 && { kind: "spent" })), {
    models: 2,
  });
  assert.equal(asked.filter(([model]) => model === 0).length, 1);
});

test("replies that are paid for and of no use are asked for five times", async () => {
  let asked = 0;
  await assert.rejects(
    attempts(() => (asked++, { ...setback(), usage: { inputTokens: 9, outputTokens: 1 } })),
    { reason: "model_error" },
  );
  assert.equal(asked, 5);
});

test("a cost follows the cache, the long-context tier and an announced change, and is null where it is not known", () => {
  const cost = (provider, id, used, date = "2026-12-25", own) =>
    costOf(used, infoOf(provider, id, own).price, new Date(date));
  const million = { inputTokens: 1e6, outputTokens: 1e6 };
  assert.equal(
    cost("anthropic", "claude-haiku-4-5-20251001", { ...million, cacheReadTokens: 5e5, cacheWriteTokens: 4e5 }),
    5.65,
  );
  assert.equal(cost("openai", "gpt-5.5", million), 55);
  assert.deepEqual(
    ["2026-12-31", "2027-01-01"].map((date) => cost("google", "gemini-3.8-flash", million, date)),
    [4.5, 9],
  );
  assert.deepEqual(
    [cost("custom", "mine", million), cost("openai", "gpt-5.5", usage), cost("custom", "constructor", million)],
    [null, null, null],
  );
  assert.equal(cost("custom", "mine", million, undefined, { mine: { price: { input: 1, output: 2 } } }), 3);
});
