import assert from "node:assert/strict";
import { test } from "node:test";
import { finish, giveUp, inTurn, kindsAsked, pay, runTask } from "./fake-task.js";

const ROW = { by: "page", text: "A-1 100.00" };
const NOT_YET = { mayCome: true };
const ABSENT = { mayCome: true, absent: true };
const QUOTE = { type: "confirmWrite", quote: "A-1 100.00" };

/**
 * Pays A-1, which gets a 504, and then reports success. Returns the task, with the `ways` that were tried and the `waits`.
 * @param page given the milliseconds that have been waited, returns what a reading of the receipts page finds
 */
async function settle({ hook, page = () => ({}), quoted, lateMs, replies = [], ...options }) {
  const [ways, waits] = [[], []];
  const waited = () => waits.reduce((sum, ms) => sum + ms, 0);
  const tried = (way) => ways.at(-1) === way || ways.push(way);
  const receipts = {
    reconcile: async () => (tried("hook"), hook ?? { looked: [] }),
    seek: async ({ sought }) => {
      tried("page");
      const findings = sought.map(({ id }) => ({ id, looked: [], ...page(waited()) }));
      return { findings, tookMs: 0, waitMs: 60_000, resendIfAbsentMs: lateMs };
    },
    browse: async () => (tried("model"), { results: [], observation: "A list.", url: "https://erp.test/" }),
    checkQuote: async ({ sought: [{ id }] }) => ({ id, receipt: { ...ROW, by: "model" } }),
    record: async () => undefined,
    wait: async (ms) => void waits.push(ms),
  };
  const own = inTurn(pay("A-1"), ...replies, [finish()]);
  const model = (briefing) => (briefing.looks ? [quoted ? QUOTE : giveUp()] : own(briefing));
  const task = await runTask({ model, faults: ["504"], steps: { receipts }, ...options });
  return Object.assign(task, { ways: [...ways, ...kindsAsked(task)], waits, waited: waited() });
}

for (const [by, given, ways] of [
  ["hook", { hook: { settlement: "arrived", receipt: { by: "hook" } } }, ["hook"]],
  ["page", { page: () => ({ receipt: ROW }) }, ["hook", "page"]],
  ["model", { quoted: true }, ["hook", "page", "model"]],
  ["person", { person: ["arrived"] }, ["hook", "page", "model", "repeat"]],
])
  test(`a doubt that the ${by} settles has been put to each earlier way in turn, and to no later one`, async () => {
    const task = await settle(given);
    const { status, verified, writes } = task.result;
    assert.deepEqual([task.ways, task.received], [ways, ["A-1"]]);
    assert.deepEqual([status, verified, writes[0].receipt.by], ["success", true, by]);
  });

test("a write whose answer is known is put to nobody", async () => {
  const task = await settle({ faults: [] });
  assert.deepEqual([task.ways, task.result.status, task.result.verified], [[], "success", false]);
});

test("a record that may be another submission's goes to a person, and not to the model", async () => {
  const task = await settle({ page: () => ({ contested: true }), quoted: true });
  assert.deepEqual([task.ways, task.result.reason], [["hook", "page", "repeat"], "in_doubt"]);
});

test("a list that lags is read at growing intervals until it shows the record", async () => {
  const task = await settle({ page: (ms) => (ms >= 20_000 ? { receipt: ROW } : NOT_YET) });
  assert.deepEqual(task.waits, [250, 500, 1000, 2000, 4000, 8000, 10_000]);
  assert.deepEqual([task.ways, task.result.verified], [["hook", "page"], true]);
});

test("a list that stays empty is given its minute, and then nothing is sent again unasked", async () => {
  const task = await settle({ page: () => ABSENT, replies: [pay("A-1")] });
  assert.deepEqual([task.waited, task.ways.slice(2)], [60_000, ["model", "repeat"]]);
  assert.deepEqual([task.received, task.result.reason], [["A-1"], "in_doubt"]);
});

test("with resendIfAbsentMs, a write goes again once the list has lacked it for that long", async () => {
  const task = await settle({ page: () => ABSENT, lateMs: 120_000, replies: [pay("A-1")] });
  assert.deepEqual([task.waited, task.asked, task.received], [120_000, [], ["A-1", "A-1"]]);
  assert.equal(task.result.status, "success");
});

test("a record that comes at the very end of resendIfAbsentMs stops the second payment", async () => {
  const page = (ms) => (ms >= 120_000 ? { receipt: ROW } : ABSENT);
  const task = await settle({ page, lateMs: 120_000, replies: [pay("A-1")] });
  assert.deepEqual([task.received, task.result.verified], [["A-1"], true]);
});

test("a person is asked after a minute if resendIfAbsentMs is over five minutes", async () => {
  const task = await settle({ page: () => ABSENT, lateMs: 300_001, replies: [pay("A-1")] });
  assert.deepEqual([task.waited, kindsAsked(task), task.received], [60_000, ["repeat"], ["A-1"]]);
});

for (const [fate, ending, reason] of [
  ["is in doubt", { outcome: "in_doubt", status: 504 }, "in_doubt"],
  ["gets no answer", undefined, "in_doubt"],
  ["is refused", { outcome: "answered", status: 422, refused: true }, "refused"],
  ["is accepted", { outcome: "answered", status: 200, seen: true }, undefined],
])
  test(`a payment that a timer sends after the finish, and that ${fate}, ends the task as ${reason ?? "success"}`, async () => {
    let journal;
    const submission = { id: "s", site: "erp", control: 'button "Pay"', about: "A-1", subject: "A-1" };
    const keys = { shape: "pay", endpoint: "pay", request: "pay A-1", holds: "values" };
    const write = { id: "w", epoch: 1, step: 1, at: "", method: "POST", url: "/pay", submission, ...keys };
    const releaseBrowser = async () => {
      journal.admit({ writes: [write], endings: [] });
      return { endings: ending ? [{ id: "w", ...ending }] : [] };
    };
    const model = (_, { browser }) => ((journal = browser.journal), [finish()]);
    const { result } = await runTask({ model, finishSteps: { releaseBrowser } });
    assert.deepEqual([result.status, result.reason], [reason ? "failure" : "success", reason]);
  });

for (const [second, reason] of [
  ["A-1", undefined],
  ["A-2", "refused"],
])
  test(`a tool's call for A-1 that did not arrive is ${reason ? "not " : ""}made up for by one for ${second}`, async () => {
    const call = (input) => [{ type: "tool", name: "pay_out", input }];
    const model = inTurn(call("A-1"), call(second), [finish()]);
    const { result } = await runTask({ model, faults: ["504"], person: ["resend"] });
    assert.equal(result.reason, reason);
  });
