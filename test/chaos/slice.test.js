import assert from "node:assert/strict";
import { test } from "node:test";
import { longTest } from "../support/long.js";
import { runLane } from "./lane.js";
import { planSlice, taskOf } from "./plan.js";
import { isWrong, judge } from "./tally.js";

const SEED = 2;

test(`with every feature on, each kind of fault and of site repeats no write, loses no task and hides no doubt (seed ${SEED})`, async (t) => {
  const faults = planSlice(SEED);
  const tasks = [taskOf(faults.slice(0, 5), 0), taskOf(faults.slice(5), 5)];
  await runLane(t, [...tasks], { leaseTimeoutMs: 4000, everything: true });
  const rows = tasks.flatMap(judge);
  assert.deepEqual([rows.filter(isWrong), tasks.flatMap((task) => task.problems)], [[], []]);
  assert.deepEqual(
    rows.filter((row) => row.faults === 0),
    [],
  );
});

longTest("with the journal switched off, the same suite finds duplicates", async (t) => {
  const task = taskOf(
    ["kill -9", "504"].map((kind) => ({ kind, moment: "sent", site: "fixed path", booked: true })),
    0,
  );
  await runLane(t, [task], { journal: false, leaseTimeoutMs: 4000 });
  assert.deepEqual(
    judge(task).map(({ duplicates }) => duplicates),
    [1, 1],
  );
});

longTest("with a receipts page that may be trusted, crashes and timeouts are settled with no person", async (t) => {
  const faults = [
    { kind: "kill -9", moment: "sent", booked: true },
    { kind: "504", moment: "sent", booked: false },
  ];
  const task = taskOf(
    faults.map((fault) => ({ ...fault, site: "changing path" })),
    0,
  );
  await runLane(t, [task], { leaseTimeoutMs: 4000, receipts: true, resends: true });
  const rows = judge(task);
  assert.deepEqual([rows.filter(isWrong), task.problems, task.result.verified], [[], [], true]);
  assert.deepEqual(
    rows.map(({ questions, ways }) => [questions, ways.page, ways.resent]),
    [
      [0, 1, 0],
      [0, 0, 1],
    ],
  );
});

longTest("a worker that wakes up says that its write never left, and nobody is asked", async (t) => {
  const task = taskOf([{ kind: "SIGSTOP", moment: "recorded", site: "fixed path" }], 0);
  await runLane(t, [task], { leaseTimeoutMs: 4000, receipts: true });
  const rows = judge(task);
  assert.deepEqual([rows.filter(isWrong), task.problems], [[], []]);
  assert.deepEqual([rows[0].asked, rows[0].ways.proxy], [[], 1]);
});
