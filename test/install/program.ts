import { TaskClient, type AgentConfig, type TaskResult } from "perdure";
import { connectTemporal, createWorker } from "perdure/worker";
import { steerSignal } from "perdure/workflows";

const client = await TaskClient.connect();
const { id } = await client.start({ instruction: "Pay A-1", startUrl: process.env.ERP_URL });
const temporal = await connectTemporal();
await temporal.client.workflow.getHandle(id).signal(steerSignal, { text: "Leave the memo empty." });
const worker = await createWorker({ agents: { default: JSON.parse(process.env.AGENT ?? "") as AgentConfig } });
const result: TaskResult = await client.result(id);
console.log(result.status);
await Promise.all([client.close(), worker.stop(), temporal.close()]);
