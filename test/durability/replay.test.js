import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import proto from "@temporalio/proto";
import { DefaultLogger, Runtime, Worker } from "@temporalio/worker";
import { Cipher } from "../../dist/src/store/cipher.js";
import { workerCodec } from "../../dist/temporal/payload-codec.js";
import { WORKFLOW_BUNDLE } from "../../dist/worker/temporal-workers.js";
import { HISTORY_KEY } from "../histories/key.js";
import { ROOT } from "../support/home.js";

Runtime.install({
  logger: new DefaultLogger("ERROR", () => {}),
  telemetryOptions: { logging: { filter: "ERROR", forward: {} } },
});

const FOLDER = join(ROOT, "test/histories");
const files = readdirSync(FOLDER, { recursive: true }).filter((file) => file.endsWith(".pb.gz"));
const read = (file) => proto.temporal.api.history.v1.History.decode(gunzipSync(readFileSync(join(FOLDER, file))));
const options = {
  workflowBundle: { codePath: WORKFLOW_BUNDLE },
  dataConverter: { payloadCodecs: [workerCodec(new Cipher(HISTORY_KEY))] },
};

test("every stored history replays on today's workflow code", async () => {
  const outcomes = [];
  // Under the id that it was recorded with, since the ids of its child workflows begin with that.
  const histories = files.map((file) => ({
    workflowId: basename(file).replace(/-\d+\.pb\.gz$/, ""),
    history: read(file),
  }));
  for await (const { error } of Worker.runReplayHistories(options, histories))
    outcomes.push([files[outcomes.length], error?.message]);
  assert.ok(files.length >= 7);
  assert.deepEqual(Object.fromEntries(outcomes), Object.fromEntries(files.map((file) => [file, undefined])));
});

test("a history that today's code would not have made fails to replay", async () => {
  const history = read("0.1/paid-1.pb.gz");
  const scheduled = history.events.map((event) => event.activityTaskScheduledEventAttributes);
  scheduled.find((each) => each?.activityType.name === "act").activityType.name = "observe";
  await assert.rejects(Worker.runReplayHistory(options, history), { name: "DeterminismViolationError" });
});
