import { TaskClient } from "perdure";
import { createWorker } from "perdure/worker";

// The worker is usually another process, or another machine.
const agent = { model: process.env.PERDURE_MODEL, baseURL: process.env.PERDURE_BASE_URL };
const worker = await createWorker({ agents: { payables: agent } });

const client = await TaskClient.connect();
const { id } = await client.start({
  agent: "payables",
  instruction: "Pay invoice A-1, for 100.",
  startUrl: process.env.ERP_URL,
});
console.log((await client.result(id)).status);
await Promise.all([client.close(), worker.stop()]);
