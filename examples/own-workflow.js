import { fileURLToPath } from "node:url";
import { Worker } from "@temporalio/worker";
import { connectTemporal, createWorker } from "perdure/worker";

const agent = { model: process.env.PERDURE_MODEL, baseURL: process.env.PERDURE_BASE_URL };
const perdure = await createWorker({ agents: { payables: agent } });

const { client, workerOptions, close } = await connectTemporal();
const workflowsPath = fileURLToPath(new URL("payment-workflow.js", import.meta.url));
const worker = await Worker.create({ ...workerOptions, taskQueue: "accounts", workflowsPath });
const args = [{ invoice: "A-1", amount: 100, erp: process.env.ERP_URL }];
console.log(
  await worker.runUntil(client.workflow.execute("payInvoice", { workflowId: "A-1", taskQueue: "accounts", args })),
);
await Promise.all([close(), perdure.stop()]);
