import assert from "node:assert/strict";
import { test } from "node:test";
import { longTest } from "../support/long.js";
import { judge, runLane } from "./lane.js";
import { planSlice } from "./plan.js";

const SEED = 2;

test(`with every feature on, one fault of each kind repeats no write, loses no task and hides no doubt (seed ${SEED})`, async (t) => {
  // The last one wakes up holding a write that it was allowed to send, after another worker has sent it.
  const faults = [...planSlice(SEED), { kind: "SIGSTOP", moment: "recorded" }];
  for (const task of await runLane(t, faults, { leaseTimeoutMs: 4000, everything: true })) {
    assert.deepEqual(
      { ...judge(task), problems: task.problems },
      { duplicates: 0, unpaid: 0, unreported: 0, problems: [] },
      JSON.stringify({ ...judge(task), ...task }, null, 1),
    );
  }
  assert.deepEqual(
    faults.filter((fault) => !fault.struck),
    [],
  );
});

longTest("with the journal switched off, the same suite finds duplicates", async (t) => {
  const faults = planSlice(SEED).filter(({ moment }) => moment === "sent");
  await runLane(t, faults, { journal: false, leaseTimeoutMs: 4000 });
  assert.deepEqual(
    faults
      .filter(({ payments }) => payments > 1)
      .map(({ kind }) => kind)
      .slice(0, 1),
    ["kill -9"],
  );
  assert.ok(faults.find(({ kind }) => kind === "504").payments > 1);
});
