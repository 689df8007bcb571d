// A worker with the real batch and task workflows, where each task ends as soon as it begins.
import { officeActivities } from "../dist/activities/office.js";
import { resultOf } from "../dist/src/transcript/conclusion.js";
import { finishedLoopOf, initialState } from "../dist/src/loop/state.js";
import { Services } from "../dist/temporal/services.js";
import { Pollers } from "../dist/worker/temporal-workers.js";
import { agentQueue } from "../dist/workflows/definitions.js";
import { officeQueue } from "../dist/workflows/office.js";
import { Context } from "@temporalio/activity";

const services = await Services.open(process.env);
const temporal = await services.temporal();
const pollers = await Pollers.connect(temporal, services.store, process.env);

async function begin({ task }) {
  const closing = finishedLoopOf(initialState(), { status: "success", result: task.instruction });
  const result = resultOf(Context.current().info.workflowExecution.workflowId, closing, []);
  const finishedAt = new Date().toISOString();
  await services.records.conclude({ result, step: 0, url: null, transcript: null, writes: [], finishedAt });
  return result;
}

await pollers.workflows({ taskQueue: agentQueue("default"), activities: { begin } });
await pollers.activities({
  taskQueue: officeQueue(agentQueue("default")),
  activities: officeActivities(services, temporal.client),
});
console.error("Serving");
