import assert from "node:assert/strict";
import { test } from "node:test";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { Cipher } from "../../dist/src/store/cipher.js";
import { readHistory } from "../../dist/temporal/migration/history.js";
import { workerCodec } from "../../dist/temporal/payload-codec.js";
import { WORKFLOW_BUNDLE } from "../../dist/worker/temporal-workers.js";
import { LOOP_VERSION, versionIn } from "../../dist/workflows/loop-version.js";
import { HISTORY_KEY } from "../histories/key.js";
import { storedHistories } from "../histories/stored.js";

Runtime.install({
  logger: new DefaultLogger("ERROR", () => {}),
  telemetryOptions: { logging: { filter: "ERROR", forward: {} } },
});

const cipher = new Cipher(HISTORY_KEY);
const options = {
  workflowBundle: { codePath: WORKFLOW_BUNDLE },
  dataConverter: { payloadCodecs: [workerCodec(cipher)] },
};

function isOfOlderLoop({ history, workflowId }) {
  const type = history.events[0].workflowExecutionStartedEventAttributes.workflowType.name;
  return type === "perdureTask" && versionIn(readHistory(history, workflowId, cipher).markers) < LOOP_VERSION;
}

test("every stored history replays on today's workflow code, or else asks to be migrated", async () => {
  const histories = storedHistories();
  const met = new Set();
  const sinks = { migration: { meet: { fn: ({ runId }) => void met.add(runId), callDuringReplay: true } } };
  const outcomes = [];
  for await (const { error, runId } of Worker.runReplayHistories({ ...options, sinks }, histories))
    outcomes.push([histories[outcomes.length].file, met.has(runId) && error ? "migrated" : error?.message]);
  const expected = histories.map((stored) => [stored.file, isOfOlderLoop(stored) ? "migrated" : undefined]);
  assert.ok(histories.length >= 22);
  assert.deepEqual(Object.fromEntries(outcomes), Object.fromEntries(expected));
});

test("a history that today's code would not have made fails to replay", async () => {
  const { history, workflowId } = storedHistories("0.1-back-office").find(({ file }) => file.includes("failing"));
  const scheduled = history.events.map((event) => event.activityTaskScheduledEventAttributes);
  scheduled.find((each) => each?.activityType.name === "tendRows").activityType.name = "endBatch";
  await assert.rejects(Worker.runReplayHistory(options, history, workflowId), { name: "DeterminismViolationError" });
});
