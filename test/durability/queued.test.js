import assert from "node:assert/strict";
import { makeHome } from "../support/home.js";
import { longTest } from "../support/long.js";
import { startModel } from "../support/model.js";
import { eventually, never } from "../support/waiting.js";

longTest("a task that is cancelled while no worker has a browser for it ends", async (t) => {
  const home = makeHome(t);
  const { agent } = await startModel(t, never);
  const [client] = await Promise.all([home.client(), home.worker(agent, { flags: ["--role", "workflows"] })]);
  await client.start({ id: "queued", instruction: "Look around" });
  const workflow = await client.workflowOf("queued");
  const waitsForBrowser = async () =>
    (await workflow.describe()).raw.pendingActivities.some(({ activityType }) => activityType.name === "lease");
  await eventually(waitsForBrowser, "the task to ask for a browser");
  await client.cancel("queued");
  const { reason } = await eventually(() => client.reader.result("queued"), "its result");
  assert.equal(reason, "cancelled");
});
