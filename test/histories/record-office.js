// Records the workflows of batches and schedules, into a folder that must be new: node test/histories/record-office.js NAME
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import proto from "@temporalio/proto";
import { csvOf, giveUp, INSTRUCTION, openDesk } from "../office/desk.js";
import { openOffice } from "../support/office.js";
import { finish } from "../support/view.js";
import { eventually } from "../support/waiting.js";
import { HISTORY_KEY } from "./key.js";

const folder = new URL(`${process.argv[2]}/`, import.meta.url);
mkdirSync(folder);

const quirk = ({ amount }, { turns }) =>
  amount === "x"
    ? giveUp("No.")
    : amount === "ask" && turns.length === 1
      ? [["ask_human", { question: "Sure?" }]]
      : [finish()];

/** Keeps the first `most` runs of workflows of that type. */
async function scenario(name, type, most, play) {
  await test(name, async (t) => {
    const { model } = await openDesk(t, { quirk });
    const { client } = await openOffice(t, model.agent, { env: { PERDURE_ENCRYPTION_KEY: HISTORY_KEY } });
    const start = (amounts, options) => {
      const data = csvOf(...amounts.map((amount, row) => `A-${row},${amount}`));
      return client.batches.start({ name, file: { name: "bills.csv", data }, instruction: INSTRUCTION, ...options });
    };
    await play({ client, start });
    const { workflow } = (await client.services.temporal()).client;
    const runs = await eventually(async () => {
      const closed = [];
      for await (const run of workflow.list({ query: `WorkflowType = '${type}'` })) if (run.closeTime) closed.push(run);
      return closed.length >= most && closed.sort((a, b) => a.startTime - b.startTime).slice(0, most);
    }, "the workflows to end");
    for (const [index, { workflowId, runId }] of runs.entries()) {
      const history = await workflow.getHandle(workflowId, runId).fetchHistory();
      // Workers name themselves, and their sticky queues, after their machine.
      for (const attributes of history.events.flatMap(Object.values)) {
        if (attributes?.identity) attributes.identity = "worker";
        if (attributes?.taskQueue?.normalName) attributes.taskQueue = null;
      }
      const bytes = proto.temporal.api.history.v1.History.encode(history).finish();
      writeFileSync(new URL(`${name}-${index + 1}.pb.gz`, folder), gzipSync(bytes));
    }
  });
}

await scenario("batch-failing", "perdureBatch", 1, async ({ client, start }) => {
  await start(["1", "x", "x", "4"], { firstAlone: true, concurrency: 1, maxFailures: 2 });
  await client.batches.result("batch-failing");
});
await scenario("batch-stopped", "perdureBatch", 1, async ({ client, start }) => {
  await start(["ask", "2"], { perMinute: 0.01 });
  await eventually(async () => (await client.batches.status("batch-stopped")).waiting, "a row to wait");
  await client.batches.stop("batch-stopped", { by: "Ann", cancel: true });
});
await scenario("batch-long", "perdureBatch", 2, async ({ client, start }) => {
  await start(Array(65).fill("1"), { perMinute: 120 });
  await client.batches.result("batch-long");
});
await scenario("schedule", "perdureScheduledRun", 2, async ({ client }) => {
  await client.schedules.create({
    name: "rent",
    instruction: "Pay invoice A-1, for ask.",
    everyMs: 1000,
    maxFailures: 2,
  });
  const { id } = await eventually(async () => (await client.schedules.status("rent")).last[0], "a run");
  const since = Date.now();
  await eventually(() => Date.now() > since + 2000, "another planned time");
  await client.cancel(id);
});
await scenario("schedule-triggered", "perdureScheduledRun", 1, async ({ client }) => {
  const options = { cron: "@yearly", timeZone: "Asia/Calcutta", maxFailures: 1 };
  await client.schedules.create({ name: "rent", instruction: "Pay invoice A-1, for x.", ...options });
  await client.schedules.trigger("rent", { by: "Ann" });
});
