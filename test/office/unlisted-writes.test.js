import assert from "node:assert/strict";
import { test } from "node:test";
import { planRows } from "../../dist/src/batches/batch-plan.js";
import { finishedLoopOf, initialState } from "../../dist/src/loop/state.js";
import { Store } from "../../dist/src/store/store.js";
import { TaskRecords } from "../../dist/src/store/task-records.js";
import { conclude } from "../../dist/src/transcript/conclusion.js";
import { startModel } from "../support/model.js";
import { openOffice } from "../support/office.js";
import { eventually, never } from "../support/waiting.js";

const RETRY = {
  name: "bills",
  sheet: { columns: ["Invoice"], rows: [{ number: 2, cells: ["A-1"] }] },
  templates: [{ agent: "default", options: { instruction: "Pay {{invoice}}" }, files: [] }],
  columns: new Map([["invoice", "Invoice"]]),
  retryFailed: true,
  resend: [],
  history: { columns: [], rows: [] },
  planned: new Map(),
};

/** What `retryFailed` does with a row whose task left this conclusion, before and after the task is pruned. */
async function needAfter(conclusionOf) {
  const store = Store.inMemory();
  const records = new TaskRecords(store);
  const plan = async () => (await planRows(store, records, RETRY)).rows[0];
  const { id } = await plan();
  await records.claim({ id, agent: "default", task: { instruction: "Pay A-1" }, createdAt: new Date().toISOString() });
  await store.write(`results/${store.cipher.digest(id)}`, await conclusionOf(id, store.artifacts(id)));
  const { need } = await plan();
  await records.prune(await records.readConclusion(id));
  assert.equal((await plan()).need, need);
  return need;
}

/** A conclusion as release 0.1 stored it, with no `mayLackWrites`. */
const old = (reason, result) => (id) => ({
  step: 1,
  url: null,
  transcript: "0".repeat(32),
  writes: [],
  finishedAt: "2026-01-01T00:00:00.000Z",
  result: { id, status: "failure", reason, result, writes: [], files: [] },
});

test("a row is held if release 0.1 said that its list of writes may be incomplete", async () => {
  const terminated =
    "The workflow ended as TERMINATED outside Perdure. The list of writes may lack those of its last step.";
  const damaged = "The stored artifacts/a/b is damaged. The list of writes may lack earlier ones.";
  assert.equal(await needAfter(old("cancelled", terminated)), "held");
  assert.equal(await needAfter(old("store_error", damaged)), "held");
  assert.equal(await needAfter(old("cancelled", "The task was cancelled.")), "retry");
});

test("a row is held if its transcript is damaged, whatever its result says", async () => {
  const reworded = (transcript) => async (id, artifacts) => {
    const ending = { status: "failure", reason: "gave_up", result: "No." };
    const conclusion = await conclude(id, finishedLoopOf({ ...initialState(), transcript }, ending), artifacts);
    return { ...conclusion, result: { ...conclusion.result, result: "Other words." } };
  };
  assert.equal(await needAfter(reworded("0".repeat(32))), "held");
  assert.equal(await needAfter(reworded(null)), "retry");
});

test("a task that was terminated in Temporal is stored as one whose list of writes may be incomplete", async (t) => {
  const model = await startModel(t, never);
  const { client, start } = await openOffice(t, model.agent);
  const id = await start();
  await eventually(() => model.requests.length === 1, "the model to be asked");
  await (await client.workflowOf(id)).terminate();
  await client.result(id);
  const { store } = client.services;
  assert.equal((await store.read(`results/${store.cipher.digest(id)}`)).mayLackWrites, true);
});

test("waiting for a task whose stored result is damaged fails at once", async (t) => {
  const model = await startModel(t, never);
  const { client, start } = await openOffice(t, model.agent);
  const id = await start();
  const { store } = client.services;
  const damage = () => void store.backend.put(`results/${store.cipher.digest(id)}`, Buffer.from("scrambled"));
  await assert.rejects(client.result(id, { onStatus: damage }), { name: "StoreError", transient: false });
});
